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
