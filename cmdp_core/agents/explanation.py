"""What an agent says about a plan. The player draws whatever is filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cmdp_core.common.arrays import Floats
from cmdp_core.oracles.base import Belief


class Step(NamedTuple):
    """One line of an algorithm, in plain words.

    Attributes:
        heading: What the line does, in a word or two.
        words: A sentence or two on it, as plain text.
    """

    heading: str
    words: str


@dataclass(frozen=True)
class Explanation:
    """What an agent's `explain_plan` returns. Every part is optional, and no array is shared.

    Attributes:
        belief: What the oracle's estimate rests on.
        steps: What the agent does between estimating and planning.
        planning: How it chooses its policy, if not by planning in its model.
        coefficients: The coefficients of its bonuses, by symbol.
        bonus_caps: The caps of the reward bonus and the dynamics bonus.
        q_caps: The cap on Q at each step, [H].
        counts: Its counterfactual counts, [H, S, A].
    """

    belief: Belief | None = None
    steps: tuple[Step, ...] = ()
    planning: str = ""
    coefficients: Mapping[str, float] = field(default_factory=dict)
    bonus_caps: tuple[float, float] | None = None
    q_caps: Floats | None = None
    counts: Floats | None = None
