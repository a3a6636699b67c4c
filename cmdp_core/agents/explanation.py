"""What an agent says about a plan. The player draws whatever is filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cmdp_core.common.arrays import Floats
from cmdp_core.oracles.base import Belief


class Step(NamedTuple):
    """One line of an algorithm, in plain words."""

    heading: str
    words: str


class Spectrum(NamedTuple):
    """Σ = regulariser·I + `outer`, which is [H or 1, blocks, size, size]."""

    outer: Floats
    regulariser: float


@dataclass(frozen=True)
class Explanation:
    """It shares no array with the agent."""

    belief: Belief | None = None
    steps: tuple[Step, ...] = ()  # between estimating and planning
    planning: str = ""  # how it chooses, if not by planning in its model
    coefficients: Mapping[str, float] = field(default_factory=dict)  # by symbol
    bonus_caps: tuple[float, float] | None = None  # of the reward and the dynamics bonus
    q_caps: Floats | None = None  # [H]
    counts: Floats | None = None  # counterfactual, [H, S, A]
    spectrum: Spectrum | None = None
