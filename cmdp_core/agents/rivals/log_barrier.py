"""A log barrier on occupancies. It is our own reading of the idea of OMG-CMDP!, not that algorithm.

Over the occupancies q of P̂ it maximises ⟨q, f̂⟩ + (1/γ)·Σ log q, and plays π ∝ q, where
γ_t = greed·√(H·S·A·t). The dual has a v_h(s) for each state that P̂ can reach:

    Δ = v_h − f̂ − P̂v_{h+1} > 0        q = 1/(γΔ)        minimise v_1(start) − (1/γ)·Σ log Δ

Its Hessian is block tridiagonal, and so banded. Newton's steps are halved until the dual falls.
As in primal-dual methods, the Hessian takes one factor q from the last step's prediction.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation
from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import number
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.tables import packed

NEWTON_STEPS = 200
SETTLED = 1e-10  # the squared Newton decrement, from which one more step is exact to rounding


class BarrierParams(Params):
    greed: float = param(
        10.0,
        "Greed",
        "The higher it is, the less chance goes to actions that look worse.",
        low=1e-3,
        high=1e6,
        log=True,
    )


class Solved(NamedTuple):
    """The occupancy [H, S, A], and the dual's v_1(start)."""

    q: Floats
    value: float


@kernel
def _slacks(places: Ints, slopes: Floats, v: Floats) -> Floats:
    """Row n of Δ + f̂ is Σ_i slopes[n, i]·v[places[n, i]]."""
    out = np.zeros(len(places))
    for n in range(len(places)):
        for i in range(places.shape[1]):
            out[n] += slopes[n, i] * v[places[n, i]]
    return out


@kernel
def _derivatives(
    places: Ints, slopes: Floats, q: Floats, curvature: Floats, band: Floats, gradient: Floats
) -> None:
    """Inflow minus outflow, and Σ curvature·∇Δ∇Δᵀ as LAPACK's lower band, transposed."""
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


def solve(model: MDP, gamma: float) -> Solved:
    """By Newton's method on the dual."""
    from scipy.linalg.lapack import dpbsv

    horizon, n_states, n_actions = model.shape
    weights, _, emission = model.dynamics
    steady = weights.shape[1] == emission.shape[1] == 1 and np.ptp(model.pick) == 0
    moves = np.array([model.rows(h, np.arange(n_states)) for h in range(1 if steady else horizon)])
    reached, follows = np.zeros((horizon + 1, n_states), bool), np.asarray(moves.any(axis=2))
    reached[0, model.start_state] = True
    for step in range(horizon - 1):
        reached[step + 1] = follows[step % len(moves), reached[step]].any(axis=0)
    index = np.maximum(np.cumsum(reached) - 1, 0).reshape(reached.shape)
    h, s, a = np.nonzero(reached[:, :, None] & np.ones(n_actions, bool))
    targets = packed(moves > 0)[0].astype(np.int64)
    chances = np.take_along_axis(moves, targets, axis=-1)[h % len(moves), s, a]
    slopes = np.column_stack([np.ones(len(h)), -chances * (h + 1 < horizon)[:, None]])
    places = np.column_stack([index[h, s], index[h[:, None] + 1, targets[h % len(moves), s, a]]])
    rewards, margin = model.rewards[h, s, a], horizon * n_states * n_actions / gamma
    v = model.plan(model.rewards + margin)[0].max(axis=2)[reached[:-1]]
    slack = _slacks(places, slopes, v) - rewards
    band = np.empty((len(v), 1 + ((places - places[:, :1]) * (slopes != 0)).max()))
    gradient, predicted = np.empty(len(v)), 1 / (gamma * slack)
    for _ in range(NEWTON_STEPS):
        flow = 1 / (gamma * slack)
        _derivatives(places, slopes, flow, predicted / slack, band, gradient)
        _, step, failed = dpbsv(band.T, -gradient, lower=1, overwrite_ab=1)
        if failed:  # chances too small to square; the policy is still a valid one
            break
        change, length = _slacks(places, slopes, step) / slack, 1.0
        decrement = -gamma * (gradient @ step)
        while length > 1e-12 and (
            length * change.min() <= -1
            or (decrement > 1e-3 and gamma * length * step[0] >= np.log1p(length * change).sum())
        ):
            length /= 2
        predicted = np.maximum(flow - predicted * change, predicted / 5)
        v, slack = v + length * step, slack * (1 + length * change)
        if decrement < SETTLED:
            break
    q = np.zeros(model.shape)
    q[h, s, a] = 1 / (gamma * slack)
    return Solved(q, float(v[0]))


class LogBarrier(OracleAgent):
    name = "log-barrier"
    title = "Log barrier"
    summary = "It has no bonus, but leaves every route some chance: the worse it looks, the less."
    colour = "#B8508C"
    Params = BarrierParams

    def gamma(self, episode: int) -> float:
        """γ_t."""
        return float(self.params.greed * math.sqrt(self.prior.size.cells * episode))

    def plan(self, context: Context, episode: int) -> Plan:
        model = self.estimate.mdp(context)
        q = solve(model, self.gamma(episode)).q
        q[~q.any(axis=2)] = 1  # uniform where P̂ never gets
        return Plan(q / q.sum(axis=2, keepdims=True), model=model)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        words = (
            "It has no bonus. It leaves some chance to every step, state and action that its model "
            f"can reach: about 1/(γ·loss) to one that loses so much, with γ = "
            f"{number(self.gamma(episode))}."
        )
        return replace(super().explain_plan(context, episode), planning=words)

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return size.states**2 * (2 * size.horizon + size.steps * size.actions)
