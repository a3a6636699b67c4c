"""What each release stored opens whole. `golden/formatN/record.py` had that release write it."""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

from cmdp_core import Agent, InputError, Params, load_results, migrate, param, run_experiment
from cmdp_core.agents.registry import AGENTS
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.experiments.results import parse_results
from cmdp_core.links.experiments import COMPARE, SWEEP
from cmdp_core.links.queries import env_query, query_of, race_query
from cmdp_core.links.reader import Reader
from cmdp_core.links.study import Study
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.simulation import simulate
from tests.conftest import ROOT

GOLDEN = ROOT / "tests/golden"
PLUGINS = {1: ["my_agent"], 2: ["my_bonus", "my_env", "my_oracle"], 3: []}


def totals(runs):
    return [play_out(simulate(run)).rows[:, 0].sum() for run in runs]


def experiment_totals(experiment):
    return totals(task.run for task in experiment.tasks)


# How each page reads its link, writes it, and comes to the figures that the release recorded.
PAGES = {
    "live": (Reader.race, race_query, totals),
    "environments": (Reader.env, env_query, lambda env: [env.build().mdp(7).solve().value]),
    "compare": (COMPARE.read, COMPARE.query, experiment_totals),
    "sweep": (SWEEP.read, SWEEP.query, experiment_totals),
    "theory": (Study.read, Study.query, lambda study: totals(study.runs().values())),
}
LINKS = [
    pytest.param(version, page, link if version != 2 else link[0], figures, id=f"{version} {page}")
    for version in (1, 2, 3)
    for page, (link, figures) in json.loads(
        (GOLDEN / f"format{version}/links.json").read_text()
    ).items()
    if page in PAGES
]


@pytest.mark.parametrize(("version", "page", "link", "figures"), LINKS)
def test_a_link_opens_the_run_that_it_stored(version, page, link, figures):
    read, write, measure = PAGES[page]
    query = {k: v for k, v in query_of(link).items() if k not in ("episode", "context")}
    reader = Reader(query)
    opened = read(reader)
    assert (query["v"], reader.finish()) == (str(version), [])
    present = write(opened)
    assert present["v"] == "4" and write(read(Reader(present))) == present
    if (version, page) != (1, "theory"):  # which recorded the sides of its statements
        np.testing.assert_allclose(measure(opened), figures, rtol=1e-6)


@pytest.mark.parametrize(("version", "page", "link", "figures"), LINKS)
def test_what_a_link_spelled_out_counts_as_chosen(version, page, link, figures):
    read, write, _ = PAGES[page]
    old = {k: v for k, v in query_of(link).items() if k not in ("episode", "context")}
    present = write(read(Reader(old)))
    spelled = {k: v for k, v in old.items() if k.endswith(("_bonus", "ridge", "horizon", "oracle"))}
    first_world = {k: v for k, v in spelled.items() if not k.startswith("w2.")}
    assert first_world and first_world.items() <= present.items()


@pytest.mark.parametrize("name", ["1/finished", "1/results-only", "2/finished", "3/finished"])
def test_results_keep_their_figures_and_know_their_settings(name):
    folder = GOLDEN / f"format{name}"
    results, stored = load_results(folder), json.loads((folder / "results.json").read_text())
    assert [record.regret for record in results.records] == [r["regret"] for r in stored["runs"]]
    assert parse_results(results.to_json().encode()).records == results.records
    tasks = from_mapping(tomllib.loads((folder / "config.toml").read_text())).tasks
    for record, task in zip(results.records, tasks, strict=True):
        assert record.env_settings["horizon"] == record.horizon
        assert record.env_settings.items() <= task.run.env.values().items()
        if name != "3/finished":  # whose sweep follows today's defaults
            assert record.agent_settings.items() <= task.run.agent.values().items()


def test_the_values_that_followed_a_sweep_stay_in_its_results():
    settings = load_results(GOLDEN / "format3/finished").settings
    sea = settings.query("env == 'sailing' and agent == 'uc3rl'")
    assert sea[["env.horizon", "agent.reward_bonus"]].values.tolist() == [[6, 1.4e-4], [9, 7.3e-5]]


