"""The linear class against hand calculations and general solvers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from cmdp_core import InputError, Simulation, make_env, run
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.size import Size
from cmdp_core.mdp import fits
from cmdp_core.oracles.epochs import epoch_count, next_epoch
from cmdp_core.oracles.history import Log
from cmdp_core.oracles.linear import Linear


def history_of(env, episodes):
    sim, log = Simulation(env, "uniform", episodes), Log(env.prior)
    for episode in (sim.step() for _ in range(episodes)):
        log.add(episode.context, episode.samples)
    return log.take()


def dense(resolution, *scaled):
    size = Size(1, 1, 1, "continuous", 0, 1, 0, {}, kind="numbers", coordinates=len(scaled))
    basis = Basis.of(size, resolution)
    (index,), (weight,) = basis.rows(np.zeros(1, int), np.array([scaled], float))
    return np.bincount(index, weight, basis.functions)


def test_the_basis_by_hand():
    assert dense(1, 0.3, 0.9).tolist() == [1]
    assert dense(2, 0, 0.5).tolist() == [0.125, 0.375, 0.125, 0.375]
    assert dense(3, 0.5).tolist() == [0, 0.5, 0.5]
    assert dense(2, *[1] * 5).tolist() == [0, 0.2] * 5  # too many for a product


@given(st.integers(1, 16), st.lists(st.floats(-1, 1), min_size=1, max_size=7))
def test_the_basis_is_a_partition_of_one(resolution, scaled):
    weights = dense(resolution, *scaled)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert len(weights) <= max(256, resolution * len(scaled))


def test_epochs_by_hand():
    starts = [1]
    while starts[-1] < 1000:
        starts.append(next_epoch(starts[-1], 1.1))
    assert starts[:16] == [*range(1, 12), 13, 15, 17, 19, 21]
    assert epoch_count(1000, 1.1) == pytest.approx(len(starts), rel=0.15)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("riverswim", {"states": 3, "contexts": "continuous"}), ("continuum", {"states": 17})],
)
def test_em_finds_what_a_general_optimiser_finds(name, settings):
    env = make_env(name, horizon=6, **settings)
    prior, rows, oracle = env.prior, history_of(env, 60), Linear(env.prior)
    columns, possible = prior.successors
    hats = landing = np.eye(env.n_states)
    if prior.anchors:
        hats = np.maximum(0, 1 - abs(np.linspace(0, 5, env.n_states)[:, None] - np.arange(6)))
        landing = (hats / hats.sum(axis=0)).T
    arrives = landing[columns[:, rows.actions], rows.next_states[:, None]]  # [place, sample, slot]
    taken = np.eye(2)[rows.actions]
    design = np.einsum("nb,ni,na,ink->nbiak", rows.contexts, hats[rows.states], taken, arrives)
    pseudo = np.broadcast_to(possible / possible.sum(axis=2, keepdims=True), design.shape[1:])

    def loss(theta):
        chances = np.tensordot(design, theta, 4)
        return -np.log(chances).sum() - special.xlogy(pseudo, theta).sum()

    def table(logits):
        return special.softmax(np.where(possible, logits.reshape(pseudo.shape), -np.inf), axis=-1)

    found = optimize.minimize(lambda x: loss(table(x)), np.zeros(pseudo.size), tol=1e-7)
    first = loss(oracle.fit(rows).theta[1:, 0])
    for _ in range(30):  # each fit goes on from the last
        theta = oracle.fit(rows).theta[1:, 0]
    assert loss(theta) == pytest.approx(found.fun, abs=1e-5) and first < found.fun + 0.5
    np.testing.assert_allclose(theta, table(found.x), atol=2e-3)

    # The model of a context is that blend.
    w = prior.vector(env.contexts[3])
    expected = np.einsum("b,si,biak,iakt->sat", w, hats, theta, landing[columns])
    model = oracle.fit(rows).mdp(env.contexts[3])
    np.testing.assert_allclose(model.transitions[0], expected, atol=1e-5)


def test_ridge_equals_least_squares_on_a_padded_system():
    rng = np.random.default_rng(0)
    entries = np.array([rng.permutation(7)[:3] for _ in range(20)])
    weights, counts, values = rng.dirichlet(np.ones(3), 20), rng.integers(1, 4, 20), rng.random(20)
    x = np.zeros((20, 9))
    np.put_along_axis(x, entries, weights, axis=1)
    rows = np.concatenate([x.repeat(counts, axis=0), np.sqrt(1e-3) * np.eye(9)])
    targets = np.concatenate([values.repeat(counts), np.full(9, np.sqrt(1e-3) * 0.4)])
    found = fits.ridge(entries, weights, counts.astype(float), values - 0.4, 9) + 0.4
    np.testing.assert_allclose(found, np.linalg.lstsq(rows, targets)[0])


@pytest.mark.parametrize("name", ["fishing", "lock"])
def test_merging_repeated_samples_changes_no_fit(name):
    env = make_env(name, reward_noise="bernoulli")
    rows = history_of(env, 300)
    merged = rows.merged(env.prior)
    assert len(merged) < len(rows) == merged.counts.sum()
    first, second = (Linear(env.prior).fit(history).mdp(5) for history in (rows, merged))
    np.testing.assert_allclose(first.transitions, second.transitions, atol=1e-12)
    np.testing.assert_allclose(first.rewards, second.rewards, atol=1e-9)


def test_the_fit_approaches_the_truth_in_winds_never_met():
    env = make_env("sailing", size=3, contexts="continuous")
    model = Linear(env.prior).fit(history_of(env, 3000)).mdp(np.array([0.3, -0.7]))
    truth = env.mdp([0.3, -0.7])
    assert abs(model.transitions - truth.transitions).max() < 0.08
    assert abs(model.rewards - truth.rewards).max() < 1e-3


def test_a_table_shares_nothing_between_contexts():
    sim = Simulation(make_env("riverswim", contexts=50), "epsilon-greedy", 9, oracle="tabular")
    met = {sim.step().context for _ in range(9)}
    blank = Simulation(sim.env, "greedy", oracle="tabular").peek(0).model.transitions
    for context in range(50):
        assert np.array_equal(sim.peek(context).model.transitions, blank) == (context not in met)


@pytest.mark.parametrize("agent", ["uc3rl", "linear-i", "linear-ii", "greedy"])
def test_a_fitted_run_does_not_depend_on_the_list(agent):
    first, *others = (
        run(make_env("riverswim", **settings), agent, 100, oracle="linear")
        for settings in (
            {},
            {"candidates": 1},
            {"realizable": False, "seed": 4},
            {"decoys": "boastful"},
        )
    )
    assert all(first.equals(other) for other in others)


def test_dimensions_on_the_sea():
    sea = make_env("sailing")
    found = [
        Simulation(sea, agent, **settings).agent.dimension
        for agent, settings in (
            ("linear-i", {}),
            ("linear-ii", {}),
            ("linear-i", {"resolution": 3}),
            ("linear-i", {"oracle": "neural", "resolution": 1}),
        )
    ]
    assert found == [400, 100, 900, 100]
    assert Simulation(sea, "uc3rl").agent.class_size == (1, 4 * 72, 4 * 100)


@pytest.mark.parametrize(
    ("name", "settings", "oracle", "reason"),
    [
        ("sailing", {"contexts": "continuous"}, "tabular", "never repeat"),
        ("continuum", {}, "neural", "through its anchors"),
        ("random", {"states": 500, "candidates": 1}, "linear", "18,036,000 numbers"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused(name, settings, oracle, reason):
    with pytest.raises(InputError, match=reason):
        Simulation(make_env(name, **settings), "uc3rl", oracle=oracle)


def test_the_finest_continuum_is_fitted_through_its_anchors():
    sim = Simulation(
        make_env("continuum", states=10_000, candidates=1), "linear-ii", 40, oracle="linear"
    )
    regrets = [sim.step().regret for _ in range(40)]
    assert sim.agent.estimate.theta[1:].size == 2 * 6 * 2 * 3
    assert sum(regrets[30:]) < sum(regrets[:10]) / 5


@pytest.mark.parametrize(("rows", "blocks"), [(1, 40), (3, 40), (3, 2), (20, 1), (20, 30), (40, 2)])
def test_ridge_in_blocks_of_any_size_equals_the_plain_formula(rows, blocks):
    rng, active = np.random.default_rng(rows), min(rows, 2)
    within = np.array([rng.choice(rows, active, replace=False) for _ in range(200)])
    entries = within * blocks + rng.integers(blocks, size=(200, 1))
    weights, counts, values = rng.random((200, active)), rng.random(200), rng.random((200, 2))
    x = np.zeros((200, rows * blocks))
    np.put_along_axis(x, entries, weights, axis=1)
    normal = x.T @ (counts[:, None] * x) + 0.2 * np.eye(rows * blocks)
    expected = np.linalg.solve(normal, x.T @ (counts[:, None] * values))
    found = fits.ridge(entries, weights, counts, values, rows * blocks, blocks, 0.2)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_ridge_with_far_more_parameters_than_samples_equals_the_plain_formula():
    rng = np.random.default_rng(1)
    entries = np.tile(np.arange(50), (12, 1)) + 50 * rng.integers(0, 2, (12, 1))
    weights, counts, values = rng.dirichlet(np.ones(50), 12), rng.integers(1, 4, 12), rng.random(12)
    x = np.zeros((12, 120))
    np.put_along_axis(x, entries, weights, axis=1)
    normal = x.T @ (counts[:, None] * x) + fits.RIDGE * np.eye(120)
    expected = np.linalg.solve(normal, x.T @ (counts * values))
    np.testing.assert_allclose(fits.ridge(entries, weights, 1.0 * counts, values, 120), expected)
