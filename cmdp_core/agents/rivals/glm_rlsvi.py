"""GLM-RLSVI: Algorithms 1 and 3 of Modi and Tewari (2020), with the linear link.

Each pair has P̂ = W·w, whose columns are distributions. A visit makes one online Newton step:

    Z ← Z + (η/2)·wwᵀ        W ← W − η·(P̂ − e_{s′})wᵀZ⁻¹, projected back in the norm √tr(WZWᵀ)

It plans with Q = r̂ + noise·b + P̂V, where b ~ N(0, S·H·u²) and u = (H − h)·ξ_P + ξ_r.
Ours: λ = η = 1, ξ_r is at most 1, and W starts uniform over the possible successors.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.options import delta_param
from cmdp_core.agents.rivals.shared import (
    FeatureAgent,
    add_outer,
    identities,
    most_successors,
    multiplier_param,
    regress,
    successors,
)
from cmdp_core.common.arrays import Flags, Floats, Ints, kernel
from cmdp_core.common.params import Params
from cmdp_core.common.words import number
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP, Dynamics
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.stack import own_picks
from cmdp_core.oracles.linear import resolution_param

MOST_SWEEPS = 500  # of a projection
SETTLED = 1e-10  # a projection ends when no probability changes by more


class RLSVIParams(Params):
    noise: float = multiplier_param(
        1e-3, "Noise", "Multiplies the random reward that it adds. 1 is the paper."
    )
    resolution: int = resolution_param()
    delta: float = delta_param()


@kernel
def _onto_simplex(x: Floats, possible: Flags) -> None:
    """Replace x by the nearest distribution on its possible entries (Michelot's method)."""
    shift, before = -np.inf, -1
    while True:
        count, total = 0, 0.0
        for k in range(len(x)):
            if possible[k] and x[k] > shift:
                count, total = count + 1, total + x[k]
        if count >= before > 0:
            break
        shift, before = (total - 1) / count, count
    for k in range(len(x)):
        x[k] = max(x[k] - shift, 0.0) if possible[k] else 0.0


@kernel
def project(target: Floats, z: Floats, possible: Flags) -> Floats:
    """Return the distributions [B, successor] nearest to `target` in the norm of Z."""
    found, column = target.copy(), np.empty(target.shape[1])
    for _ in range(MOST_SWEEPS):
        change = 0.0
        for b in range(len(z)):
            for k in range(len(column)):
                column[k] = found[b, k]
                for c in range(len(z)):
                    column[k] -= z[b, c] * (found[c, k] - target[c, k]) / z[b, b]
            _onto_simplex(column, possible)
            for k in range(len(column)):
                change, found[b, k] = max(change, abs(column[k] - found[b, k])), column[k]
        if change < SETTLED:
            break
    return found


class GLMRLSVI(FeatureAgent):
    """Randomised value iteration in a model that online Newton steps fit."""

    name = "glm-rlsvi"
    title = "GLM-RLSVI"
    summary = "It explores by adding random rewards, which are larger where its model is unsure."
    colour = "#2A8F8F"
    Params = RLSVIParams

    def setup(self) -> None:
        super().setup()
        self.columns, self.possible = known = successors(self.prior)
        shape, width = (self.groups, self.prior.size.steps, *self.prior.shape[1:]), self.width
        self.transitions = np.zeros((*shape, width, 1)) + known.uniform[:, :, None]  # Wᵀ
        self.z, self.z_inverse, self.reward_inverse = (identities(shape, width) for _ in range(3))
        self.eta = np.zeros((*shape, width))
        self.visits, self.log_det = np.zeros(shape), np.zeros(shape)

    def widths(self, group: int, w: Floats) -> Floats:
        """Return u [C, H, S, A] for contexts of one group (Eqs. 9–11)."""
        (horizon, n_states, _), size, delta = self.prior.shape, self.width, self.params.delta
        n, log_det = self.visits[group], self.log_det[group]
        halvings = np.maximum(np.ceil(2 * np.log(n_states * np.maximum(n, 1))), 1)
        tau = np.where(n > 0, np.log(2 * halvings * np.maximum(n, 1) ** 2 / delta), 0)
        gamma = size + 8 * math.sqrt(size) + 2 * ((4 + 8 * math.sqrt(size) / 3) * tau + 4 * log_det)
        norms = np.sqrt(np.einsum("ci,hsaij,cj->chsa", w, self.z_inverse[group], w))
        xi_p = np.minimum(2, np.sqrt(n_states * gamma) * norms)
        xi_r = np.minimum(1, (math.sqrt(size) + np.sqrt(log_det - 2 * math.log(delta)) / 2) * norms)
        return np.asarray(np.arange(horizon - 1, -1, -1)[:, None, None] * xi_p + xi_r)

    def plans(self, groups: Ints, w: Floats, episode: int) -> Plan:
        prior, parts = self.prior, [(0, w)]
        if self.groups > 1:
            parts = [(group, own[None]) for group, own in zip(groups, w, strict=True)]
        transitions, means, u = (
            np.concatenate(each)
            for each in zip(*(self._estimates(*part) for part in parts), strict=True)
        )
        rewards = means + self._deviation(u) * self.rng(episode).standard_normal(prior.shape)
        picks = own_picks(len(w), prior.horizon)
        model = MDP(Dynamics(transitions, self.columns), picks, rewards, prior.start_state)
        q, policy = model.plan(rewards, self.seed, episode)
        return Plan(policy, q, model=model)

    def _estimates(self, group: int, w: Floats) -> tuple[Floats, Floats, Floats]:
        """Return P̂ [C, steps, S, A, successor], r̂ and u for contexts of one group."""
        transitions = np.einsum("cb,hsabk->chsak", w, self.transitions[group], order="C")
        return transitions, np.einsum("cb,hsab->chsa", w, self.eta[group]), self.widths(group, w)

    def _deviation(self, u: Floats) -> Floats:
        return np.asarray(
            self.params.noise * math.sqrt(self.prior.n_states * self.prior.horizon) * u
        )

    def update(self, context: Context, samples: Samples) -> None:
        (group,), (w,) = self.features(context)
        for h, (s, a, reward, next_state) in enumerate(zip(*samples, strict=True)):
            at, possible = (group, h % self.prior.size.steps, s, a), self.possible[s, a]
            self.visits[at] += 1
            self.z[at] += np.outer(w, w) / 2
            self.log_det[at] += add_outer(self.z_inverse[at], w * math.sqrt(0.5))
            error = w @ self.transitions[at] - ((self.columns[s, a] == next_state) & possible)
            stepped = self.transitions[at] - np.outer(self.z_inverse[at] @ w, error)
            self.transitions[at] = project(stepped, self.z[at], possible)
            regress(self.reward_inverse[at], self.eta[at], w, reward)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        (group,), w = self.features(context)
        first = self._deviation(self.widths(group, w))[0, 0, self.prior.start_state]
        fit = "After each sample, one Newton step has brought its estimate nearer to the data."
        noise = (
            "It adds a random amount to every reward, and takes the result for the truth. At the "
            f"start, the standard deviation is {number(first.mean())}."
        )
        return Explanation(steps=(Step("Estimate", fit), Step("Add noise", noise)))

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        groups, width = cls.layout(size, params)
        pairs = groups * size.steps * size.states * size.actions
        return pairs * (width * (most_successors(size) + 3 * width + 1) + 2)
