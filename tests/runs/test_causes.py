"""Regret by its cause, and what is said about it."""

import numpy as np
import pytest

from cmdp_core import (
    Simulation,
    diagnose,
    from_arrays,
    from_gymnasium,
    make_env,
    run,
    run_experiment,
)
from cmdp_core.envs.builtin.riverswim import RiverSwim
from cmdp_core.experiments import knobs
from cmdp_core.links.reader import Reader
from cmdp_core.runs.bonus_size import bonus_size, bonus_words
from cmdp_core.runs.full_run import origin_of
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.unlimited import unlimited_regret


def spec(**link):
    return Reader({"v": "3"} | {key: str(value) for key, value in link.items()}).run()


def greedy_regret_by_hand(model, truth):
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
    greedy_regrets = [greedy_regret_by_hand(e.plan.model, env.mdp(e.context)) for e in episodes]
    unlearned = np.minimum(table.regret, greedy_regrets)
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


def table_world(rewards, **more):
    rewards = np.array(rewards, float)[None]
    return from_arrays(np.ones((*rewards.shape, 1)), rewards, horizon=1, **more)


def test_a_run_that_keeps_falling_off_the_cliff_is_not_praised():
    gymnasium = pytest.importorskip("gymnasium")
    cliff = from_gymnasium([gymnasium.make("CliffWalking-v1")], horizon=30)
    large = run(cliff, "uc3rl", 600, 5, split=True, reward_bonus=3e-5, dynamics_bonus=3e-5)
    assert large.regret_original.tail(150).mean() > 13  # what the best route costs
    assert diagnose(large).kind != "right"


def test_an_offset_hides_no_loss():
    found = [
        diagnose(run(table_world(np.add([1, 3, 2, 9], offset)), "uc3rl", 400, reward_bonus=0.5))
        for offset in (0, 1000)
    ]
    assert found[0] == found[1] and found[0].kind == "curious"


def test_a_straight_line_is_not_praised_and_a_trial_finds_what_mends_it():
    env = table_world([0, 0.2, 0.97, 1, 0.3])
    results = (
        run(env, "uc3rl", 400, seed, reward_bonus=1e-9, dynamics_bonus=0) for seed in range(20)
    )
    stuck = next(one for one in results if 0 < one.regret.iloc[-1] < 0.1)
    assert "straight line" in diagnose(stuck).text and diagnose(stuck).kind != "right"


def test_where_the_default_is_at_fault_a_trial_says_so():
    class Sleepy(RiverSwim):
        tuned = {"uc3rl": {"reward_bonus": 4e-6, "dynamics_bonus": 4e-6}}

    env = Sleepy()
    found = diagnose(run(env, "uc3rl", 400, 1))
    assert "The default bonus is at fault" in found.text and found.action == "Raise the bonus"
    before, after = (run(env, "uc3rl", 400, 9, **one).regret.sum() for one in ({}, found.advice))
    assert after < before / 2


def test_the_order_and_an_unreachable_goal_are_named():
    hostile = diagnose(run(make_env("sailing", size=3), "uc3rl", 200, order="hostile"))
    assert (hostile.kind, hostile.advice) == ("order", {})
    assert diagnose(run(make_env("sailing", horizon=4), "uc3rl", 100)).kind == "unreachable"


def test_the_button_names_what_its_advice_changes():
    found = diagnose(run(make_env("sailing"), "linear-i", 300, ridge=1))
    assert (list(found.advice), found.action) == (["ridge"], "Reset the ridge")


def test_no_floor_is_stated_above_the_runs_own_loss():
    result = run(make_env("fishing", pattern="xor"), "uc3rl", 1000, resolution=3)
    assert result.regret.tail(250).mean() < unlimited_regret(origin_of(result))
    assert "unlimited" not in diagnose(result).text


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
