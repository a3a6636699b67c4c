"""What happened inside one episode, in words and charts."""

from typing import NamedTuple

from cmdp_core.agents.explanation import Step
from cmdp_core.charts import inside as charts
from cmdp_core.charts.style import Chart, agent_colour
from cmdp_core.player.narration import narrate
from cmdp_core.runs.tape import Tape


class Inside(NamedTuple):
    """`why` splits Q at one step and state, if the agent has a model."""

    steps: list[Step]
    states: dict[int, str]  # that can be asked about
    why: Chart | None
    charts: list[Chart]


def inside(tape: Tape, number: int, step: int, state: int, show_truth: bool) -> Inside:
    """Rebuild episode `number`, and explain it. A `state` below 0 is where it was at that step."""
    env = tape.env
    with tape.lock:
        moment = tape.before(number)
        assert moment is not None
        episode = moment.sim.preview()
        visits = tape.tally(moment, moment.sim.context_of(number))[1].copy()
    said, colour = episode.explanation, agent_colour(tape.spec.agent.name)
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
        narrate(env, tape.agent, episode, show_truth),
        {at: env.states[at] for at in tape.state_bins.middle.tolist()},
        charts.why_chart(env, episode, step, where) if episode.plan.model else None,
        shown,
    )
