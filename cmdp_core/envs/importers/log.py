"""A world fitted to a log: in each context, the shares and mean rewards of the moves made."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.words import counted, number
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.cells import Cells
from cmdp_core.envs.importers.episodes import every_action, with_endings
from cmdp_core.envs.importers.header import FEATURE
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.importers.sheet import ONLY_CONTEXT
from cmdp_core.envs.importers.table import Table, check_counts
from cmdp_core.envs.start import simplest

FITTED = "Regret is relative to a world fitted to your log, and not to the one that made the log."
SAMPLE = Path(__file__).with_name("sample_log.csv")  # simulated: a machine, run at random
THIN = 5  # visits, below which a state and action rests on little


class Steps(NamedTuple):
    """The rows of a log, by episode and then by step."""

    row: Ints  # its place in the file
    episode: Ints
    step: Ints  # from 0
    context: Ints
    state: Ints
    action: Ints
    arrival: Ints
    reward: Floats
    done: Flags

    def some(self, which: Ints | Flags) -> "Steps":
        """By indices or by a mask."""
        return Steps._make(column[which] for column in self)

    @property
    def follows(self) -> Flags:
        """Whether each is in the episode of the one before."""
        return np.asarray(np.diff(self.episode, prepend=-1) == 0)

    @property
    def last(self) -> Flags:
        """Whether each is the last of its episode."""
        return np.append(~self.follows[1:], True)


def fit_log(cells: Cells) -> Table:
    """The same moves count together at every step. Nothing depends on the order of the rows."""
    actions, action = _in_order(*cells.labels("action"))
    states, state = cells.labels("state")
    states, arrival = cells.labels("next_state", known=states)
    states, both = _in_order(states, np.stack([state, arrival]))
    contexts, context, vectors = _contexts(cells)
    check_counts(contexts=len(contexts), states=len(states), actions=len(actions))
    shape = len(contexts), len(states), len(actions)
    limits.require("The log's table", int(np.prod(shape)), limits.STORED, "its contexts or states")
    steps = _episodes(cells, context, both[0], action, both[1])
    horizon = int(steps.step.max()) + 1
    steps = _with_true_endings(steps, cells, shape, horizon, states)

    first = steps.some(~steps.follows)
    starts = np.zeros(shape[:2])
    np.add.at(starts, (first.context, first.state), 1)
    start = simplest(starts)

    rows, done, visits = _moves(steps, contexts, states, actions)
    rows = _with_dead_ends(with_endings(rows, done, start), steps, cells.notices)
    tried = visits[visits > 0]
    summary = (
        f"Fitted to {counted(len(steps.row), 'step')} of {counted(len(first.row), 'episode')} in "
        f"{counted(len(contexts), 'context')}. Of {len(tried):,} (context, state, action) "
        f"tried, half have {number(float(np.median(tried)))} visits or more, and "
        f"{(tried < THIN).sum():,} have fewer than {THIN}. {FITTED}"
    )
    notices = [summary, *cells.notices, *rows.lookalikes()]
    table = assemble(rows, starts.sum(axis=1) / starts.sum(), start, notices)
    return replace(table, vectors=vectors, horizon=min(horizon, limits.HORIZON), visits=visits)


def _in_order(labels: list[str], index: Ints) -> tuple[list[str], Ints]:
    """Sorted, with 2 before 10."""
    parts = [re.split(r"((?:^-)?\d{1,18})", label) for label in labels]
    keys = [[int(p) if at % 2 else p for at, p in enumerate(each)] for each in parts]
    order = sorted(range(len(labels)), key=lambda at: (keys[at], labels[at]))
    return [labels[at] for at in order], np.argsort(order)[index]


def _contexts(cells: Cells) -> tuple[list[str], Ints, Floats | None]:
    """By their column or, without one, by their features."""
    labels, context = _in_order(*cells.labels("context"))
    if not cells.features:
        return labels, context, None
    if labels != [ONLY_CONTEXT]:
        named = [f"context {shown(label)}" for label in labels]
        columns = [cells.per_group(name, context, named) for name in cells.features]
        return labels, context, np.transpose(columns)
    names, episode = cells.labels("episode")
    named = [f"episode {shown(name)}" for name in names]
    columns = [cells.per_group(name, episode, named) for name in cells.features]
    vectors, of_episode = np.unique(np.transpose(columns), axis=0, return_inverse=True)
    if len(vectors) > max(len(names) / 2, 20) or len(vectors) > limits.CONTEXTS:
        cells.notices.append("Each context is fitted apart. Round the features to pool episodes.")
    if len(vectors) > limits.CONTEXTS:
        raise InputError(
            f"The features take {len(vectors):,} values, past the limit of {limits.CONTEXTS:,} "
            f"contexts. {cells.notices[-1]}",
            "file",
        )
    axes = [name.removeprefix(FEATURE) for name in cells.features]
    labels = [", ".join(map("{} {:.15g}".format, axes, vector)) for vector in vectors.tolist()]
    return labels, of_episode.ravel()[episode], vectors


def _episodes(cells: Cells, context: Ints, state: Ints, action: Ints, arrival: Ints) -> Steps:
    """`step` only orders an episode's rows, each of which must begin where the last one led."""
    names, label = cells.labels("episode")
    rewards, stepped, place = cells.numbers("reward"), "step" in cells, np.arange(len(cells))
    for row in np.flatnonzero(np.isinf(rewards))[:1]:
        raise cells.error("reward", row, "is not a finite number of a usable size")
    given = cells.numbers("step") if stepped else place
    done = cells.flags("done") & ~cells.flags("truncated")
    done = cells.flags("terminated") if "terminated" in cells else done
    episode = label * (context.max() + 1) + context  # each context may number its episodes anew
    every = Steps(place, episode, place, context, state, action, arrival, rewards, done)

    def refuse(wrong: Flags, name: str, problem: str) -> None:
        for at in np.flatnonzero(wrong)[:1]:
            row, before = steps.row[at], cells.place(steps.row[at - 1]).lower()
            raise cells.error(name, row, problem.format(before, shown(names[label[row]])))

    steps = every.some(np.lexsort((given, label)))
    same, jump = np.diff(label[steps.row], prepend=-1) == 0, np.diff(given[steps.row], prepend=0)
    reused = np.isin(label[steps.row], label[steps.row[same & (jump == 0)]])
    goes_on = same & ~reused & (jump == 1) & (np.roll(steps.arrival, 1) == steps.state)
    refuse(goes_on & ~steps.follows, "context", "differs from that in {} of episode {}")

    steps = every.some(np.lexsort((given, episode)))
    follows = steps.follows
    begins = np.maximum.accumulate(np.where(follows, 0, place))
    steps = steps._replace(step=place - begins)
    refuse(
        follows & (np.diff(given[steps.row], prepend=0) == 0), "step", "is also in {} of episode {}"
    )
    if stepped and np.ptp(given[steps.row[~follows]]):
        cells.notices.append("Episodes begin at different steps. Each starts at its first row.")
    ended: Ints = np.cumsum(steps.done) - steps.done
    over: Flags = ended > ended[begins]
    broken = follows & (np.roll(steps.arrival, 1) != steps.state)
    hint = "" if stepped else ". If the rows are out of order, add a column step"
    refuse(
        broken & ~over, "state", "is not the next_state of {}, the step before in episode {}" + hint
    )
    refuse(broken & over, "state", "comes after episode {1} is done, in {0}. Number each episode")
    if over.any():
        cells.notices.append(f"Left out {counted(int(over.sum()), 'row')} after an episode's end.")
    return steps.some(~over)


