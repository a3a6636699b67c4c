"""UC³RL's box, traced by handing its own `replay` counts that record what passes through them."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.replay import Counts, Epoch
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.boxes import shared_lines
from cmdp_core.boxes.trace import BONUS, MOST_TURNS, OCCUPANCY, Equation, Trace, digits, sum_of
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats
from cmdp_core.common.bins import spread
from cmdp_core.common.words import counted
from cmdp_core.envs.contexts import Context

MOST_BACKUPS = 24  # in all rounds together. Past that, only the last round's are shown.
MOST_KEPT = 3_000_000  # cells of all the rounds that are recorded


class Round(NamedTuple):
    """One turn of the replay, with the counts [H, S, A] before it and after it."""

    epoch: Epoch
    before: Floats
    plan: Plan
    after: Floats


class RecordingCounts(Counts):
    """Counts that keep the `rounds` whose epochs begin at one of the `wanted` rounds."""

    wanted: Container[int]
    rounds: list[Round]

    def add_occupancy(self, plan: Plan, epoch: Epoch) -> None:
        if epoch.first not in self.wanted:
            return super().add_occupancy(plan, epoch)
        before = self.before(epoch).copy()
        super().add_occupancy(plan, epoch)
        self.rounds.append(Round(epoch, before, plan, self.before(epoch).copy()))


def replayed(agent: UC3RL, context: Context) -> list[Round]:
    """Replay a context from round 1, and return some rounds, with the first and the last.

    The list is empty if the agent has had to forget its first estimates.
    """
    counts = agent.past.counts_from_start(context, RecordingCounts)
    if counts is None:
        return []
    firsts = np.array([epoch.first for epoch in agent.past.epochs_from(1)])
    most = min(MOST_TURNS, max(3, MOST_KEPT // agent.prior.size.cells))
    counts.wanted, counts.rounds = set(firsts[spread(len(firsts), most) - 1].tolist()), []
    agent.replay(counts)
    return counts.rounds


def write_steps(trace: Trace, agent: UC3RL, rounds: list[Round]) -> None:
    """Add the steps of one episode, given the `replayed` rounds of its context."""
    step, epochs = trace.cell[0], sum(1 for _ in agent.past.epochs_from(1))
    beta_r, beta_p = rounds[-1].epoch.betas
    trace.add(
        "1",
        "The bonus coefficients",
        "They say how large a bonus starts: βᵣ for doubt about the rewards, and βₚ for doubt about "
        f"the transitions. Each is Theorem 1's value times a multiplier.{agent.rule.in_words()}",
        equations=[Equation("βᵣ", "", "", digits(beta_r)), Equation("βₚ", "", "", digits(beta_p))],
    )
    shared_lines.begin_episode(trace, "2")
    shared_lines.estimated_rewards(trace, "3", shared_lines.fit_words(trace, "reward", step), step)
    shared_lines.estimated_transitions(trace, "4", step)
    shared_lines.observe(trace, "5")
    words = (
        "It needs to know how familiar each action is in this context, which it may never have "
        "met. So it works out what each of its earlier policies would have done here, from the "
        "first on. That takes no samples: each round is planned again with that round's estimate."
    )
    if epochs < trace.episode.number:
        words += " Rounds between two fits share a policy, and are replayed together."
    trace.add("6", "The replay", words)
    if len(rounds) < epochs:
        trace.notes.append(f"The replay shows a slice: {len(rounds)} of its {epochs:,} turns.")

    pictures = _Pictures(trace, rounds)
    for one in rounds:
        last, turn = one is rounds[-1], one.epoch.first
        backups = last or len(rounds) * trace.env.horizon <= MOST_BACKUPS
        _bonuses(trace, one, pictures)
        shared_lines.optimistic_mdp(trace, "8", one.plan, round=turn)
        shared_lines.planned(trace, "9", one.plan, backups, round=turn)
        if not last:
            _added_occupancy(trace, one, pictures)
    shared_lines.play(trace, "10")


class _Pictures:
    """The pictures of counts and bonuses, on scales that all rounds share."""

    def __init__(self, trace: Trace, rounds: list[Round]) -> None:
        self.trace = trace
        self.most_counted = max(float(trace.totals(one.after).max()) for one in rounds)
        self.most_bonus = max(float(np.add(*one.plan.bonus).max()) for one in rounds)

    def counts(self, title: str, counts: Floats) -> Json:
        values = self.trace.totals(counts)
        return self.trace.world(title, values, scale=OCCUPANCY, top=self.most_counted, power=0.5)

    def bonus(self, plan: Plan) -> Json:
        values = self.trace.least(np.add(*plan.bonus))
        return self.trace.world(
            "Least bonus in each state", values, scale=BONUS, top=self.most_bonus
        )


def _rounds_in_words(trace: Trace, epoch: Epoch) -> str:
    last = min(epoch.first + epoch.rounds - 1, trace.episode.number)
    return f"round {last:,}" if last == epoch.first else f"rounds {epoch.first:,}–{last:,}"


def _bonuses(trace: Trace, one: Round, pictures: _Pictures) -> None:
    """Add line 7 of one round."""
    assert one.plan.model is not None
    cell, earlier = trace.cell, one.epoch.first - 1
    n, (beta_r, beta_p) = digits(one.before[cell]), map(digits, one.epoch.betas)
    reward, dynamics = (float(bonus[cell]) for bonus in one.plan.bonus)
    words = "No policy came before, so every count n is 0 and every bonus is at its largest."
    if earlier:
        words = (
            "A counterfactual count n is how often its earlier policies would have taken an "
            "action, had they all met this context. The context really came in "
            f"{shared_lines.times_met(trace, earlier):,} of {counted(earlier, 'earlier round')}. "
            "Where n is large, the bonus is small."
        )
    equations = [
        Equation("n", "", "", n),
        Equation(
            "bᵣ", "min{1, ½βᵣ / (1 + n)}", f"min{{1, ½ × {beta_r} / (1 + {n})}}", digits(reward)
        ),
        Equation(
            "bₚ",
            "H min{1, ½βₚ / (1 + n)}",
            f"{trace.env.horizon} × min{{1, ½ × {beta_p} / (1 + {n})}}",
            digits(dynamics),
        ),
        sum_of("r̂", "f̂ + bᵣ + bₚ", [one.plan.model.rewards[cell], reward, dynamics]),
    ]
    trace.add(
        "7",
        f"Counts and bonuses in {_rounds_in_words(trace, one.epoch)}",
        words,
        [pictures.counts("Total count in each state", one.before), pictures.bonus(one.plan)],
        equations,
        about=trace.name_of(*cell),
        round=one.epoch.first,
    )


def _added_occupancy(trace: Trace, one: Round, pictures: _Pictures) -> None:
    """Add the step in which a round's occupancy enters the counts."""
    cell, times = trace.cell, one.epoch.rounds
    occupancy = (one.after - one.before) / times
    numbers = f"{digits(one.before[cell])} + {times} × {digits(occupancy[cell])}"
    trace.add(
        "9b",
        f"The counts after {_rounds_in_words(trace, one.epoch)}",
        "The occupancy q is the probability that this policy would take an action in a state at a "
        "step, in this context. It is added to the counts whichever context that round really had.",
        [
            shared_lines.occupancy_picture(trace, "This policy's occupancy q", occupancy),
            pictures.counts("Counts n, with it added", one.after),
        ],
        [Equation("new n", "n + rounds × q", numbers, digits(one.after[cell]))],
        about=trace.name_of(*cell),
        round=one.epoch.first,
    )
