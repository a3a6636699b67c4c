"""LSVI-UCB: Algorithm 1 of Jin, Yang, Wang and Jordan (2020). It fits Q, and has no model.

In each episode, for h = H…1, over the samples of step h:

    Λ = λI + Σφφᵀ       θ = Λ⁻¹Σφ·(r + max_a Q_{h+1}(s′, a))
    Q_h = min{H, ⟨θ, φ⟩ + β‖φ‖_{Λ⁻¹}}

Ours: the context joins the state, φ = e_{s,a} ⊗ w(x), and a target is in its own sample's context.
In a world that is the same at every step, each step by default uses the samples of all.

The box has λ = 1. That draws the value of a rarely tried pair towards 0, at every step of a route,
by more than a useful bonus adds back. Our default is 0.01.

Every target is computed anew in every episode. Where contexts never repeat, no two samples merge,
so a run's time grows with the square of its episodes.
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
        0.25, "Bonus", "β: multiplies each feature's uncertainty. The paper leaves it open."
    )
    ridge: float = param(
        0.01,
        "Ridge",
        "λ: how strongly the fitted values are drawn towards 0. The paper's box has 1.",
        low=1e-4,
        high=100,
        log=True,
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
def _refit(transitions: Ints, sums: Floats, inverse: Floats, beta: float, theta: Floats) -> None:
    """Fit θ [group, H, S, A, width] in place, from the last step back.

    A row of `transitions` is (step, group, s, a, s′). Its row of `sums` is (number of samples,
    their total reward, w…). `inverse` is Λ⁻¹, as [group, steps, S, A, width, width].
    """
    (_, horizon, _, n_actions, width), steps = theta.shape, inverse.shape[1]
    count = len(transitions)
    next_bonus, weight = np.empty((count, n_actions)), np.empty((count, width))
    for n in range(count):
        h, g, s, a, next_state = transitions[n]
        for b in range(n_actions):
            next_bonus[n, b] = beta * norm(inverse[g, (h + 1) % steps, next_state, b], sums[n, 2:])
        for i in range(width):
            weight[n, i] = dot(inverse[g, h, s, a, i], sums[n, 2:])  # Λ⁻¹φ
    theta[:] = 0.0
    for h in range(horizon - 1, -1, -1):
        for n in range(count):
            if transitions[n, 0] != shared(h, steps):
                continue
            g, s, a = transitions[n, 1], transitions[n, 2], transitions[n, 3]
            next_state, w, next_value = transitions[n, 4], sums[n, 2:], 0.0
            if h + 1 < horizon:
                next_value = -np.inf
                for b in range(n_actions):
                    q = _optimistic(theta[g, h + 1, next_state, b], w, next_bonus[n, b], horizon)
                    next_value = max(next_value, q)
            for i in range(width):
                theta[g, h, s, a, i] += (sums[n, 1] + sums[n, 0] * next_value) * weight[n, i]


@kernel
def _values(groups: Ints, w: Floats, theta: Floats, inverse: Floats, beta: float) -> Floats:
    """Return Q and the bonus of a batch of contexts, as [2, C, H, S, A]."""
    (_, horizon, n_states, n_actions, _), steps = theta.shape, inverse.shape[1]
    out = np.empty((2, len(w), horizon, n_states, n_actions))
    for c, h, s, a in np.ndindex(out.shape[1:]):
        g, bonus = groups[c], out[1, c, 0, s, a]
        if h < steps:
            bonus = beta * norm(inverse[g, h, s, a], w[c])
        out[0, c, h, s, a] = _optimistic(theta[g, h, s, a], w[c], bonus, horizon)
        out[1, c, h, s, a] = bonus
    return out


@inlined_kernel
def _equal(first: Floats | Ints, second: Floats | Ints) -> bool:
    for i in range(len(first)):  # noqa: SIM110, as Numba compiles no generator
        if first[i] != second[i]:
            return False
    return True


@kernel
def _merge(transitions: Ints, sums: Floats, kept: int) -> int:
    """Add each row after the first `kept` to one that differs only in reward, or else keep it.

    Returns the number of rows that are kept, which come first.
    """
    for new in range(kept, len(transitions)):
        for n in range(kept):
            if _equal(transitions[n], transitions[new]) and _equal(sums[n, 2:], sums[new, 2:]):
                sums[n, 0], sums[n, 1] = sums[n, 0] + 1, sums[n, 1] + sums[new, 1]
                break
        else:
            for i in range(transitions.shape[1]):
                transitions[kept, i] = transitions[new, i]
            for i in range(sums.shape[1]):
                sums[kept, i] = sums[new, i]
            kept += 1
    return kept


class LSVIUCB(FeatureAgent):
    """Least-squares value iteration. Samples that differ only in reward share one row."""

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
        self.inverse = identities((self.groups, steps, *pairs), self.width) / self.params.ridge
        self.theta = np.zeros((self.groups, horizon, *pairs, self.width))
        self.transitions, self.sums = np.zeros((0, 5), np.int64), np.zeros((0, 2 + self.width))

    def plans(self, groups: Ints, w: Floats, episode: int) -> Plan:
        q, bonus = _values(groups, w, self.theta, self.inverse, self.params.bonus)
        return greedy(self, q, episode)._replace(bonus=Bonus(np.zeros(q.shape), bonus))

    def update(self, context: Context, samples: Samples) -> None:
        (group,), (w,) = self.features(context)
        steps, (states, actions, rewards, next_states) = self.steps, samples
        for h, s, a in zip(steps, states, actions, strict=True):
            add_outer(self.inverse[group, h, s, a], w)
        transitions = np.column_stack([steps, 0 * steps + group, states, actions, next_states])
        sums = np.column_stack([np.ones(len(steps)), rewards, np.tile(w, (len(steps), 1))])
        transitions, sums = np.vstack([self.transitions, transitions]), np.vstack([self.sums, sums])
        kept = _merge(transitions, sums, len(self.transitions))
        self.transitions, self.sums = transitions[:kept], sums[:kept]
        _refit(self.transitions, self.sums, self.inverse, self.params.bonus, self.theta)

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
