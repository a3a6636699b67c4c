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
    """One statement on one run. With `obstacles`, its conditions are not met."""

    episodes: Ints
    sides: Floats  # [episodes, (left, right)], or empty where they cannot be computed
    obstacles: Sequence[str]
    note: str = ""

    @property
    def verdict(self) -> Literal["holds", "violated", "not applicable"]:
        """What the run shows."""
        if self.obstacles:
            return "not applicable"
        return "holds" if inequalities.holds(*self.sides.T) else "violated"


@dataclass
class Audit:
    """The checks by statement; each algorithm's regret; and UC³RL's V̂ − V* per context."""

    episodes: Ints
    checks: dict[str, Check] = field(default_factory=dict)
    regret: dict[str, Floats] = field(default_factory=dict)
    average_gap: dict[str, Floats] = field(default_factory=dict)  # after each episode
    problems: dict[str, Problem] = field(default_factory=dict)  # those whose theorem has a bound
    optimism: Floats | None = None
    contexts: Sequence[str] = ()  # their names
    weights: Floats | None = None  # and chances

    def add(self, key: str, sides: Sides, obstacles: Sequence[str], note: str = "") -> None:
        """Record a statement. Empty obstacles are left out."""
        self.checks[key] = Check(self.episodes, np.array(sides), [o for o in obstacles if o], note)


def outside(sim: Simulation, agent: OracleAgent) -> str:
    """Why the statements about a finite class that holds the truth do not apply."""
    if sim.spec.order != RANDOM:
        return "it needs contexts that are drawn independently"
    if agent.oracle_spec.fitted:
        return f"it is about a finite list, and the class {agent.oracle_spec.name!r} is fitted"
    if agent.growth > 1:
        return "it refits after every episode, and with growth above 1 the estimate is older"
    return "" if 0 in sim.env.reward_origin else "the truth is not in the class"


def rescaled(sim: Simulation) -> str:
    """Why those about the paper's constants do not."""
    params = sim.agent.params
    paper = params.reward_bonus == params.dynamics_bonus == 1
    return "" if paper else "the bonuses are rescaled, and it is about the paper's constants"


def too_large(sim: Simulation) -> str:
    """For the statements that need dense tables."""
    size = sim.env.size
    dense = size.steps * size.states**2 * size.actions
    return "" if dense <= DENSE_NUMBERS else "too many states for distances between their moves"
