"""Random problems, which vary all that the hand-written ones in own_problems.py hold still.

A seed draws the sizes, the kind of reward, how it curves with the context, whether steps differ,
the units, and how generously their range is declared.
"""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks.own_problems import Outcomes, Problem, evenly

BANDITS, MDPS = ("exact", "noisy", "coin", "rare"), ("exact", "noisy", "coin", "goal", "goal")


@dataclass(frozen=True)
class Tables:
    """What a problem is made of. The arrays start with [S, A]."""

    kind: str
    curved: float  # the share of a reward that is a bump over the contexts
    level: np.ndarray
    slope: np.ndarray
    peak: np.ndarray
    successors: np.ndarray
    ends: tuple[np.ndarray, np.ndarray]  # the successors' probabilities in the extreme contexts
    discount: np.ndarray  # of each step's rewards, [H, S, A]
    scale: float
    offset: float

    def outcomes(self, context: float | tuple[float, ...], step: int, s: int, a: int) -> Outcomes:
        """Return the outcomes of a `Problem`."""
        x, y = np.atleast_1d(context)[[0, -1]]
        bump = math.exp(-((x - self.peak[s, a]) ** 2) / 0.12)
        line = self.slope[s, a] * y + (1 - self.slope[s, a]) * (1 - y)
        mean = 0.6 * ((1 - self.curved) * self.level[s, a] + self.curved * bump)
        mean = (mean + 0.4 * (1 - 0.6 * self.curved) * line) * (1 - self.discount[step, s, a])
        if self.kind == "goal":
            mean = (s == len(self.level) - 1) * (1 + mean) / 2 + 0.03 * mean
        wins = {"coin": mean, "rare": 0.15 * mean}.get(self.kind)
        rewards = [(1, mean)] if wins is None else [(wins, 1), (1 - wins, 0)]
        probabilities = (1 - x) * self.ends[0][s, a] + x * self.ends[1][s, a]
        return [
            (probability * share, int(following), self.offset + self.scale * reward)
            for probability, following in zip(probabilities, self.successors[s, a], strict=True)
            for share, reward in rewards
        ]


def random_problem(seed: int) -> Problem:
    """Return a bandit or a small MDP. The defaults were tuned on the seeds 100 to 179."""
    rng = np.random.default_rng(seed)
    horizon = int(rng.choice([1, 1, 4, 6, 10]))
    states = 1 if horizon == 1 else int(rng.integers(2, 8))
    pairs = states, int(rng.integers(3, 9) if horizon == 1 else rng.integers(2, 5))
    kind = str(rng.choice(BANDITS if horizon == 1 else MDPS))
    curved, here = float(rng.choice([0, 0, 0.5, 1])), np.arange(states)
    successors = np.clip(here[:, None, None] + rng.integers(-2, 3, (*pairs, 3)), 0, states - 1)
    successors[:, 0, 0] = np.minimum(here + 1, states - 1)  # so that every state can be reached
    discount = rng.random((horizon, *pairs)) * 0.6 * (rng.random() < 0.25 and 1 < horizon < 10)
    scale = 10 ** rng.uniform(-1, 3)
    offset = scale * rng.choice([0, -1, 3])
    level, slope, peak = rng.random((3, *pairs))
    ends = rng.dirichlet(np.ones(3), pairs), rng.dirichlet(np.ones(3), pairs)
    tables = Tables(kind, curved, level, slope, peak, successors, ends, discount, scale, offset)
    line = evenly(0, 1, int(rng.integers(3, 9)))
    contexts = line if rng.random() < 0.8 else [(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)]
    noise = scale * rng.choice([0.05, 0.15, 0.4]) * (kind == "noisy")
    slack = rng.choice([0, 0, 1, 10]) * scale + noise
    episodes = int(rng.choice([1000, 1000, 2000])) * (2 if kind == "rare" else 1)
    declared = offset - slack, offset + scale + slack
    return Problem(tables.outcomes, *pairs, horizon, contexts, declared, noise, episodes)
