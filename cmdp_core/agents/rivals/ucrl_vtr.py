"""UCRL-VTR: Algorithm 3 of Ayoub, Jia, Szepesvári, Wang and Yang (2020).

One regression predicts the next state's value. With X = Σ_{s′} V_{h+1}(s′)·e_{s,a,s′} ⊗ w:

    Q_h = r + ⟨X, θ⟩ + bonus·√β_h·‖X‖_{M⁻¹}, clipped to [0, H]
    √β_h = √(SAB) + (H − h + 1)/2·√(2·log T + log det M)
    M = I + ΣXXᵀ        θ = M⁻¹ΣX·V_{h+1}(s′), each sample with the V of its own episode

Ours: the contexts, and two things that `centred` and `reward_factor` control.

The box draws θ towards 0, where a pair leads nowhere. A pair with few samples then loses much of
the value behind it, more than a tuned bonus gives back, and the first rewarding route is kept for
ever. By default θ is drawn towards the uniform distribution over the possible successors instead.

The paper knows the rewards. We fit them by ridge regression on e_{s,a} ⊗ w, with a like radius
that has ½ for (H − h + 1)/2. One multiplier does not suit both radii, so this one has a factor.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.rivals.shared import (
    FeatureAgent,
    dot,
    greedy,
    identities,
    most_successors,
    multiplier_param,
    norm,
    regress,
    successors,
)
from cmdp_core.common.arrays import Columns, Flags, Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import number
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.size import Size
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.linear import resolution_param


class VTRParams(Params):
    bonus: float = multiplier_param(
        0.003, "Bonus", "Multiplies the confidence radius. 1 is the authors' experiments."
    )
    reward_factor: float = multiplier_param(
        10.0, "Reward factor", "Multiplies the rewards' radius once more. The paper knows rewards."
    )
    centred: bool = param(
        True,
        "Start from uniform transitions",
        "Before any sample, a pair leads to each possible successor alike. The paper's box starts "
        "from 0.",
    )
    resolution: int = resolution_param()


@kernel
def _in_context(
    theta: Floats, inverse: Floats, w: Floats, probabilities: Floats, covariance: Floats
) -> None:
    """Multiply w into a pair's θ and M⁻¹, and fill in what is left for its successors."""
    probabilities[:], covariance[:] = 0.0, 0.0
    for k in range(len(probabilities)):
        for b in range(len(w)):
            if w[b] != 0:
                row = k * len(w) + b
                probabilities[k] += w[b] * theta[row]
                for j in range(len(probabilities)):
                    for i in range(len(w)):
                        covariance[k, j] += w[b] * inverse[row, j * len(w) + i] * w[i]


@kernel
def _induct(
    w: Floats,
    transition_fit: tuple[Floats, Floats],
    reward_fit: tuple[Floats, Floats],
    columns: Columns,
    possible: Flags,
    radii: Floats,
    out: Floats,
) -> None:
    """Plan backwards in one context, and fill `out` [3, H, S, A] with Q and both bonuses.

    Each fit is (θ, M⁻¹). `radii` has an entry for each step, and then one for the rewards.
    """
    horizon, steps, (n_states, n_actions, width) = (
        len(radii) - 1,
        len(transition_fit[0]),
        columns.shape,
    )
    probabilities, covariance = np.empty(columns.shape), np.empty((*columns.shape, width))
    reward, reward_norm = np.empty((n_states, n_actions)), np.empty((n_states, n_actions))
    value, x = np.zeros(n_states), np.empty(width)
    for h in range(horizon - 1, -1, -1):
        for s in range(n_states):
            for a in range(n_actions):
                if steps > 1 or h + 1 == horizon:
                    at = shared(h, steps), s, a
                    _in_context(
                        transition_fit[0][at],
                        transition_fit[1][at],
                        w,
                        probabilities[s, a],
                        covariance[s, a],
                    )
                    reward[s, a], reward_norm[s, a] = (
                        dot(reward_fit[0][at], w),
                        norm(reward_fit[1][at], w),
                    )
                for k in range(width):
                    x[k] = value[columns[s, a, k]] * possible[s, a, k]
                b_r, b_p = radii[horizon] * reward_norm[s, a], radii[h] * norm(covariance[s, a], x)
                q = reward[s, a] + b_r + dot(probabilities[s, a], x) + b_p
                out[0, h, s, a] = min(max(q, 0.0), float(horizon))
                out[1, h, s, a], out[2, h, s, a] = b_r, b_p
        for s in range(n_states):
            value[s] = out[0, h, s].max()


