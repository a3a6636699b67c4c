"""The labels, stamps and sentences of Compare and Sweep say what the runs did."""

from dataclasses import replace

import numpy as np
import pytest

from cmdp_core import run_experiment
from cmdp_core.charts import comparison, sweeps
from cmdp_core.charts.sweep_axes import stored_landmarks
from cmdp_core.experiments import statistics
from cmdp_core.experiments.effects import has_regret_to_lose, idle_keys
from cmdp_core.links.experiments import COMPARE, SWEEP
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.runs.env_spec import EnvSpec


def read(link, page=COMPARE):
    reader = Reader(query_of(link))
    experiment = page.read(reader)
    assert reader.finish() == []
    return experiment


def results_of(link, page=COMPARE):
    return run_experiment(read(link, page), jobs=1)


def test_a_stopped_experiment_is_stamped_with_the_seeds_that_it_has():
    results = results_of("env=lock&agents=uc3rl,greedy&episodes=3&seeds=6")
    assert "seeds = 6;" in results.stamp
    stopped = replace(results, records=[r for r in results.records if r.index % 7 < 3])
    assert "seeds = 3 of 6 planned" in stopped.stamp
    assert "seeds = 2 to 3 of 6 planned" in replace(stopped, records=stopped.records[1:]).stamp


@pytest.fixture(scope="module")
def tuned():
    return results_of("env=lock&agents=lsvi-ucb,lsvi-ucb&2.bonus=8&tune=true&episodes=4&seeds=1")


def test_a_tuned_variant_is_named_with_the_value_that_ran(tuned):
    assert tuned.labels == ["lsvi-ucb", "lsvi-ucb #2"]
    ran = tuned.records[1].agent_settings["bonus"]
    legend = comparison.curves_chart(statistics.groups(tuned)[()]).figure["data"][-1]["name"]
    assert legend.replace("<br>", " ") == f"LSVI-UCB #2, tuned to bonus {ran:g}"


def test_unfinished_tuning_has_no_winner(tuned):
    assert tuned.tuning.chosen.sum() == 2
    stopped = replace(tuned, records=tuned.records[:1], trials=tuned.trials[:-20])
    assert stopped.tuning.query("chosen").agent.tolist() == ["lsvi-ucb"]


def test_too_many_seeds_to_tune_are_refused_with_the_cause():
    reader = Reader(query_of("agents=uc3rl&tune=true&seeds=101"))
    COMPARE.read(reader)
    assert "on the seeds 100 to 107" in reader.finish()[0]
    assert any(read("agents=uc3rl&tune=true&seeds=100").grids)


def test_a_label_has_every_chosen_difference():
    link = "agents=uc3rl,uc3rl&2.oracle=linear&2.resolution=3&2.growth=2&2.delta=0.2"
    _, label = read(f"{link}&2.reward_bonus=0.125&2.dynamics_bonus=0&2.counterfactual=past").agents
    drawn = comparison.wrapped(label, 20).replace("<br>", "")
    assert all(part in drawn for part in ("oracle=linear", "reward_bonus=0.125", "delta=0.2"))
    assert "…" not in drawn


@pytest.mark.parametrize(
    ("agents", "noted"),
    [
        ("linear-ii,greedy", True),
        ("linear-ii", False),
        ("linear-ii,greedy&1.roll_ins=false", False),
    ],
)
def test_longer_episodes_are_noted_beside_a_comparison(agents, noted):
    results = results_of(f"env=lock&episodes=2&seeds=1&agents={agents}")
    assert ("is H = 8 trajectories" in "".join(comparison.notes(results))) == noted


@pytest.fixture(scope="module")
def sea():
    """On a sea of size 3 an island is two steps away, so its reward needs a horizon of 3."""
    sweep = "sweep.env.horizon=2,3,4,6&sweep.agent.bonus=0,0.01"
    return results_of(f"env=sailing&size=3&episodes=20&seeds=2&{sweep}", SWEEP)


def test_no_regret_is_painted_as_0_and_is_not_called_the_least(sea):
    regret, _ = sweeps.sweep_charts(sea, stored_landmarks(sea))
    cells = regret.figure["data"][0]
    bar = dict(zip(cells["colorbar"]["tickvals"], cells["colorbar"]["ticktext"], strict=True))
    z = np.array(cells["z"])
    assert [bar[value] for value in z[:, 0]] == ["0", "0"] and z[:, 1:].min() > z[0, 0]
    first, second, *_ = sweeps.shape_words(sea).split(". ")
    assert first.startswith("At horizon 2 with bonus 0 and horizon 2 with bonus 0.01 there is no")
    assert "least at horizon 3" in second


def test_a_sweep_of_two_settings_maps_the_causes(sea):
    _, by_cause = sweeps.sweep_charts(sea, stored_landmarks(sea))
    runs = sea.summary.query("`env.horizon` == 6 and `agent.bonus` == 0.01")
    share = runs.regret_exploring.sum() / runs.total_regret.sum()
    assert by_cause.figure["data"][0]["z"][1][3] == pytest.approx(share)


def test_a_horizon_that_reaches_no_reward_has_no_regret_to_lose():
    worlds = (EnvSpec.of("sailing", {"horizon": horizon}) for horizon in (4, 5))
    assert list(map(has_regret_to_lose, worlds)) == [False, True]


@pytest.mark.parametrize(
    ("link", "idle"),
    [
        ("env=sailing&size=3", "seed=7"),
        ("env=fishing&contexts=continuous", "seed=7"),
        ("env=riverswim&1.oracle=linear", "candidates=5"),
        ("env=traffic&1.oracle=linear", "realizable=false"),
        ("env=lock&1.oracle=tabular", "decoys=boastful"),
    ],
)
def test_a_setting_that_gets_no_control_changes_nothing(link, idle):
    link += "&agents=uc3rl&episodes=15&seeds=1"
    assert f"env.{idle.partition('=')[0]}" in idle_keys(read(link))
    changed = results_of(f"{link}&{idle.replace('seed', 'env_seed')}")
    assert changed.records[0].regret == results_of(link).records[0].regret
    assert not idle_keys(read("env=lock&agents=uc3rl"))
