"""Contexts and steps share a log's data as far as it allows, and units change nothing."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmdp_core import (
    InputError,
    best_single_policy,
    from_arrays,
    from_function,
    from_gymnasium,
    from_log,
    load_env,
    run,
)
from tests.helpers import best_value

pytestmark = pytest.mark.filterwarnings("ignore::cmdp_core.common.text.AdjustedWarning")


def played(p, r, episodes, seed=0, noise=0.0, start=(0,)):
    """The log of random play in a world [H, S, A, S] and [H, S, A]."""
    rng, parts = np.random.default_rng(seed), []
    state = rng.choice(start, episodes)
    for step in range(len(p)):
        action = rng.integers(p.shape[2], size=episodes)
        arrival = (rng.random((episodes, 1)) > p[step, state, action].cumsum(axis=1)).sum(axis=1)
        reward = rng.normal(r[step, state, action], noise)
        columns = {"episode": range(episodes), "step": step, "state": state, "action": action}
        parts.append(pd.DataFrame(columns | {"reward": reward, "next_state": arrival}))
        state = arrival
    return pd.concat(parts)


def random_world(seed, steps=1):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(3), (steps, 3, 2)), rng.normal(size=(steps, 3, 2))


def test_steps_that_differ_by_hand():
    p, r = np.ones((2, 1, 2, 1)), np.array([[[1, 0]], [[0, 0.8]]])
    for env in (from_arrays(p, r, by_step=True), from_log(played(p, r, 20))):
        assert (env.horizon, best_value(env)) == (2, pytest.approx(1.8))
    assert best_value(from_arrays([p, p], [r, 2 * r], by_step=True), 1) == pytest.approx(3.6)
    assert 2.1 < best_value(from_log(played(p, r, 200), 3)) < 2.4  # a further step is pooled
    with pytest.raises(InputError, match="by_step=True"):
        from_arrays([p], [r])


@pytest.mark.parametrize("differs", ["transitions", "rewards"])
def test_a_log_finds_what_differs_by_step(differs):
    p, r = random_world(0, 4)
    p, r = (p, r[[0] * 4]) if differs == "transitions" else (p[[0] * 4], r)
    env = from_log(played(p, r, 4000, noise=0.5, start=(0, 1)))
    truth = from_arrays(p, r, start_state=[0.5, 0.5, 0], by_step=True)
    assert best_value(env) == pytest.approx(best_value(truth), abs=0.1)
    alike = env.mdp(0).rewards if differs == "transitions" else env.mdp(0).transitions
    assert np.ptp(alike[1:], axis=0).max() < 0.02


@pytest.mark.parametrize("episodes", [10, 100, 1000])
def test_steps_that_are_alike_stay_pooled(episodes):
    for seed in range(10):
        p, r = (table.repeat(5, axis=0) for table in random_world(seed))
        log = played(p, r, episodes, seed, noise=1)
        assert from_log(log.assign(reward=log.reward ** (1 + seed % 3))).size.stationary


def shop(warmth):
    """Action 0 sells ice cream and 1 soup. Warmth also brings a customer back."""
    p = np.zeros((2, 2, 2)) + np.array([1 - warmth, warmth])
    return p, np.array([[warmth, 0.5], [4 * (warmth - 0.5) ** 2, 0.3]])


@pytest.mark.parametrize("named", [False, True])
def test_features_that_never_repeat_give_the_true_policies(named):
    warmths = np.random.default_rng(0).random(600)
    rng, rows = np.random.default_rng(1), []
    for episode, warmth in enumerate(warmths):
        (p, r), state = shop(warmth), 0
        for action in rng.integers(2, size=4):
            arrival = int(rng.random() < p[state, action, 1])
            rows.append(
                (episode, 40 * warmth, state, action, rng.normal(r[state, action], 0.1), arrival)
            )
            state = arrival
    log = pd.DataFrame(rows, columns=["episode", "feature_degrees", "s", "a", "r", "sp"])
    env, losses = from_log(log.assign(context=log.episode) if named else log), []
    for context in env.contexts[::20]:
        truth = from_arrays(*shop(env.prior.vector(context)[0] / 40), 4)
        assert best_value(env, context) == pytest.approx(best_value(truth), abs=0.3)
        losses.append(
            truth.mdp(0).solve().value - truth.mdp(0).evaluate(env.mdp(context).solve().policy)
        )
    assert np.mean(losses) < 0.01
    assert run(env, "uc3rl", 150).regret.sum() < run(env, "uniform", 150).regret.sum() / 2


def test_features_and_steps_together():
    x, action = (
        np.random.default_rng(0).random(400).repeat(2),
        np.random.default_rng(1).integers(2, size=800),
    )
    step = np.arange(800) % 2
    columns = {"episode": np.arange(800) // 2, "feature_x": x, "action": action}
    env = from_log(pd.DataFrame(columns | {"reward": np.where(action == step, 1 + x, 0)}))
    for context in (0, 200, 399):
        assert best_value(env, context) == pytest.approx(
            2 + 2 * env.prior.vector(context)[0], abs=0.05
        )


def test_a_few_very_long_episodes_still_choose_a_resolution():
    x = np.repeat([0, 1, 4], 40_000)
    columns = {"episode": x, "feature_x": x, "state": "a", "next_state": "a"}
    env = from_log(pd.DataFrame(columns | {"action": "go", "reward": x}), 1)
    assert [best_value(env, at) for at in env.contexts] == pytest.approx([0, 1, 4], abs=0.01)


def through(importer, scale, shift):
    """One world with a random start and, where the importer can say so, an unavailable action."""
    (p,), (r,) = random_world(1)
    r, start, barred = scale * r + shift, [0.5, 0.5, 0], np.arange(6).reshape(3, 2) == 5
    if importer == "arrays":
        return from_arrays(p, np.where(barred, -np.inf, r), 3, start)
    if importer == "function":
        ends = r.min() - scale, r.max() + scale
        return from_function(lambda _: (p, r), lambda g: g.random(1), 3, start, reward_range=ends)
    if importer == "log":
        log = played(p[None].repeat(3, 0), r[None].repeat(3, 0), 60, 0, scale, (0, 1))
        return from_log(log[(log.episode.isin(log.query("state == 2 & action == 1").episode) == 0)])
    if importer == "table":
        s, a, to = np.nonzero(p * ~barred[..., None])
        columns = {"s": s, "a": a, "to": to, "p": p[s, a, to], "r": r[s, a]}
        return load_env(pd.DataFrame(columns | {"start_probability": np.take(start, s)}), horizon=3)
    env = gymnasium.Env()
    env.P = [
        [[(p[s, a, to], to, r[s, a], False) for to in range(3)] for a in range(2)] for s in range(3)
    ]
    return from_gymnasium([env], start_state=start, horizon=3)


@pytest.mark.parametrize("importer", ["arrays", "function", "log", "table", "gymnasium"])
@settings(max_examples=5)
@given(power=st.floats(-4, 6), shift=st.floats(-1000, 1000))
def test_units_change_nothing(importer, power, shift):
    scale = 10**power
    plain, other = through(importer, 1, 0), through(importer, scale, shift * scale)
    ours, theirs = (env.mdp(env.contexts[0]) for env in (plain, other))
    np.testing.assert_allclose(ours.rewards, theirs.rewards, atol=1e-9)
    np.testing.assert_array_equal(ours.transitions, theirs.transitions)
    assert best_value(other) / scale == pytest.approx(best_value(plain) + 3 * shift, abs=1e-6)


def test_small_rewards_fill_the_scale_unless_they_are_probabilities():
    p, r = np.ones((1, 3, 1)), [[0.002, 0.012, -np.inf]]
    env = from_arrays(p, r, 1)
    assert env.original_value(env.mdp(0).rewards[0, 0]) == pytest.approx([0.002, 0.012, 0.001])
    for given_so in ({"rescale": False}, {"reward_noise": "bernoulli"}):
        assert from_arrays(p, r, 1, **given_so).mdp(0).rewards.tolist() == [[[0.002, 0.012, 0]]]


def test_the_best_single_policy_is_the_callers_own():
    env = from_arrays(*random_world(0, 2))
    best_single_policy(env).policy[:] = 0
    assert best_single_policy(env).policy.sum(axis=-1).all()
