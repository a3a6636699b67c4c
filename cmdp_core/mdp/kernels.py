"""Dynamic programming on factored transitions.

Every kernel takes J models as three arrays (see `Dynamics`), and `pick`, the model to use at each
step. An axis of length 1 is shared by all models, or by all steps.

    weights  [J, H, S, A, k]
    columns  [S, A, k]
    emission [J, H, n, S]        n = 0 for a plain table

    P_h(s'|s,a) = Σ_i weights[j,h,s,a,i] · emission[j,h,columns[s,a,i],s'],   j = pick[h]

Column n + s stands for the state s itself, so in a plain table the columns are the next states.

`plan` and `add_occupancy` serve C contexts in one call. They take `pick` [C, H] and their tables
[C, H, S, A] flattened. Indices are unsigned, which saves a test for negative ones.
"""

from typing import Any

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Columns, Floats, Ints, inlined_kernel, kernel, reordering_kernel
from cmdp_core.mdp.draws import uniform


@kernel
def _larger(one: float, other: float) -> float:
    """Return the maximum in one instruction. The built-in one looks out for NaN."""
    return one if one > other else other


@inlined_kernel
def tolerance(value: Any) -> Any:
    """Return the distance within which another value ties with this one."""
    return 1e-12 * np.fmax(1.0, abs(value))


@kernel
def shared(index: int, length: int) -> int:
    """Return the position of `index` on an axis that may be shared."""
    return index if length > 1 else 0


@inlined_kernel
def table_at(factor: Floats, model: int, step: int) -> int:
    """Return the place of a model's table at one step, among all those of a factor [J, H, …]."""
    steps = len(factor[0])
    return shared(model, len(factor)) * steps + shared(step, steps)


@reordering_kernel
def _expect(emission: Floats, value: Floats, out: Floats) -> None:
    for row in range(emission.shape[0]):
        total = 0.0
        for state in range(emission.shape[1]):
            total += emission[row, state] * value[state]
        out[row] = total


@inlined_kernel
def _add_values_ahead(
    probabilities: Floats,
    model_at: unsigned,
    targets: Columns,
    width: int,
    ahead: Floats,
    q: Floats,
    here: unsigned,
    pairs: int,
) -> None:
    """Add P·V to one step's Q. That starts at `here`, and its P at `model_at`."""
    for pair in range(unsigned(pairs)):
        total = q[here + pair]
        for i in range(unsigned(width)):
            entry = pair * unsigned(width) + i
            total += probabilities[model_at + entry] * ahead[targets[entry]]
        q[here + pair] = total


@kernel
def plan(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    pick: Ints,
    horizon: int,
    rewards: Floats,
    reward_bonus: Floats,
    dynamics_bonus: Floats,
    first_cap: float,
    cap_fall: float,
    key: int,
    episode: int,
    share_ties: bool,
    q: Floats,
    policy: Floats,
) -> None:
    """Backward induction, Q_h = min{cap_h, r_h + bonuses + P_h V_{h+1}}, into `q` and `policy`.

    The cap starts at `first_cap`, and falls by `cap_fall` with each step. All steps may share their
    rewards, and the bonuses may be empty. Tied actions are equally likely, by a draw that depends
    on (key, episode, step, state) only, or they are mixed.
    """
    n_states, n_actions, width = columns.shape
    pairs, rows = n_states * n_actions, emission.shape[2]
    probabilities, targets = weights.ravel(), columns.ravel()
    reward_steps = horizon if len(rewards) == len(q) else 1
    value, ahead = np.zeros(n_states), np.zeros(rows + n_states)
    c, h = len(pick) // horizon, 0
    for place in range(len(pick) - 1, -1, -1):
        c, h = (c, h - 1) if h else (c - 1, horizon - 1)
        for s in range(unsigned(n_states)):
            value[s] = ahead[unsigned(rows) + s] = value[s] if h + 1 < horizon else 0.0
        if rows:
            layer = emission[shared(pick[place], len(emission)), shared(h, emission.shape[1])]
            _expect(layer, value, ahead)
        step = table_at(weights, pick[place], h)
        here, model_at = unsigned(place * pairs), unsigned(step * pairs * width)
        reward_at = unsigned((c * reward_steps + shared(h, reward_steps)) * pairs)
        if len(reward_bonus):
            for pair in range(unsigned(pairs)):
                cell = here + pair
                q[cell] = rewards[reward_at + pair] + reward_bonus[cell] + dynamics_bonus[cell]
        else:
            for pair in range(unsigned(pairs)):
                q[here + pair] = rewards[reward_at + pair]
        for pair in range(unsigned(pairs)):
            policy[here + pair] = 0.0
        if width == 2:  # as where a move works or fails. Given the number, the compiler unrolls.
            _add_values_ahead(probabilities, model_at, targets, 2, ahead, q, here, pairs)
        else:
            _add_values_ahead(probabilities, model_at, targets, width, ahead, q, here, pairs)
        cap = first_cap - h * cap_fall
        for at in range(here, here + unsigned(pairs if cap < np.inf else 0)):
            q[at] = q[at] if q[at] < cap else cap
        for s in range(unsigned(n_states)):
            first = here + s * unsigned(n_actions)
            best, second, chosen = q[first], -np.inf, first
            for a in range(unsigned(1), unsigned(n_actions)):
                other = q[first + a]
                second = _larger(other if other < best else best, second)
                chosen = first + a if other > best else chosen
                best = _larger(other, best)
            value[s], floor = best, best - tolerance(best)
            if second >= floor:
                tied = 0
                for a in range(unsigned(n_actions)):
                    tied += q[first + a] >= floor
                if share_ties:
                    for a in range(unsigned(n_actions)):
                        policy[first + a] = (q[first + a] >= floor) / tied
                    continue
                skip = int(uniform(key, episode, h, s) * tied)
                for a in range(unsigned(n_actions)):
                    good = q[first + a] >= floor
                    skip, chosen = skip - good, first + a if good and skip == 0 else chosen
            policy[chosen] = 1.0


