"""Links and configs hold what was chosen, and the rest follows the world as it does in `run`."""

import tomllib
from urllib.parse import urlencode

import pytest

from cmdp_core import InputError, make_env, run, run_experiment
from cmdp_core.envs.builtin.sailing import Sailing
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.experiments.stored import stored_toml
from cmdp_core.links.experiments import COMPARE, SWEEP
from cmdp_core.links.queries import env_query, query_of, race_query, run_query
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.links.study import Study


def config(sweep, agent=None, env=None):
    agents = [{"name": "uc3rl"} | (agent or {})]
    return {"env": env or {"name": "sailing"}, "agents": agents, "seeds": 1, "sweep": sweep}


@pytest.mark.parametrize(
    ("world", "key", "values", "chosen"),
    [
        ("sailing", "env.horizon", [6, 14], {}),
        ("riverswim", "agent.oracle", ["finite", "linear", "tabular"], {}),
        ("riverswim", "agent.resolution", [1, 3], {"oracle": "linear"}),
    ],
)
def test_a_config_with_no_format_runs_as_run_does(world, key, values, chosen):
    owner, name = key.split(".")
    expected = [
        run(
            make_env(world, **{name: value} if owner == "env" else {}),
            "uc3rl",
            40,
            **chosen | ({name: value} if owner == "agent" else {}),
        ).regret.sum()
        for value in values
    ]
    sweep = config({key: values}, chosen, {"name": world}) | {"episodes": 40}
    assert run_experiment(sweep).summary.total_regret.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("env", [{"name": "sailing"}, make_env("sailing", wind=0.2)])
def test_the_horizon_follows_the_size(env):
    tasks = from_mapping(config({"env.size": [3, 7]}, env=env)).tasks
    assert [task.run.env.params.horizon for task in tasks] == [6, 14]


def test_what_is_chosen_stays_along_a_sweep_even_if_it_is_a_default():
    chosen = config(
        {"env.size": [3, 7]}, {"reward_bonus": 1e-3}, {"name": "sailing", "horizon": 10}
    )
    first, second = (task.run for task in from_mapping(chosen).tasks)
    assert first.env.params.horizon == second.env.params.horizon == 10
    assert first.agent.params.reward_bonus == second.agent.params.reward_bonus == 1e-3


@pytest.mark.parametrize(
    ("page", "read", "write", "changes"),
    [
        ("", Reader.race, race_query, "horizon=14&reward_bonus=0.00037&dynamics_bonus=0.00037"),
        ("", Reader.race, race_query, "agent=linear-ii&race=posterior-sampling"),
        ("algorithms", Reader.race, race_query, "agent=linear-i&ridge=0.01"),
        ("environments", Reader.env, env_query, "wind=0.25&size=7"),
        ("compare", COMPARE.read, COMPARE.query, "episodes=2000&w2.env=riverswim"),
        ("sweep", SWEEP.read, SWEEP.query, "seeds=10&horizon=12"),
        ("sweep", SWEEP.read, SWEEP.query, "agents=linear-i&sweep.env.horizon=6,10,14"),
        ("theory", Study.read, Study.query, "preset=Tuned&episodes=200"),
    ],
)
def test_a_link_holds_its_changes_and_nothing_else(page, read, write, changes):
    query = write(read(Reader(HOME | query_of(changes))))
    assert query == HOME | query_of(changes)
    assert len(f"http://127.0.0.1:8501/{page}?{urlencode(query)}") < 100


def test_on_a_page_what_was_not_chosen_follows_a_change():
    before = Reader(query_of("env=sailing&delta=0.1")).run()
    assert Reader(run_query(before) | {"size": "7"}).run().env.params.horizon == 14


def test_a_link_with_a_setting_but_no_world_means_the_river():
    assert Reader({"seed": "3"}).run().env.name == "riverswim"


