"""Decoys: wrong models that are made so that exploration matters."""

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints

DESCRIPTION = (
    "The decoys are generated. They agree with the truth near the start. At half the greatest "
    "distance or more they blur what actions do, and most shrink or deny the largest rewards."
)


DECOY_PRIZES = (0.0, 0.0, 0.0, 0.1, 0.5)


def prizes(rng: np.random.Generator, bases: int, models: int) -> Floats:
    """Return the prizes [bases, models]: 1 in the truth, and 0 in most decoys."""
    drawn: Floats = rng.choice(DECOY_PRIZES, (bases, models))
    drawn[:, 0] = 1.0
    return drawn


def boast(rewards: Floats, rng: np.random.Generator) -> None:
    """Let each decoy of `rewards` [base, model, …] promise 1 where the truth's is less."""
    false = np.argwhere(rewards[:, 0].max(axis=0) < 1)
    if len(false):
        places = false[rng.integers(len(false), size=rewards.shape[1] - 1)]
        for model, place in enumerate(places.tolist(), 1):
            rewards[:, model][(..., *place)] = 1.0


def distances(weights: Floats, columns: Columns, start: int) -> Ints:
    """Return the fewest steps from the start to each state. Those out of reach come last."""
    links = weights.reshape(-1, *columns.shape).max(axis=0) > 0
    distance = np.full(len(columns), -1)
    frontier, steps = np.array([start]), 0
    while len(frontier):
        distance[frontier] = steps
        reached = np.unique(columns[frontier][links[frontier]])
        frontier, steps = reached[distance[reached] < 0], steps + 1
    return np.where(distance < 0, steps, distance)


def with_decoys(
    weights: Floats,
    columns: Columns,
    rewards: Floats,
    start: int,
    models: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Return weights and rewards [base, models, step, S, A, …] from the truth's, which is first.

    All actions of a state must share their columns.
    """
    n_states, n_actions = columns.shape[:2]
    distance = distances(weights, columns, start)
    far = distance >= max(1, distance.max() / 2)
    # A blurred action behaves, for this share of the time, like another of the same state.
    blur = rng.choice([0.0, 0.3, 0.6], (models, 1, n_states, 1, 1)) * far[:, None, None]
    blur[0] = 0
    shifts = rng.integers(1, max(2, n_actions), models)
    others = np.concatenate([np.roll(weights, shift, axis=4) for shift in shifts], axis=1)
    others -= weights
    others *= blur
    others += weights

    axes = (2, 3, 4)
    at_start = rewards[:, :, :1, start].max(axis=-1)[..., None, None]
    best = rewards.max(axis=axes, keepdims=True)
    least = rewards.min(axis=axes, keepdims=True)
    prize = np.where(best > at_start, rewards > (at_start + best) / 2, rewards == best)
    kept = prizes(rng, 1, models)[:, :, None, None, None]
    return others, np.where(prize & (kept < 1), least + kept * (rewards - least), rewards)