@kernel
def add_occupancy(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    pick: Ints,
    horizon: int,
    policy: Floats,
    start: int,
    times: float,
    out: Floats,
) -> None:
    """Add `times` · q_h(s,a | policy), the probability of taking a in s at step h, to `out`."""
    n_states, n_actions, width = columns.shape
    pairs, rows = n_states * n_actions, emission.shape[2]
    probabilities, targets = weights.ravel(), columns.ravel()
    there, flow = np.zeros(n_states), np.zeros(rows + n_states)
    taken, masses = np.empty(pairs, np.uint64), np.empty(pairs)
    h = -1
    for place in range(len(pick)):
        h, count = h + 1 if h + 1 < horizon else 0, unsigned(0)
        if h == 0:
            for s in range(n_states):
                there[s] = times if s == start else 0.0
        step = table_at(weights, pick[place], h)
        here, model_at = unsigned(place * pairs), unsigned(step * pairs * width)
        for s in range(n_states):
            for a in range(unsigned(n_actions if there[s] > 0 else 0)):
                taken[count] = pair = unsigned(s * n_actions) + a
                masses[count] = mass = there[s] * policy[here + pair]
                count += unsigned(mass > 0)  # a branch would be mispredicted
        for n in range(count):
            pair, mass = taken[n], masses[n]
            out[here + pair] += mass
            for entry in range(pair * unsigned(width), (pair + unsigned(1)) * unsigned(width)):
                flow[targets[entry]] += mass * probabilities[model_at + entry]
        for s in range(n_states):
            there[s], flow[unsigned(rows + s)] = flow[unsigned(rows + s)], 0.0
        if rows:
            layer = emission[shared(pick[place], len(emission)), shared(h, emission.shape[1])]
            for row in range(len(layer)):
                mass, flow[row] = flow[row], 0.0
                if mass > 0:
                    for s in range(n_states):
                        there[s] += mass * layer[row, s]


@kernel
def back_up(
    weights: Floats, columns: Columns, emission: Floats, pick: Ints, h: int, values: Floats
) -> Floats:
    """Return P_h·V, [C, S, A], from each context's model at step h and its values [C, S]."""
    n_states, n_actions, width = columns.shape
    out, ahead = np.zeros((len(pick), n_states, n_actions)), np.empty(emission.shape[2] + n_states)
    for c in range(len(pick)):
        layer = emission[shared(pick[c], len(emission)), shared(h, emission.shape[1])]
        _expect(layer, values[c], ahead)
        for s in range(n_states):
            ahead[len(layer) + s] = values[c, s]
        j, step = shared(pick[c], len(weights)), shared(h, weights.shape[1])
        for s in range(n_states):
            for a in range(n_actions):
                for i in range(width):
                    out[c, s, a] += weights[j, step, s, a, i] * ahead[columns[s, a, i]]
    return out


@reordering_kernel
def expectation(occupancy: Floats, values: Floats) -> float:
    """Return Σ occupancy · values, both flattened. `values` may be of one step, or empty."""
    total = 0.0
    for first in range(0, len(occupancy) if len(values) else 0, max(len(values), 1)):
        for i in range(len(values)):
            total += occupancy[unsigned(first + i)] * values[i]
    return total


@reordering_kernel
def largest(values: Floats) -> float:
    """Return the maximum of numbers that are not negative."""
    most = 0.0
    for i in range(len(values)):
        most = values[i] if values[i] > most else most
    return most
