"""A world's sizes, which are known before it is built and give nothing of its truth away."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

from cmdp_core.common import limits

# Contexts are bare labels, weights that sum to 1, or any numbers.
ContextKind: TypeAlias = Literal["labels", "weights", "numbers"]

CACHE_BYTES = 64 * 2**20  # of each per-context cache
SAMPLE = 16  # vectors that stand for a continuous space in averages and pickers


class ClassSize(NamedTuple):
    """|𝒫| = candidates · T^dynamics and |F| = candidates · T^rewards.

    A list has its length. A fitted class counts its free parameters, each covered to within 1/T.
    """

    candidates: int = 1
    dynamics: int = 0
    rewards: int = 0

    def dynamics_log(self, factor: float, episodes: float) -> float:
        """Return log(factor · |𝒫|)."""
        return math.log(factor * self.candidates) + self.dynamics * math.log(episodes)

    def joint_log(self, factor: float, episodes: float) -> float:
        """Return log(factor · |F| · |𝒫|)."""
        free = self.dynamics + self.rewards
        return math.log(factor * self.candidates**2) + free * math.log(episodes)


@dataclass(frozen=True)
class Size:
    """The sizes of a world and, in the last two fields, those of one learner's class in it."""

    horizon: int
    states: int
    actions: int
    contexts: int | None  # None if they are continuous
    candidates: int  # 0 if there is no list, or the learner has no use for it
    width: int  # numbers that planning reads per state and action
    stored: int  # numbers in the truth and the list
    blocks: Mapping[str, tuple[int, int]]  # per linear model: its Gram blocks, and their size
    stationary: bool = True  # whether it is the same at every step
    steps_known: bool = True  # if not, the samples must show whether it is stationary
    kind: ContextKind = "labels"
    coordinates: int = 1  # of a context's vector
    sample: int = SAMPLE
    resolution: int = 2  # at which classes are fitted by default
    basis_features: bool = False  # whether Model I's features follow the resolution
    anchors: int = 0  # if there are any, classes are fitted on them in place of the states
    known_successors: tuple[int, int] | None = None  # how many in all, and the most of a pair
    class_size: ClassSize = ClassSize()  # noqa: RUF009
    estimates: int = 0  # numbers in all the estimates of a run

    @property
    def cells(self) -> int:
        """The entries of a plan: horizon × states × actions."""
        return self.horizon * self.states * self.actions

    @property
    def steps(self) -> int:
        """How many steps have a model of their own."""
        return 1 if self.stationary else self.horizon

    @property
    def shown_contexts(self) -> int:
        """The number of contexts, or the size of the sample of a continuous space."""
        return self.contexts or self.sample

    @property
    def pairs(self) -> int:
        """The number of (state or anchor, action) that a class is fitted on, at one step."""
        return (self.anchors or self.states) * self.actions

    @property
    def successors(self) -> tuple[int, int]:
        """The possible successors in all, and the most of one pair, whether known or not."""
        places = self.anchors or self.states
        return self.known_successors or (self.pairs * places, places)

    def dimension(self, model: str) -> int:
        """Return the dimension d of a linear model's features."""
        return math.prod(self.blocks[model])

    def fitted_numbers(self, tables: int) -> int:
        """Return the numbers in an estimate with so many tables of transitions and rewards."""
        return tables * self.steps * self.pairs * (self.successors[1] + 1)

    def check(self) -> Self:
        """Return the sizes, unless they pass a limit."""
        limits.require(
            f"A plan of horizon {self.horizon:,} × {self.states:,} states × {self.actions} actions",
            self.cells,
            limits.PLAN,
            "horizon, states or actions",
        )
        limits.require(
            f"A class of {self.candidates:,} candidates" if self.candidates else "This world",
            self.stored,
            limits.STORED,
            ("candidates, " if self.candidates else "") + "states, contexts or horizon",
        )
        return self
