"""What a frame is made from: one episode's plan in one context, beside the optimal policy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan, stack_plans
from cmdp_core.agents.explanation import Explanation
from cmdp_core.charts.grids import nearest_optimal_policy, reachable, tied
from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.stack import stack
from cmdp_core.runs.simulation import Simulation


class Snapshot(NamedTuple):
    """One episode's plan in one context. The plan lacks whatever the agent did not give."""

    episode: int
    context: Context
    plan: Plan
    explanation: Explanation = Explanation()
    trajectories: tuple[Samples, ...] = ()
    counts: Floats | None = None  # counterfactual counts, or else the occupancy so far; binned


class Optimal(NamedTuple):
    """The optimal policies nearest to the learner's. Each array is [snapshot, H, S, A]."""

    q: Floats
    policy: Floats
    occupancy: Floats


class Snapshots(NamedTuple):
    """Several snapshots as arrays, since NumPy takes as long for one as for fifty."""

    each: Sequence[Snapshot]
    truth: MDP
    policy: Floats  # [snapshot, H, S, A], like the next two
    q: Floats | None
    occupancy: Floats  # in the true MDP
    bonus: Floats  # [snapshot, reward or dynamics, H, S, A]
    model: MDP | None
    optimal: Optimal
    reachable: Flags  # [snapshot, H, S]
    tied_share: Floats  # of each policy's steps, on which several actions are best


def snapshot(sim: Simulation, context: Context, sampled: bool) -> Snapshot:
    """Return the next episode's plan in a context, and if it is `sampled`, its trajectories."""
    episode, plan = sim.episode + 1, sim.plan(context)
    explanation = sim.agent.explain_plan(context, episode)
    trajectories = sim.trajectories(context, plan) if sampled else ()
    return Snapshot(episode, context, plan, explanation, trajectories)


def stacked(env: Environment, each: Sequence[Snapshot]) -> Snapshots:
    """Stack snapshots, and evaluate their policies in the true MDPs of their contexts."""
    plan = stack_plans([shot.plan for shot in each])
    truth = stack([env.truth(shot.context).mdp for shot in each])
    no_bonus = np.zeros((len(each), 2, *env.prior.shape))
    optimal_q, _ = truth.plan(truth.means)
    optimal_policy = nearest_optimal_policy(optimal_q, plan.policy)
    occupancy = truth.add_occupancy(plan.policy)
    return Snapshots(
        each=each,
        truth=truth,
        policy=plan.policy,
        q=plan.q,
        occupancy=occupancy,
        bonus=np.stack(plan.bonus, axis=1) if plan.bonus else no_bonus,
        model=plan.model,
        optimal=Optimal(optimal_q, optimal_policy, truth.add_occupancy(optimal_policy)),
        reachable=reachable(truth),
        tied_share=np.zeros(len(each)) if plan.q is None else _tied_share(plan.q, occupancy),
    )


def _tied_share(q: Floats, occupancy: Floats) -> Floats:
    (count, horizon, _, n_actions), cells = q.shape, np.flatnonzero(occupancy > 0)
    ties = tied(q.reshape(-1, n_actions).take(cells // n_actions, axis=0)) > 1
    return np.asarray(
        np.bincount(cells // q[0].size, occupancy.take(cells) * ties, count) / horizon
    )
