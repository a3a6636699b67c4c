"""The three theorems, each as a bound on the regret of a run planned for T episodes."""

import math
from dataclasses import dataclass

import numpy as np

from cmdp_core.agents.linear import regulariser, zeta
from cmdp_core.agents.uc3rl import confidence_logs
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.size import ClassSize

# The powers of H and T in each bound, without logarithms. Levy's H³·√|S| has |S| = S·H.
EXPONENTS = {
    "uc3rl": {"env.horizon": 3.5, "episodes": 0.5},
    "linear-i": {"env.horizon": 2.0, "episodes": 0.5},
    "linear-ii": {"env.horizon": 2.0, "episodes": 0.5},
}
THEOREMS = {
    "uc3rl": "Levy, Theorem 1",
    "linear-i": "Deng, Theorem 1",
    "linear-ii": "Deng, Theorem 2",
}


@dataclass(frozen=True)
class Problem:
    """The sizes and constants that the bounds depend on. `states` counts those of one step."""

    horizon: int
    states: int
    actions: int
    candidates: int
    delta: float = 0.05
    dimension: int = 1
    ridge: float = 1.0
    coverage: float = 1.0
    reward_ridge: float | None = None  # γ₂, if it is not `ridge`

    def regulariser(self, episode: float) -> float:
        """Return λ_t, the regulariser of the transitions' features in this episode."""
        return regulariser(self.ridge, self.dimension, self.horizon, episode, self.delta)

    def xi(self, episode: float) -> float:
        """Return ξ_t, the regulariser of the rewards' features in this episode."""
        return self.regulariser(episode) * (self.reward_ridge or self.ridge) / self.ridge

    def potential(self, episodes: float) -> float:
        """Return the potential's term log(1 + T/(dλ)), with λ = min{λ₁, ξ₁}."""
        return math.log1p(episodes / (self.dimension * min(self.regulariser(1), self.xi(1))))

    def zeta(self, episodes: float) -> float:
        """Return ζ = log(2HT|Ψ|/δ)."""
        return zeta(ClassSize(self.candidates), self.horizon, episodes, episodes, self.delta)


def uc3rl_bound(p: Problem, episodes: float) -> float:
    """Return the regret bound from the proof of Levy's Theorem 1.

    It is 94·H³·√(T·|S|·A·log(T+1)·log(18T⁴H|F||𝒫|/δ²)).
    """
    log, _ = confidence_logs(p.horizon, ClassSize(p.candidates), episodes, p.delta)
    pairs = p.states * p.horizon * p.actions
    return 94 * p.horizon**3 * math.sqrt(episodes * pairs * math.log(episodes + 1) * log)


def linear_i_bound(p: Problem, episodes: float) -> float:
    """Return T times the average gap of Deng's Theorem 1, as restated in Appendix A.2."""
    h, d, last = p.horizon, p.dimension, p.regulariser(episodes)
    width = 42 * h * math.sqrt(2 * d * last + 4 * p.zeta(episodes)) + 6 * math.sqrt(
        d * p.xi(episodes)
    )
    return width * h * math.sqrt(2 * d * episodes * p.potential(episodes))


def linear_ii_bound(p: Problem, episodes: float) -> float:
    """Return T times the average gap of Deng's Theorem 2, as restated in Appendix B.2."""
    h, d, c, last = p.horizon, p.dimension, p.coverage, p.regulariser(episodes)
    first = 912 * c * h**2 * math.sqrt(d**3 * p.actions * episodes) * p.potential(episodes)
    errors = (2 * p.xi(episodes) + 4 * last) * d + 9 * c**2 * p.zeta(episodes)  # |Ψ₂| = |Ψ₃|
    return first + h**2 / c * math.sqrt(p.actions * episodes / d) * errors


BOUNDS = {"uc3rl": uc3rl_bound, "linear-i": linear_i_bound, "linear-ii": linear_ii_bound}


def episodes_needed(agent: str, problem: Problem, gap: float) -> float:
    """Return the T from which the theorem promises an average gap of at most `gap`.

    With `gap` = H it is the T at which the bound stops being vacuous.
    """
    from scipy.optimize import brentq

    def excess(log_t: float) -> float:
        return math.log(BOUNDS[agent](problem, math.exp(log_t))) - log_t - math.log(gap)

    grid = np.arange(0.0, 400.0)
    above = [log_t for log_t in grid if excess(log_t) > 0]
    return math.exp(brentq(excess, above[-1], above[-1] + 1)) if above else 1.0


def episodes_measured(average_gap: Floats, gap: float) -> int | None:
    """Return the episode from which a run's average gap stays at most `gap`, or None."""
    above = np.flatnonzero(average_gap > gap)
    first = int(above[-1]) + 2 if len(above) else 1
    return first if first <= len(average_gap) else None
