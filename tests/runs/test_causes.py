"""Regret by its cause, and what is said about it."""

import numpy as np
import pytest

from cmdp_core import Simulation, diagnose, make_env, run, run_experiment
from cmdp_core.experiments import knobs
from cmdp_core.links.reader import Reader
from cmdp_core.runs.bonus_size import bonus_size, bonus_words
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.unlimited import unlimited_regret


def spec(**link):
    return Reader({"v": "3"} | {key: str(value) for key, value in link.items()}).run()


def trusting_regret_by_hand(model, truth):
    """Backward induction in the model, with ties shared, and that policy's value in the truth."""
    horizon, states, _ = truth.rewards.shape
    hoped, earned, best = np.zeros((3, states))
    for h in reversed(range(horizon)):
        q = model.rewards[h] + model.transitions[h] @ hoped
        hoped = q.max(axis=1)
        tied = q >= hoped[:, None] - 1e-9
        earned = (tied * (truth.rewards[h] + truth.transitions[h] @ earned)).sum(1) / tied.sum(1)
        best = (truth.rewards[h] + truth.transitions[h] @ best).max(axis=1)
    return best[truth.start_state] - earned[truth.start_state]


@pytest.mark.parametrize("world", ["riverswim", "sailing"])
@pytest.mark.parametrize("agent", ["uc3rl", "linear-i", "linear-ii", "greedy"])
def test_the_split_is_its_definition(world, agent):
    env = make_env(world, horizon=6)
    table, sim = run(env, agent, 60, seed=3, split=True), Simulation(env, agent, 60, 3)
    episodes = [sim.step() for _ in range(60)]
    trusting = [trusting_regret_by_hand(e.plan.model, env.mdp(e.context)) for e in episodes]
    unlearned = np.minimum(table.regret, trusting)
    np.testing.assert_allclose(table.regret_unlearned, unlearned, atol=1e-8)
    assert (table.regret_unlearned + table.regret_exploring == table.regret).all()
    assert table.regret.equals(run(env, agent, 60, seed=3).regret)


def test_the_player_and_a_config_split_alike():
    history = RunHistory(spec(env="sailing", episodes=120))
    table = run(make_env("sailing"), "uc3rl", 120, split=True)
    assert history.diagnosis == diagnose(table) == diagnose(run(make_env("sailing"), "uc3rl", 120))
    np.testing.assert_allclose(history.causes(120)[0], table.regret_unlearned, atol=1e-9)
    config = {"format": 3, "env": {"name": "sailing"}, "episodes": 120, "seeds": 1, "split": True}
    agents = [{"name": "uc3rl"}, {"name": "uniform"}]
    summary = run_experiment(config | {"agents": agents}, jobs=1).summary
    assert summary.regret_unlearned[0] == pytest.approx(table.regret_unlearned.sum())
    assert np.isnan(summary.regret_unlearned[1])


@pytest.mark.parametrize(
    ("world", "wrong", "kind"),
    [
        ("sailing", {"reward_bonus": 0, "dynamics_bonus": 0}, "timid"),
        ("sailing", {"reward_bonus": 1, "dynamics_bonus": 1}, "timid"),
        ("sailing", {"reward_bonus": 4e-4, "dynamics_bonus": 4e-4}, "curious"),
        ("riverswim", {"reward_bonus": 0, "dynamics_bonus": 0}, "timid"),
        ("riverswim", {"reward_bonus": 1e-2, "dynamics_bonus": 1e-2}, "curious"),
        ("fishing", {"resolution": 1}, "too coarse"),
        ("fishing", {"resolution": 16}, "too little data"),
    ],
)
def test_advice_names_the_fault_and_mends_it(world, wrong, kind):
    env = make_env(world)
    found = diagnose(run(env, "uc3rl", 1000, seed=7, split=True, **wrong))
    assert found.kind == kind
    before, after = (run(env, "uc3rl", 1000, seed=8, **s) for s in (wrong, wrong | found.advice))
    assert after.regret.sum() < before.regret.sum() / 2


def test_no_advice_without_evidence():
    env = make_env("riverswim")
    for table in (run(env, "uc3rl", 1000), run(env, "uc3rl", 20), run(env, "uniform", 200)):
        assert not diagnose(table).advice


def test_unlimited_data_mends_only_a_class_that_can_draw_the_world():
    plane, fine = (unlimited_regret(spec(env="fishing", resolution=r)) for r in (2, 16))
    assert plane > 0.3
    assert fine == pytest.approx(0, abs=1e-6)
    assert unlimited_regret(spec(env="riverswim")) == pytest.approx(0, abs=1e-9)


def test_the_bonus_in_words_is_that_of_the_first_plan():
    sea = spec(env="sailing")
    first = Simulation(make_env("sailing"), "uc3rl", 1000).step().plan
    assert bonus_size(sea).untried == pytest.approx(np.add(*first.bonus).max())
    assert (
        bonus_words(sea) == "An untried action looks 0.45 better; half of that is gone after 1 try."
    )
    assert "the cap" in bonus_words(spec(env="sailing", reward_bonus=1, dynamics_bonus=1))


@pytest.mark.parametrize("agent", ["uc3rl", "linear-i", "linear-ii"])
@pytest.mark.parametrize("world", ["sailing", "riverswim"])
def test_each_stop_of_the_bonus_finds_itself(world, agent):
    start = spec(env=world, agent=agent)
    paper = start.agent.preset("Paper", start.env)
    stops = knobs.bonus_stops(start, paper)
    assert (stops[0].label, stops[-1].label) == ("none", "paper's")
    for stop in stops:
        again = {one.run.key: one.label for one in knobs.bonus_stops(stop.run, paper)}
        assert again[stop.run.key] == stop.label
        assert start.key in again


def test_a_knob_keeps_its_values_and_marks_the_present_one():
    labels = [stop.label for stop in knobs.stops(spec(env="sailing", size=7), "env.size")]
    assert labels == ["3", "5", "7", "9", "11"]
    stops = knobs.stops(odd := spec(env="sailing", horizon=13), "env.horizon")
    assert [stop.label for stop in stops] == ["4", "6", "10", "13", "15", "20", "30"]
    assert stops[3].run is odd
