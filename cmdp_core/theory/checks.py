"""What an audit finds, and the reasons why a statement may not apply to a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.simulation import Simulation
from cmdp_core.theory import inequalities
from cmdp_core.theory.bounds import Problem

DENSE_NUMBERS = 2_000_000  # in one dense transition table
Sides = list[tuple[float, float]]


@dataclass(frozen=True)
class Check:
    """The two sides of one statement on one run. `obstacles` names its unmet conditions."""

    episodes: Ints
    sides: Floats  # [episodes, (left, right)], or empty where they cannot be computed
    obstacles: Sequence[str]
    note: str = ""

    @property
    def verdict(self) -> Literal["holds", "violated", "not applicable"]:
        """What the run shows about the statement."""
        if self.obstacles:
            return "not applicable"
        return "holds" if inequalities.holds(*self.sides.T) else "violated"


@dataclass
class Audit:
    """The findings of an audit: a check for each statement, and each algorithm's regret."""

    episodes: Ints
    checks: dict[str, Check] = field(default_factory=dict)
    regret: dict[str, Floats] = field(default_factory=dict)
    average_gap: dict[str, Floats] = field(default_factory=dict)  # after each episode
    problems: dict[str, Problem] = field(default_factory=dict)  # those whose theorem has a bound
    optimism: Floats | None = None  # UC³RL's V̂ − V*, [episodes, contexts]
    contexts: Sequence[str] = ()  # the contexts' names
    weights: Floats | None = None  # the contexts' probabilities

    def add(self, key: str, sides: Sides, obstacles: Sequence[str], note: str = "") -> None:
        """Record a statement. Empty obstacles are left out."""
        self.checks[key] = Check(self.episodes, np.array(sides), [o for o in obstacles if o], note)


def outside(sim: Simulation, agent: OracleAgent) -> str:
    """Return why statements that need a finite class with the truth in it do not apply, or ""."""
    if sim.spec.order != RANDOM:
        return "it needs contexts that are drawn independently"
    if agent.oracle_spec.fitted:
        return f"it is about a finite list, and the class {agent.oracle_spec.name!r} is fitted"
    if agent.growth > 1:
        return "it refits after every episode, and with growth above 1 the estimate is older"
    return "" if 0 in sim.env.reward_origin else "the truth is not in the class"


def rescaled(sim: Simulation) -> str:
    """Return why statements about the paper's constants do not apply, or ""."""
    params = sim.agent.params
    paper = params.reward_bonus == params.dynamics_bonus == 1
    return "" if paper else "the bonuses are rescaled, and it is about the paper's constants"


def too_large(sim: Simulation) -> str:
    """Return why statements that need dense transition tables cannot be checked, or ""."""
    size = sim.env.size
    dense = size.steps * size.states**2 * size.actions
    return "" if dense <= DENSE_NUMBERS else "there are too many states to compare transitions"
