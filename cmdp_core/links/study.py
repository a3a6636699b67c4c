"""The settings under which the three algorithms are audited together, and their link."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal

from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.agents.uc3rl import UC3RLParams
from cmdp_core.common.params import Spec
from cmdp_core.common.words import assignments
from cmdp_core.links.queries import (
    Query,
    agent_key,
    agent_query,
    env_query,
    joined,
    order_query,
    text,
)
from cmdp_core.links.reader import Reader
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, Order
from cmdp_core.runs.specs import EPISODES, SEED, RunSpec

_PRESET = Spec(name="preset", default="Paper", annotation=Literal["Tuned", "Paper", "No bonus"])


_LINEAR = AGENTS["linear-i"].Params.specs() | AGENTS["linear-ii"].Params.specs()
SWITCHES = {name: _LINEAR[name] for name in ("reward_ridge", "rewards", "norm", "roll_ins")}


@dataclass(frozen=True)
class Study:
    """By default the paper's constants and Eq. 1's counts, under which most statements apply."""

    COUNTERFACTUAL: ClassVar[Spec] = replace(
        UC3RLParams.specs()["counterfactual"], default="current"
    )

    env: EnvSpec
    preset: str
    counterfactual: str
    episodes: int
    seed: int
    learner: AgentSpec  # with the study's oracle, and no parameters of its own
    order: Order = RANDOM
    switches: Mapping[str, Any] = field(default_factory=dict)  # of the linear algorithms, if given

    @classmethod
    def read(cls, reader: Reader) -> "Study":
        """From a link."""
        specs = (_PRESET, cls.COUNTERFACTUAL, replace(EPISODES, default=500), SEED)
        env = reader.env()
        greedy = reader.agent("greedy", env, lambda name: agent_key(name, env))
        preset, counterfactual, episodes, seed = map(reader.value, specs)
        form = "past" if greedy.fitted else counterfactual  # the only one that such a class has
        switches = reader.values(SWITCHES, partial(agent_key, env=env))
        return cls(env, preset, form, episodes, seed, greedy, reader.order(env), switches)

    def query(self) -> Query:
        """Its link."""
        names = (
            "preset",
            *(() if self.learner.fitted else ("counterfactual",)),
            "episodes",
            "seed",
        )
        own = {name: text(getattr(self, name)) for name in names}
        key_of = partial(agent_key, env=self.env)
        own |= {key_of(name): text(value) for name, value in self.switches.items()}
        own |= order_query(self.order, "order")
        return joined(env_query(self.env), own, agent_query(self.learner, key_of))

    @property
    def stamp(self) -> str:
        """Its settings, for a saved picture."""
        names = ("preset", "counterfactual", "episodes", "seed", "order")
        own = (
            {name: getattr(self, name) for name in names}
            | self.learner.values()
            | {**self.switches}
        )
        return f"{self.env.stamp}; {assignments(own)}"

    def runs(self) -> dict[str, RunSpec]:
        """A run of each algorithm that the environment allows."""
        size, runs = self.env.size, {}
        for name in ALGORITHMS:
            if AGENTS[name].linear_model in (None, *size.blocks):
                form = {"counterfactual": self.counterfactual} if name == "uc3rl" else {}
                form |= {k: v for k, v in self.switches.items() if k in AGENTS[name].Params.specs()}
                agent = AgentSpec.of(name, self.env, {**self.learner.given, **form})
                agent = agent.with_preset(self.preset, self.env)
                runs[name] = RunSpec(self.env, agent, self.episodes, self.seed, self.order)
                runs[name].check()
        return runs
