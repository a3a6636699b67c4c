"""The player's status line: what is deciding the actions, in words."""

import numpy as np

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.words import comma_list, duration
from cmdp_core.player.snapshots import Snapshots
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.simulation import episode_cost

NOTABLE = 0.25  # share of the policy's steps
SLOW_SECONDS = 20  # of a run that is slower than its playback
_SURE_SECONDS = 1.5  # of simulation, after which its pace says something


def _share(shots: Snapshots, where: Flags) -> Floats:
    """Return the share of each policy's steps that fall `where`."""
    count, horizon = shots.policy.shape[:2]
    return np.asarray((shots.occupancy * where).reshape(count, -1).sum(axis=1) / horizon)


def statuses(shots: Snapshots, rolls_in: bool) -> list[str]:
    """Return a status line for each snapshot."""
    count, horizon, _, n_actions = shots.policy.shape
    bonus_caps = np.array([shot.explanation.bonus_caps or (np.nan, np.nan) for shot in shots.each])
    saturated = shots.bonus >= bonus_caps[..., None, None, None]
    reward, dynamics = _share(shots, saturated[:, 0]), _share(shots, saturated[:, 1])
    uniform, ties = np.ptp(shots.policy.reshape(count, -1), axis=1) == 0, shots.tied_share

    lines = []
    for at, (episode, _, plan, explanation, *_) in enumerate(shots.each):
        parts = [_bonuses(reward[at], dynamics[at])] if explanation.bonus_caps else []
        if uniform[at] and n_actions > 1:
            parts.append("It plays every action with equal probability.")
        elif shots.q is not None:
            capped = 0.0
            if explanation.q_caps is not None and ties[at] >= NOTABLE:
                at_cap = plan.q >= explanation.q_caps[:, None, None]
                capped = shots.occupancy[at][at_cap].sum() / horizon
            parts.append(_ties(ties[at], capped))
        if explanation.belief and explanation.belief.refuted:
            parts.append("The data rule out every candidate.")
        if rolls_in:
            trajectories, steps = (episode * each for each in episode_cost(True, horizon))
            parts.append(f"{trajectories:,} trajectories spent ({steps:,} steps).")
        lines.append(" ".join(filter(None, parts)))
    return lines


def slowness(history: RunHistory) -> str:
    """Say how far a run is and what would speed it up, if it is slower than its playback."""
    run, done = history.spec, history.reached
    if (left := history.seconds_left) < SLOW_SECONDS or history.seconds < _SURE_SECONDS:
        return ""
    specs, values = run.env.specs() | run.agent.specs(), run.env.values() | run.agent.values()
    raised = [
        spec.label.lower() or name
        for name, spec in specs.items()
        if type(values[name]) is type(spec.default) is int
        and name != "seed"
        and values[name] > spec.default
    ]
    settings = comma_list([*raised[:3], "episodes"], "or")
    return (
        f"A slow run: {done:,} of {run.episodes:,} episodes are simulated, and the rest takes "
        f"{duration(left)}. To make it faster, lower the {settings}."
    )


def _bonuses(reward: float, dynamics: float) -> str:
    if min(reward, dynamics) >= NOTABLE:
        return f"Both bonuses are at their caps on {min(reward, dynamics):.0%} of its steps."
    if max(reward, dynamics) >= NOTABLE:
        which = "reward" if reward > dynamics else "dynamics"
        return f"The {which} bonus is at its cap on {max(reward, dynamics):.0%} of its steps."
    return ""


def _ties(ties: float, capped: float) -> str:
    if ties < NOTABLE:
        return ""
    return f"Ties decide {ties:.0%} of its actions{' (Q is capped)' if capped >= NOTABLE else ''}."
