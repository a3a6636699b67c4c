"""The one loop over episodes, with what it records of each."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.envs.size import SAMPLE
from cmdp_core.runs.causes import GreedyRegrets
from cmdp_core.runs.model_error import ModelError
from cmdp_core.runs.order import ContextList, contexts_of
from cmdp_core.runs.scoring import COLUMNS
from cmdp_core.runs.simulation import Simulation


def recorded_episodes(episodes: int) -> Ints:
    """Return about a hundred episodes, dense enough on both a linear and a logarithmic axis."""
    marks = np.concatenate([np.geomspace(1, episodes, 50), np.linspace(0, episodes, 51)[1:]])
    return np.unique(np.maximum(1, marks.round().astype(np.int64)))


class Playthrough:
    """A simulation with a record of its episodes. What was not asked for is an empty array.

    Attributes:
        rows: The `COLUMNS` of each episode, [T, 6].
        gaps: With `gap`, the regret averaged over contexts, [T].
        errors: With `model_error`, the estimate's error in the contexts met and not met, [T, 2].
            It is NaN but at the `recorded_episodes`.
        greedy_regrets: With `split`, the g of `causes`, [T].
    """

    def __init__(
        self,
        sim: Simulation,
        gap: bool | ContextList = False,
        model_error: bool = False,
        split: bool = False,
    ) -> None:
        self.sim, count = sim, sim.episodes
        self.rows: Floats = np.zeros((count, len(COLUMNS)))
        self.gaps: Floats = np.zeros(count if gap else 0)
        self.errors: Floats = np.full((count if model_error else 0, 2), np.nan)
        self.greedy_regrets: Floats = np.zeros(count if split else 0)
        self._gap_contexts = () if isinstance(gap, bool) else contexts_of(gap, sim.env.space)
        self._error_episodes = set(recorded_episodes(count).tolist()) if model_error else set()
        self._model_error, self._greedy = ModelError(sim.env), GreedyRegrets()

    def play(self, last: int, singly: bool = False) -> Iterator[Any]:
        """Play up to episode `last`, and yield after each episode or each stretch of them.

        While an agent's plans stay the same, its episodes are played as one stretch, unless they
        are wanted `singly`. Each single episode yields its context, samples and occupancy.
        """
        sim = self.sim
        measures_each = bool(len(self.gaps) or len(self.errors))
        measures = measures_each or bool(len(self.greedy_regrets))
        singly = singly or measures_each or not sim.agent.one_plan_per_epoch
        while (done := sim.episode) < last:
            count = 1 if singly else sim.batchable_episodes(last - done)
            if measures:
                self._measure(done, count)
            if count == 1:
                yield sim.advance(self.rows[done:])
            else:
                yield sim.advance_many(self.rows[done : done + count])

    def _measure(self, done: int, count: int) -> None:
        """Record what is measured of the agent before its next `count` episodes."""
        sim = self.sim
        if len(self.gaps):
            self.gaps[done] = sim.gap(self._gap_contexts)
        if done + 1 in self._error_episodes:
            each = self._model_error.of_all(sim, sim.env.prior.batches)
            self.errors[done] = self._model_error.means(sim, each, np.arange(len(each)), SAMPLE)
        if len(self.greedy_regrets):
            self.greedy_regrets[done : done + count] = self._greedy.of_next(sim, count)
