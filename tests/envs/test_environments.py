"""One contract for every environment, and the facts of each."""

import itertools

import numpy as np
import pytest

from cmdp_core import InputError, Simulation, check_env, make_env, run
from cmdp_core.agents.registry import AGENTS
from cmdp_core.envs.assumptions import coverage
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.runs.specs import EnvSpec

WORLDS = [(name, {}) for name in ENVIRONMENTS if name != "continuum"]
WORLDS += [("continuum", {"states": 23})]
WORLDS += [("random", {"model": model}) for model in ("general", "linear-i", "linear-ii")]
VARIANTS = [
    {},
    {"horizon": 1},
    {"actions": 1},
    {"contexts": 1},
    {"candidates": 1},
    {"candidates": 1, "realizable": False},
    {"contexts": "continuous", "skew": 2},
    {"reward_noise": "bernoulli", "skew": 1, "realizable": False},
]


def accepts(name, variant):
    specs = ENVIRONMENTS[name].Params.specs()
    continuous = variant.get("contexts") == "continuous"
    return set(variant) <= set(specs) and (not continuous or bool(specs["contexts"].words))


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
    env = make_env(name, **{"horizon": 4, "candidates": 5} | settings)
    check_env(env)
    assert env.context_probabilities.sum() == pytest.approx(1)
    for labels in (env.states, env.actions, env.context_labels):
        assert len(set(labels)) == len(labels)
    assert len(env.drawing.x) == len(env.drawing.y) == env.n_states
    assert env.story and env.decoys

    # The size announced before building is the size built.
    assert (env.size.states, env.size.actions) == (env.n_states, env.n_actions)
    layouts = {model: env.prior.feature_layout(model)[0] for model in env.prior.linear_models}
    assert env.size.blocks == {model: (phi.blocks, phi.size) for model, phi in layouts.items()}

    for agent, kind in AGENTS.items():
        if kind.linear_model in (None, *env.prior.linear_models):
            regret = run(env, agent, 5).regret
            assert ((regret >= 0) & (regret <= env.horizon)).all()
        else:
            with pytest.raises(InputError, match=f"needs the features of {agent}"):
                Simulation(env, agent)


@pytest.mark.parametrize("name", ENVIRONMENTS)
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
    chances = [
        env.mdp(c).occupancy(np.eye(2)[np.reshape(actions, (3, 2))]).sum(axis=2)[1:]
        for c in env.contexts
        for actions in itertools.product((0, 1), repeat=6)
    ]
    found = coverage(env)
    assert (found.p_min, found.p_max) == pytest.approx((np.min(chances), np.max(chances)))


def test_measuring_builds_nothing(monkeypatch):
    for kind in ENVIRONMENTS.values():
        monkeypatch.setattr(kind, "build", None)
        assert EnvSpec.of(kind, {"seed": 991}).size.cells > 0