def test_a_stored_config_holds_what_was_chosen_and_its_results_what_was_resolved(tmp_path):
    chosen = config({"env.size": [3, 5]}, {"delta": 0.1}) | {"episodes": 3}
    results = run_experiment(chosen, tmp_path)
    stored = tomllib.loads((tmp_path / "config.toml").read_text())
    assert stored["env"] == {"name": "sailing"}
    assert stored["agents"] == [{"name": "uc3rl", "label": "uc3rl", "delta": 0.1}]
    assert results.settings["env.horizon"].tolist() == [6, 10]
    assert set(results.settings["agent.oracle"]) == {"linear"}
    assert "name = sailing" in results.stamp and "delta = 0.1" in results.stamp
    assert not any(f"{name} =" in results.stamp for name in ("size", "horizon"))


def test_a_folder_is_not_resumed_under_other_defaults(tmp_path, monkeypatch):
    chosen = config({}) | {"episodes": 3}
    run_experiment(chosen, tmp_path)
    monkeypatch.setattr(Sailing, "defaults", classmethod(lambda cls, _: {"wind": 0.1}))
    with pytest.raises(InputError, match=r"wind = 0\.4, which is now 0\.1"):
        run_experiment(chosen, tmp_path)


def test_a_folder_knows_its_oracle(tmp_path):
    def greedy(**chosen):
        return config({}, {"name": "greedy", **chosen}, {"name": "fishing"}) | {"episodes": 5}

    run_experiment(greedy(), tmp_path)
    run_experiment(greedy(oracle="linear", resolution=4), tmp_path)
    with pytest.raises(InputError, match="agents differs"):
        run_experiment(greedy(resolution=2), tmp_path)


def test_a_second_world_has_its_own_defaults_and_labels_say_only_what_holds_in_both():
    link = "v=4&env=sailing&agents=uc3rl,uc3rl&2.delta=0.1&2.reward_bonus=1&1.resolution=3"
    reader = Reader(query := query_of(link + "&w2.env=riverswim&w2.2.reward_bonus=0"))
    experiment = COMPARE.read(reader)
    assert reader.finish() == [] and COMPARE.query(experiment) == query
    assert list(experiment.agents) == ["uc3rl", "uc3rl (delta=0.1)"]
    plain, changed = (agent.values() for agent in experiment.more[0].agents.values())
    assert (plain["oracle"], changed["delta"], changed["reward_bonus"]) == ("finite", 0.1, 0)
    again = from_mapping(tomllib.loads(stored_toml(experiment)))
    assert [task.run.key for task in again.tasks] == [task.run.key for task in experiment.tasks]


def test_a_setting_of_a_class_applies_in_the_worlds_that_have_it():
    agents, envs = [{"name": "greedy", "resolution": 3}], [{"name": "fishing"}, {"name": "lock"}]
    experiment = from_mapping({"envs": envs, "agents": agents})
    resolutions = [part.agents["greedy"].values().get("resolution") for part in experiment.parts]
    assert resolutions == [3, None]
    assert experiment.notices == ["In lock, the class of greedy has no resolution."]


def test_labels_tell_oracles_apart():
    agents = [{"name": "uc3rl", "oracle": oracle} for oracle in ("finite", "linear")]
    experiment = from_mapping({"env": {"name": "lock"}, "agents": agents})
    assert list(experiment.agents) == ["uc3rl (oracle=finite)", "uc3rl (oracle=linear)"]


def test_a_world_may_be_labelled_agent():
    envs = [{"name": "lock", "label": "agent"}, {"name": "lock", "label": "other"}]
    chosen = {"envs": envs, "agents": [{"name": "uniform"}], "episodes": 2, "seeds": 2}
    assert "agent & agent & other" in run_experiment(chosen).latex()


@pytest.mark.parametrize(
    ("base", "name", "parameter", "message"),
    [
        ("Environment", "mine", "gap", "rename its parameter 'gap'"),
        ("Agent", "mine", "race", "rename its parameter 'race'"),
        ("Agent", "visit-bonus", "scale", "'visit-bonus' is taken"),
    ],
)
def test_a_plug_in_may_not_take_a_name_of_ours(
    base, name, parameter, message, tmp_path, registries
):
    (tmp_path / "p.py").write_text(
        f"from cmdp_core import {base}\n"
        f"class Mine({base}):\n"
        f"    name = {name!r}\n"
        f"    class Params({base}.Params):\n"
        f"        {parameter}: float = 0.5\n"
    )
    with pytest.raises(InputError, match=message):
        load_plugin(tmp_path / "p.py")
