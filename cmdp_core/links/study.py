"""The settings under which the three algorithms are audited together, and their link."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.agents.uc3rl import UC3RLParams
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.links.queries import Query, env_query
from cmdp_core.links.reader import Reader
from cmdp_core.runs.specs import EPISODES, SEED, AgentSpec, EnvSpec, RunSpec, duration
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

    @classmethod
    def read(cls, reader: Reader) -> "Study":
        """From a link."""
        specs = (_PRESET, cls.COUNTERFACTUAL, replace(EPISODES, default=500), SEED)
        return cls(reader.env(), *map(reader.value, specs))

    def query(self) -> Query:
        """Its link."""
        names = ("preset", "counterfactual", "episodes", "seed")
        return env_query(self.env) | {name: str(getattr(self, name)) for name in names}

    def runs(self) -> dict[str, RunSpec]:
        """A run of each algorithm that the environment allows, if they are not too long."""
        size, runs = self.env.size, {}
        for name in ALGORITHMS:
            if AGENTS[name].linear_model in (None, *size.blocks):
                agent = AgentSpec.of(name, self.env.kind)
                agent = agent.changed(agent.preset(self.preset, self.env))
                if "counterfactual" in agent.params.as_dict():
                    agent = agent.changed({"counterfactual": self.counterfactual})
                agent.check(size)
                runs[name] = RunSpec(self.env, agent, self.episodes, self.seed)
        if (seconds := audit_seconds(runs)) > limits.THEORY_SECONDS:
            raise InputError(
                f"These checks would take {duration(seconds)}, past the limit of "
                f"{limits.THEORY_SECONDS} seconds. Reduce episodes, contexts or states.",
                "episodes",
            )
        return runs
