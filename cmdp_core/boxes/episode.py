"""One episode of a run, traced through its learner's box. The run itself is left unchanged."""

from cmdp_core.agents.linear_i import LinearI
from cmdp_core.agents.linear_ii import LinearII
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.boxes import linear, other, uc3rl
from cmdp_core.boxes.pseudocode import MODEL_I_BOX, MODEL_II_BOX, UC3RL_BOX
from cmdp_core.boxes.trace import Choice, Trace
from cmdp_core.charts.style import Json
from cmdp_core.common.pace import Progress
from cmdp_core.runs.playthrough import Playthrough
from cmdp_core.runs.simulation import Simulation

OPENING_EPISODE = 40  # late enough for counts to have grown, and early enough to be quick
# A world of two states, two actions and two steps, as changes to a link. Its fourth episode is the
# first in a flood, so all of UC³RL's counts there are counterfactual.
TINY = {"env": "riverswim", "states": "2", "horizon": "2", "contexts": "2", "order": "0,0,0,1"}
TINY |= {"episode": "4"}


def played_until(sim: Simulation, episode: int, progress: Progress = lambda _: None) -> Simulation:
    """Play a simulation on until `episode` is its next one, and return it."""
    for _ in Playthrough(sim).play(episode - 1):
        progress(sim.episode / episode)
    return sim


def trace_next(sim: Simulation, choice: Choice) -> Json:
    """Return the trace of a simulation's next episode, as `box.js` takes it.

    A subclass may have changed any line of its parent's box, so it gets a box of its own words.
    """
    trace, agent = Trace(sim, choice), sim.agent
    if type(agent) is LinearI or type(agent) is LinearII:
        linear.write_steps(trace, agent)
        return trace.describe(MODEL_I_BOX if type(agent) is LinearI else MODEL_II_BOX)
    if type(agent) is UC3RL:
        if rounds := uc3rl.replayed(agent, trace.context):
            uc3rl.write_steps(trace, agent, rounds)
            return trace.describe(UC3RL_BOX)
        trace.notes.append("The first estimates were too large to keep, so no replay is shown.")
    return trace.describe(other.write_steps(trace))
