"""What happened inside one episode, in words and charts."""

from typing import NamedTuple

from cmdp_core.agents.explanation import Step
from cmdp_core.charts import inside as charts
from cmdp_core.charts.style import LEARNER, Chart
from cmdp_core.player.narration import narrate
from cmdp_core.runs.run_history import RunHistory


class Inside(NamedTuple):
    """One episode, explained. `why` splits Q at one step and state, if the agent has a model."""

    steps: list[Step]
    states: dict[int, str]  # that can be asked about
    why: Chart | None
    charts: list[Chart]
    context: str


def inside(
    history: RunHistory, number: int, step: int, state: int, show_truth: bool, place: int = -1
) -> Inside:
    """Rebuild episode `number`, and explain it. A `state` below 0 is where it was at that step.

    With a `place` in `env.contexts`, it is the episode that this context would have brought.
    """
    env = history.env
    with history.lock:
        checkpoint = history.before(number)
        assert checkpoint is not None
        context = checkpoint.sim.context_of(number) if place < 0 else env.contexts[place]
        episode = checkpoint.sim.preview(context)
        visits = history.tally(checkpoint, context)[1].copy()
    said, colour = episode.explanation, LEARNER
    where = int(episode.samples.states[step]) if state < 0 else state
    shown = [charts.walk_chart(env, episode, colour)]
    shown += charts.oracle_charts(env, episode, step, show_truth)
    if said.counts is not None:
        shown += charts.count_charts(
            env, episode, 0 * visits if env.space.continuous else visits, colour
        )
    if said.spectrum:
        shown.append(charts.spectrum_chart(episode, step, colour))
    return Inside(
        narrate(env, history.rolls_in, episode, show_truth),
        {at: env.states[at] for at in history.state_bins.middle.tolist()},
        charts.why_chart(env, episode, step, where) if episode.plan.model else None,
        shown,
        env.space.name(context),
    )
