"""The baselines against hand calculations."""

import numpy as np
import pytest

from cmdp_core import Simulation, make_env, run
from tests.helpers import env_from

STAY = np.ones((1, 2, 1))


def test_epsilon_greedy_mixes_in_a_decaying_share():
    env = env_from([[STAY]], [[[[0.9, 0.1]]]], 1)
    regret = run(env, "epsilon-greedy", 4, epsilon=0.5, decay=1).regret
    np.testing.assert_allclose(regret, 0.8 * 0.25 / np.arange(1, 5))


@pytest.mark.parametrize("noise", ["none", "bernoulli"])
def test_posterior_sampling_draws_by_bayes_rule(noise):
    env = env_from([[np.ones((1, 1, 1))]] * 2, [[[[0.8]]], [[[0.4]]]], 1, reward_noise=noise)
    drawn, expected = [], []
    for seed in range(1500):
        sim = Simulation(env, "posterior-sampling", 2, seed, temperature=1, reward_width=0.4)
        reward = sim.step().samples.rewards[0]
        means = np.array([0.8, 0.4])
        likelihood = np.exp(-((means - reward) ** 2) / 0.32)
        if noise == "bernoulli":
            likelihood = means if reward else 1 - means
        expected.append(likelihood[0] / likelihood.sum())
        drawn.append(sim.peek(0).model.rewards.item() == 0.8)
    assert np.mean(drawn) == pytest.approx(np.mean(expected), abs=0.035)


@pytest.mark.parametrize("agent", ["ucbvi-per-context", "ucbvi-blind"])
def test_ucbvi_plans_on_counts(agent):
    env = make_env("riverswim", contexts=2, horizon=4, states=3)
    sim = Simulation(env, agent, 30, bonus=0.1)
    counts, paid = np.zeros((3, 2, 3)), np.zeros((3, 2))
    for episode in (sim.step() for _ in range(30)):
        if episode.context == 0 or agent == "ucbvi-blind":
            for s, a, r, arrival in zip(*episode.samples, strict=True):
                counts[s, a, arrival] += 1
                paid[s, a] += r
    n, value = np.maximum(counts.sum(axis=2), 1), np.zeros(3)
    for left in range(1, 5):
        q = np.minimum(left, (paid + counts @ value) / n + 0.1 * left / np.sqrt(n))
        q[counts.sum(axis=2) == 0] = left
        value = q.max(axis=1)
        np.testing.assert_allclose(sim.peek(0).q[4 - left], q)


def test_only_the_blind_learner_keeps_failing_on_opposite_contexts():
    env = env_from([[STAY, STAY]], [[[[1, 0]], [[0, 1]]]], 1)
    assert run(env, "ucbvi-per-context", 400).regret.sum() <= 4
    assert run(env, "ucbvi-blind", 400).regret.sum() > 150


def bandit(*candidates):
    """One step with two arms. The first candidate is the truth."""
    return env_from([[STAY]] * len(candidates), [[[arms]] for arms in candidates], 1)


def test_never_learns_plans_with_the_largest_rewards():
    env = bandit([0.5, 0.1], [0.2, 0.9])
    assert run(env, "never-learns", 20).regret.tolist() == pytest.approx([0.4] * 20)
    river = make_env("riverswim")
    model = Simulation(river, "never-learns").peek(2).model
    np.testing.assert_allclose(model.transitions, river.prior.dynamics(2).mean(axis=0))


def test_hopeful_greedy_tests_the_boldest_promise_first():
    env = bandit([0.5, 0.1], [0.5, 0.9], [0.5, 0.0], [0.5, 0.3])
    for seed in range(5):
        assert run(env, "hopeful-greedy", 3, seed).regret.tolist() == pytest.approx([0.4, 0, 0])


@pytest.mark.parametrize("oracle", ["finite", "linear"])
def test_an_optimistic_start_tries_what_might_beat_what_it_has(oracle):
    env = bandit([0.5, 0.1])
    totals = [
        run(env, "optimistic-start", 9, s, oracle=oracle, untried=1).regret.sum() for s in range(4)
    ]
    assert totals == pytest.approx([0.4] * 4)


def test_explore_then_commit():
    regret = run(bandit([0.9, 0.1]), "explore-then-commit", 12, explore=10, oracle="tabular").regret
    assert regret.tolist() == pytest.approx([0.4] * 10 + [0] * 2)


@pytest.mark.parametrize("visits", ["pooled", "per-context"])
def test_the_visit_bonus_is_uc3rls_on_real_visits(visits):
    env, bonuses = make_env("riverswim"), {"reward_bonus": 1e-4, "dynamics_bonus": 1e-4}
    sim, counts = (
        Simulation(env, "visit-bonus", 40, visits=visits, **bonuses),
        np.zeros(env.prior.shape),
    )
    for episode in (sim.step() for _ in range(39)):
        if visits == "pooled" or episode.context == 0:
            counts[np.arange(12), episode.samples.states, episode.samples.actions] += 1
    first = Simulation(env, "uc3rl", 40, **bonuses).peek(0).bonus
    np.testing.assert_allclose(sim.peek(0).bonus, np.array(first) / (1 + counts))


def test_the_approximate_posterior_narrows_around_the_fit():
    env = env_from([[np.ones((1, 1, 1))]], [[[[0.5]]]], 1)
    sim = Simulation(
        env, "posterior-sampling", 400, oracle="tabular", growth=1, temperature=1, reward_width=0.2
    )
    drawn = np.array([sim.step().plan.model.rewards.item() for _ in range(400)])
    scaled = ((drawn - 0.5) * np.sqrt(np.arange(1, 401)))[1:]
    assert (scaled.mean(), scaled.std()) == pytest.approx((0, 0.2), abs=0.03)
