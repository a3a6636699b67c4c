"""Both sides of the statements of Deng et al. on a run of Model I or Model II."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.linear import LinearAgent, reward_ridge
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.assumptions import Coverage, coverage
from cmdp_core.mdp.model import MDP
from cmdp_core.runs.simulation import Simulation
from cmdp_core.theory import inequalities
from cmdp_core.theory.bounds import BOUNDS, Problem
from cmdp_core.theory.checks import Audit, Sides, outside, rescaled, too_large

_MOST_FEATURES = 200  # of the expected Σ, which is inverted whole


def _value_errors(truths: list[MDP], plans: list[Plan]) -> Floats:
    """Return |V(r, P) − V(r, P̂)| and V̄(b_P, P̂), each as [(π_t, π*), context]."""
    found = np.empty((2, 2, len(plans)))
    for c, (truth, plan) in enumerate(zip(truths, plans, strict=True)):
        assert plan.model is not None
        for which, policy in enumerate((plan.policy, truth.solve().policy)):
            mixed = (plan.model.occupancy(policy) * truth.rewards).sum()
            found[0, which, c] = abs(truth.evaluate(policy) - mixed)
            found[1, which, c] = inequalities.capped_value(plan.model, policy, plan.bonus.dynamics)
    return found


def _model_i(truths: list[MDP], plans: list[Plan], dense: bool) -> dict[str, tuple[float, float]]:
    """Return both sides of Lemma 5 and, with `dense` tables, of Lemma 4."""
    errors = [
        abs(p.model.rewards - t.rewards) for t, p in zip(truths, plans, strict=True) if p.model
    ]
    bonuses = np.array([plan.bonus.reward for plan in plans])
    found = {"reward-bonus": inequalities.tightest(np.array(errors), bonuses)}
    if dense:
        found["model-i-value"] = inequalities.tightest(*_value_errors(truths, plans))
    return found


def _model_ii(
    sim: Simulation, truths: list[MDP], plans: list[Plan], sampled: Floats, problem: Problem
) -> dict[str, tuple[float, float]]:
    """Return both sides of Lemmas 12 and 13.

    `sampled` sums the probabilities with which past roll-ins sampled each state and action,
    [contexts, H, S, A].
    """
    env, t, c2 = sim.env, sim.episode + 1, problem.coverage**2
    weights, ridge_d = env.context_probabilities, problem.regulariser(t) * problem.dimension
    kappa = problem.coverage * math.sqrt(problem.dimension * sim.episodes / problem.actions)
    errors, bonuses = _value_errors(truths, plans) @ weights
    rest = env.horizon**2 * (ridge_d + 2 * c2 * problem.zeta(t)) / kappa
    found = {"model-ii-value": inequalities.tightest(errors, bonuses + rest)}
    if problem.dimension <= _MOST_FEATURES:
        phi = env.prior.features("linear-ii", env.contexts[0])[0]
        norms = inequalities.expected_norms(
            phi, np.tensordot(weights, sampled, 1), problem.regulariser(t)
        )
        pairs = zip(truths, plans, strict=True)
        tv = np.array([inequalities.total_variation(true, p.model) for true, p in pairs if p.model])
        z = (sampled * tv**2).sum(axis=(2, 3), keepdims=True)
        bound = np.minimum(kappa * norms / 2, 1) + (ridge_d + 2 * c2 * z) / kappa
        found["squared-norm"] = inequalities.tightest(tv, bound)
    return found


def check(sim: Simulation, agent: LinearAgent, rounds: Iterable[int], result: Audit) -> None:
    """Play the run, and add its statements to `result`."""
    env, name, params = sim.env, agent.linear_model, agent.params
    first = name == "linear-i"
    prior, marks, large = env.prior, set(result.episodes.tolist()), too_large(sim)
    layout = prior.feature_layout(name, agent.basis)[0]
    cover = Coverage(1.0, 1.0) if first else coverage(env)
    problem = Problem(
        *prior.shape, agent.class_size.candidates, params.delta, layout.dimension, params.ridge,
        cover.constant or 1.0, reward_ridge(params),
    )  # fmt: skip
    elliptical = inequalities.EllipticalPotential(
        env.horizon, layout, max(1, problem.regulariser(1))
    )
    truths, bounded = [env.mdp(c) for c in env.contexts], bool(cover.constant and not agent.fitted)
    sides: dict[str, Sides] = defaultdict(list)
    sampled, gaps, regrets = np.zeros((len(truths), *prior.shape)), [], []
    for t in rounds:
        if t in marks and (bounded or not agent.plans_in_oracle_estimate) and (first or not large):
            plans = list(map(sim.peek, env.contexts))
            found = (
                _model_i(truths, plans, bounded and not large)
                if first
                else _model_ii(sim, truths, plans, sampled, problem)
            )
            for key, pair in found.items():
                sides[key].append(pair)
        _, occupancy, context_gaps = zip(*map(sim.survey, prior.batches), strict=True)
        sampled += np.concatenate(occupancy).mean(axis=3, keepdims=True)
        gaps.append(env.context_probabilities @ np.concatenate(context_gaps))
        episode = sim.step()
        regrets.append(episode.regret)
        elliptical.add(prior.block_features(name, episode.context, agent.basis)[0], episode.samples)
        sides["elliptical"] += [elliptical.sides()] if t in marks else []
    result.regret[name] = np.cumsum(regrets)[result.episodes - 1]
    result.average_gap[name] = np.cumsum(gaps) / np.arange(1, len(gaps) + 1)
    if bounded:
        result.problems[name], bound = problem, BOUNDS[name](problem, sim.episodes)
        sides[name] = [(gap, bound) for gap in np.cumsum(gaps)[result.episodes - 1]]
    if "elliptical" not in result.checks:
        result.add("elliptical", sides["elliptical"], [])
    noise = "the rewards are noisy, and Deng's are deterministic" if prior.noisy else ""
    needs = [rescaled(sim), outside(sim, agent), cover.obstacle]
    if first:
        basis = agent.basis
        linear = (
            not basis or basis.form == "one-hot" or (env.in_linear_class and basis.functions > 1)
        )
        own = [
            "" if params.reward_bonus == 1 else "the reward bonus is rescaled",
            ""
            if sides["reward-bonus"]
            else "it is about the ridge estimate: take rewards from features",
            "" if linear else "the rewards may not be linear in these features",
        ]
        result.add("reward-bonus", sides["reward-bonus"], [*own, noise])
        result.add("model-i-value", sides["model-i-value"], [*needs, large])
    else:
        needs += _model_ii_obstacles(agent, cover)
        many = "" if problem.dimension <= _MOST_FEATURES else "too many features for the expected Σ"
        result.add("squared-norm", sides["squared-norm"], [*needs, large, many])
        result.add("model-ii-value", sides["model-ii-value"], [*needs, large])
    result.add(name, sides[name], [*needs, noise])


def _model_ii_obstacles(agent: LinearAgent, cover: Coverage) -> list[str]:
    true = not cover.constant or math.isclose(agent.params.coverage, cover.constant)
    return [
        "" if agent.as_printed else "it needs the squared norm",
        "" if agent.rolls_in else "it needs the roll-ins",
        "" if true else f"the coverage is not the true C = {cover.constant:.3g}",
    ]
