"""Subclasses of UC³RL that rely on being asked about one context at a time."""

import numpy as np

from cmdp_core import UC3RL


class Indexing(UC3RL):
    def bonus(self, counts):
        bonus = 0.3 / (1 + counts)
        bonus[0] *= 2
        return bonus


class Reducing(UC3RL):
    def bonus(self, counts):
        return 0.2 / np.sqrt(1 + counts.sum(axis=2, keepdims=True))


class Measuring(UC3RL):
    def bonus(self, counts):
        return (0.1 if len(counts) == self.prior.horizon else 0.4) / (1 + counts)
