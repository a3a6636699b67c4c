"""Settings that would mend a run: its defaults, another resolution, or what a quick trial finds."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import comma_list, number
from cmdp_core.runs.agent_spec import PRESET_NAMES
from cmdp_core.runs.bonus_size import bonus_size
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.playthrough import Playthrough
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.unlimited import unlimited_regret

RESOLUTIONS = (2, 4, 8)
QUICK_NUMBERS = 16_000_000  # episodes × H × S × A × successors of a run that is quick
TRIAL_SEEDS = 2
CLEARLY_BETTER = 0.7  # of the run's own regret in the trial


class Advice(NamedTuple):
    """Settings to pass to `run`, a few words for a button, and any evidence as a sentence."""

    settings: dict[str, Any]
    action: str = ""
    evidence: str = ""


NO_ADVICE = Advice({})


def relative_bonus(run: RunSpec) -> float:
    """Return the run's bonus over the default one, or 1 if it has no multipliers."""
    if not run.agent.has_bonuses:
        return 1.0
    default = replace(run, agent=run.agent.tuned(run.env))
    own, usual = bonus_size(run), bonus_size(default)
    if own and usual and not own.capped:
        return own.untried / usual.untried if usual.untried else 1.0
    chosen, usually = (sum(one.agent.values()[name] for name in BONUSES) for one in (run, default))
    return float(chosen / usually) if usually else 1.0


def back_to_defaults(run: RunSpec) -> Advice:
    """Advise the default of each setting of the bonus that differs from it."""
    values, defaults = run.agent.values(), run.agent.tuned(run.env).params.as_dict()
    names = [
        name for name in (*PRESET_NAMES, "bonus_rule") if defaults.get(name) != values.get(name)
    ]
    settings = {name: defaults[name] for name in names}
    multipliers = sum(defaults[name] - values[name] for name in BONUSES if name in names)
    if "bonus_rule" in names:
        return Advice(settings, "Use the default bonus")
    if multipliers:
        return Advice(settings, f"{'Raise' if multipliers > 0 else 'Lower'} the bonus")
    return Advice(settings, f"Reset the {comma_list(names)}") if names else NO_ADVICE


def sufficient_resolution(run: RunSpec, small: float) -> Advice:
    """Advise the least resolution that would lose no more than `small`, if it is another."""
    for resolution in RESOLUTIONS if "resolution" in run.agent.oracle_specs() else ():
        try:
            other = run.changed({}, {"resolution": resolution})
            other.check()
        except InputError:
            break
        floor = unlimited_regret(other)
        if floor is not None and floor <= small:
            advice = Advice({"resolution": resolution}, f"Try resolution {resolution}")
            return NO_ADVICE if resolution == run.agent.values()["resolution"] else advice
    return NO_ADVICE


def is_quick(run: RunSpec) -> bool:
    """Say whether a run can be played a few more times without keeping anyone waiting."""
    oracle, size = run.agent.oracle, run.env.size
    return bool(
        oracle and oracle.kind.quick and run.episodes * size.cells * size.width <= QUICK_NUMBERS
    )


def bonus_by_trial(run: RunSpec, factors: tuple[float, ...]) -> Advice:
    """Play other seeds with the bonus times each factor, and advise one that is clearly better."""
    if not (run.agent.has_bonuses and is_quick(run)) or run.order == HOSTILE:
        return NO_ADVICE
    seeds = run.seeds(1 + TRIAL_SEEDS)[1:]

    def played(one: RunSpec) -> list[Playthrough]:
        return [play_out(simulate(replace(one, seed=seed))) for seed in seeds]

    def regret(trials: list[Playthrough]) -> float:
        return float(np.mean([trial.rows[:, 0].sum() for trial in trials]))

    own = played(run)
    rule = getattr(own[0].sim.agent, "rule", None)  # its factor gives the bonus at the end
    values, ended = run.agent.values(), rule.factor if rule else 1
    tried = {f: {name: rounded(f * ended * values[name]) for name in BONUSES} for f in factors}
    regrets = {factor: regret(played(run.changed({}, tried[factor]))) for factor in factors}
    best = min(regrets, key=regrets.__getitem__)
    if regrets[best] >= CLEARLY_BETTER * regret(own):
        return NO_ADVICE
    chosen = run.agent.given.keys() & set(BONUSES)
    evidence = (
        f"{'Its' if chosen else 'The default'} bonus is at fault: on {TRIAL_SEEDS} other seeds, "
        f"{number(best)} times as much had {1 - regrets[best] / regret(own):.0%} less regret."
    )
    return Advice(tried[best], f"{'Raise' if best > 1 else 'Lower'} the bonus", evidence)
