"""A setting is given or follows the world, and what is stored keeps its numbers."""

import tomllib

import pytest

from cmdp_core import make_env, run, run_experiment
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.envs.builtin.sailing import Sailing
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.stored import stored_toml
from cmdp_core.links.queries import experiment_query, only_given, query_of, run_query
from cmdp_core.links.reader import Reader

SWEEPS = {"episodes": "1"}


def config(sweep, agent=None, env=None, version=3):
    agents = [{"name": "uc3rl"} | (agent or {})]
    world = env or {"name": "sailing"}
    return {"format": version, "env": world, "agents": agents, "seeds": 1, "sweep": sweep}


def keys(experiment):
    return [task.run.key for task in experiment.tasks]


@pytest.mark.parametrize(("version", "second"), [(3, 5172.4), (2, 13929.2)])
def test_the_sea_swept_over_its_horizon(version, second):
    results = run_experiment(config({"env.horizon": [10, 40]}, version=version), jobs=1)
    assert results.summary.total_regret.tolist() == pytest.approx([272.7, second], abs=0.05)
    assert ["holds reward_bonus and dynamics_bonus fixed" in n for n in results.notices] == (
        [True] if version == 2 else []
    )


@pytest.mark.parametrize("env", [{"name": "sailing"}, make_env("sailing", wind=0.2)])
def test_the_horizon_follows_the_size(env):
    tasks = from_mapping(config({"env.size": [3, 7]}, env=env)).tasks
    assert [task.run.env.params.horizon for task in tasks] == [6, 14]


def test_what_is_given_stays_and_needs_no_notice():
    given = config({"env.size": [3, 7]}, {"reward_bonus": 1e-3}, {"name": "sailing", "horizon": 10})
    experiment = from_mapping(given)
    first, second = (task.run for task in experiment.tasks)
    assert first.env.params.horizon == second.env.params.horizon == 10
    assert first.agent.params.reward_bonus == second.agent.params.reward_bonus == 1e-3
    assert first.agent.params.dynamics_bonus != second.agent.params.dynamics_bonus
    assert not experiment.notices


@pytest.mark.parametrize("key", ["oracle", "resolution"])
def test_a_sweep_of_the_class_is_what_run_gives(key):
    values = {"oracle": ["finite", "linear", "tabular"], "resolution": [1, 3]}[key]
    given = {"oracle": "linear"} if key == "resolution" else {}
    sweep = config({f"agent.{key}": values}, given, {"name": "riverswim"}) | {"episodes": 40}
    env = make_env("riverswim")
    expected = [run(env, "uc3rl", 40, **given, **{key: value}).regret.sum() for value in values]
    assert run_experiment(sweep).summary.total_regret.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "sweep",
    [{}, {"env.size": [3, 7], "agent.delta": [0.1, 0.2]}, {"agent.oracle": ["linear", "tabular"]}],
)
def test_a_stored_config_and_a_link_outlive_new_defaults(sweep, monkeypatch):
    experiment = from_mapping(config(sweep))
    text, query, before = stored_toml(experiment), experiment_query(experiment), keys(experiment)
    again = from_mapping(tomllib.loads(text))
    assert (stored_toml(again), again.agents["uc3rl"].given, again.notices) == (text, {}, [])
    assert experiment_query(Reader(query).experiment("", SWEEPS if sweep else {})) == query

    new = classmethod(lambda cls, size: {"reward_bonus": 1 / size.cells, "dynamics_bonus": 0.5})
    monkeypatch.setattr(UC3RL, "fitted_defaults", new, raising=False)
    monkeypatch.setattr(
        Sailing, "defaults", classmethod(lambda cls, _: {"horizon": 3, "wind": 0.1})
    )
    assert keys(from_mapping(config(sweep))) != before
    assert keys(from_mapping(tomllib.loads(text))) == before
    reader = Reader(query)
    assert keys(reader.experiment("", SWEEPS if sweep else {})) == before
    assert reader.finish() == []


@pytest.mark.parametrize("version", [2, 3])
def test_on_a_page_what_was_not_given_follows_a_change(version):
    before = Reader(query_of(f"v={version}&env=sailing&delta=0.1")).run()
    after = Reader(only_given(run_query(before)) | {"size": "7"}).run()
    assert after.key == Reader(query_of("env=sailing&delta=0.1&size=7")).run().key
    assert after.env.params.horizon == 14
    assert after.agent.params.reward_bonus != before.agent.params.reward_bonus


def test_a_value_that_is_given_stays_even_if_it_is_the_default():
    before = Reader(query_of("v=3&env=sailing&horizon=10")).run()
    assert Reader(only_given(run_query(before)) | {"size": "7"}).run().env.params.horizon == 10


def test_a_value_that_is_edited_in_a_link_counts_as_given():
    edited = Reader(run_query(Reader(query_of("v=3&env=sailing")).run()) | {"wind": "0.1"}).run()
    assert edited.env.given == {"wind": 0.1}


def test_a_second_world_has_its_own_tuning_and_labels_say_only_what_holds_in_both():
    link = "v=3&env=sailing&agents=uc3rl,uc3rl&2.delta=0.1&2.reward_bonus=1&1.resolution=3"
    reader = Reader(query_of(link + "&w2.env=riverswim&w2.2.reward_bonus=0"))
    experiment = reader.experiment("", {})
    assert reader.finish() == []
    assert list(experiment.agents) == ["uc3rl", "uc3rl (delta=0.1)"]
    plain, changed = (agent.values() for agent in experiment.more[0].agents.values())
    assert (plain["oracle"], plain["reward_bonus"]) == ("finite", 1e-4)
    assert (changed["delta"], changed["reward_bonus"]) == (0.1, 0)
    kept = only_given(experiment_query(experiment))
    assert {k: v for k, v in kept.items() if k.startswith("w2")} == {
        "w2.env": "riverswim",
        "w2.2.reward_bonus": "0",
    }


def test_a_setting_of_a_class_applies_in_the_worlds_that_have_it():
    agents, envs = [{"name": "greedy", "resolution": 3}], [{"name": "fishing"}, {"name": "lock"}]
    experiment = from_mapping({"format": 3, "envs": envs, "agents": agents})
    assert [part.agents["greedy"].values().get("resolution") for part in experiment.parts] == [
        3,
        None,
    ]
    assert experiment.notices == ["In lock, the class of greedy has no resolution."]


def test_a_stamp_names_what_was_run_and_nothing_that_changed():
    results = run_experiment(config({"env.size": [3, 5]}, {"delta": 0.1}) | {"episodes": 3})
    assert "name = sailing" in results.stamp and "delta = 0.1" in results.stamp
    assert not any(name in results.stamp for name in ("size", "horizon", "reward_bonus"))


def test_a_world_may_be_labelled_agent():
    envs = [{"name": "lock", "label": "agent"}, {"name": "lock", "label": "other"}]
    given = {"envs": envs, "agents": [{"name": "uniform"}], "episodes": 2, "seeds": 2}
    assert "agent & agent & other" in run_experiment(given).latex()
