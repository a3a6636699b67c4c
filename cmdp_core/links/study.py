"""The settings under which the three algorithms are audited together, and their link."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.agents.uc3rl import UC3RLParams
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.common.words import duration
from cmdp_core.links.queries import Query, agent_key, env_query, following, text
from cmdp_core.links.reader import Reader
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, SEED, RunSpec
from cmdp_core.theory.audit import audit_seconds

_PRESET = Spec(name="preset", default="Paper", annotation=Literal["Tuned", "Paper", "No bonus"])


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
    oracle: Mapping[str, Any]  # its name and parameters

    @classmethod
    def read(cls, reader: Reader) -> "Study":
        """From a link."""
        specs = (_PRESET, cls.COUNTERFACTUAL, replace(EPISODES, default=500), SEED)
        env = reader.env()
        greedy = reader.agent("greedy", env, lambda name: agent_key(name, env))
        preset, counterfactual, episodes, seed = map(reader.value, specs)
        form = "past" if greedy.fitted else counterfactual  # the only one that such a class has
        return cls(env, preset, form, episodes, seed, greedy.values())

    def query(self) -> Query:
        """Its link."""
        names = ("preset", "counterfactual", "episodes", "seed")
        values = {name: getattr(self, name) for name in names}
        values |= {agent_key(name, self.env): value for name, value in self.oracle.items()}
        return env_query(self.env) | {key: text(value) for key, value in values.items()}

    @property
    def learner(self) -> AgentSpec:
        """An agent with the study's oracle and no parameters of its own."""
        return AgentSpec.of("greedy", self.env, self.oracle)

    def following(self) -> set[str]:
        """The keys of its link that follow the others."""
        keys = following(self.env, [(self.learner, lambda name: agent_key(name, self.env))])
        return keys | ({"counterfactual"} if self.learner.fitted else set())

    def runs(self) -> dict[str, RunSpec]:
        """A run of each algorithm that the environment allows, if they are not too long."""
        size, runs = self.env.size, {}
        for name in ALGORITHMS:
            if AGENTS[name].linear_model in (None, *size.blocks):
                agent = AgentSpec.of(name, self.env, self.oracle)
                agent = agent.changed(agent.preset(self.preset, self.env))
                if "counterfactual" in agent.params.as_dict():
                    agent = agent.changed({"counterfactual": self.counterfactual})
                runs[name] = RunSpec(self.env, agent, self.episodes, self.seed)
                runs[name].check()
        if (seconds := audit_seconds(runs)) > limits.THEORY_SECONDS:
            raise InputError(
                f"These checks would take {duration(seconds)}, past the limit of "
                f"{limits.THEORY_SECONDS} seconds. Reduce episodes, contexts or states.",
                "episodes",
            )
        return runs
