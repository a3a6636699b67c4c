"""The switches of the two linear algorithms, and mixing."""

import math

import numpy as np
import pytest

from cmdp_core import Simulation, check_env, make_env, run
from cmdp_core.envs.assumptions import coverage

RIVER = make_env("riverswim", horizon=4, states=3, contexts=3, candidates=6)


def after(env, agent, episodes, **settings):
    """The next plan in context 0, and Σφφᵀ and Σφr by step from dense features."""
    sim, outer, moment = Simulation(env, agent, 50, **settings), 0, 0
    for _ in range(episodes):
        episode = sim.step()
        states, actions, rewards, _ = episode.samples
        phi = env.prior.features(agent, episode.context)[0][range(env.horizon), states, actions]
        outer, moment = outer + phi[:, :, None] * phi[:, None], moment + phi * rewards[:, None]
    return sim.peek(0), env.prior.features(agent, 0)[0], outer, moment


def squared(phi, outer, regulariser):
    inverse = np.linalg.inv(outer + regulariser * np.eye(outer.shape[-1]))
    return np.einsum("hsai,hij,hsaj->hsa", phi, inverse, phi)


@pytest.mark.parametrize(("agent", "own"), [("linear-i", {}), ("linear-ii", {"norm": "plain"})])
def test_each_ridge_goes_with_its_own_bonus(agent, own):
    small = {"reward_bonus": 0.01, "dynamics_bonus": 0.001}
    plan, phi, outer, _ = after(RIVER, agent, 9, ridge=0.5, reward_ridge=0.02, **small, **own)
    d = phi.shape[-1]
    lambda_t, xi_t = (gamma * d * math.log(2 * 10 * 4 / 0.05) for gamma in (0.5, 0.02))
    alpha = 5 * 4 * math.sqrt(2 * lambda_t * d + 4 * math.log(2 * 10 * 4 * 6 / 0.05))
    reward, dynamics = (np.sqrt(squared(phi, outer, ridge)) for ridge in (xi_t, lambda_t))
    np.testing.assert_allclose(plan.bonus.reward, 0.01 * math.sqrt(xi_t * d) * reward)
    np.testing.assert_allclose(plan.bonus.dynamics, 0.001 * alpha * dynamics)


def test_model_i_can_take_its_rewards_from_its_features_beside_fitted_dynamics():
    settings = {"oracle": "linear", "ridge": 0.01}
    plan, phi, outer, moment = after(RIVER, "linear-i", 9, rewards="features", **settings)
    xi = 0.01 * phi.shape[-1] * math.log(2 * 10 * 4 / 0.05)
    eta = np.linalg.solve(outer.sum(axis=0) + xi * np.eye(phi.shape[-1]), moment.sum(axis=0))
    np.testing.assert_allclose(plan.model.rewards, (phi @ eta).clip(0, 1), atol=1e-12)
    assert not np.allclose(after(RIVER, "linear-i", 9, **settings)[0].model.rewards, phi @ eta)


def test_without_roll_ins_an_episode_is_one_trajectory_of_the_policy():
    sim = Simulation(RIVER, "linear-ii", 250, roll_ins=False)
    stepped = [sim.step() for _ in range(250)]
    plan, (states, actions, _, arrivals) = stepped[5].plan, stepped[5].samples
    assert states[1:].tolist() == arrivals[:-1].tolist()
    assert plan.policy[range(4), states, actions].min() == 1
    whole = run(RIVER, "linear-ii", 250, roll_ins=False)
    assert (whole.trajectories.iloc[-1], whole.steps.iloc[-1]) == (250, 1000)
    np.testing.assert_allclose(whole.regret, [episode.regret for episode in stepped])


@pytest.mark.parametrize("name", ["riverswim", "sailing", "continuum", "recommender", "random"])
def test_mixing_blends_the_truth_and_every_candidate_with_the_uniform(name):
    sizes = {"horizon": 4} | ({"states": 30} if name == "continuum" else {})
    plain, mixed = make_env(name, **sizes), make_env(name, **sizes, mixing=0.2)
    c, states = plain.contexts[1], plain.n_states
    blend = 0.8 * plain.mdp(c).transitions + 0.2 / states
    np.testing.assert_allclose(mixed.mdp(c).transitions, blend)
    if plain.size.candidates:
        blend = 0.8 * plain.prior.dynamics(c) + 0.2 / states
        np.testing.assert_allclose(mixed.prior.dynamics(c), blend)
    cover = coverage(mixed)
    assert cover.p_min >= 0.2 / states - 1e-12
    assert cover.constant**2 <= 1 + states * 0.8 / 0.2 + 1e-9
    assert abs(mixed.mdp(c).solve().value - plain.mdp(c).solve().value) <= 0.2 * 4 * 3 / 2
    assert np.isfinite(run(mixed, "uc3rl", 12).regret).all()


def test_a_mixed_list_is_ranked_by_its_mixed_chances_and_its_features_still_fit():
    env = make_env("riverswim", horizon=4, states=3, contexts=3, candidates=6, mixing=0.3)
    check_env(env)
    sim, losses = Simulation(env, "uc3rl", 30), np.zeros(6)
    for _ in range(30):
        episode = sim.step()
        states, actions, _, arrivals = episode.samples
        chances = env.prior.dynamics(episode.context)[:, range(4), states, actions, arrivals]
        losses -= np.log(chances).sum(axis=1)
    np.testing.assert_allclose(sim.agent.oracle.dynamics.losses[0], losses)
