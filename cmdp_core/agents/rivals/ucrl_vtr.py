"""UCRL-VTR: Algorithm 3 of Ayoub, Jia, Szepesvári, Wang and Yang (2020).

One regression predicts the next state's value. With X = Σ_{s′} V_{h+1}(s′)·e_{s,a,s′} ⊗ w:

    Q_h = r + ⟨X, θ⟩ + bonus·√β_h·‖X‖_{M⁻¹}, clipped to [0, H]
    √β_h = √(SAB) + (H − h + 1)/2·√(2·log T + log det M)
    M = I + ΣXXᵀ        θ = M⁻¹ΣX·V_{h+1}(s′), each sample with the V of its own episode

Ours: the contexts, and rewards learned by ridge regression on e_{s,a} ⊗ w, with a like bonus.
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
from cmdp_core.common.params import Params
from cmdp_core.common.words import number
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.size import Size
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.linear import resolution_param


class VTRParams(Params):
    bonus: float = multiplier_param(
        0.03, "Bonus", "Multiplies the confidence radius. 1 is the authors' experiments."
    )
    resolution: int = resolution_param()


@kernel
def _in_context(theta: Floats, inverse: Floats, w: Floats, chances: Floats, doubt: Floats) -> None:
    """A pair's θ and M⁻¹ with w multiplied in, which leaves an entry for each successor."""
    chances[:], doubt[:] = 0.0, 0.0
    for k in range(len(chances)):
        for b in range(len(w)):
            if w[b] != 0:
                row = k * len(w) + b
                chances[k] += w[b] * theta[row]
                for j in range(len(chances)):
                    for i in range(len(w)):
                        doubt[k, j] += w[b] * inverse[row, j * len(w) + i] * w[i]


@kernel
def _induct(
    w: Floats, moves: tuple[Floats, Floats], pays: tuple[Floats, Floats], columns: Columns,
    possible: Flags, radii: Floats, out: Floats,
) -> None:  # fmt: skip
    """Into [Q, reward bonus or dynamics bonus; H, S, A]. The last of `radii` is the rewards'."""
    horizon, steps, (n_states, n_actions, width) = len(radii) - 1, len(moves[0]), columns.shape
    chances, doubt = np.empty(columns.shape), np.empty((*columns.shape, width))
    paid, unsure = np.empty((n_states, n_actions)), np.empty((n_states, n_actions))
    value, x = np.zeros(n_states), np.empty(width)
    for h in range(horizon - 1, -1, -1):
        for s in range(n_states):
            for a in range(n_actions):
                if steps > 1 or h + 1 == horizon:
                    at = shared(h, steps), s, a
                    _in_context(moves[0][at], moves[1][at], w, chances[s, a], doubt[s, a])
                    paid[s, a], unsure[s, a] = dot(pays[0][at], w), norm(pays[1][at], w)
                for k in range(width):
                    x[k] = value[columns[s, a, k]] * possible[s, a, k]
                b_r, b_p = radii[horizon] * unsure[s, a], radii[h] * norm(doubt[s, a], x)
                q = paid[s, a] + b_r + dot(chances[s, a], x) + b_p
                out[0, h, s, a] = min(max(q, 0.0), float(horizon))
                out[1, h, s, a], out[2, h, s, a] = b_r, b_p
        for s in range(n_states):
            value[s] = out[0, h, s].max()


class UCRLVTR(FeatureAgent):
    name = "ucrl-vtr"
    title = "UCRL-VTR"
    summary = "It fits its model only to predict values, and is optimistic where that is unsure."
    colour = "#5B6CF0"
    Params = VTRParams

    def setup(self) -> None:
        super().setup()
        self.columns, self.possible = successors(self.prior)
        shape = (self.groups, self.prior.size.steps, *self.prior.shape[1:])
        self.moves, self.pays = (
            (np.zeros((*shape, size)), identities(shape, size))  # θ and M⁻¹
            for size in (self.columns.shape[2] * self.width, self.width)
        )
        self.log_det = self.reward_log_det = 0.0

    def radii(self) -> Floats:
        """bonus·√β_h for each step, and then that of the rewards."""
        horizon, n_states, n_actions = self.prior.shape
        ranges = np.append(np.arange(horizon, 0, -1), 1)
        log_dets = np.append(np.full(horizon, self.log_det), self.reward_log_det)
        roots = math.sqrt(n_states * n_actions * self.basis.functions) + ranges / 2 * np.sqrt(
            2 * math.log(self.episodes) + log_dets
        )
        return np.asarray(self.params.bonus * roots)

    def _tables(self, groups: Ints, w: Floats) -> Floats:
        out, radii = np.empty((len(w), 3, *self.prior.shape)), self.radii()
        for g, own, tables in zip(groups, w, out, strict=True):
            moves, pays = ((theta[g], inverse[g]) for theta, inverse in (self.moves, self.pays))
            _induct(own, moves, pays, self.columns, self.possible, radii, tables)
        return np.ascontiguousarray(out.swapaxes(0, 1))

    def plans(self, groups: Ints, w: Floats, episode: int) -> Plan:
        q, *bonuses = self._tables(groups, w)
        return greedy(self, q, episode)._replace(bonus=Bonus(*bonuses))

    def update(self, context: Context, samples: Samples) -> None:
        groups, w = self.features(context)
        values = self._tables(groups, w)[0, 0].max(axis=2)
        values = np.vstack([values[1:], np.zeros(self.prior.n_states)])
        for h, (s, a, reward, arrival) in enumerate(zip(*samples, strict=True)):
            at = groups[0], h % self.prior.size.steps, s, a
            x = np.outer(values[h, self.columns[s, a]] * self.possible[s, a], w).ravel()
            self.log_det += regress(self.moves[1][at], self.moves[0][at], x, values[h, arrival])
            self.reward_log_det += regress(self.pays[1][at], self.pays[0][at], w[0], reward)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        horizon, radii = self.prior.horizon, self.radii()
        fit = (
            "It fits where moves lead only as far as that predicts the next state's value, so it "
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
