"""What went wrong in a run, in one sentence, and what to try.

Advice is given only where a setting is far from the world's own, in the direction that the run's
regret points to. `benchmarks/advice.py` measures how often it helps.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from cmdp_core.agents.options import BONUSES
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import roughly
from cmdp_core.runs.agent_spec import PRESET_NAMES
from cmdp_core.runs.bonus_size import bonus_size
from cmdp_core.runs.causes import CAUSES, split
from cmdp_core.runs.full_run import origin_of, play_out
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.unlimited import unlimited_regret

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["timid", "curious", "too coarse", "too little data", "right", "unclear"]

FEWEST_EPISODES = 100
LATE = 0.25  # of the episodes, on which the end of a run is judged
SMALL = 0.035  # of the best policy's value: a loss in an episode that is not worth mending
MOSTLY = 0.75
FAR = 1.9  # times the tuned bonus, or that share of it
RESOLUTIONS = (2, 4, 8)


@dataclass(frozen=True)
class Diagnosis:
    """`advice` has settings to pass to `run`, and `action` says that in a few words."""

    kind: Kind
    text: str
    advice: dict[str, Any] = field(default_factory=dict)
    action: str = ""


def diagnose(result: "pd.DataFrame") -> Diagnosis:
    """Of the table that `run` returned. Without `split=True`, the run is played again."""
    run = origin_of(result)
    if run is None:
        raise InputError("diagnose needs the very table that run returned, not a copy or a part.")
    if CAUSES[0] in result:
        unlearned, exploring = (result[name].to_numpy() for name in CAUSES)
    else:
        played = play_out(simulate(run), split=True)
        unlearned, exploring = split(played.rows[:, 0], played.trusting)
    return diagnosis_of(run, unlearned, exploring, float((result.value + result.regret).mean()))


def diagnosis_of(run: RunSpec, unlearned: Floats, exploring: Floats, best: float) -> Diagnosis:
    """From each episode's regret by its cause, and the best policy's mean value."""
    if run.agent.oracle is None:
        return Diagnosis("unclear", "It has no estimate, so its regret cannot be split by cause.")
    if run.episodes < FEWEST_EPISODES:
        return Diagnosis("unclear", f"Fewer than {FEWEST_EPISODES} episodes are too few to judge.")
    late, small = slice(-round(LATE * run.episodes), None), SMALL * best
    wrong, straying = float(unlearned[late].mean()), float(exploring[late].mean())
    total = float(unlearned.sum() + exploring.sum())
    explored = float(exploring.sum()) / total if total else 0.0
    floor, scale = unlimited_regret(run), run.env.reward_scale
    loses = (
        f"{roughly(scale * (wrong + straying))} an episode"
        if wrong + straying > 1e-3
        else "next to nothing"
    )
    relative, size = _relative_bonus(run), bonus_size(run)

    if floor is not None and floor > small and floor > (wrong + straying) / 2:
        text = (
            "Its class cannot draw this world: even with unlimited data it would lose "
            f"{roughly(scale * floor)} an episode."
        )
        return _advised(run, "too coarse", text, _resolution(run, small))
    if wrong > small and wrong > straying:
        if size and size.capped:
            text = (
                "Its bonus is stuck at its cap, the same everywhere, so it steers nothing. "
                f"It still loses {loses}."
            )
            return _advised(run, "timid", text, _tuned(run))
        smaller = _resolution(run, small)
        if (
            smaller
            and smaller["resolution"] * 2 <= run.agent.values()["resolution"]
            and relative > 1 / FAR
        ):
            text = (
                f"Its class could draw this world, but has too little data: it still loses {loses}."
            )
            return _advised(run, "too little data", text, smaller)
        if straying < wrong / 10 or relative < 1 / FAR:
            text = f"Too timid: it hardly explores, and its wrong model still loses {loses}."
            return _advised(run, "timid", text, _tuned(run) if relative < 1 / FAR else {})
        text = f"Too little data so far: it is still exploring, and its model loses {loses}."
        return _advised(run, "too little data", text, _tuned(run) if relative > FAR else {})
    if explored > MOSTLY and (relative > FAR or straying > small):
        text = (
            f"Too curious: {explored:.0%} of its regret comes from trying what it thinks is worse."
        )
        return _advised(run, "curious", text, _tuned(run) if relative > FAR else {})
    if wrong + straying > 2 * small:
        return Diagnosis(
            "unclear", f"It still loses {loses}, partly by exploring and partly by error."
        )
    return Diagnosis(
        "right",
        f"About right: it ends up losing {loses}; exploring made {explored:.0%} of its regret.",
    )


def _relative_bonus(run: RunSpec) -> float:
    """Its bonus over the tuned one, or 1 if it has none to tune."""
    if not run.agent.has_bonuses:
        return 1.0
    tuned = replace(run, agent=run.agent.tuned(run.env))
    own, usual = bonus_size(run), bonus_size(tuned)
    if own and usual and not own.capped:
        return own.untried / usual.untried if usual.untried else 1.0
    given, default = (sum(one.agent.values()[name] for name in BONUSES) for one in (run, tuned))
    return float(given / default) if default else 1.0


def _tuned(run: RunSpec) -> dict[str, Any]:
    values, tuned = run.agent.values(), run.agent.tuned(run.env).params.as_dict()
    return {name: tuned[name] for name in PRESET_NAMES if tuned.get(name) != values.get(name)}


def _resolution(run: RunSpec, small: float) -> dict[str, Any]:
    """The least that can draw the world, if that is another than the run's."""
    for resolution in RESOLUTIONS if "resolution" in run.agent.oracle_specs() else ():
        try:
            other = run.changed({}, {"resolution": resolution})
            other.check()
        except InputError:
            break
        if (floor := unlimited_regret(other)) is not None and floor <= small:
            return {} if other.key == run.key else {"resolution": resolution}
    return {}


def _advised(run: RunSpec, kind: Kind, text: str, advice: dict[str, Any]) -> Diagnosis:
    if "resolution" in advice:
        return Diagnosis(kind, text, advice, f"Try resolution {advice['resolution']}")
    direction = "Lower" if _relative_bonus(run) > 1 else "Raise"
    return Diagnosis(kind, text, advice, f"{direction} the bonus" if advice else "")