@pytest.mark.parametrize(("version", "count"), [(1, 16), (2, 24)])
def test_a_finished_folder_runs_nothing_again(version, count, tmp_path):
    folder = GOLDEN / f"format{version}/finished"
    out, counts = shutil.copytree(folder, tmp_path / "out"), []
    run_experiment(out / "config.toml", out, progress=lambda done, _: counts.append(done))
    assert counts == [count]
    for name in ("config.toml", "summary.csv", "curves.csv"):
        assert (out / name).read_bytes() == (folder / name).read_bytes()
    assert load_results(out) == load_results(folder)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_half_finished_folder_resumes(version, tmp_path, registries):
    here = GOLDEN / f"format{version}"
    for name in PLUGINS[version]:
        load_plugin(here / f"plugins/{name}.py")
    out, counts = shutil.copytree(here / "half-finished", tmp_path / "out"), []
    run_experiment(out / "config.toml", out, jobs=1, progress=lambda done, _: counts.append(done))
    assert 0 < counts[0] == counts[-1] / 2
    expected = pd.read_csv(here / "half-finished.csv")
    pd.testing.assert_frame_equal(pd.read_csv(out / "summary.csv"), expected, rtol=1e-6)


def test_an_old_folder_is_not_resumed_by_code_that_gives_other_runs(tmp_path, monkeypatch):
    out = shutil.copytree(GOLDEN / "format1/finished", tmp_path / "out")
    monkeypatch.setattr(UC3RL, "update", lambda *_: None)
    with pytest.raises(InputError, match=r"now loses .* Version 0.1.0 wrote the folder"):
        run_experiment(out / "config.toml", out)
    assert load_results(out) == load_results(GOLDEN / "format1/finished")


def test_a_folder_whose_table_was_misread_opens_but_is_not_resumed(tmp_path):
    out = shutil.copytree(GOLDEN / "format1/misread", tmp_path / "out")
    with pytest.raises(InputError, match="finished results still open"):
        run_experiment(out / "config.toml", out)
    assert len(load_results(out).summary) == 2


@pytest.mark.parametrize(("marker", "oracle"), [({}, "linear"), ({"format": 1}, "finite")])
def test_only_format_1_implies_the_list(marker, oracle, tmp_path):
    rows = "state,action,next_state,probability,reward\na,x,b,1,0\nb,x,a,1,1\n"
    (tmp_path / "t.csv").write_text(rows)
    config = marker | {"env": {"file": "t.csv"}, "agents": [{"name": "uc3rl"}]}
    assert from_mapping(config, tmp_path).agents["uc3rl"].oracle.name == oracle


@pytest.mark.parametrize(
    ("agent", "stored", "regret"),
    [
        ("lsvi-ucb", "bonus=0.5&resolution=2", 39.496267),
        ("ucrl-vtr", "bonus=0.002&resolution=2", 49.459973),
        ("log-barrier", "greed=10", 30.003382),
    ],
)
def test_a_rival_keeps_the_settings_that_its_release_had_built_in(agent, stored, regret):
    link = f"v=3&env=sailing&size=3&episodes=40&agent={agent}&{stored}"
    assert totals([Reader(query_of(link)).run()]) == pytest.approx([regret])


def test_an_earlier_links_mixing_stays_a_plug_ins_own(registries):
    class Settings(Params):
        mixing: float = param(0.5)

    AGENTS["mixer"] = type("Mixer", (Agent,), {"name": "mixer", "Params": Settings})
    for version, expected in (("2", (0.2, 0)), ("3", (0.5, 0.2))):
        run = Reader({"v": version, "agent": "mixer", "mixing": "0.2"}).run()
        assert (run.agent.params.mixing, run.env.params.mixing) == expected


@pytest.mark.parametrize(
    ("old", "present"),
    [("heat1-show1", "table-counts"), ("map2-left3", "estimate-bonus-policy"), ("loglog",) * 2],
)
def test_a_numbered_look_becomes_words(old, present):
    assert Reader({"v": "3", "look": old}).raw("look", "") == present


@pytest.mark.parametrize("turn", [migrate.config, migrate.results])
def test_a_later_format_and_a_damaged_old_one_are_refused(turn):
    with pytest.raises(InputError, match="format 5, and this release reads formats 1 to 4"):
        turn({"format": 5})
    with pytest.raises(InputError, match="damaged"):
        turn({"format": 1, "env": {"name": "lock"}, "agents": 3})
