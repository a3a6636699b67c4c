"""What format 2 stored opens whole, and gives the numbers that it gave."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import scipy
import sklearn

from cmdp_core import load_results, run_experiment
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.links.queries import experiment_query, query_of, race_query
from cmdp_core.links.reader import Reader
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.simulation import simulate
from tests.golden.format2.cases import HERE, RUNS, name_of, play

RECORDED = json.loads((HERE / "runs.json").read_text())
LINKS = json.loads((HERE / "links.json").read_text())


@pytest.mark.parametrize("case", RUNS, ids=name_of)
def test_a_run(case):
    trained = case[3].get("oracle") == "neural"
    if trained and RECORDED["versions"] != [sklearn.__version__, scipy.__version__]:
        pytest.skip("a network repeats only under the same scikit-learn and SciPy")
    found, recorded = play(case), RECORDED[name_of(case)]
    assert list(found) == list(recorded)
    tolerance = 1e-4 if trained else 1e-9  # training magnifies a processor's last digits
    for column, values in recorded.items():
        np.testing.assert_allclose(found[column], values, tolerance, tolerance, err_msg=column)


def race(reader):
    runs = reader.race()
    return [play_out(simulate(run))[0][:, 0].sum() for run in runs], race_query(runs)


def experiment(reader, sweeps):
    found = reader.experiment("uniform", sweeps)
    return run_experiment(found, jobs=1).summary.total_regret, experiment_query(found)


PAGES = {
    "live": race,
    "compare": lambda reader: experiment(reader, {}),
    "sweep": lambda reader: experiment(reader, {"episodes": "1"}),
}


@pytest.mark.parametrize("form", [0, 1], ids=["copied", "typed"])
@pytest.mark.parametrize("page", PAGES)
def test_a_link_and_the_one_that_the_page_makes_of_it(page, form):
    links, numbers = LINKS[page]
    query = query_of(links[form])
    assert query["v"] == "2"
    for _ in range(2):
        reader = Reader(query)
        found, query = PAGES[page](reader)
        np.testing.assert_allclose(found, numbers, rtol=1e-9)
        assert reader.finish() == []


@pytest.mark.parametrize("config", ["by-hand.toml", "finished/config.toml"])
def test_a_config(config):
    stored = load_results(HERE / "finished")
    assert json.loads(stored.to_json()) == json.loads((HERE / "finished/results.json").read_text())
    pd.testing.assert_frame_equal(run_experiment(HERE / config, jobs=1).curves, stored.curves)


@pytest.mark.parametrize("config", ["by-hand.toml", "finished/config.toml"])
def test_a_finished_folder_runs_nothing_again(config, tmp_path):
    out, counts = shutil.copytree(HERE / "finished", tmp_path / "out"), []
    run_experiment(HERE / config, out, progress=lambda done, total: counts.append((done, total)))
    assert counts == [(24, 24)]
    for name in ("config.toml", "summary.csv", "curves.csv"):
        assert (out / name).read_bytes() == (HERE / "finished" / name).read_bytes()
    assert load_results(out) == load_results(HERE / "finished")


def test_a_half_finished_folder_of_plug_ins_resumes(tmp_path, registries):
    for name in ("my_bonus", "my_env", "my_oracle"):
        load_plugin(HERE / f"plugins/{name}.py")
    out, counts = shutil.copytree(HERE / "half-finished", tmp_path / "out"), []
    run_experiment(out / "config.toml", out, jobs=1, progress=lambda done, _: counts.append(done))
    assert counts == [2, 3, 4]
    expected = pd.read_csv(HERE / "half-finished.csv")
    pd.testing.assert_frame_equal(pd.read_csv(out / "summary.csv"), expected, rtol=1e-9)
