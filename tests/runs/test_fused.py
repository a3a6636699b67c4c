"""The fused loops play exactly what `Simulation` plays."""

import numpy as np
import pytest

from cmdp_core import Simulation, make_env
from cmdp_core.runs import fused_abreast, fused_blend, fused_epochs, fused_list
from cmdp_core.runs.scoring import COLUMNS
from tests.helpers import ALGORITHMS


def assert_equal(loop, env, agent, episodes, **parameters):
    fused, plain = (Simulation(env, agent, episodes, 3, **parameters) for _ in range(2))
    rows, expected = np.empty((2, episodes, len(COLUMNS)))
    assert loop.applies(fused)
    loop.play(fused, rows)
    for row in expected:
        plain.advance(row)
    np.testing.assert_array_equal(rows, expected)


@pytest.mark.parametrize("agent", [*ALGORITHMS, "greedy"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("riverswim", {"reward_noise": "bernoulli"}),
        ("lock", {"realizable": False}),
        ("recommender", {}),
        ("continuum", {"states": 20, "contexts": 3}),
    ],
)
def test_on_a_list(name, settings, agent, monkeypatch):
    monkeypatch.setattr(fused_list, "_CHUNK_CELLS", 50_000)
    assert_equal(fused_list, make_env(name, **settings), agent, 150)


@pytest.mark.parametrize("most_cells", [0, 10**9], ids=["one by one", "abreast"])
@pytest.mark.parametrize("bonus", [0, 1e-3, 1])  # with none and with all of it, many actions tie
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("riverswim", {}),
        ("frozenlake", {"contexts": 2}),
        ("random", {"model": "general", "states": 4}),
    ],
)
def test_both_ways_of_replaying(name, settings, bonus, most_cells, monkeypatch):
    monkeypatch.setattr(fused_abreast, "MOST_CELLS", most_cells)
    env = make_env(name, **settings)
    assert_equal(fused_list, env, "uc3rl", 80, reward_bonus=bonus, dynamics_bonus=bonus)


@pytest.mark.parametrize("agent", ["uc3rl", "greedy", "explore-then-commit"])
@pytest.mark.parametrize(("name", "oracle"), [("riverswim", "linear"), ("lock", "tabular")])
def test_epoch_by_epoch(name, oracle, agent, monkeypatch):
    monkeypatch.setattr(fused_epochs, "_MOST_SAMPLES", 600)
    env = make_env(name, contexts=3, reward_noise="bernoulli")
    assert_equal(fused_epochs, env, agent, 500, oracle=oracle, growth=1.5)


@pytest.mark.parametrize("agent", ["uc3rl", "greedy", "explore-then-commit", "optimistic-start"])
@pytest.mark.parametrize(
    ("name", "settings", "fit"),
    [
        ("sailing", {}, {}),
        ("fishing", {"reward_noise": "bernoulli"}, {"growth": 2}),
        ("lock", {"contexts": 3}, {"oracle": "tabular", "growth": 1.5}),
        ("recommender", {}, {"oracle": "linear", "growth": 1.5}),
    ],
)
def test_an_epoch_in_one_call(name, settings, fit, agent, monkeypatch):
    monkeypatch.setattr(fused_epochs, "_MOST_SAMPLES", 200)
    assert_equal(fused_blend, make_env(name, **settings), agent, 300, **fit)
