"""The one stage that turns any accepted log into clean transitions."""

import re

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.words import counted
from cmdp_core.envs.importers import recorders
from cmdp_core.envs.importers.cells import Cells
from cmdp_core.envs.importers.rows import check_log_labels
from cmdp_core.envs.importers.transitions import MISSING, Log, Transitions, numbered

ONLY_STATE = "any"


def clean_log(cells: Cells, strict: bool) -> Log:
    """Return a log's transitions. What was left out or guessed goes into `cells.changes`.

    Unless `strict`, a label that looks misspelt gets only a notice.
    """
    actions, (action,) = _labels(cells, ["action"], strict)
    states, (state, next_state) = [ONLY_STATE], np.zeros((2, len(cells)), np.int64)
    if "state" in cells:
        states, (state, next_state) = _labels(cells, ["state", "next_state"], strict)
        cells.refuse("state", state == MISSING, "is empty")
    contexts, (context,) = _labels(cells, ["context"], strict)
    cells.refuse("context", context == MISSING, "is empty")
    reward = cells.numbers("reward", blanks=True)
    truncated = cells.flags("truncated")
    terminated = cells.flags("done") & ~truncated
    if "terminated" in cells:
        terminated, truncated = cells.flags("terminated"), truncated | cells.flags("done")
    rows = Transitions(
        row=np.arange(len(cells)),
        first=np.zeros(len(cells), bool),
        context=context,
        state=state,
        action=action,
        reward=reward,
        next_state=next_state,
        terminated=terminated,
        truncated=truncated & ~terminated,
        censored=np.zeros(len(cells), bool),
    )
    rows = _in_episodes(rows, cells)
    rows = recorders.without_resets(rows, cells)
    rows = recorders.with_true_endings(rows, cells, states)
    (seen, context), (tried, action) = numbered(rows.context), numbered(rows.action)
    actions, contexts = [actions[at] for at in tried], [contexts[at] for at in seen]
    log = Log(rows._replace(context=context, action=action), states, actions, contexts, None)
    return _with_features(log, cells)


def _labels(cells: Cells, columns: list[str], strict: bool) -> tuple[list[str], Ints]:
    """Return the labels of some columns, with 2 before 10, and their indices [column, row]."""
    labels, index = [""], np.zeros((len(columns), len(cells)), np.int64)
    for at, name in enumerate(columns):
        if name in cells:
            labels, index[at] = cells.labels(name, labels)
    cells.changes += check_log_labels(columns[0], labels, index, cells.place, strict)
    parts = [re.split(r"((?:^-)?\d{1,18})", label) for label in labels]
    keys = [[int(part) if at % 2 else part for at, part in enumerate(each)] for each in parts]
    order = sorted(range(len(labels)), key=lambda at: (keys[at], labels[at]))
    return [labels[at] for at in order[1:]], np.argsort(order)[index] - 1


def _in_episodes(rows: Transitions, cells: Cells) -> Transitions:
    """Sort the rows into episodes, in which each row must begin where the last one led."""
    has_ids, stepped = "episode" in cells, "step" in cells
    flagged = any(name in cells for name in ("done", "terminated", "truncated"))
    if "state" in cells and not (has_ids or stepped or flagged or "next_state" in cells):
        raise InputError(
            "The log does not say which row follows which. Add a column episode or next_state. If "
            "each row stands alone, as a bandit's does, rename state to context.",
            "file",
        )
    for name in ("episode", "env"):
        cells.refuse(name, cells.blank(name) & (name in cells), "is empty")
    label, given = cells.codes("episode"), cells.numbers("step") if stepped else rows.row
    env = cells.codes("env") if "env" in cells else recorders.interleaving(rows, label)
    owner = env * len(cells) + label
    if has_ids:  # each context may number its episodes anew
        goes_on = rows.joined & ~_before(rows.ended) & (owner == _before(owner))
        moved = goes_on & (given == _before(given) + 1) & (rows.context != _before(rows.context))
        cells.refuse("context", moved & ("state" in cells), "differs from that of the step before")
        owner = owner * (rows.context.max() + 1) + rows.context
    order = np.lexsort((given, owner))
    twice = (np.diff(owner[order]) == 0) & (np.diff(given[order]) == 0)
    if twice.any():  # several episodes under one id, which only the file's order tells apart
        order = np.lexsort((np.where(np.isin(owner, owner[order][1:][twice]), 0, given), owner))
    rows, new_owner, rise = rows.some(order), np.diff(owner[order], prepend=-1) != 0, given[order]
    rise = rise - _before(rise)

    first = new_owner | _before(rows.ended) | (rise < 0)
    broken = ~rows.joined & (_before(rows.next_state) != MISSING)
    if not has_ids:
        alone = "state" not in cells and not flagged and not (rise[1:] < 0).any()
        first |= broken | (rise == 0) | (rows.context != _before(rows.context)) | alone
        if not alone:
            cells.changes.append(
                f"There is no column episode. Took the rows for {counted(first.sum(), 'episode')}, "
                "each of which goes on until it ends or a state is not the last next_state."
            )
    hint = "Add a column done if an episode ends there, or env if several are recorded at once"
    hint += "" if stepped else ", or step if the rows are out of order"
    for name, wrong, problem in (
        ("step", ~first & (rise == 0), "is also in"),
        ("state", ~first & broken, "is not the next_state of"),
    ):
        if wrong.any():
            at = wrong.argmax()
            before = cells.place(rows.row[at - 1]).lower()
            raise cells.error(name, rows.row[at], f"{problem} {before} of its episode. {hint}")
    if stepped and has_ids and np.ptp(given[order][new_owner]):
        cells.notes.append("Episodes begin at different steps. Each starts at its first row.")
    return recorders.without_last_observations(rows._replace(first=first), new_owner, cells)


def _before(values: Ints | Floats | Flags) -> Ints:
    """Return the value of the row before each. The first gets the last one's."""
    return np.roll(values, 1)


def _with_features(log: Log, cells: Cells) -> Log:
    """Give each context its features. Without a column of contexts, equal features make one."""
    rows, named, group = log.transitions, len(log.contexts) > 1, np.full(len(cells), -1)
    if not cells.features:
        return log
    group[rows.row] = rows.context if named else rows.episode

    def called(at: int) -> str:
        if named:
            return f"context {shown(log.contexts[at])}"
        return f"the episode of {cells.place(rows.row[rows.first][at]).lower()}"

    vectors = np.transpose([cells.per_group(name, group, called) for name in cells.features])
    if named or (len(vectors) and not np.ptp(vectors, axis=0).any()):
        return log._replace(vectors=vectors[: len(log.contexts)])
    vectors, of_episode = np.unique(vectors, axis=0, return_inverse=True)
    rows = rows._replace(context=of_episode.ravel()[rows.episode])
    return log._replace(transitions=rows, contexts=[], vectors=vectors)
