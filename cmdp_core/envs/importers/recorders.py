"""What recorders leave among a log's transitions: resets, padding and time limits."""

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import shown
from cmdp_core.common.text import some_of
from cmdp_core.common.words import counted
from cmdp_core.envs.importers.cells import Cells
from cmdp_core.envs.importers.transitions import MISSING, Transitions, numbered

_MOST_ENVS = 256  # of a vector environment whose log has no column for them
_LIKELIER = 0.3  # the log-likelihood per row by which a reset must explain rows better
_LUCK = 5.0  # and a further one in all, if the start is random


def interleaving(rows: Transitions, label: Ints) -> Ints:
    """Return each row's environment, if several take turns row by row, and else zeros."""
    top = rows.some(rows.row[: 20 * _MOST_ENVS])
    for count in range(1, min(_MOST_ENVS, len(top.row) // 2) + 1):
        on = np.flatnonzero(~top.ended[:-count])
        # The row of a reset may still have the number of the episode before it.
        alike = (label[on] == label[on + count]) | top.ended[on - count]
        if len(on) >= count and (alike & (top.next_state[on] == top.state[on + count])).all():
            return rows.row % count
    return 0 * rows.row


def without_last_observations(rows: Transitions, new_id: Flags, cells: Cells) -> Transitions:
    """Fill in next states from the rows that follow, and drop those that only show where it ended.

    Such a row has no action and no reward, or pads an episode that has terminated.
    """
    bare = (rows.action == MISSING) & np.isnan(rows.reward) & ~new_id
    for name, empty in (("action", rows.action == MISSING), ("reward", np.isnan(rows.reward))):
        cells.refuse(name, np.isin(np.arange(len(cells)), rows.row[empty & ~bare]), "is empty")
    before_bare = np.roll(bare, -1)
    told = (rows.next_state == MISSING) & (~rows.last | before_bare)
    rows = rows._replace(
        first=rows.first | np.roll(bare, 1),
        next_state=np.where(told, np.roll(rows.state, -1), rows.next_state),
        terminated=rows.terminated | (before_bare & np.roll(rows.terminated, -1)),
    )
    alive = np.append(rows.state[new_id], rows.state[(rows.state != rows.next_state) & ~bare])
    padding = np.isin(rows.state, np.setdiff1d(rows.next_state[rows.terminated], alive))
    padding &= (np.roll(rows.terminated, 1) & ~new_id)[rows.first][rows.episode]
    if count := int((bare | padding).sum()):
        cells.changes.append(f"Left out {counted(count, 'row')} after an episode's end.")
    return rows.some(~bare & ~padding)


def without_resets(rows: Transitions, cells: Cells) -> Transitions:
    """Drop the rows that only lead from an episode's last state to the next one's first.

    Gymnasium's vector environments record such a step by default, with a reward of 0.
    """
    resets = cells.flags("reset")[rows.row]
    suspects = rows.first & (rows.reward == 0) & ~rows.ended
    finals = rows.next_state[rows.ended]
    suspects &= np.isin(rows.state, finals) | (MISSING in finals)
    if "reset" not in cells and suspects.any() and np.ptp(rows.state[rows.first]):
        home = int(np.bincount(rows.next_state[suspects] + 1).argmax()) - 1
        homeward, at_home = suspects & np.isin(rows.next_state, [home, MISSING]), rows.state == home
        if (homeward | at_home)[rows.first].all() and at_home[rows.first].any():
            # The first episode of each environment has no reset, and meets a time limit sooner.
            lengths, last = np.bincount(rows.episode), rows.next_state[rows.last]
            alive = np.isin(last, rows.state[~rows.first]) | (last == MISSING)
            sooner = (lengths == lengths.max() - 1) & alive
            resets = homeward & ~(at_home & sooner[rows.episode])
        elif suspects.sum() > max(rows.first.sum() / 2, 2):  # the start is random
            resets = suspects & _drawn_anew(rows, suspects, rows.next_state[suspects])
    if resets.any():
        cells.changes.append(
            f"Left out {counted(int(resets.sum()), 'row')} in which the environment only resets, "
            f"such as {cells.place(rows.row[resets].min()).lower()}. A column reset decides this."
        )
    cells.refuse("action", np.full(len(cells), resets.all()), "only resets, as all rows do")
    return rows._replace(first=rows.first | np.roll(resets, 1)).some(~resets)


def _drawn_anew(rows: Transitions, suspects: Flags, starts: Ints) -> bool:
    """Return whether the suspects' next states look drawn from `starts`, and not by their action.

    The measure is the mean log-likelihood ratio, beside that of the other rows.
    """
    others, n_states = ~suspects & ~rows.ended, rows.next_state.max() + 2

    def among_others(codes: Ints) -> Floats:
        index = numbered(codes)[1]
        return np.asarray(np.bincount(index, others)[index] - others)

    visits = among_others(rows.pair)
    by_action = (among_others(rows.triple) + 1 / n_states) / (visits + 1)
    by_reset = np.bincount(starts + 1, minlength=n_states)[rows.next_state + 1] + 0.01 / n_states
    ratios = np.log(by_reset / len(starts) / by_action)
    theirs, usual = (ratios[which & (visits > 0)] for which in (suspects, others))
    if not len(theirs):
        return False
    luck = _LUCK / len(theirs) if np.ptp(starts) else 0
    return bool(theirs.mean() > _LIKELIER + luck + max(usual.sum(), 0) / max(len(usual), 1))


def with_true_endings(rows: Transitions, cells: Cells, states: list[str]) -> Transitions:
    """Tell an exit from a time limit, and a last next state from the first of the next episode."""
    step, starts, ended = rows.step, rows.state[rows.first], rows.ended
    final, unknown = step == step.max(), rows.next_state == MISSING
    # After the last episodes, a random start may draw a state that no episode has.
    strays = np.isin(rows.next_state[ended], starts, invert=True).sum()
    allowed = ended.sum() / 4 if np.ptp(starts) else 0
    restarted = bool(strays <= allowed) and _drawn_anew(rows, ended, starts)
    terminated, censored = rows.terminated, np.zeros_like(ended)
    if not any(name in cells for name in ("done", "terminated", "truncated")):
        stops = np.setdiff1d(rows.next_state[rows.last & ~final], rows.state)
        terminated = np.isin(rows.next_state, stops) & ~(final & unknown)
        if len(stops):
            names = [shown(states[s]) if s != MISSING else "their last row" for s in stops]
            cells.changes.append(f"Terminal, because episodes stop early at {some_of(names)}.")
    elif not rows.truncated.any():
        terminated, censored = _without_time_limit(rows, cells, final, restarted)
    stale = restarted & ended & ~terminated
    if stale.any():
        cells.changes.append(
            f"Did not use the next_state of {counted(int(stale.sum()), 'row')} at a time limit, "
            f"such as {cells.place(rows.row[stale].min()).lower()}: it is the next episode's start."
        )
    lost = (stale | unknown) & ~terminated
    return rows._replace(
        next_state=np.where(lost, MISSING, rows.next_state),
        terminated=terminated,
        truncated=rows.last & ~terminated,
        # To count the exits at the last step, and not the rows beside them, would inflate them.
        censored=censored | lost | (final & (lost & final).any()),
    )


def _without_time_limit(
    rows: Transitions, cells: Cells, final: Flags, restarted: bool
) -> tuple[Flags, Flags]:
    """Return which rows terminate, and which are censored, in a log that marks none as truncated.

    An ending at the `final` step is a time limit if elsewhere the same action goes on, unless the
    same transition or state also ends episodes early. If it does both, the row cannot tell.
    """
    triple, unknown, on = rows.triple, rows.next_state == MISSING, ~rows.terminated
    early, at_limit = rows.terminated & ~final, rows.terminated & final
    never_left = np.setdiff1d(rows.next_state[early], rows.state)
    exits = (np.isin(triple, triple[early]) | np.isin(rows.next_state, never_left)) & ~unknown
    goes_on = np.isin(rows.pair, rows.pair[on]) & (np.isin(rows.next_state, rows.state) | unknown)
    many = at_limit.sum() > 2
    # A column that tells the two apart is believed, unless it only ever marks the final step.
    believed = ("terminated" in cells or "truncated" in cells) and (early.any() or not many)
    if believed or not (at_limit & goes_on & (many | ~exits)).any():
        return rows.terminated, np.zeros_like(on)
    cells.changes.append(
        f"Took the end of {counted(int(at_limit.sum()), 'episode')} at step "
        f"{rows.step.max() + 1:,} for a time limit, since elsewhere the same action goes on."
    )
    censored = at_limit & exits & (np.isin(triple, triple[on]) | restarted)
    return early | (at_limit & exits), censored