def _move_codes(steps: Steps, shape: tuple[int, int, int]) -> Ints:
    """Equal for the same state, action and next state."""
    return np.asarray((steps.state * shape[2] + steps.action) * shape[1] + steps.arrival)


def _with_true_endings(
    steps: Steps, cells: Cells, shape: tuple[int, int, int], horizon: int, states: list[str]
) -> Steps:
    """Running out of time ends nothing. In a log that does not say why its episodes stop, stopping
    early at a state that is never left does."""
    notices = cells.notices
    if "terminated" in cells or ("done" in cells and "truncated" in cells):
        return steps
    moves, final = _move_codes(steps, shape), steps.step == horizon - 1
    timed = steps.done & final & np.isin(moves, moves[~steps.done])
    timed &= ~np.isin(moves, moves[steps.done & ~final])
    if timed.any():
        notices.append(
            f"Took done for the time limit in {counted(int(timed.sum()), 'episode')}, at step "
            f"{horizon:,}: elsewhere the same move goes on."
        )
    early = steps.last & ~final & ~cells.flags("truncated")[steps.row] & ("done" not in cells)
    stops = np.setdiff1d(steps.arrival[early], steps.state)
    if len(stops):
        names = ", ".join(shown(states[state]) for state in stops[:5])
        notices.append(
            f"Terminal, because episodes stop there: {names}{', …' if stops[5:].size else '.'}"
        )
    return steps._replace(done=(steps.done & ~timed) | np.isin(steps.arrival, stops))


def _moves(
    steps: Steps, contexts: list[str], states: list[str], actions: list[str]
) -> tuple[Rows, Flags, Ints]:
    """A row for each distinct move, whether it ends the episode, and each pair's visits."""
    shape = len(contexts), len(states), len(actions)
    pair = np.ravel_multi_index((steps.context, steps.state, steps.action), shape)
    codes = (pair * len(states) + steps.arrival) * 2 + steps.done
    order = np.lexsort((steps.reward, codes))  # so that the sums are the same in any order
    _, first, counts = np.unique(codes[order], return_index=True, return_counts=True)
    visits, one = np.bincount(pair, minlength=int(np.prod(shape))), steps.some(order[first])
    rows = Rows(
        np.stack([one.context, 0 * counts, 0 * counts, one.state, one.action]),
        one.arrival,
        counts / visits[pair[order[first]]],
        one.reward
        + np.add.reduceat(steps.reward[order] - np.repeat(one.reward, counts), first) / counts,
        contexts,
        (),
        (),
        states,
        actions,
        why_absent="since the log never tries them",
    )
    return rows, one.done, visits.reshape(shape)


def _with_dead_ends(rows: Rows, steps: Steps, notices: list[str]) -> Rows:
    """Where the log says nothing, every action stays and pays the least, so that none lures."""
    known = np.zeros((rows.shape[0], rows.shape[3]), bool)
    known[rows.where[0], rows.where[3]] = True
    for at in np.flatnonzero(~known[steps.context, steps.arrival] & ~steps.done)[:1]:
        notices.append(
            f"The log reaches some states but never leaves them, such as "
            f"{shown(rows.states[steps.arrival[at]])} in context "
            f"{shown(rows.contexts[steps.context[at]])}. They hold a learner, and pay the least."
        )
    context, state = np.nonzero(~known)
    where, which = every_action(rows, context, state, 1)
    least, count = min(float(rows.reward.min()), 0), len(rows.reward)
    rows = rows.edited(np.ones(count, bool), where, state[which], np.ones(len(which)))
    rows.reward[count:] = least
    return rows
