"""The checks and completions that make rows a valid CMDP."""

from collections.abc import Sequence

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.importers.episodes import with_start
from cmdp_core.envs.importers.rows import SUM_TOLERANCE, Rows, check_spelling
from cmdp_core.envs.importers.table import Moves, Table
from cmdp_core.envs.start import NOTICE as START_NOTICE

PROHIBITIVE = 1e8  # a loss this many times all other rewards means "not allowed"
PENALTY = 0.1  # of the rewards' range: how far below the least an unavailable action pays


def assemble(
    rows: Rows,
    context_probabilities: Floats,
    start: int | Floats,
    notices: Sequence[str] = (),
    bounds: tuple[float | None, float | None] = (None, None),
) -> Table:
    """Close terminal states, stand in for unavailable actions, and find the rewards' scale.

    `start` is a state, or chances [context, state]. `bounds` may widen the range of rewards that
    becomes [0, 1].
    """
    notes, steps, random_start = list(notices), len(rows.steps), not isinstance(start, int)
    if not isinstance(start, int):
        added = len(rows.states) - start.shape[1]  # for endings
        rows, start = with_start(rows, np.pad(start, ((0, 0), (0, added)))), len(rows.states)
        notes.append(START_NOTICE.format(rows.states[start]))
    shape, size = rows.shape, int(np.prod(rows.shape, dtype=object))
    limits.require("The table", size, limits.STORED, "its contexts, candidates, steps or states")
    pair = np.asarray(np.ravel_multi_index(tuple(rows.where), shape))
    sums = np.bincount(pair, rows.probability, size).astype(float).reshape(shape)
    listed, barred = np.zeros((2, *shape), bool)
    listed.flat[pair] = True
    barred.flat[pair[_prohibitive(rows.reward) & (rows.probability > 0)]] = True
    idle, given = _idle(rows, listed, start, notes), listed & ~barred
    absent = ~given & ~idle[..., None]
    wrong = given & (abs(sums - 1) > SUM_TOLERANCE)
    if absent.any() or wrong.any():
        check_spelling(rows, sums)
    _check_sums(rows, sums, wrong, given & (abs(sums - 1) > 1e-9), notes)
    _check_absent(rows, absent, notes)

    rewards = np.where(np.isfinite(rows.reward), rows.reward, 0)  # the others have no chance
    moves = Moves(pair, rows.next_state, rows.probability, rewards).some(given.flat[pair])
    low, high = _range(moves.reward[moves.probability > 0], bounds, bool(absent.any()))
    if (low, high) != (0, 1):
        notes.append(
            f"Rewards from {low:g} to {high:g} were rescaled to [0, 1] for the learners. Results "
            "are also given in the original units."
        )
    resting = np.flatnonzero(np.broadcast_to(idle[..., None], shape))
    ones = np.ones(len(resting))
    parts = moves, Moves(resting, resting // shape[4] % shape[3], ones, 0 * ones)
    return Table(
        shape,
        Moves._make(map(np.concatenate, zip(*parts, _stand_ins(moves, absent, low), strict=True))),
        tuple(rows.contexts),
        context_probabilities,
        tuple(rows.states),
        tuple(rows.actions),
        bool(rows.candidates),
        steps or None,
        start,
        high - low,
        low,
        tuple(notes),
        absent[:, 0],
        random_start,
    )


def _prohibitive(rewards: Floats) -> Flags:
    """Minus infinity, and losses so large that they can only stand for it."""
    losses = np.unique(-rewards[rewards < 0])
    below = np.maximum(np.append(0, losses[:-1]), rewards.max())
    huge = losses >= np.where(below > 0, PROHIBITIVE * np.clip(below, 1, 1e100), 1e15)
    return np.asarray(-rewards >= (losses[huge][0] if huge.any() else np.inf))


def _idle(rows: Rows, listed: Flags, start: int, notes: list[str]) -> Flags:
    """[context, candidate, step, state]: where no row is needed, and every action stays."""
    terminal = ~listed.any(axis=(0, 1, 2, 4))
    if terminal.any():
        names = [shown(rows.states[s]) for s in np.flatnonzero(terminal).tolist()]
        notes.append(f"Terminal, because no row starts there: {_some(names, len(names))}.")
    idle = np.broadcast_to(terminal, listed.shape[:4])
    if not rows.steps:
        return idle
    reached = np.zeros(idle.shape, bool)
    reached[:, :, 0, start] = True
    by_step = np.argsort(rows.where[2])
    ends = np.searchsorted(rows.where[2, by_step], np.arange(1, len(rows.steps)))
    for step, now in enumerate(np.split(by_step, ends)[:-1]):
        now = now[reached[tuple(rows.where[:4, now])] & (rows.probability[now] > 0)]
        reached[(*rows.where[:2, now], step + 1, rows.next_state[now])] = True
    return np.asarray(idle | ~(reached | listed.any(axis=-1)))


def _some(texts: Sequence[str], count: int) -> str:
    return ", ".join(texts[:5]) + (f" and {count - 5:,} more" if count > 5 else "")


def _check_sums(rows: Rows, sums: Floats, wrong: Flags, inexact: Flags, notes: list[str]) -> None:
    for index in np.argwhere(wrong)[:1]:
        raise InputError(
            f"{rows.first_row(index)}The probabilities of {rows.place(index)} sum to "
            f"{sums[tuple(index)]:.6g}; they must sum to 1, within 2%.",
            "file",
        )
    for index in np.argwhere(inexact)[:1]:
        notes.append(
            f"Normalised {inexact.sum():,} sum(s) of probabilities within 2% of 1, such as "
            f"{sums[tuple(index)]:.6g} for {rows.place(index)}."
        )


def _check_absent(rows: Rows, absent: Flags, notes: list[str]) -> None:
    for index in np.argwhere(absent.all(axis=-1))[:1]:
        raise InputError(
            f"{rows.first_row(index)}No action is available in {rows.place(index)}. Give it a row "
            "whose reward is not prohibitive.",
            "file",
        )
    for index in np.argwhere(absent != absent[:, :1])[:1]:
        raise InputError(
            f"{rows.first_row(index[:4])}The candidates must have the same actions as the truth, "
            f"and differ at {rows.place(index)}.",
            "file",
        )
    anywhere, everywhere = absent.max(axis=(0, 1, 2)), absent.min(axis=(0, 1, 2))
    texts = [
        f"{shown(rows.actions[a])} in {shown(rows.states[s])}"
        + (
            f" (such as for {rows.place(np.argwhere(absent[..., s, a])[0])})"
            if not everywhere[s, a]
            else ""
        )
        for s, a in np.argwhere(anywhere)[:5].tolist()
    ]
    if texts:
        notes.append(
            f"Unavailable, {rows.why_absent}: "
            f"{_some(texts, int(anywhere.sum()))}. A learner that tries one anyway gets the "
            "state's first available action, and less than any reward."
        )


def _range(
    rewards: Floats, bounds: tuple[float | None, float | None], penalties: bool
) -> tuple[float, float]:
    """The rewards that become 0 and 1."""
    least, most = float(rewards.min()), float(rewards.max())
    low, high = (min(least, 0.0), max(most, 0.0)) if least < 0 or most > 1 else (0.0, 1.0)
    slack, (wanted_low, wanted_high) = 1e-12 * (high - low), bounds
    if wanted_low is not None and wanted_low <= min(least, 0) + slack:
        low = wanted_low
    if wanted_high is not None and wanted_high >= max(most, 0) - slack and wanted_high > low:
        high = wanted_high
    if penalties and least <= low + slack:
        low -= PENALTY * (high - low)
    return low, high


def _stand_ins(moves: Moves, absent: Flags, reward: float) -> Moves:
    """For each absent action, the moves of the first available one of its state."""
    n_actions, missing = absent.shape[-1], np.flatnonzero(absent)
    if not len(missing):
        return moves.some(missing)
    state = missing // n_actions
    model = state * n_actions + absent.reshape(-1, n_actions)[state].argmin(axis=1)
    order = np.argsort(moves.pair, kind="stable")
    first, last = (np.searchsorted(moves.pair[order], model + end) for end in (0, 1))
    counts = last - first
    limits.require("The table", 4 * int(counts.sum()), limits.STORED, "its actions")
    within: Ints = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    copies = moves.some(order[np.repeat(first, counts) + within])
    return copies._replace(pair=np.repeat(missing, counts), reward=np.full(len(within), reward))
