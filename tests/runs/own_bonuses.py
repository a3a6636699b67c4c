"""Subclasses of UC³RL that rely on being asked about one context at a time."""

import numpy as np

from cmdp_core import UC3RL, Bonus


class Indexing(UC3RL):
    def bonus(self, counts):
        bonus = 0.3 / (1 + counts)
        bonus[0] *= 2
        return bonus


class Reducing(UC3RL):
    def bonus(self, counts):
        return 0.2 / np.sqrt(1 + counts.sum(axis=2, keepdims=True))


class Branching(UC3RL):
    def bonus(self, counts):
        return (0.1 if counts.max() > 40 else 0.4) / (1 + counts)


class Broadcasting(UC3RL):
    def bonus(self, counts):
        steps_left = np.arange(self.prior.horizon, 0, -1)[:, None, None]
        return Bonus(np.where(counts < 1, 0.1, 0.0), 0.03 * steps_left / (1 + counts))


class Ageing(UC3RL):
    def setup(self):
        super().setup()
        self.played = 0

    def update(self, context, samples):
        super().update(context, samples)
        self.played += 1

    def bonus(self, counts):
        return 0.1 * np.sqrt(np.log(2 + self.played) / (1 + counts))
