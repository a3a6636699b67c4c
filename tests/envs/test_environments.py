"""One contract for every environment, and the facts of each."""

import itertools

import numpy as np
import pytest

from cmdp_core import (
    Blueprint,
    Environment,
    InputError,
    Simulation,
    WorldParams,
    best_single_policy,
    check_env,
    make_env,
    run,
)
from cmdp_core.agents.registry import AGENTS
from cmdp_core.envs.assumptions import coverage
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.runs.env_spec import EnvSpec

WORLDS = [(name, {}) for name in ENVIRONMENTS if name != "continuum"]
WORLDS += [("continuum", {"states": 23})]
WORLDS += [("random", {"model": model}) for model in ("general", "linear-i", "linear-ii")]
LISTED = [name for name, kind in ENVIRONMENTS.items() if "candidates" in kind.Params.specs()]
VARIANTS = [
    {},
    {"horizon": 1},
    {"actions": 1},
    {"contexts": 1},
    {"candidates": 1},
    {"candidates": 1, "realizable": False},
    {"contexts": "continuous", "skew": 2},
    {"decoys": "boastful"},
    {"contexts": "continuous", "reward_noise": "bernoulli"},
    {"reward_noise": "bernoulli", "skew": 1, "realizable": False},
]


def accepts(name, variant):
    specs = ENVIRONMENTS[name].Params.specs()
    continuous = variant.get("contexts") == "continuous"
    counted = "contexts" not in variant or continuous or specs["contexts"].kind is int
    return (
        set(variant) <= set(specs) and counted and (not continuous or bool(specs["contexts"].words))
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (name, base | variant)
        for name, base in WORLDS
        for variant in VARIANTS
        if accepts(name, variant)
    ],
    ids=str,
)
def test_contract(name, settings):
    env = make_env(
        name, **{"horizon": 4} | ({"candidates": 5} if name in LISTED else {}) | settings
    )
    check_env(env)
    assert env.context_probabilities.sum() == pytest.approx(1)
    for labels in (env.states, env.actions, env.context_labels):
        assert len(set(labels)) == len(labels)
    assert len(env.drawing.x) == len(env.drawing.y) == env.n_states
    assert env.story and bool(env.decoys) == (name in LISTED)

    # The size announced before building is the size built.
    built = env.measure_built(env.build(env.params, np.random.default_rng(0)))
    for field in (
        "cells",
        "contexts",
        "stationary",
        "kind",
        "coordinates",
        "anchors",
        "known_successors",
    ):
        assert getattr(env.size, field) == getattr(built, field), field
    assert env.size.shown_contexts == len(env.contexts)
    layouts = {model: env.prior.feature_layout(model)[0] for model in env.prior.linear_models}
    assert env.size.blocks == {model: (phi.blocks, phi.size) for model, phi in layouts.items()}

    for agent, kind in AGENTS.items():
        if kind.needs_list and name not in LISTED:
            with pytest.raises(InputError, match="needs a list of candidates"):
                Simulation(env, agent)
        elif kind.needs_repeats and env.space.continuous:
            with pytest.raises(InputError, match="never repeat"):
                Simulation(env, agent)
        elif kind.linear_model in (None, *env.prior.linear_models):
            regret = run(env, agent, 5).regret
            assert ((regret >= 0) & (regret <= env.horizon)).all()
        else:
            with pytest.raises(InputError, match=f"needs the features of {agent}"):
                Simulation(env, agent)
    for oracle in ("linear", "tabular")[: 2 - env.space.continuous]:
        for agent in ("uc3rl", "posterior-sampling", *env.prior.linear_models):
            sim = Simulation(env, agent, 4, oracle=oracle)
            model = [sim.step() for _ in range(4)][-1].plan.model
            np.testing.assert_allclose(model.transitions.sum(axis=-1), 1)
            assert 0 <= model.rewards.min() <= model.rewards.max() <= 1


