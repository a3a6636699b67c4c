"""Worlds from arrays and from functions."""

import pickle
import tracemalloc

import numpy as np
import pytest
from quantecon.markov import DiscreteDP, backward_induction

from cmdp_core import InputError, check_env, from_arrays, from_function, run, run_experiment
from cmdp_core.agents.registry import AGENTS
from cmdp_core.envs.registry import make_env
from cmdp_core.experiments.plugins import load_plugin
from tests.helpers import best_value, mean_regret

RNG = np.random.default_rng(0)
P, R = RNG.dirichlet(np.ones(4), (3, 4, 2)), RNG.normal(0, 5, (3, 4, 2))
VECTORS = np.array([[10.0, -3], [20, 0], [40, 1]])


def payoffs(vector):
    return np.ones((1, 2, 1)), [[vector[0], 100 - vector[0]]]


def draw(rng):
    return rng.uniform(0, 100, 1)


def bandit(model=payoffs, sample=draw, **more):
    return from_function(model, sample, **{"horizon": 1, "reward_range": (0, 100)} | more)


@pytest.mark.filterwarnings("ignore:infinite horizon")
def test_values_against_an_outside_solver():
    rewards = R.copy()
    rewards[1, 2, 0] = -np.inf
    env = from_arrays(P, rewards, 6, 2, contexts=VECTORS)
    check_env(env)
    for context in env.contexts:
        values, _ = backward_induction(DiscreteDP(rewards[context], P[context], 1), 6)
        assert best_value(env, context) == pytest.approx(values[0, 2])
    assert best_value(from_arrays(P[0], R[0], 6, 2)) == pytest.approx(best_value(env))


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_that_applies_runs(agent):
    assert len(run(from_arrays(P, R, 3, contexts=VECTORS, support=P.any(axis=0)), agent, 5)) == 5
    if AGENTS[agent].needs_list:
        with pytest.raises(InputError, match="list of candidates"):
            run(bandit(), agent, 5)
    elif AGENTS[agent].needs_repeats:
        with pytest.raises(InputError, match="never repeat"):
            run(bandit(), agent, 5)
    else:
        assert len(run(bandit(), agent, 5)) == 5


def test_a_function_is_learned_in_contexts_that_never_repeat():
    env = bandit()
    assert mean_regret(env, "uc3rl", 2, 200) < mean_regret(env, "uniform", 1, 200) / 5
    assert env.prior.scaled(np.array([[-50.0], [50], [200]])).ravel() == pytest.approx(
        [-1, 0, 1], abs=0.01
    )
    assert run(pickle.loads(pickle.dumps(env)), "greedy", 9).equals(run(env, "greedy", 9))


def test_ones_own_features():
    phi = RNG.random((4, 2, 3))
    env = from_arrays(P, R, 3, phi=phi)
    longest = np.linalg.norm(phi, axis=-1).max()
    np.testing.assert_allclose(env.prior.features("linear-ii", 1)[1][2], phi / longest)
    by_context = from_arrays(
        P, R, 3, contexts=VECTORS, phi=[phi * share for share in (0.1, 0.2, 0.3)]
    )
    np.testing.assert_allclose(by_context.prior.features("linear-i", 1)[0][0], 0.2 * phi)
    function = bandit(phi=lambda x: np.eye(2)[None] * x[0] / 100, psi=lambda x: np.ones((1, 2, 1)))
    for world, agent in ((env, "linear-ii"), (by_context, "linear-i"), (function, "linear-i")):
        bonus = run(world, agent, 60).dynamics_bonus_max
        assert bonus[-20:].mean() < bonus[:3].mean()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: from_arrays(P[0].swapaxes(0, 1), R[0]), r"\[S, A, S\].* looks like \[A, S, S\]"),
        (lambda: from_arrays(P, R[0]), r"must be \(3, 4, 2\)"),
        (lambda: from_arrays(2 * P, R), "context 0, state 0, action 0 sum to 2"),
        (lambda: from_arrays(P, R * np.nan), "must be finite"),
        (lambda: from_arrays(P, R, contexts=VECTORS[:2]), r"\[C = 3, d\]"),
        (lambda: from_arrays(P, R, support=np.zeros(P.shape[1:])), "support rules out"),
        (lambda: from_arrays(P, R, phi=np.ones((2, 4, 3))), r"\[S, A, d\] = \[4, 2, d\]"),
        (lambda: bandit(reward_range=(0, 1)), "Give a reward_range"),
        (lambda: bandit(model=lambda x: 1 / 0), r"In model\(.*test_arrays.py, line"),
        (lambda: bandit(model=lambda x: np.ones((1, 2, 1))), "must return"),
        (lambda: bandit(sample=lambda rng: RNG.random(1)), "from rng"),
        (lambda: bandit(sample=lambda rng: np.nan), "finite vector"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("shape", "horizon", "message"),
    [
        ((14_000, 1, 14_000), 1, "10,000 states"),
        ((1000, 65, 1000), 1, "64 actions"),
        ((10_000, 64, 10_000), 1, "The transitions would take"),
        ((3000, 3, 3000), 1, "This world would take"),
        ((1000, 3, 1000), 1000, "A plan"),
    ],
)
def test_arrays_past_a_limit_are_refused_before_they_are_copied(shape, horizon, message):
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        from_arrays(np.broadcast_to(1 / shape[0], shape), np.broadcast_to(0, shape[:2]), horizon)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_in_workers_and_through_a_plug_in(tmp_path, registries):
    (tmp_path / "mine.py").write_text(
        "from cmdp_core import from_arrays\n"
        "from tests.envs.test_arrays import P, R\n"
        "world = from_arrays(P, R, 4, name='mine')\n"
    )
    assert load_plugin(tmp_path / "mine.py") == ["mine"]
    assert best_value(make_env("mine")) == best_value(from_arrays(P, R, 4))
    envs = [{"name": "mine"}, bandit(model=lambda x: payoffs(100 - x))]
    config = {"envs": envs, "agents": [{"name": "uc3rl"}], "episodes": 20, "seeds": 1}
    found = run_experiment(config, tmp_path / "out", jobs=2).summary
    assert found.env.tolist() == ["mine", "function"]
    expected = [run(env, "uc3rl", 20).regret.sum() for env in (make_env("mine"), envs[1])]
    assert found.total_regret.tolist() == pytest.approx(expected)
    with pytest.raises(InputError, match="differs"):
        run_experiment(config | {"envs": [envs[0], bandit()]}, tmp_path / "out")