class UCRLVTR(FeatureAgent):
    """Optimistic planning in a model that is fitted by value-targeted regression."""

    name = "ucrl-vtr"
    title = "UCRL-VTR"
    summary = "It fits its model only to predict values, and is optimistic where that is unsure."
    colour = "#5B6CF0"
    Params = VTRParams

    def setup(self) -> None:
        super().setup()
        self.columns, self.possible = known = successors(self.prior)
        shape = (self.groups, self.prior.size.steps, *self.prior.shape[1:])
        self.transition_fit, self.reward_fit = (
            (np.zeros((*shape, size)), identities(shape, size))  # θ and M⁻¹
            for size in (self.columns.shape[2] * self.width, self.width)
        )
        if self.params.centred:  # w sums to 1, so this is uniform in every context
            self.transition_fit[0][...] = np.repeat(known.uniform, self.width, axis=-1)
        self.log_det = self.reward_log_det = 0.0

    def radii(self) -> Floats:
        """Return bonus·√β_h for each step, and then the rewards' radius."""
        horizon, n_states, n_actions = self.prior.shape
        ranges = np.append(np.arange(horizon, 0, -1), 1)
        log_dets = np.append(np.full(horizon, self.log_det), self.reward_log_det)
        roots = math.sqrt(n_states * n_actions * self.basis.functions) + ranges / 2 * np.sqrt(
            2 * math.log(self.episodes) + log_dets
        )
        roots[-1] *= self.params.reward_factor
        return np.asarray(self.params.bonus * roots)

    def _tables(self, groups: Ints, w: Floats) -> Floats:
        """Return Q and both bonuses of a batch of contexts, as [3, C, H, S, A]."""
        out, radii = np.empty((len(w), 3, *self.prior.shape)), self.radii()
        for g, own, tables in zip(groups, w, out, strict=True):
            transition_fit, reward_fit = (
                (theta[g], inverse[g]) for theta, inverse in (self.transition_fit, self.reward_fit)
            )
            _induct(own, transition_fit, reward_fit, self.columns, self.possible, radii, tables)
        return np.ascontiguousarray(out.swapaxes(0, 1))

    def plans(self, groups: Ints, w: Floats, episode: int) -> Plan:
        q, *bonuses = self._tables(groups, w)
        return greedy(self, q, episode)._replace(bonus=Bonus(*bonuses))

    def update(self, context: Context, samples: Samples) -> None:
        groups, w = self.features(context)
        values = self._tables(groups, w)[0, 0].max(axis=2)
        values = np.vstack([values[1:], np.zeros(self.prior.n_states)])
        for h, (s, a, reward, next_state) in enumerate(zip(*samples, strict=True)):
            at = groups[0], h % self.prior.size.steps, s, a
            x = np.outer(values[h, self.columns[s, a]] * self.possible[s, a], w).ravel()
            self.log_det += regress(
                self.transition_fit[1][at], self.transition_fit[0][at], x, values[h, next_state]
            )
            self.reward_log_det += regress(
                self.reward_fit[1][at], self.reward_fit[0][at], w[0], reward
            )

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        horizon, radii = self.prior.horizon, self.radii()
        fit = (
            "It fits transitions only as far as they predict the next state's value, so it "
            "learns nothing from outcomes that it values alike."
        )
        bonus = (
            f"Each value gets that prediction's uncertainty, times {number(radii[0])} at the first "
            f"step, and the reward's, times {number(radii[-1])}."
        )
        return Explanation(
            steps=(Step("Regress", fit), Step("Add bonuses", bonus)),
            planning="It works backwards from the last step, and takes the highest value.",
            q_caps=np.full(horizon, float(horizon)),
        )

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        groups, width = cls.layout(size, params)
        pairs = groups * size.steps * size.states * size.actions
        return pairs * (width * (most_successors(size) + 1)) ** 2
