"""The kernels against outside solvers and known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quantecon.markov import DiscreteDP, backward_induction
from scipy import stats

from cmdp_core import InputError, Simulation, make_env
from cmdp_core.envs.contexts import Batch
from cmdp_core.mdp.draws import choose, uniform
from tests import transcriptions
from tests.helpers import env_from

pytestmark = pytest.mark.filterwarnings("ignore:infinite horizon")


@pytest.mark.parametrize(
    ("horizon", "value"), [(6, 0.03), (12, 0.7533289412462691), (20, 3.3972639591508393)]
)
def test_osbands_river(horizon, value):
    moves, rewards = np.zeros((6, 2, 6)), np.zeros((6, 2))
    for s in range(6):
        moves[s, 0, max(s - 1, 0)] = 1
    for s in range(1, 5):
        moves[s, 1, s - 1 : s + 2] = 0.05, 0.6, 0.35
    moves[0, 1, :2] = moves[5, 1, 4:] = 0.4, 0.6
    rewards[0, 0], rewards[5, 1] = 0.005, 1
    env = env_from([[moves]], [[rewards]], horizon)
    assert env.mdp(0).solve().value == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize("name", ["riverswim", "recommender", "traffic", "continuum", "frozenlake"])
def test_planning_agrees_with_quantecon(name):
    env = make_env(name)
    for context in (0, 5):
        mdp = env.mdp(context)
        problem = DiscreteDP(np.array(mdp.rewards[0]), np.array(mdp.transitions[0]), 1)
        values, _ = backward_induction(problem, env.horizon)
        np.testing.assert_allclose(mdp.solve().q.max(axis=2), values[:-1], atol=1e-12)


@given(
    st.sampled_from(["general", "linear-i", "linear-ii", "both"]),
    *[st.integers(1, 5)] * 3,
    st.integers(0, 1000),
)
def test_factored_kernels_agree_with_dense_ones(model, horizon, states, actions, seed):
    sizes = {"horizon": horizon, "states": states, "actions": actions}
    mdp = make_env("random", model=model, candidates=2, seed=seed, **sizes).mdp(0)
    policy = np.random.default_rng(seed).dirichlet(np.ones(actions), (horizon, states))
    expected = transcriptions.occupancy(mdp.transitions, policy, 0)
    np.testing.assert_allclose(mdp.occupancy(policy), expected, atol=1e-13)
    assert mdp.evaluate(policy) == pytest.approx((expected * mdp.rewards).sum())
    q, _ = transcriptions.optimal(mdp.transitions, mdp.rewards, 0, 0)
    np.testing.assert_allclose(mdp.solve().q, q, atol=1e-13)


@pytest.mark.parametrize("name", ["riverswim", "random"])
def test_sampling_follows_the_occupancy(name):
    env = make_env(name, contexts=1, horizon=5, reward_noise="bernoulli")
    sim, visits, paid = Simulation(env, "uniform", 4000), np.zeros(env.prior.shape), 0.0
    for _ in range(4000):
        samples = sim.step().samples
        visits[np.arange(5), samples.states, samples.actions] += 1
        paid += samples.rewards.sum()
        assert set(samples.rewards) <= {0, 1}
        assert list(samples.states[1:]) == list(samples.next_states[:-1])
    policy = sim.peek(0).policy
    assert abs(visits / 4000 - env.mdp(0).occupancy(policy)).max() < 0.03
    assert paid / 4000 == pytest.approx(env.mdp(0).evaluate(policy), abs=0.06)


@pytest.mark.parametrize("axis", range(4))
def test_draws_are_uniform_and_unrelated_along_each_counter(axis):
    draws = np.array([uniform(*(np.eye(4, dtype=int)[axis] * i).tolist()) for i in range(20_000)])
    assert stats.kstest(draws, "uniform").pvalue > 1e-3
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.03


def test_a_short_row_never_yields_an_impossible_entry():
    assert choose(np.array([0.0, 0.5, 0.4999, 0.0]), 0.99999) == 2


def test_dense_views_are_refused_past_the_limit():
    env = make_env("continuum", states=10_000, candidates=2)
    with pytest.raises(InputError, match="Reduce states"):
        _ = env.mdp(0).transitions
    with pytest.raises(InputError, match="Reduce states"):
        env.prior.dynamics(0)


@pytest.mark.parametrize("name", ["sailing", "lock", "continuum", "random"])
def test_a_backward_step_is_the_dense_product_alone_and_in_a_stack(name):
    env, contexts = make_env(name, horizon=4, mixing=0.1), [0, 5, 2]
    values = np.random.default_rng(0).random((3, env.horizon, env.n_states))
    dense = np.array([env.mdp(c).transitions for c in contexts])
    expected = np.zeros(dense.shape[:-1])
    expected[:, :-1] = np.einsum("chsat,cht->chsa", dense[:, :-1], values[:, 1:])
    np.testing.assert_allclose(env.truth(Batch(contexts)).mdp.future(values), expected)
    np.testing.assert_allclose(env.mdp(5).ahead(2, values[1, 3]), expected[1, 2])