@pytest.mark.parametrize("name", LISTED)
def test_taking_the_truth_out_keeps_the_world(name):
    inside, outside = (make_env(name, candidates=6, realizable=flag) for flag in (True, False))
    truth = inside.mdp(3)
    np.testing.assert_array_equal(truth.transitions, outside.mdp(3).transitions)
    np.testing.assert_array_equal(truth.rewards, outside.mdp(3).rewards)
    assert len(outside.prior.rewards(3)) == 6
    assert not any(np.array_equal(truth.rewards, other) for other in outside.prior.rewards(3))


def test_the_order_of_a_class_carries_no_hint():
    places = []
    for seed in range(120):
        env = make_env("riverswim", candidates=4, seed=seed)
        places.append(env.prior.rewards(0)[:, 0, -1, 1].argmax())
    assert np.bincount(places).min() >= 15


def test_general_and_linear_ii_are_not_linear_in_the_context():
    for model, linear in (("general", False), ("linear-ii", False), ("both", True)):
        env = make_env("random", model=model, contexts="continuous")
        a, b, middle = (env.mdp(w).transitions for w in ([1, 0, 0], [0, 1, 0], [0.5, 0.5, 0]))
        assert np.allclose((a + b) / 2, middle) == linear


def test_river_by_hand():
    env = make_env("riverswim", contexts=3)
    np.testing.assert_allclose(env.mdp(0).transitions[0, 2, 1], [0, 0.05, 0.15, 0.8, 0, 0])
    np.testing.assert_allclose(env.mdp(2).transitions[0, 0, 1], [0.75, 0.25, 0, 0, 0, 0])
    assert [env.mdp(c).solve().policy[0, 0].argmax() for c in (0, 2)] == [1, 0]


def test_lock_by_hand():
    env = make_env("lock")
    value = 0.98**7 + 0.02 * sum(1 - 0.98**h for h in range(8))
    assert [env.mdp(c).solve().value for c in env.contexts] == pytest.approx([value] * 8)
    assert len({env.mdp(c).solve().policy[:7, 0].tobytes() for c in env.contexts}) > 4


def test_recommender_by_hand():
    env = make_env("recommender", contexts="continuous")
    mdp = env.mdp([0.2, 0.6, 0.1, 0.1])
    np.testing.assert_allclose(mdp.rewards[0, 4], [0.15 * 0.6, 0.8, 0.55, 0.55])
    np.testing.assert_allclose(mdp.transitions[0, 2, 1], [0, 0.1, 0.1 + 0.08, 0.72, 0])
    assert env.prior.features("linear-i", env.contexts[0])[0].shape[-1] == 15


def test_coverage_of_the_built_ins():
    assert coverage(make_env("traffic")).constant == pytest.approx(15.1, abs=0.05)
    assert coverage(make_env("random")).p_min > 0
    for env in (make_env("riverswim"), make_env("lock"), make_env("continuum", states=10_000)):
        assert (coverage(env).p_min, coverage(env).constant) == (0, None)
    assert "H = 1" in coverage(make_env("traffic", horizon=1)).obstacle


def test_coverage_against_every_policy():
    env = make_env("random", horizon=3, states=2, actions=2, contexts=2)
    probabilities = [
        env.mdp(c).occupancy(np.eye(2)[np.reshape(actions, (3, 2))]).sum(axis=2)[1:]
        for c in env.contexts
        for actions in itertools.product((0, 1), repeat=6)
    ]
    found = coverage(env)
    assert (found.p_min, found.p_max) == pytest.approx(
        (np.min(probabilities), np.max(probabilities))
    )


def test_measuring_builds_nothing(monkeypatch):
    for kind in ENVIRONMENTS.values():
        monkeypatch.setattr(kind, "build", None)
        assert EnvSpec.of(kind, {"seed": 991}).size.cells > 0


