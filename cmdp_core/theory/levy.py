"""Both sides of the statements of Levy et al. on a run of UC³RL."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.uc3rl import UC3RL, confidence_logs
from cmdp_core.common.arrays import Floats
from cmdp_core.common.words import number
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Estimate
from cmdp_core.runs.simulation import Simulation
from cmdp_core.theory import inequalities
from cmdp_core.theory.bounds import BOUNDS, Problem
from cmdp_core.theory.checks import Audit, Sides, outside, rescaled, too_large


def slack(agent: UC3RL) -> float:
    """Return K, the sum of the two additive terms of Lemma 10. Without a bonus it is infinite."""
    if min(agent.beta_r, agent.beta_p) <= 1e-200:
        return math.inf
    h = agent.prior.horizon
    logs = confidence_logs(h, agent.class_size, agent.episodes, agent.params.delta)
    return 112 * h**3 * logs[0] / agent.beta_r + 157 * h**4 * logs[1] / agent.beta_p


def _value_errors(truth: MDP, plan: Plan, policy: Floats) -> list[float]:
    """Return a policy's value errors from f̂, from P̂ and from both, then V(b_R, P̂), V(b_P, P̂)."""
    assert plan.model is not None
    estimated_occupancy = plan.model.occupancy(policy)
    true, mixed = truth.evaluate(policy), (estimated_occupancy * truth.rewards).sum()
    estimated = (estimated_occupancy * plan.model.rewards).sum()
    errors = [abs(mixed - estimated), abs(true - mixed), abs(true - estimated)]
    return [*errors, *((estimated_occupancy * bonus).sum() for bonus in plan.bonus)]


def _value_sides(agent: UC3RL, values: Floats, e_r: float, e_p: float) -> dict[str, Sides]:
    """Return the sides of Lemmas 6 and 7 and Corollary 8, from mean `_value_errors` of π_t, π*."""
    h, (*errors, b_r, b_p) = agent.prior.horizon, values.T
    bounds = {
        "reward-value": b_r + (3 * e_r + 9 * h**2 * e_p + h) / (2 * agent.beta_r),
        "dynamics-value": b_p + (78 * h**3 * e_p + h**2 / 2) / agent.beta_p,
        "value": b_r + b_p + slack(agent),
    }
    return {
        key: [inequalities.tightest(error, bound)]
        for (key, bound), error in zip(bounds.items(), errors, strict=True)
    }


def check(sim: Simulation, agent: UC3RL, rounds: Iterable[int], result: Audit) -> None:
    """Play the run, and add its statements to `result`."""
    env, marks, large = sim.env, set(result.episodes.tolist()), too_large(sim)
    prior, weights, horizon = env.prior, env.context_probabilities, env.horizon
    truths = [(truth.mdp, truth.value) for truth in map(env.truth, env.contexts)]
    best = float(weights @ [optimal for _, optimal in truths])
    true_counts, estimated_counts = np.zeros((2, len(weights), *prior.shape))
    distances: dict[int, tuple[Estimate, Floats]] = {}  # per context, for the latest estimate
    sides: dict[str, Sides] = defaultdict(list)
    records, optimism, gaps, potentials, regret = [], [], [], 0.0, 0.0
    for t in rounds:
        errors = np.zeros(2)  # of the reward oracle and the dynamics oracle
        values = np.zeros((2, 5))  # the mean `_value_errors` of π_t and π*
        pairs, excess = [], []  # in each context: the sides of Lemma 3, and V̂ − V*
        potential = value = 0.0
        for c, (context, (truth, optimal)) in enumerate(zip(env.contexts, truths, strict=True)):
            plan, weight = sim.peek(context), weights[c]
            assert plan.model is not None
            real, estimated_occupancy = (
                truth.occupancy(plan.policy),
                plan.model.occupancy(plan.policy),
            )
            potential += weight * inequalities.potential(estimated_occupancy, estimated_counts[c])
            value += weight * (real * truth.means).sum()
            if t in marks:
                squared = (plan.model.rewards - truth.rewards) ** 2
                errors[0] += weight * (true_counts[c] * squared).sum()
                excess.append(plan.q[0, env.start_state].max() - optimal)
                policies = plan.policy, truth.solve().policy
                values += weight * np.array([_value_errors(truth, plan, one) for one in policies])
            if t in marks and not large:
                if c not in distances or distances[c][0] is not agent.estimate:
                    same = prior.stationary and not agent.oracle_spec.plugin
                    distances[c] = agent.estimate, inequalities.hellinger(truth, plan.model, same)
                distance, rewards = distances[c][1], plan.model.rewards
                errors[1] += weight * (true_counts[c] * distance).sum()
                pairs.append(
                    inequalities.change_of_measure(real, estimated_occupancy, rewards, distance)
                )
            true_counts[c] += real
            estimated_counts[c] += estimated_occupancy
        regret, potentials = regret + sim.step().regret, potentials + potential
        gaps.append(max(best - value, 0))
        if t not in marks:
            continue
        records.append((potentials, *errors, regret))
        optimism.append(excess)
        sides["change-of-measure"] += [inequalities.tightest(*np.array(pairs).T)] if pairs else []
        if math.isfinite(slack(agent)):
            optimistic = best + weights @ excess
            cost = (agent.beta_r + horizon * agent.beta_p) * potential
            sides["optimism"].append((best, optimistic + slack(agent)))
            sides["price"].append((optimistic, value + cost + slack(agent)))
            for key, pair in _value_sides(agent, values, *errors).items():
                sides[key] += pair
    result.optimism = np.array(optimism)
    result.contexts, result.weights = env.context_labels, weights
    result.average_gap[agent.name] = np.cumsum(gaps) / np.arange(1, len(gaps) + 1)
    result.add("change-of-measure", sides["change-of-measure"], [large])
    _add_sums(sim, agent, np.array(records), result)
    _add_values(sim, agent, sides, result)


