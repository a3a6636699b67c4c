"""The curves of a run, exact at up to 1,200 episodes that lie ever further apart."""

import numpy as np

from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.bins import spread
from cmdp_core.player.packing import pack
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.scoring import COLUMNS

POINTS = 1200


class Curves:
    """The regret of the learner and of each baseline, and the size of the learner's bonuses.

    A curve `….worst` has the largest regret since the point before, so that no spike is lost.
    """

    def __init__(self, history: RunHistory) -> None:
        self.history, self._episodes = history, spread(history.spec.episodes, POINTS)

    def since(self, first: int) -> Json:
        """Return the points that are known, from point number `first` on, as packed arrays."""
        known = int(np.searchsorted(self._episodes, self.history.reached, side="right"))
        first = min(first, known)
        ends, starts = self._episodes[first:known], np.append(0, self._episodes)[first:known]
        series = {"episode": ends.astype(float)}
        if len(ends):
            series |= self._at(ends)
            for who, regret in self._regrets(int(ends[-1])).items():
                series[f"{who}.worst"] = np.maximum.reduceat(regret, starts)
        return {"first": first, "series": {name: pack(values) for name, values in series.items()}}

    def ends(self, episodes: Ints) -> list[Json]:
        """Return, for each of some episodes, the exact value of every curve there."""
        self.history.extend(int(episodes.max()))
        columns = {name: values.tolist() for name, values in self._at(episodes).items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _at(self, episodes: Ints) -> dict[str, Floats]:
        history, last = self.history, int(episodes.max())
        scale = history.env.reward_scale
        series = dict(zip(COLUMNS[2:], scale * history.rows[episodes - 1, 2:].T, strict=True))
        for who, regret in self._regrets(last).items():
            series[f"{who}.cumulative"] = total = np.cumsum(regret)[episodes - 1]
            series[f"{who}.average"] = total / episodes
            series[f"{who}.regret"] = regret[episodes - 1]
        if history.spec.agent.oracle:
            unlearned, _ = history.causes(last)
            series["learner.unlearned"] = np.cumsum(scale * unlearned)[episodes - 1]
        return series

    def _regrets(self, episodes: int) -> dict[str, Floats]:
        everyone = {"learner": self.history.rows[:, 0], **self.history.baseline_regret}
        scale = self.history.env.reward_scale
        return {who: scale * regret[:episodes] for who, regret in everyone.items()}
