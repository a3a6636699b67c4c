"""One sentence on what a policy aims for, and why."""

from typing import NamedTuple

from cmdp_core.player.scene import Scene
from cmdp_core.player.snapshots import Snapshots

_CLEAR = 0.3  # the probability from which a policy counts as aiming for an outcome
_FAINT = 0.01  # the same in a world where even the optimal policy may often fail
_MOSTLY = 0.75


class _Facts(NamedTuple):
    """What a sentence rests on. Outcomes are given by their place in the scene."""

    aim: int
    probability: float
    likeliest: int
    uniform: bool
    ties: float  # the share of the policy's steps that ties decide
    flat_bonus: bool  # whether the bonus is the same everywhere
    has_bonus: bool
    greedy_value: float | None = None  # of the greedy policy, in the learner's own model
    greedy_aim: int = 0
    greedy_probability: float = 0


def sentences(scene: Scene, shots: Snapshots) -> list[str]:
    """Return a sentence for each snapshot."""
    count, model = len(shots.each), shots.model
    bonus, policy = shots.bonus.reshape(count, 2, -1), shots.policy.reshape(count, -1)
    has_bonus = bonus.max(axis=2).any(axis=1)
    intended = model.add_occupancy(shots.policy) if model else shots.occupancy
    columns = [
        *scene.aims(intended, shots.occupancy),
        (policy.max(axis=1) == policy.min(axis=1)) & (scene.env.n_actions > 1),
        shots.tied_share,
        has_bonus & (bonus.max(axis=2) == bonus.min(axis=2)).all(axis=1),
        has_bonus,
    ]
    if model:
        q, greedy = model.plan(model.means)
        aims = scene.aims(model.add_occupancy(greedy), shots.truth.add_occupancy(greedy))
        columns += [q[:, 0, model.start_state].max(axis=1), aims.outcome, aims.probability]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [_sentence(scene, _Facts(*row)) for row in rows]


def _sentence(scene: Scene, facts: _Facts) -> str:
    if facts.uniform:
        return "It acts at random."
    outcomes = scene.outcomes
    aim, greedy_aim = outcomes[facts.aim].label, outcomes[facts.greedy_aim].label
    end = outcomes[facts.likeliest].label
    risk = f" The likelier end is {end}." if facts.likeliest != facts.aim else ""
    least = _FAINT if any(one.mishap or one.first_action for one in outcomes) else _CLEAR
    aiming = f"It {'aims for' if scene.env.drawing.outcomes else 'takes'} {aim}"
    plainly = (f"{aiming}." if facts.probability >= least else "It has no clear aim.") + risk

    if facts.greedy_value is None:
        return plainly
    if facts.ties >= _MOSTLY and facts.has_bonus:
        return "Its bonus is so large that all actions look equally good, so ties decide."
    if facts.flat_bonus:
        return "Its bonus is the same everywhere, so it steers nothing: the policy is greedy."
    if facts.greedy_value < 1e-3:
        then = "it follows its bonus" if facts.has_bonus else "ties decide where it heads"
        return f"It knows of no reward yet, so {then}."
    if facts.has_bonus and facts.greedy_probability < least:
        return plainly
    if facts.has_bonus and facts.probability < least:
        return f"Its estimate favours {greedy_aim}, but its bonus draws it elsewhere."
    if facts.has_bonus and greedy_aim != aim:
        return f"Its estimate favours {greedy_aim}, but its bonus draws it to {aim}.{risk}"
    if facts.probability < least:
        return plainly
    return f"{aiming}, which its estimate favours.{risk}"
