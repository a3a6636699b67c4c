"""LSVI-UCB: Algorithm 1 of Jin, Yang, Wang and Jordan (2020). It fits Q, and has no model.

In each episode, for h = H…1, over the samples of step h:

    Λ = I + Σφφᵀ        θ = Λ⁻¹Σφ·(r + max_a Q_{h+1}(s′, a))
    Q_h = min{H, ⟨θ, φ⟩ + β‖φ‖_{Λ⁻¹}}

Ours: the context joins the state, φ = e_{s,a} ⊗ w(x), and a target is in its own sample's context.
In a world that is the same at every step, each step by default uses the samples of all.
"""

from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.rivals.shared import (
    FeatureAgent,
    add_outer,
    dot,
    greedy,
    identities,
    multiplier_param,
    norm,
)
from cmdp_core.common.arrays import Floats, Ints, inlined_kernel, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import counted, number
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.size import Size
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.linear import resolution_param


class LSVIParams(Params):
    bonus: float = multiplier_param(
        1.0, "Bonus", "β: what an untried feature of length 1 is worth. The paper leaves it open."
    )
    resolution: int = resolution_param()
    pooled: bool = param(
        True,
        "Steps share samples",
        "Where the world is the same at every step, as the fitted classes do. The paper's box "
        "keeps steps apart.",
    )


@inlined_kernel
def _optimistic(theta: Floats, w: Floats, bonus: float, horizon: int) -> float:
    return min(float(horizon), dot(theta, w) + bonus)


@kernel
def _refit(moves: Ints, sums: Floats, inverse: Floats, beta: float, theta: Floats) -> None:
    """Rows are (step, group, s, a, s′), and (samples, their rewards, w…)."""
    (_, horizon, _, n_actions, width), steps = theta.shape, inverse.shape[1]
    bonus, weight = np.empty((len(moves), n_actions)), np.empty((len(moves), width))
    for n in range(len(moves)):
        h, g, s, a, arrival = moves[n]
        for b in range(n_actions):
            bonus[n, b] = beta * norm(inverse[g, (h + 1) % steps, arrival, b], sums[n, 2:])
        for i in range(width):
            weight[n, i] = dot(inverse[g, h, s, a, i], sums[n, 2:])  # Λ⁻¹φ
    theta[:] = 0.0
    for h in range(horizon - 1, -1, -1):
        for n in range(len(moves)):
            if moves[n, 0] == shared(h, steps):
                g, s, a, arrival = moves[n, 1], moves[n, 2], moves[n, 3], moves[n, 4]
                w, ahead = sums[n, 2:], 0.0 if h + 1 == horizon else -np.inf
                for b in range(n_actions if h + 1 < horizon else 0):
                    following = theta[g, h + 1, arrival, b]
                    ahead = max(ahead, _optimistic(following, w, bonus[n, b], horizon))
                for i in range(width):
                    theta[g, h, s, a, i] += (sums[n, 1] + sums[n, 0] * ahead) * weight[n, i]


@kernel
def _values(groups: Ints, w: Floats, theta: Floats, inverse: Floats, beta: float) -> Floats:
    """[Q or bonus, C, H, S, A]."""
    (_, horizon, n_states, n_actions, _), steps = theta.shape, inverse.shape[1]
    out = np.empty((2, len(w), horizon, n_states, n_actions))
    for c, h, s, a in np.ndindex(out.shape[1:]):
        g, bonus = groups[c], out[1, c, 0, s, a]
        if h < steps:
            bonus = beta * norm(inverse[g, h, s, a], w[c])
        out[0, c, h, s, a] = _optimistic(theta[g, h, s, a], w[c], bonus, horizon)
        out[1, c, h, s, a] = bonus
    return out


@kernel
def _merge(moves: Ints, sums: Floats, known: int) -> int:
    """Add the rows after the `known` ones to any that differ only in reward. Says how many stay."""
    for new in range(known, len(moves)):
        for n in range(known + 1):
            same = n < known
            for i in range(5 if same else 0):
                same = same and moves[n, i] == moves[new, i]
            for i in range(2, sums.shape[1] if same else 0):
                same = same and sums[n, i] == sums[new, i]
            if same:
                sums[n, 0], sums[n, 1] = sums[n, 0] + 1, sums[n, 1] + sums[new, 1]
                break
        else:
            for i in range(5):
                moves[known, i] = moves[new, i]
            for i in range(sums.shape[1]):
                sums[known, i] = sums[new, i]
            known += 1
    return known


class LSVIUCB(FeatureAgent):
    name = "lsvi-ucb"
    title = "LSVI-UCB"
    summary = "It regresses values on features, step by step, and adds a bonus. It has no model."
    colour = "#E0314B"
    Params = LSVIParams

    def setup(self) -> None:
        super().setup()
        horizon, *pairs = self.prior.shape
        steps = self.prior.size.steps if self.params.pooled else horizon
        self.steps = np.arange(horizon) % steps
        self.inverse = identities((self.groups, steps, *pairs), self.width)
        self.theta = np.zeros((self.groups, horizon, *pairs, self.width))
        self.moves, self.sums = np.zeros((0, 5), np.int64), np.zeros((0, 2 + self.width))

    def plans(self, groups: Ints, w: Floats, episode: int) -> Plan:
        q, bonus = _values(groups, w, self.theta, self.inverse, self.params.bonus)
        return greedy(self, q, episode)._replace(bonus=Bonus(np.zeros(q.shape), bonus))

    def update(self, context: Context, samples: Samples) -> None:
        (group,), (w,) = self.features(context)
        steps, (states, actions, rewards, arrivals) = self.steps, samples
        for h, s, a in zip(steps, states, actions, strict=True):
            add_outer(self.inverse[group, h, s, a], w)
        moves = np.column_stack([steps, 0 * steps + group, states, actions, arrivals])
        sums = np.column_stack([np.ones(len(steps)), rewards, np.tile(w, (len(steps), 1))])
        moves, sums = np.vstack([self.moves, moves]), np.vstack([self.sums, sums])
        kept = _merge(moves, sums, len(self.moves))
        self.moves, self.sums = moves[:kept], sums[:kept]
        _refit(self.moves, self.sums, self.inverse, self.params.bonus, self.theta)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        horizon, samples = self.prior.horizon, counted(int(self.sums[:, 0].sum()), "sample")
        fit = (
            f"From the last step back, it regresses reward plus next value on the features of its "
            f"{samples} (d = {self.theta[:, 0].size:,} at each step)."
        )
        bonus = f"Each value gets β = {number(self.params.bonus)} times its feature's uncertainty."
        return Explanation(
            steps=(Step("Regress", fit), Step("Add a bonus", bonus)),
            planning="It has no model to plan in, and takes the action of the highest value.",
            q_caps=np.full(horizon, float(horizon)),
        )

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        groups, width = cls.layout(size, params)
        return groups * size.cells * width * (width + 1)
