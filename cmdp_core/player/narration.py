"""An algorithm's steps in one episode, in words and with that episode's numbers."""

from cmdp_core.agents.base import Agent
from cmdp_core.charts.style import number
from cmdp_core.common.arrays import Ints
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.prior import Context
from cmdp_core.runs.simulation import Episode, spent


def context_name(env: Environment, context: Context) -> str:
    """A context in words."""
    if isinstance(context, int):
        return env.context_labels[context]
    return "weights " + ", ".join(f"{weight:.2f}" for weight in context)


def narrate(
    env: Environment, agent: type[Agent], episode: Episode, show_truth: bool
) -> list[tuple[str, str]]:
    """(heading, plain text) for each step."""
    plan, details, t = episode.plan, episode.plan.details, episode.number
    steps = [("Observe", f"The context is “{context_name(env, episode.context)}”.")]
    if "dynamics_oracle" in details:
        steps.append(("Estimate", _estimate(env, episode, show_truth)))

    mdp = env.mdp(episode.context)
    occupancy = mdp.occupancy(plan.policy)
    reward, dynamics = (number((occupancy * bonus).sum() / env.horizon) for bonus in plan.bonus)
    sizes = f"Along its policy they average {reward} for rewards and {dynamics} for dynamics."
    constants = " and ".join(
        f"{k} = {number(v)}" for k, v in details.get("coefficients", {}).items()
    )
    if "counts" in details:
        first = number(details["counts"][0, env.start_state].max())
        steps += [
            (
                "Replay",
                f"It asks what its {t - 1:,} earlier policies would have done in this context, and "
                f"adds up their occupancies as counts n. Its usual first action has n = {first}.",
            ),
            ("Add bonuses", f"They shrink as 1/(1 + n), with {constants}. {sizes}"),
        ]
    elif "gram" in details:
        norm = "‖φ‖², the squared length" if agent.rolls_in else "‖φ‖, the length"
        steps.append(
            (
                "Add bonuses",
                f"They grow with {norm} of a feature measured against Σ, the features seen so far "
                f"(d = {details['dimension']:,}, λ = {number(details['regulariser'])}), with "
                f"{constants}. {sizes}",
            )
        )
    if "gram" in details and t == 1:
        steps.append(("Plan", "With no data yet, it plays uniformly."))
    elif plan.model is not None:
        hope = number(plan.q[0, env.start_state].max())
        cap = f", capping Q at 3H = {3 * env.horizon}," if "gram" in details else ""
        steps.append(("Plan", f"It plans backwards in its estimate{cap} and hopes for V̂ = {hope}."))

    if agent.rolls_in:
        _, length = spent(True, env.horizon)
        walked = (
            f"It makes one roll-in per step, {length:,} steps in all. Each follows the policy, "
            "ends with a uniform action, and only that last sample is stored."
        )
    else:
        walked = (
            f"It walks once, collects {number(episode.samples.rewards.sum())}, and stores it all."
        )
    steps.append(("Act", walked))
    if show_truth:
        best = env.truth(env.prior.check(episode.context)).value
        steps.append(
            (
                "Score",
                f"Its policy is truly worth {number(best - episode.regret)} and the best "
                f"{number(best)}, so the regret is {number(episode.regret)}.",
            )
        )
    return steps


def _estimate(env: Environment, episode: Episode, show_truth: bool) -> str:
    def choice(kind: str, origin: Ints) -> str:
        oracle = episode.plan.details[f"{kind}_oracle"]
        best = oracle["best"]
        right = int((origin[best] == 0).sum())
        if len(oracle["losses"]) > 1:
            truth = f", the true one at {right} of {len(best)} steps" * show_truth
            return f"For each step it picks the {kind} candidate that fits best{truth}."
        truth = (", which is the true one" if right else ", which is a decoy") * show_truth
        return f"Of the {kind} candidates, number {best[0]} fits best{truth}."

    rewards = "Ridge regression estimates the rewards."
    if "reward_oracle" in episode.plan.details:
        rewards = choice("reward", env.reward_origin)
    return f"{choice('dynamics', env.dynamics_origin)} {rewards}"
