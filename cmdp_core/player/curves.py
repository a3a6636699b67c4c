"""The curves of a history: exact at up to 1,200 episodes, which are ever sparser."""

import numpy as np

from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.bins import spread
from cmdp_core.player.packing import pack
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.scoring import COLUMNS

POINTS = 1200


class Curves:
    """A `worst` is the largest regret since the point before, so that no spike is lost."""

    def __init__(self, history: RunHistory) -> None:
        self.history, self._edges = history, spread(history.spec.episodes, POINTS)

    def since(self, first: int) -> Json:
        """The known points from `first` on."""
        known = int(np.searchsorted(self._edges, self.history.reached, side="right"))
        first = min(first, known)
        ends, starts = self._edges[first:known], np.append(0, self._edges)[first:known]
        series = {"episode": ends.astype(float)}
        if len(ends):
            series |= self._at(ends)
            for who, regret in self._regrets(int(ends[-1])).items():
                series[f"{who}.worst"] = np.maximum.reduceat(regret, starts)
        return {"first": first, "series": {name: pack(values) for name, values in series.items()}}

    def tips(self, episodes: Ints) -> list[Json]:
        """The exact end of each curve at some episodes."""
        self.history.extend(int(episodes.max()))
        columns = {name: values.tolist() for name, values in self._at(episodes).items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _at(self, episodes: Ints) -> dict[str, Floats]:
        series = dict(zip(COLUMNS[2:], self.history.rows[episodes - 1, 2:].T, strict=True))
        for who, regret in self._regrets(int(episodes.max())).items():
            series[f"{who}.cumulative"] = total = np.cumsum(regret)[episodes - 1]
            series[f"{who}.average"], series[f"{who}.regret"] = (
                total / episodes,
                regret[episodes - 1],
            )
        if self.history.spec.agent.oracle:
            unlearned = self.history.env.reward_scale * self.history.causes(int(episodes.max()))[0]
            series["learner.unlearned"] = np.cumsum(unlearned)[episodes - 1]
        return series

    def _regrets(self, episodes: int) -> dict[str, Floats]:
        everyone = {"learner": self.history.rows[:, 0], **self.history.rival_regret}
        scale = self.history.env.reward_scale
        return {who: scale * regret[:episodes] for who, regret in everyone.items()}
