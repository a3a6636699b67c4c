"""UC³RL's replay for all contexts at once, as one MDP whose states are the pairs (context, state).

The loops over a small MDP are too short for a processor to predict, and these are long. Each sum
keeps the order that it has in `fused_rounds`, so the counts are equal bit for bit.
"""

from typing import NamedTuple

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, kernel
from cmdp_core.mdp.draws import uniform
from cmdp_core.mdp.kernels import TIE, shared
from cmdp_core.runs.stacks import Stack

MOST_CELLS = 50_000  # contexts × H × S × A, past which they leave the processor's cache


class Abreast(NamedTuple):
    """The last axis runs over (action, context, state), and that of `values` lacks the action."""

    weights: Floats  # [J, H, k, ·]
    columns: Columns  # [k, ·]
    rewards: Floats  # [J, H, ·]
    counts: Floats  # [H, ·]
    q: Floats  # [H, ·]
    values: Floats  # [H + 1, ·]


def pays_off(models: Stack, cells: int, episodes: int) -> bool:
    """For small plain tables, and a run that is long enough to come back to its contexts."""
    contexts = len(models.weights)
    return not models.emission.size and contexts * cells <= MOST_CELLS and 4 * contexts <= episodes


def abreast(models: Stack, horizon: int, contexts: int) -> Abreast:
    """The first so many contexts, with no counts yet."""
    n_states = len(models.columns)
    offsets = n_states * np.arange(contexts, dtype=np.uint32)[:, None, None, None]
    weights, columns, rewards = (
        np.ascontiguousarray(array.reshape(*array.shape[:-3], np.prod(array.shape[-3:])))
        for array in (
            np.einsum("cjhsak->jhkacs", models.weights[:contexts]),
            np.einsum("csak->kacs", models.columns + offsets),
            np.einsum("cjhsa->jhacs", models.rewards[:contexts]),
        )
    )
    counts, q = np.zeros((2, horizon, columns.shape[1]))
    values = np.zeros((horizon + 1, contexts * n_states))
    return Abreast(weights, columns, rewards, counts, q, values)


@kernel
def counts_of(every: Abreast, context: int, out: Floats) -> None:
    """One context's counts as [H, S, A]."""
    counts, places = every.counts, every.values.shape[1]
    horizon, n_states, n_actions = out.shape
    for h in range(horizon):
        for a in range(n_actions):
            for s in range(n_states):
                out[h, s, a] = counts[h, np.uint64(a * places + context * n_states + s)]


@kernel
def _plan(every: Abreast, p_hat: int, f_hat: int, beta_r: float, beta_p: float) -> None:
    weights, columns, rewards, counts, q, values = every
    (horizon, pairs), places, j = q.shape, values.shape[1], shared(p_hat, len(weights))
    for h in range(horizon):
        paid = shared(h, rewards.shape[1])
        for i in range(pairs):
            n = counts[h, i]
            b_r, b_p = min(1.0, beta_r / 2 / (1 + n)), horizon * min(1.0, beta_p / 2 / (1 + n))
            q[h, i] = rewards[f_hat, paid, i] + b_r + b_p
    ahead = np.empty(columns.shape)
    for h in range(horizon - 1, -1, -1):
        step = shared(h, weights.shape[1])
        for k in range(len(columns)):
            for i in range(pairs):
                ahead[k, i] = values[h + 1, columns[k, i]]
        for k in range(len(columns)):
            for i in range(pairs):
                q[h, i] += weights[j, step, k, i] * ahead[k, i]
        for i in range(places):
            values[h, i] = q[h, i]
        for first in range(places, pairs, places):
            for i in range(places):
                values[h, i] = max(values[h, i], q[h, np.uint64(first + i)])


@kernel
def add_round(
    every: Abreast, p_hat: int, f_hat: int, betas: Floats, start: int, n_states: int, key: int,
    t: int,
) -> None:  # fmt: skip
    """Plan round t, and count it. Ties are broken only in the states that are reached."""
    _plan(every, p_hat, f_hat, betas[0], betas[1])
    weights, columns, _, counts, q, values = every
    places, n_actions = values.shape[1], q.shape[1] // values.shape[1]
    here, flow = np.zeros(places), np.zeros(places)
    here[start::n_states] = 1.0
    for h in range(len(q)):
        j, step = shared(p_hat, len(weights)), shared(h, weights.shape[1])
        for place in range(places):
            mass = here[place]
            if mass > 0:
                floor = values[h, place] - TIE * max(1.0, abs(values[h, place]))
                tied, chosen = 0, np.uint64(0)
                for a in range(n_actions):
                    i = np.uint64(a * places + place)
                    good = q[h, i] >= floor
                    tied, chosen = tied + good, i if good else chosen
                if tied > 1:
                    skip = int(uniform(key, t, h, place % n_states) * tied)
                    for a in range(n_actions):
                        i = np.uint64(a * places + place)
                        if q[h, i] >= floor:
                            chosen = i if skip == 0 else chosen
                            skip -= 1
                counts[h, chosen] += mass
                for k in range(len(columns)):
                    flow[columns[k, chosen]] += mass * weights[j, step, k, chosen]
        here, flow = flow, here
        flow.fill(0.0)
