"""The terms of the statements, as pure functions."""

import math

import numpy as np

from cmdp_core.agents.gram import Gram
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.features import Features
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples


def holds(left: Floats | float, right: Floats | float) -> bool:
    """Return whether left ≤ right everywhere, up to rounding."""
    return bool(np.all(left <= right + 1e-9 * np.maximum(1, np.abs(right))))


def hellinger(first: MDP, second: MDP, stationary: bool = False) -> Floats:
    """Return D²_H = Σ (√P − √Q)², with no ½, between two MDPs' transitions: [H or 1, S, A]."""
    horizon, n_states, _ = first.shape
    states = np.arange(n_states)
    return np.array(
        [
            ((np.sqrt(first.rows(h, states)) - np.sqrt(second.rows(h, states))) ** 2).sum(axis=-1)
            for h in range(1 if stationary else horizon)
        ]
    )


def change_of_measure(
    true_occupancy: Floats, estimated_occupancy: Floats, rewards: Floats, distance: Floats
) -> tuple[float, float]:
    """Return both sides of Levy's Lemma 3: V under P̂, and 3·V + 9H²·E[Σ D²_H] under the truth.

    The occupancies and the rewards, which lie in [0, 1], are [H, S, A].
    """
    horizon = len(true_occupancy)
    right = (true_occupancy * (3 * rewards + 9 * horizon**2 * distance)).sum()
    return float((estimated_occupancy * rewards).sum()), float(right)


def potential(occupancy: Floats, counts: Floats) -> float:
    """Return the potential of Levy's Eq. 2 in one context: Σ q / (1 + n)."""
    return float((occupancy / (1 + counts)).sum())


def potential_bound(cells: int, episodes: Floats) -> Floats:
    """Return the bound of Levy's Lemma 9 without its spare factor H: 2·H·S·A·log(T+1)."""
    return np.asarray(2 * cells * np.log(episodes + 1))


def tightest(left: Floats, right: Floats) -> tuple[float, float]:
    """Return the pair of sides in which the left is largest compared with the right."""
    at = np.unravel_index(np.argmax(left / (right + 1e-9)), left.shape)
    return float(left[at]), float(right[at])


def total_variation(first: MDP, second: MDP) -> Floats:
    """Return ½‖P − Q‖₁ between two MDPs' transitions, [H, S, A]."""
    states = np.arange(first.shape[1])
    steps = (abs(first.rows(h, states) - second.rows(h, states)) for h in range(first.horizon))
    return np.array([step.sum(axis=-1) / 2 for step in steps])


def capped_value(model: MDP, policy: Floats, bonus: Floats) -> float:
    """Return Deng's V̄: a policy's value for a bonus as its reward, with each Q capped at H."""
    value = np.zeros(model.shape[1])
    for h in reversed(range(model.horizon)):
        q = np.minimum(bonus[h] + model.ahead(h, value), model.horizon)
        value = (policy[h] * q).sum(axis=1)
    return float(value[model.start_state])


def expected_norms(phi: Floats, counts: Floats, regulariser: float) -> Floats:
    """Return ‖φ‖² under the inverse of λI + Σ counts·φφᵀ, as in Deng's Lemma 10.

    `phi` is [H, S, A, d]. `counts` and the result are [H, S, A].
    """
    rows = phi.reshape(len(phi), -1, phi.shape[-1])
    outer = rows.swapaxes(1, 2) @ (rows * counts.reshape(len(phi), -1, 1))
    inverse = np.linalg.inv(outer + regulariser * np.eye(phi.shape[-1]))
    return np.asarray((rows @ inverse * rows).sum(axis=-1).reshape(counts.shape))


class EllipticalPotential:
    """The sum of Deng's Lemma 24 at each step: Σ ‖φ_n‖² under M_{n−1}⁻¹, with M_0 = λ₀·I."""

    def __init__(self, horizon: int, layout: Features, regulariser: float) -> None:
        self._gram, self._regulariser = Gram(horizon, layout), regulariser
        self._dimension, self._episodes = layout.dimension, 0
        self._sums = np.zeros(horizon)

    def add(self, features: Features, samples: Samples) -> None:
        """Add one episode's samples to the sums."""
        norms, _ = self._gram.solve(features, self._regulariser)
        self._sums += norms[np.arange(len(norms)), samples.states, samples.actions]
        self._gram.add(features, samples.mapped(np.array))
        self._episodes += 1

    def sides(self) -> tuple[float, float]:
        """Return the largest sum of any step, and its bound 2d·log(1 + N/(d·λ₀))."""
        d = self._dimension
        bound = 2 * d * math.log1p(self._episodes / (d * self._regulariser))
        return float(self._sums.max()), bound