def _add_sums(sim: Simulation, agent: UC3RL, records: Floats, result: Audit) -> None:
    """Add the checks of Lemma 9, Corollaries 4 and 5, and Theorem 1."""
    potentials, reward_errors, dynamics_errors, regrets = records.T
    prior, total = agent.prior, sim.episodes
    size, delta = agent.class_size.candidates, agent.params.delta
    fitted, large, beyond = agent.oracle_spec.fitted, too_large(sim), outside(sim, agent)
    bound = inequalities.potential_bound(prior.size.cells, result.episodes.astype(float))
    result.add("potential", list(zip(potentials, bound, strict=True)), [])
    limit = 68 * prior.horizon * math.log(2 * total**3 * size / delta)
    result.add("reward-oracle", [] if fitted else [(e, limit) for e in reward_errors], [beyond])
    limit = 2 * prior.horizon * math.log(total * prior.horizon * size / delta)
    sides = [] if large or fitted else [(error, limit) for error in dynamics_errors]
    result.add("dynamics-oracle", sides, [beyond, large])
    sides = []
    if not fitted:
        problem = result.problems[agent.name] = Problem(*prior.shape, size, delta)
        sides = [(r, BOUNDS[agent.name](problem, total)) for r in regrets]
    result.add(agent.name, sides, [rescaled(sim), beyond, "" if total > 1 else "it needs T > 1"])
    result.regret[agent.name] = regrets


def _add_values(sim: Simulation, agent: UC3RL, sides: dict[str, Sides], result: Audit) -> None:
    """Add the checks of the statements that rest on the bonuses."""
    h, finite, fitted = sim.env.horizon, math.isfinite(slack(agent)), agent.oracle_spec.fitted
    needs = [
        "" if agent.params.counterfactual == "current" else "it is about the 'current' form",
        "" if finite else "without a bonus its slack is infinite",
    ]
    older = "" if agent.growth == 1 or fitted else "it counts each episode's own policy"
    for key in ("reward-value", "dynamics-value"):
        result.add(key, [] if too_large(sim) else sides[key], [*needs, older, too_large(sim)])
    needs += ["" if h > 10 else "it assumes H > 10", outside(sim, agent)]
    notes = _notes_on_slack(slack(agent), h, sides["price"]) if finite and not fitted else {}
    for key in ("value", "optimism", "price"):
        result.add(key, [] if fitted else sides[key], needs, notes.get(key, ""))


def _notes_on_slack(slack: float, horizon: int, price: Sides) -> dict[str, str]:
    """Return, for each statement with the slack K, a note that sets K beside the run's values."""
    true = f"Here K = {number(slack)}, while a policy's true value is at most H = {horizon}."
    highest = max(optimistic for optimistic, _ in price)
    both = f"{true} The optimistic value V̂ includes the bonuses, and reaches {number(highest)}."
    return {"value": true, "optimism": both, "price": both}
