"""What went wrong in a run, in a sentence, and what to try.

A loss is judged against the world's `Stakes`, so the verdict does not depend on the rewards' units.
`benchmarks/advice.py` measures how often the advice helps.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import roughly
from cmdp_core.runs import advice
from cmdp_core.runs.advice import NO_ADVICE, Advice
from cmdp_core.runs.bonus_size import bonus_size
from cmdp_core.runs.causes import CAUSES, split
from cmdp_core.runs.full_run import origin_of, play_out
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.stakes import stakes_of
from cmdp_core.runs.unlimited import unlimited_regret

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal[
    "right",
    "timid",
    "curious",
    "too coarse",
    "too little data",
    "stalled",
    "order",
    "unreachable",
    "unclear",
]

FEWEST_EPISODES = 100
SMALL = 0.05  # of the stakes' gap: a loss in an episode that is not worth mending
NEGLIGIBLE = 0.01  # likewise: one that need not even fall
STRAIGHT = 0.9  # of the second quarter's loss: a last quarter that is no better
MOSTLY = 0.75
FAR = 1.9  # times the default bonus, or that share of it
LARGER, SMALLER = (4, 16), (1 / 4, 1 / 16)  # factors on the bonus that a trial plays


@dataclass(frozen=True)
class Diagnosis:
    """The verdict on a run.

    Attributes:
        kind: The verdict in a word or two; docs/causes.md lists them.
        text: The same in a sentence, with the run's figures in your units.
        advice: Settings to pass to `run`, or none.
        action: What the advice does, in a few words.
    """

    kind: Kind
    text: str
    advice: dict[str, Any] = field(default_factory=dict)
    action: str = ""


def diagnose(result: "pd.DataFrame") -> Diagnosis:
    """Say why a run lost what it did, and what to try.

    Args:
        result: The very table that `run` returned. Without `split=True`, the run is played again.

    Returns:
        A `Diagnosis` with its `kind`, its `text`, and `advice` to pass to `run`.

    Raises:
        InputError: If the table is a copy or a part of one.
    """
    run = origin_of(result)
    if run is None:
        raise InputError("diagnose needs the very table that run returned, not a copy or a part.")
    if CAUSES[0] in result:
        unlearned, exploring = (result[name].to_numpy() for name in CAUSES)
    else:
        played = play_out(simulate(run), split=True)
        unlearned, exploring = split(played.rows[:, 0], played.greedy_regrets)
    return diagnosis_of(run, unlearned, exploring)


def diagnosis_of(run: RunSpec, unlearned: Floats, exploring: Floats) -> Diagnosis:
    """Diagnose a run from each episode's regret by its cause, both [T]."""
    env = run.env.build()
    stakes = stakes_of(env)
    if not stakes.goal_in_reach:
        return Diagnosis(
            "unreachable",
            f"The world's best rewards cannot be reached within a horizon of {env.params.horizon}, "
            "so this run says little about learning. Raise the horizon.",
        )
    if run.agent.oracle is None:
        return Diagnosis("unclear", "It has no estimate, so its regret cannot be split by cause.")
    if run.episodes < FEWEST_EPISODES:
        return Diagnosis("unclear", f"Fewer than {FEWEST_EPISODES} episodes are too few to judge.")
    regrets, small = unlearned + exploring, SMALL * stakes.gap
    loss = _last_quarter(regrets)
    explored = float(exploring.sum() / regrets.sum()) if regrets.any() else 0.0
    negligible = loss <= NEGLIGIBLE * stakes.gap
    straight = not negligible and loss >= STRAIGHT * _last_quarter(regrets[: len(regrets) // 2])
    loses = f"{roughly(env.reward_scale * loss)} an episode"
    if loss <= 1e-3 * stakes.gap:
        loses = "next to nothing"

    if loss > small and (verdict := _blame_order(run, loss, loses)):
        return verdict
    if _last_quarter(unlearned) > max(small, _last_quarter(exploring)):
        hardly_explores = _last_quarter(exploring) < _last_quarter(unlearned) / 10
        kind, text, mend = _blame_estimate(run, loss, small, loses, hardly_explores)
    elif explored > MOSTLY and (advice.relative_bonus(run) > FAR or loss > small):
        kind = "curious"
        text = (
            f"Too curious: {explored:.0%} of its regret comes from trying what it thinks is worse."
        )
        mend = _default_or_trial(run, advice.relative_bonus(run) > FAR, SMALLER)
    elif straight:
        kind, text = "stalled", f"It still loses {loses}."
        mend = advice.bonus_by_trial(run, SMALLER if explored > 0.5 else LARGER)
    elif loss > small:
        kind, mend = "unclear", NO_ADVICE
        text = f"It still loses {loses}, partly by exploring and partly by error."
    else:
        kind, mend = "right", NO_ADVICE
        text = (
            f"About right: it ends up losing {loses}; exploring made {explored:.0%} of its regret."
        )
    stopped = "It has stopped improving: its regret is a straight line." if straight else ""
    sentences = filter(None, [text, stopped, mend.evidence])
    return Diagnosis(kind, " ".join(sentences), mend.settings, mend.action)


def _last_quarter(values: Floats) -> float:
    return float(values[-max(len(values) // 4, 1) :].mean())


def _blame_order(run: RunSpec, loss: float, loses: str) -> Diagnosis | None:
    """Return a verdict if the same learner loses far less when the contexts come at random."""
    if run.order == RANDOM:
        return None
    if not advice.is_quick(run):
        text = f"It still loses {loses}. The order of contexts may be the cause: try a random one."
        return Diagnosis("unclear", text)
    at_random = _last_quarter(play_out(simulate(replace(run, order=RANDOM))).rows[:, 0])
    if at_random > loss / 2:
        return None
    return Diagnosis(
        "order",
        f"The order of contexts is the cause: it still loses {loses}, and in a random order "
        f"{roughly(run.env.reward_scale * at_random)}.",
    )


def _blame_estimate(
    run: RunSpec, loss: float, small: float, loses: str, hardly_explores: bool
) -> tuple[Kind, str, Advice]:
    """Say why the estimate of a run is still wrong at its end."""
    floor, size, relative = unlimited_regret(run), bonus_size(run), advice.relative_bonus(run)
    resolution = advice.sufficient_resolution(run, small)
    if floor is not None and floor > max(small, loss / 2):
        # A learner weighs its data otherwise than that fit does, and may lose less.
        ending = f"even with unlimited data it would lose {roughly(run.env.reward_scale * floor)}"
        ending = f"{ending} an episode" if floor <= loss else f"it still loses {loses}"
        return "too coarse", f"Its class cannot represent this world: {ending}.", resolution
    if size and size.capped:
        text = "Its bonus is stuck at its cap, the same everywhere, so it steers nothing."
        return "timid", f"{text} It still loses {loses}.", advice.back_to_defaults(run)
    needed = resolution.settings.get("resolution")
    if needed and 2 * needed <= run.agent.values()["resolution"] and relative > 1 / FAR:
        text = "Its class could represent this world, but has too little data"
        return "too little data", f"{text}: it still loses {loses}.", resolution
    if hardly_explores or relative < 1 / FAR:
        text = f"Too timid: it hardly explores, and its wrong estimate still loses {loses}."
        return "timid", text, _default_or_trial(run, relative < 1 / FAR, LARGER)
    text = f"Too little data so far: it is still exploring, and still loses {loses}."
    return "too little data", text, _default_or_trial(run, relative > FAR, (4, 1 / 4))


def _default_or_trial(run: RunSpec, far: bool, factors: tuple[float, ...]) -> Advice:
    """Advise the default if the bonus is `far` from it, and else what a trial finds."""
    return advice.back_to_defaults(run) if far else advice.bonus_by_trial(run, factors)
