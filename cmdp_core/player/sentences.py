"""One sentence on what a plan is up to, and why."""

from typing import NamedTuple

import numpy as np

from cmdp_core.player.scene import Scene
from cmdp_core.player.snapshots import Snapshots
from cmdp_core.player.status import tied_share

CLEAR = 0.3  # the chance from which a policy counts as going for an outcome
_FAINT = 0.01  # below which it does not count as even trying
_MOSTLY = 0.75


class _Facts(NamedTuple):
    """Outcomes are by their place in the scene."""

    aim: int  # as `Scene.aims`
    chance: float
    likeliest: int
    uniform: bool
    ties: float  # the share of its steps that they decide
    saturated: bool  # whether its bonus is the same everywhere
    curious: bool
    promise: float | None = None  # of its model without bonuses
    usual: int = 0  # the aim of the policy that trusts its model
    usual_chance: float = 0


def sentences(scene: Scene, shots: Snapshots) -> list[str]:
    """For each snapshot."""
    count, model, aims = len(shots.each), shots.model, scene.aims(shots.occupancy)
    bonus, policy = shots.bonus.reshape(count, 2, -1), shots.policy.reshape(count, -1)
    curious = bonus.max(axis=2).any(axis=1)
    columns = [
        *aims,
        (policy.max(axis=1) == policy.min(axis=1)) & (scene.env.n_actions > 1),
        tied_share(shots),
        curious & (bonus.max(axis=2) == bonus.min(axis=2)).all(axis=1),
        curious,
    ]
    if model:
        q, trusting = model.plan(model.means)
        safe = scene.aims(shots.truth.add_occupancy(trusting))
        columns.append(q[:, 0, model.start_state].max(axis=1))
        columns += [np.where(curious, safe[at], aims[at]) for at in (0, 1)]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [_sentence(scene, _Facts(*row)) for row in rows]


def _sentence(scene: Scene, facts: _Facts) -> str:
    aim, usual, end = (scene.outcomes[at].label for at in (facts.aim, facts.usual, facts.likeliest))
    risk = f" The likelier end is {end}." if facts.likeliest != facts.aim else ""
    least = _FAINT if any(one.mishap or one.first_action for one in scene.outcomes) else CLEAR
    going = f"It {'aims for' if scene.env.drawing.outcomes else 'takes'} {aim}"
    if facts.uniform:
        return "It acts at random."
    if facts.promise is None:
        return (f"{going}." if facts.chance >= least else "It has no clear aim.") + risk
    if facts.ties >= _MOSTLY and facts.curious:
        return "Its bonus is so large that all actions look equally good, so ties decide."
    if facts.saturated:
        return "Its bonus is the same everywhere, so it steers nothing: it follows its estimate."
    if facts.promise < 1e-3:
        then = "its bonus sends it where it has been least" if facts.curious else "it wanders"
        return f"It knows of no reward yet, so {then}."
    if facts.usual_chance < least:
        return (f"{going}." if facts.chance >= least else "It has no clear aim.") + risk
    if facts.chance < least:
        return f"It expects most from {usual}, but its bonus sends it where it has been least."
    if usual != aim:
        return f"It expects more from {usual}, but its bonus draws it to {aim}.{risk}"
    return f"{going}, from which it expects most.{risk}"
