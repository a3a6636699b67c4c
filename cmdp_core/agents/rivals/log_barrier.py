"""A log barrier on occupancies. It is our own reading of the idea of OMG-CMDP!, not that algorithm.

Over the occupancies q of P̂ it maximises ⟨q, f̂⟩ + (1/γ)·Σ log q, and plays π ∝ q, where
γ = greed·√(H·S·A·t), and t is the episode in which the oracle's epoch began. The dual has a
v_h(s) for each state that P̂ can reach:

    Δ = v_h − f̂ − P̂v_{h+1} > 0        q = 1/(γΔ)        minimise v_1(start) − (1/γ)·Σ log Δ

Its Hessian is block tridiagonal, and so banded. Newton's steps are halved until the dual falls.
As in primal-dual methods, the Hessian takes one factor q from the last step's prediction.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.rivals.shared import dot
from cmdp_core.common.arrays import Flags, Floats, Ints, kernel
from cmdp_core.common.cache import ByteCache, weigh
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import number
from cmdp_core.envs.contexts import Context, context_key
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP

NEWTON_STEPS = 200
SETTLED = 1e-8  # the squared Newton decrement, from which one more step is enough
_CACHE_BYTES = 32 * 2**20


class BarrierParams(Params):
    greed: float = param(
        10.0,
        "Greed",
        "The higher it is, the less probability goes to actions that look worse.",
        low=1e-3,
        high=1e6,
        log=True,
    )
    steady_greed: bool = param(
        True,
        "Steady within an epoch",
        "Grow greedier only when the model is fitted anew, so that one plan serves a whole epoch.",
    )


class Solved(NamedTuple):
    """The barrier's optimum: the occupancy [H, S, A], and the dual's v_1(start)."""

    q: Floats
    value: float


@kernel
def _slacks(places: Ints, slopes: Floats, v: Floats) -> Floats:
    """Return Δ + f̂, whose row n is Σ_i slopes[n, i]·v[places[n, i]]."""
    out = np.zeros(len(places))
    for n in range(len(places)):
        for i in range(places.shape[1]):
            out[n] += slopes[n, i] * v[places[n, i]]
    return out


@kernel
def _derivatives(
    places: Ints, slopes: Floats, q: Floats, curvature: Floats, band: Floats, gradient: Floats
) -> None:
    """Fill `gradient` with inflow minus outflow, and `band` with Σ curvature·∇Δ∇Δᵀ.

    Row j of the band is row j of that matrix, from its diagonal on.
    """
    band[:], gradient[:] = 0.0, 0.0
    gradient[0] = 1.0
    for n in range(len(places)):
        for i in range(places.shape[1]):
            if slopes[n, i] != 0:
                gradient[places[n, i]] -= q[n] * slopes[n, i]
                weight = curvature[n] * slopes[n, i]
                for j in range(i, places.shape[1]):
                    if slopes[n, j] != 0:
                        band[places[n, i], places[n, j] - places[n, i]] += weight * slopes[n, j]


@kernel
def _solve_banded(band: Floats, x: Floats) -> bool:
    """Solve for x in place by LDLᵀ, and return whether the matrix was positive definite.

    LAPACK takes about twice as long on a band this narrow.
    """
    count, width = band.shape
    for j in range(count):
        row = band[j]
        if not row[0] > 0:
            return False
        scale = 1 / row[0]
        for i in range(1, min(width, count - j)):
            if row[i] != 0:
                factor, below = row[i] * scale, unsigned(j + i)
                for k in range(unsigned(width - i)):
                    band[below, k] -= factor * row[k + unsigned(i)]
                x[j + i] -= factor * x[j]
    for j in range(count - 1, -1, -1):
        total = x[j]
        for i in range(1, min(width, count - j)):
            total -= band[j, i] * x[j + i]
        x[j] = total / band[j, 0]
    return True


@kernel
def _too_long(length: float, change: Floats, gain: float, far: bool) -> bool:
    """Say whether a step takes a Δ to 0 or, `far` from the optimum, fails to lower the dual."""
    logs = 0.0
    for one in change:
        if length * one <= -1:
            return True
        logs += math.log1p(length * one) if far else 0.0
    return far and length * gain >= logs


@kernel
def _descend(
    places: Ints, slopes: Floats, band: Floats, gamma: float, v: Floats, slack: Floats
) -> None:
    """Minimise the dual by Newton's method. Both v and its `slack` Δ change in place."""
    flow, curvature, predicted = np.empty(len(slack)), np.empty(len(slack)), np.empty(len(slack))
    gradient, step = np.empty(len(v)), np.empty(len(v))
    for count in range(NEWTON_STEPS):
        for n in range(len(slack)):
            flow[n] = 1 / (gamma * slack[n])
            predicted[n] = predicted[n] if count else flow[n]
            curvature[n] = predicted[n] / slack[n]
        _derivatives(places, slopes, flow, curvature, band, gradient)
        for i in range(len(v)):
            step[i] = -gradient[i]
        if not _solve_banded(band, step):  # q is too small to square; the policy is still valid
            return
        change, decrement, length = _slacks(places, slopes, step), -gamma * dot(gradient, step), 1.0
        for n in range(len(slack)):
            change[n] /= slack[n]
        while length > 1e-12 and _too_long(length, change, gamma * step[0], decrement > 1e-3):
            length /= 2
        for i in range(len(v)):
            v[i] += length * step[i]
        for n in range(len(slack)):
            predicted[n] = max(flow[n] - predicted[n] * change[n], predicted[n] / 5)
            slack[n] *= 1 + length * change[n]
        if decrement < SETTLED:
            return


