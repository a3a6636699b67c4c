"""What a frame is made from: one episode's plan in one context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan, stack_plans
from cmdp_core.agents.explanation import Explanation
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.stack import stack
from cmdp_core.runs.simulation import Simulation


class Snapshot(NamedTuple):
    """`plan` is bare, so it lacks what the agent did not give."""

    episode: int
    context: Context
    plan: Plan
    said: Explanation = Explanation()
    walks: tuple[Samples, ...] = ()
    sums: Floats | None = None  # counterfactual counts, or else the occupancy so far; binned


class Snapshots(NamedTuple):
    """Several with a first axis of episodes, since NumPy takes as long for one as for fifty."""

    each: Sequence[Snapshot]
    truth: MDP
    policy: Floats  # [·, H, S, A], like the next two
    q: Floats | None
    occupancy: Floats  # in the true MDP
    bonus: Floats  # [·, reward or dynamics, H, S, A]
    model: MDP | None


def snapshot(sim: Simulation, context: Context, walking: bool) -> Snapshot:
    """Of the next episode. If it is `walking`, that episode has this context."""
    episode, plan = sim.episode + 1, sim.plan(context)
    said = sim.agent.explain_plan(context, episode)
    return Snapshot(episode, context, plan, said, sim.walks(context, plan) if walking else ())


def stacked(env: Environment, each: Sequence[Snapshot]) -> Snapshots:
    """Several as one."""
    policy, q, bonus, model, _ = stack_plans([shot.plan for shot in each])
    truth = stack([env.truth(shot.context).mdp for shot in each])
    both = np.stack(bonus, axis=1) if bonus else np.zeros((len(each), 2, *policy.shape[1:]))
    return Snapshots(each, truth, policy, q, truth.add_occupancy(policy), both, model)