def test_the_sea_by_hand():
    env = make_env("sailing", contexts="continuous", north_west=0.25)
    mdp, harbour = env.mdp([1, -0.5]), env.start_state
    ahead = [harbour - 5, harbour + 1, harbour + 5, harbour - 1]  # north, east, south, west
    np.testing.assert_allclose(
        mdp.transitions[0, harbour, range(4), ahead], [0.35, 0.95, 0.75, 0.15]
    )
    assert mdp.transitions[0, 2, 0, 2] == 1  # the edge
    assert mdp.rewards[0, [0, 4, 20, 24], 0].tolist() == [0.25, 1, 0.9, 0.8]
    assert (mdp.transitions[0, 4, :, 4] == 1).all() and np.count_nonzero(mdp.rewards[0]) == 16
    assert [make_env("sailing", size=size).horizon for size in (3, "7")] == [6, 14]


@pytest.mark.parametrize(("name", "value"), [("sailing", 4.050711), ("fishing", 2.037300)])
def test_mean_optimal_values(name, value):
    env = make_env(name)
    assert np.mean([env.mdp(c).solve().value for c in env.contexts]) == pytest.approx(
        value, abs=1e-6
    )


def test_a_painting_says_where_the_fish_are():
    cells = np.zeros((16, 16))
    cells[0, 15] = 1  # the least y, the largest x
    env = make_env("fishing", pattern=cells)
    paying = [c for c in env.contexts if env.mdp(c).rewards[0, 2, 1] > 0.99]
    assert [env.prior.vector(c).tolist() for c in paying] == [[1, -1]]
    assert env.params.pattern == "0001" + "0" * 60


@pytest.mark.parametrize("name", [name for name in LISTED if name != "random"])
def test_boastful_decoys_promise_too_much(name):
    modest, boastful = make_env(name), make_env(name, decoys="boastful")
    truth = modest.mdp(1).rewards
    np.testing.assert_array_equal(boastful.mdp(1).rewards, truth)
    assert not (modest.prior.rewards(1) > truth + 0.1).any()
    assert (boastful.prior.rewards(1) > truth + 0.1).any(axis=(1, 2, 3)).sum() >= 8


class Listless(Environment):
    Params = WorldParams

    def build(self, params, rng):
        transitions = np.array([[[1, 0], [0.5, 0.5]], [[0, 1], [0, 1.0]]])
        rewards = [[[0.1, 0], [x, x]] for x in (0, 0.5, 1)]
        return Blueprint.from_truth(
            [transitions] * 3, rewards, vectors=[10, 20, 30], support=transitions > 0
        )


def test_a_world_from_its_truth_alone_is_learned():
    env = Listless(horizon=5)
    check_env(env)
    assert env.mdp(2).solve().value == pytest.approx(3.06875)
    assert env.prior.vector(np.int64(1)).tolist() == [20]
    for agent in ("uc3rl", "linear-i", "linear-ii"):
        assert run(env, agent, 300).regret[200:].sum() < run(env, "uniform", 100).regret.sum() / 10


@pytest.mark.parametrize("env", [Listless(), make_env("sailing")], ids=["own", "sailing"])
def test_what_needs_a_list_is_refused_with_the_reason(env):
    for attempt in (
        lambda: env.prior.dynamics(0),
        lambda: env.prior.rewards(0),
        lambda: run(env, "uc3rl", oracle="finite"),
        lambda: run(env, "never-learns"),
    ):
        with pytest.raises(InputError, match="needs a list of candidates, and this world has none"):
            attempt()


def test_the_best_single_policy_against_every_policy():
    for seed in range(4):
        env = make_env(
            "random", model="general", horizon=3, states=2, actions=2, contexts=5, seed=seed
        )
        values = [
            np.mean(
                [env.mdp(c).evaluate(np.eye(2)[np.reshape(actions, (3, 2))]) for c in env.contexts]
            )
            for actions in itertools.product((0, 1), repeat=6)
        ]
        assert best_single_policy(env).value == pytest.approx(max(values))


@pytest.mark.parametrize(("name", "share"), [("sailing", 0.764), ("continuum", 0.995)])
def test_what_a_single_policy_earns(name, share):
    env = make_env(name)
    policy, value, regret = best_single_policy(env)
    assert np.mean([env.mdp(c).evaluate(policy) for c in env.contexts]) == pytest.approx(value)
    assert value / (value + regret) == pytest.approx(share, abs=0.01)