@kernel
def _lay_out(
    transitions: Floats, reached: Flags, index: Ints, places: Ints, slopes: Floats
) -> tuple[int, int]:
    """Find and number the states reached, and fill a row of `_slacks` for each of their actions.

    Returns how many rows that makes, and the width of the Hessian's band.
    """
    (horizon, n_states), n_actions = reached.shape, transitions.shape[2]
    n, width, numbered = 0, 1, 1
    for h in range(horizon):
        now, is_last = transitions[h % len(transitions)], h + 1 == horizon
        states = np.flatnonzero(reached[h])
        if not is_last:
            for t in range(n_states):
                for s in states:
                    for a in range(n_actions):
                        reached[h + 1, t] |= now[s, a, t] > 0
                index[h + 1, t] = numbered
                numbered += reached[h + 1, t]
        for s in states:
            for a in range(n_actions):
                places[n, 0], slopes[n, 0], i = index[h, s], 1.0, 1
                for t in range(n_states):
                    if not is_last and now[s, a, t] > 0:
                        places[n, i], slopes[n, i], i = index[h + 1, t], -now[s, a, t], i + 1
                        width = max(width, index[h + 1, t] - index[h, s] + 1)
                n += 1
    return n, width


def solve(model: MDP, gamma: float) -> Solved:
    """Return the occupancy that maximises the barrier's objective in one context's model."""
    horizon, n_states, n_actions = model.shape
    weights, _, emission = model.dynamics
    steady = weights.shape[1] == emission.shape[1] == 1 and np.ptp(model.pick) == 0
    transitions = np.array(
        [model.rows(h, np.arange(n_states)) for h in range(1 if steady else horizon)]
    )
    reached, index = np.zeros((horizon, n_states), bool), np.zeros((horizon, n_states), np.int64)
    reached[0, model.start_state] = True
    shape = horizon * n_states * n_actions, 1 + int(np.count_nonzero(transitions, axis=3).max())
    places, slopes = np.zeros(shape, np.int64), np.zeros(shape)
    count, width = _lay_out(transitions, reached, index, places, slopes)
    places, slopes, rewards = places[:count], slopes[:count], model.rewards[reached].ravel()
    v = model.plan(model.rewards + shape[0] / gamma)[0][reached].max(axis=1)
    slack = _slacks(places, slopes, v) - rewards
    _descend(places, slopes, np.empty((len(v), width)), gamma, v, slack)
    q = np.zeros(model.shape)
    q[reached] = 1 / (gamma * slack.reshape(-1, n_actions))
    return Solved(q, float(v[0]))


class LogBarrier(OracleAgent):
    """An agent that explores by keeping every occupancy of its estimated model above 0."""

    name = "log-barrier"
    title = "Log barrier"
    summary = "It has no bonus, but gives every route some probability: less if it looks worse."
    colour = "#B8508C"
    Params = BarrierParams

    def start_epoch(self) -> None:
        self._plans: ByteCache[Plan] = ByteCache(_CACHE_BYTES)  # of this epoch, by context

    def gamma(self, episode: int) -> float:
        """Return γ, the weight of reward against the barrier, in an episode."""
        t = self.epoch if self.params.steady_greed else episode
        return float(self.params.greed * math.sqrt(self.prior.size.cells * t))

    def plan(self, context: Context, episode: int) -> Plan:
        key = context_key(context)
        if known := self._plans.get(key):
            return known
        model = self.estimate.mdp(context)
        q = solve(model, self.gamma(episode)).q
        q[~q.any(axis=2)] = 1  # uniform where P̂ never gets
        plan = Plan(q / q.sum(axis=2, keepdims=True), model=model)
        if self.params.steady_greed and self.prior.size.contexts:
            self._plans.put(key, plan, weigh(plan))
        return plan

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        words = (
            "It has no bonus. It gives some probability to every step, state and action that its "
            "model can reach: about 1/(γ·loss) to one that loses so much, with γ = "
            f"{number(self.gamma(episode))}."
        )
        return replace(super().explain_plan(context, episode), planning=words)

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return size.states**2 * (2 * size.horizon + size.steps * size.actions)
