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
    order_query,
    settings_query,
    without_defaults,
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
    """The settings of an audit. Most statements apply under its defaults.

    Those are the papers' constants, and the counterfactual counts of Levy's Eq. 1.
    """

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
    def specs(cls) -> tuple[Spec, ...]:
        """Return the declarations of the study's own settings."""
        return _PRESET, cls.COUNTERFACTUAL, replace(EPISODES, default=500), SEED

    @classmethod
    def read(cls, reader: Reader) -> "Study":
        """Read the study in a link."""
        env = reader.env()
        greedy = reader.agent("greedy", env, lambda name: agent_key(name, env))
        preset, counterfactual, episodes, seed = map(reader.value, cls.specs())
        form = "past" if greedy.fitted else counterfactual  # the only one that such a class has
        switches = reader.values(SWITCHES, partial(agent_key, env=env))
        return cls(env, preset, form, episodes, seed, greedy, reader.order(env), switches)

    def query(self) -> Query:
        """Return the study's link."""
        defaults = {spec.name: spec.default for spec in self.specs()}
        if self.learner.fitted:
            del defaults["counterfactual"]
        own = without_defaults({name: getattr(self, name) for name in defaults}, defaults)
        key_of = partial(agent_key, env=self.env)
        settings = settings_query(self.switches, key_of) | agent_query(self.learner, key_of)
        return env_query(self.env) | own | order_query(self.order) | settings

    @property
    def stamp(self) -> str:
        """The study's settings in one line, for a saved picture."""
        names = ("preset", "counterfactual", "episodes", "seed", "order")
        own = (
            {name: getattr(self, name) for name in names}
            | self.learner.values()
            | {**self.switches}
        )
        return f"{self.env.stamp}; {assignments(own)}"

    def runs(self) -> dict[str, RunSpec]:
        """Return a run of each algorithm that the environment allows."""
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
