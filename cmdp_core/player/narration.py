"""An algorithm's steps in one episode, in words and with that episode's numbers."""

from cmdp_core.agents.explanation import Step
from cmdp_core.common.arrays import Ints
from cmdp_core.common.words import apart, number
from cmdp_core.envs.environment import Environment
from cmdp_core.oracles.base import Belief, Ranking
from cmdp_core.runs.simulation import Episode, spent


def narrate(env: Environment, rolls_in: bool, episode: Episode, show_truth: bool) -> list[Step]:
    """Return the steps of one episode, from its context to its regret."""
    plan, said = episode.plan, episode.explanation
    steps = [Step("Observe", f"The context is “{env.space.name(episode.context)}”.")]
    if said.belief:
        steps.append(Step("Estimate", said.belief.words or _picks(env, said.belief, show_truth)))
    steps += said.steps

    if said.bonus_caps and said.steps:
        occupancy = env.mdp(episode.context).occupancy(plan.policy)
        reward, dynamics = (
            number(env.reward_scale * (occupancy * bonus).sum() / env.horizon)
            for bonus in plan.bonus
        )
        sizes = f"Along its policy they average {reward} for rewards and {dynamics} for dynamics."
        steps[-1] = steps[-1]._replace(words=f"{steps[-1].words} {sizes}")
    if said.planning:
        steps.append(Step("Plan", said.planning))
    elif plan.model is not None:
        value = number(env.original_value(plan.q[0, env.start_state].max()))
        cap = (
            ""
            if said.q_caps is None
            else f", with Q capped at {env.original_value(said.q_caps[0]):g},"
        )
        steps.append(
            Step("Plan", f"It plans backwards in its estimate{cap} and finds V̂ = {value}.")
        )

    if rolls_in:
        _, length = spent(True, env.horizon)
        sampled = (
            f"It makes one roll-in per step, {length:,} steps in all. Each follows the policy, "
            "ends with a uniform action, and only that last sample is stored."
        )
    else:
        collected = number(env.original_value(episode.samples.rewards.sum()))
        stores = ", and stores it all" if said.belief else ""
        sampled = f"It samples one trajectory and collects {collected}{stores}."
    steps.append(Step("Act", sampled))
    if show_truth:
        best = env.truth(env.prior.check(episode.context)).value
        own, optimal = apart(*map(env.original_value, (best - episode.regret, best)))
        steps.append(
            Step(
                "Score",
                f"Its policy is truly worth {own} and the best {optimal}, "
                f"so the regret is {number(env.reward_scale * episode.regret)}.",
            )
        )
    return steps


def _picks(env: Environment, belief: Belief, show_truth: bool) -> str:
    def choice(ranking: Ranking, origin: Ints) -> str:
        used, kind = ranking.used, ranking.kind
        right = int((origin[used] == 0).sum())
        if len(ranking.losses) > 1:
            truth = f", the true one at {right} of {len(used)} steps" if show_truth else ""
            return f"For each step it picks the {kind} candidate that {ranking.reason}{truth}."
        truth = (", which is the true one" if right else ", which is a decoy") if show_truth else ""
        return f"Of the {kind} candidates, number {used[0]} {ranking.reason}{truth}."

    said = list(map(choice, belief.rankings, (env.dynamics_origin, env.reward_origin)))
    return " ".join([*said, "Ridge regression estimates the rewards."][:2])
