"""A world fitted to a log's clean transitions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.bins import evenly
from cmdp_core.common.errors import shown
from cmdp_core.common.text import some_of
from cmdp_core.common.words import counted
from cmdp_core.envs.importers import estimates
from cmdp_core.envs.importers.table import LEAST, UNAVAILABLE, Entries, Table, check_room
from cmdp_core.envs.importers.transitions import MISSING, Log, Transitions, numbered
from cmdp_core.envs.start import NOTICE as START_NOTICE
from cmdp_core.envs.start import fresh_name

FITTED = "Regret is relative to a world fitted to your log, and not to the one that made the log."
SAMPLE = Path(__file__).with_name("sample_log.csv")  # simulated: a machine, run at random
THIN = 5  # visits, below which a state and action rests on little
FEW_CONTEXTS = 20  # up to so many are fitted apart if they repeat, whatever their features
DRAWN_CONTEXTS = 2_000  # the most that a world with shared data draws from
_TWO_STEPS = (
    "The start is random, among very many states. Two added first steps draw it with no reward, so "
    "an episode has two steps more than the horizon."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedTable(Table):
    """A table whose entries are by basis function, with all steps together. A context blends them.

    Where steps differ, `by_step` has further entries, weighted by their odds against the pooled
    ones: one set for the transitions, and one for the rewards. Its last step has none, and stands
    for all later ones.
    """

    blend: tuple[Ints, Floats] = field(repr=False)  # each context's functions, and their weights
    by_step: tuple[Entries, ...] = field(repr=False)

    def entries_in(self, context: int, steps: int) -> Entries:
        pairs = len(self.states) * len(self.actions)
        mixed = []
        for own in self.by_step or (None,):
            parts = []
            for function, weight in zip(*(rows[context] for rows in self.blend), strict=True):
                pooled = self.entries.block(function, pairs)
                found = [pooled._replace(pair=pooled.pair + h * pairs) for h in range(steps)]
                found += [own.block(function, self.shape[2] * pairs)] if own else []
                parts += [one._replace(probability=weight * one.probability) for one in found]
            joined = Entries._make(map(np.concatenate, zip(*parts, strict=True)))
            mixed.append(joined.some((joined.pair < steps * pairs) & (joined.probability > 0)))
        rewards = np.zeros(steps * pairs)
        rewards[mixed[-1].pair] = mixed[-1].mean_rewards()
        return mixed[0]._replace(reward=rewards[mixed[0].pair])

    def visits_in(self, context: int) -> Ints:
        """Return how often each action was taken in a context, [S, A], without any added state."""
        return np.asarray(self.visits[[context]].toarray().reshape(-1, len(self.actions)))

    def _identity(self) -> Sequence[Any]:
        scale, offset = self.reward_units(True)
        parts = [*self.blend, self.terminal, self.context_probabilities]
        for *columns, reward in (self.entries, *self.by_step):
            # Rounded, since sums differ in their last digits with the order of the rows.
            parts += [*columns, np.round((reward - offset) / scale, 9) + 0.0]
        return parts


def fit_log(log: Log, axes: Sequence[str], notices: Sequence[str]) -> FittedTable:
    """Fit each pair's transitions and reward. Contexts and steps share data where it helps."""
    from scipy.sparse import coo_array

    rows, n_actions = log.transitions, len(log.actions)
    episodes = np.bincount(rows.context[rows.first])
    n_contexts = len(episodes)
    shared = log.vectors is not None and n_contexts > min(FEW_CONTEXTS, max(episodes.sum() / 2, 2))
    limits.check_counts(contexts=1 if shared else n_contexts, states=len(log.states))
    limits.check_counts(actions=n_actions)
    visits = coo_array(
        (np.ones(len(rows.row), np.int64), (rows.context, rows.pair)),
        (n_contexts, len(log.states) * n_actions),
    ).tocsr()
    tried = np.unique(rows.pair, return_counts=True)[1] if shared else visits.data
    rows, states = _with_endings(rows, log.states)
    notes, n_real = list(notices), len(states)
    samples, states, added_steps = _with_start(rows, states, n_actions)
    terminal = np.isin(np.arange(len(states)), rows.next_state[rows.terminated])
    if added_steps:
        notes.append(START_NOTICE.format(states[-1]) if added_steps == 1 else _TWO_STEPS)

    pairs = len(states) * n_actions
    links = numbered(samples.state * len(states) + samples.next_state)[0]
    check_room(1, 1, np.bincount(links // len(states), minlength=len(states)), n_actions)
    fit = estimates.fit(samples, pairs, log.vectors if shared else None, n_contexts)
    drawing = fit.pooled.pair % pairs // n_actions >= n_real
    fit.pooled.reward[drawing] = LEAST
    real = fit.fitted_rewards[samples.state < n_real].clip(rows.reward.min(), rows.reward.max())
    unavailable, gaps = _gaps(fit.pooled, states, log.actions, terminal, drawing)
    kept = evenly(n_contexts, DRAWN_CONTEXTS) if shared else np.arange(n_contexts)
    summary = (
        f"Fitted to {counted(len(real), 'step')} of {counted(episodes.sum(), 'episode')} in "
        f"{counted(n_contexts, 'context')}. Of {len(tried):,} ({'' if shared else 'context, '}"
        f"state, action) tried, the median has {counted(int(np.median(tried)), 'visit')}, and "
        f"{(tried < THIN).sum():,} have fewer than {THIN}. {FITTED}"
    )
    if len(kept) < n_contexts:
        notes.append(f"All contexts are in the fit, and episodes are drawn from {len(kept):,}.")
    return FittedTable(
        shape=(len(kept), 1, fit.steps, len(states), n_actions),
        entries=fit.pooled,
        by_step=fit.by_step,
        blend=(fit.functions[kept], fit.weights[kept]),
        contexts=_context_labels(log, axes, kept),
        context_probabilities=episodes[kept] / episodes[kept].sum(),
        vectors=None if log.vectors is None else log.vectors[kept],
        states=tuple(states),
        actions=tuple(log.actions),
        start_state=int(samples.state[0]),
        added_steps=added_steps,
        terminal=terminal[None],
        unavailable=unavailable,
        mean_range=(real.min(), real.max()),
        dead_end=min(real.min(), 0 if terminal.any() else np.inf),
        notices=(summary, *notes, *fit.notices, *gaps),
        visits=visits[kept],
    )


def _context_labels(log: Log, axes: Sequence[str], kept: Ints) -> tuple[str, ...]:
    """Return the log's own labels, or else the features with the digits that tell them apart."""
    if log.contexts or log.vectors is None:
        return tuple(log.contexts[at] for at in kept)
    for digits in (6, 9, 17):
        named = f"{{}} {{:.{digits}g}}".format
        labels = tuple(", ".join(map(named, axes, vector)) for vector in log.vectors[kept])
        if len(set(labels)) == len(labels):
            break
    return labels


def _with_endings(rows: Transitions, labels: list[str]) -> tuple[Transitions, list[str]]:
    """Give each row a next state, and return the rows and all states.

    An ending leads to an added state `done`, unless episodes only ever end in its next state. A
    row whose next state is missing takes one of its pair's, or else an added state `unknown`.
    """
    states, next_state, pair = list(labels), rows.next_state.copy(), rows.pair
    known = ~rows.terminated & (next_state != MISSING)
    alive = np.concatenate([rows.state, next_state[known], [MISSING]])
    seen = np.full(pair.max() + 1, MISSING)
    np.maximum.at(seen, pair[known], next_state[known])
    next_state = np.where(known | rows.terminated, next_state, seen[pair])
    added = {"done": rows.terminated & np.isin(next_state, alive)}
    added["unknown"] = ~rows.terminated & (next_state == MISSING)
    for name, led in added.items():
        if led.any():
            next_state[led] = len(states)
            states.append(fresh_name(name, states))
    return rows._replace(next_state=next_state), states


def _with_start(
    rows: Transitions, states: list[str], n_actions: int
) -> tuple[Transitions, list[str], int]:
    """Begin all episodes in one state. Return the rows, all states and the number of added steps.

    A learner's tables are as wide as the most successors of any state. So very many first states
    are drawn in two steps: first a group of them, and then one of the group.
    """
    distinct, index = numbered(rows.state[rows.first])
    if len(distinct) == 1:
        return rows, states, 0
    names = []
    if len(distinct) * len(states) * n_actions > limits.FITTED / 8:
        group = index // math.isqrt(len(distinct))
        rows = rows.preceded_by(len(states) + group)
        names = [f"start group {at + 1}" for at in range(group.max() + 1)]
    states = [*states, *(fresh_name(name, states) for name in (*names, "start"))]
    return rows.preceded_by(np.full(len(index), len(states) - 1)), states, 1 + bool(names)


def _gaps(
    entries: Entries, states: list[str], actions: list[str], terminal: Flags, drawing: Flags
) -> tuple[Flags, list[str]]:
    """Return which actions [S, A] some context never tries, and notices of what is unknown."""
    shape, notices = (len(states), len(actions)), []
    tried = entries.pair[~drawing & (np.diff(entries.pair, prepend=-1) > 0)]
    left = (tried // len(actions))[np.diff(tried // len(actions), prepend=-1) > 0]
    counts = np.bincount(tried % np.prod(shape), minlength=np.prod(shape)).reshape(shape)
    unavailable = counts < np.bincount(left % len(states), minlength=len(states))[:, None]
    reached = entries.pair // np.prod(shape) * len(states) + entries.next_state
    stays = left.take(np.searchsorted(left, reached), mode="clip") != reached
    stuck = entries.next_state[stays & ~terminal[entries.next_state]]
    stuck = np.setdiff1d(stuck, entries.pair[drawing] // len(actions) % len(states))
    if len(stuck):
        notices.append(
            f"The log reaches {some_of([shown(states[s]) for s in stuck])} in some context, but "
            "never leaves. A learner stays there, and gets the least reward."
        )
    if len(untried := np.argwhere(unavailable)):
        texts = [f"{shown(actions[a])} in {shown(states[s])}" for s, a in untried[:5]]
        why = "in the contexts where the log never tries them"
        notices.append(UNAVAILABLE.format(why, some_of(texts, count=len(untried))))
    return unavailable, notices
