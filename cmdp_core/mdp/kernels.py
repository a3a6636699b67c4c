"""Dynamic programming on factored transitions.

Every kernel takes a stack of J models as three arrays (see `Dynamics`) and `pick[H]`, the
model to use at each step. An axis of length 1 is shared by all models, or by all steps.

    weights  [J, H, S, A, k]
    columns  [S, A, k]
    emission [J, H, n, S]        n = 0 for a plain table

    P_h(s'|s,a) = Σ_i weights[j,h,s,a,i] · emission[j,h,columns[s,a,i],s'],   j = pick[h]

Column n + s stands for the state s itself, so in a plain table the columns are the next states.
"""

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, kernel, reordering_kernel
from cmdp_core.mdp.draws import uniform

TIE = 1e-12  # values tie within TIE · max(1, |value|)


@kernel
def shared(index: int, length: int) -> int:
    """The position of `index` on an axis that may be shared."""
    return index if length > 1 else 0


@reordering_kernel
def _expect(emission: Floats, value: Floats, out: Floats) -> None:
    for row in range(emission.shape[0]):
        total = 0.0
        for state in range(emission.shape[1]):
            total += emission[row, state] * value[state]
        out[row] = total


@kernel
def plan(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    pick: Ints,
    rewards: Floats,
    caps: Floats,
    key: int,
    episode: int,
    q: Floats,
    policy: Floats,
) -> None:
    """Backward induction, Q_h = min{caps[h], r_h + P_h V_{h+1}}, written to `q` and `policy`.

    Tied actions are equally likely, by a draw that depends on (key, episode, step, state) only.
    """
    horizon, n_states, n_actions = q.shape
    rows = np.uint64(emission.shape[2])
    value, ahead = np.zeros(n_states), np.zeros(emission.shape[2] + n_states)
    for h in range(horizon - 1, -1, -1):
        if rows:
            layer = emission[shared(pick[h], len(emission)), shared(h, emission.shape[1])]
            _expect(layer, value, ahead)
        for s in range(n_states):
            ahead[rows + np.uint64(s)] = value[s]
        j, step = np.uint64(shared(pick[h], len(weights))), np.uint64(shared(h, weights.shape[1]))
        now, paid, cap = np.uint64(h), np.uint64(shared(h, len(rewards))), caps[h]
        for s in range(n_states):
            best, second, action = -np.inf, -np.inf, 0
            for a in range(n_actions):
                total = rewards[paid, s, a]
                for i in range(columns.shape[2]):
                    total += weights[j, step, s, a, i] * ahead[columns[s, a, i]]
                total = min(total, cap)
                q[now, s, a] = total
                policy[now, s, a] = 0.0
                second = max(second, min(best, total))
                if total > best:
                    best, action = total, a
            value[s] = best
            floor = best - TIE * max(1.0, abs(best))
            if second >= floor:
                tied = 0
                for a in range(n_actions):
                    tied += 1 if q[now, s, a] >= floor else 0
                skip = int(uniform(key, episode, h, s) * tied)
                for a in range(n_actions):
                    if q[now, s, a] >= floor:
                        if skip == 0:
                            action = a
                        skip -= 1
            policy[now, s, action] = 1.0


@kernel
def add_occupancy(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    pick: Ints,
    policy: Floats,
    start: int,
    times: float,
    out: Floats,
) -> None:
    """Add `times` · q_h(s,a | policy), the probability of taking a in s at step h, to `out`."""
    horizon, n_states, n_actions = policy.shape
    rows = np.uint64(emission.shape[2])
    here, flow = np.zeros(n_states), np.zeros(emission.shape[2] + n_states)
    here[start] = times
    for h in range(horizon):
        j, step = np.uint64(shared(pick[h], len(weights))), np.uint64(shared(h, weights.shape[1]))
        for s in range(n_states):
            if here[s] > 0:
                for a in range(n_actions):
                    mass = here[s] * policy[h, s, a]
                    if mass > 0:
                        out[h, s, a] += mass
                        for i in range(columns.shape[2]):
                            flow[columns[s, a, i]] += mass * weights[j, step, s, a, i]
        for s in range(n_states):
            here[s], flow[rows + np.uint64(s)] = flow[rows + np.uint64(s)], 0.0
        if rows:
            layer = emission[shared(pick[h], len(emission)), shared(h, emission.shape[1])]
            for row in range(len(layer)):
                mass, flow[row] = flow[row], 0.0
                if mass > 0:
                    for s in range(n_states):
                        here[s] += mass * layer[row, s]


@kernel
def back_up(
    weights: Floats, columns: Columns, emission: Floats, pick: Ints, values: Floats, out: Floats
) -> None:
    """Add P_h·values[h + 1] to `out[h]`, for every step but the last."""
    horizon, n_states, n_actions = out.shape
    ahead = np.empty(emission.shape[2] + n_states)
    for h in range(horizon - 1):
        layer = emission[shared(pick[h], len(emission)), shared(h, emission.shape[1])]
        _expect(layer, values[h + 1], ahead)
        for s in range(n_states):
            ahead[len(layer) + s] = values[h + 1, s]
        j, step = shared(pick[h], len(weights)), shared(h, weights.shape[1])
        for s in range(n_states):
            for a in range(n_actions):
                for i in range(columns.shape[2]):
                    out[h, s, a] += weights[j, step, s, a, i] * ahead[columns[s, a, i]]


@reordering_kernel
def expectation(occupancy: Floats, values: Floats) -> float:
    """Σ occupancy · values, where `values` may be shared by all steps."""
    weights, flat = occupancy.ravel(), values.ravel()
    total = 0.0
    for first in range(0, len(weights), len(flat)):
        for i in range(len(flat)):
            total += weights[np.uint64(first + i)] * flat[i]
    return total


@kernel
def largest(values: Floats) -> float:
    """The maximum of numbers that are not negative."""
    # Such doubles sort like their bits, and a maximum of integers uses vector instructions.
    bits, at = values.ravel().view(np.int64), np.zeros(1, np.int64)
    most = 0
    for i in range(len(bits)):
        most = max(most, bits[i])
    at[0] = most
    return float(at.view(np.float64)[0])
