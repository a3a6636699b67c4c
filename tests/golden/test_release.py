"""What format 1 stored opens whole, and gives the numbers that it gave."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from cmdp_core import load_results, run_experiment
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.links.study import Study
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.simulation import simulate
from cmdp_core.theory.audit import audit
from tests.golden.cases import HERE, RUNS, name_of, play

RECORDED = json.loads((HERE / "runs.json").read_text())
LINKS = json.loads((HERE / "links.json").read_text())


@pytest.mark.parametrize("case", RUNS, ids=name_of)
def test_a_run(case):
    found, recorded = play(case), RECORDED[name_of(case)]
    assert list(found) == list(recorded)
    for column, values in recorded.items():
        np.testing.assert_allclose(found[column], values, rtol=1e-9, atol=1e-9, err_msg=column)


def audited(reader):
    checks = audit(Study.read(reader).runs()).checks
    released = "change-of-measure dynamics-oracle elliptical linear-i linear-ii optimism potential "
    released += "reward-bonus reward-oracle uc3rl"
    return [side for key in released.split() for side in checks[key].sides[-1]]


def totals(experiment):
    return run_experiment(experiment, jobs=1).summary.total_regret


PAGES = {
    "live": lambda reader: [play_out(simulate(reader.run()))[0][:, 0].sum()],
    "environments": lambda reader: [reader.env().build().mdp(7).solve().value],
    "compare": lambda reader: totals(reader.experiment("uniform", {})),
    "sweep": lambda reader: totals(reader.experiment("uniform", {"episodes": "1"})),
    "theory": audited,
}


@pytest.mark.parametrize("page", PAGES)
def test_a_link(page):
    link, numbers = LINKS[page]
    query = {k: v for k, v in query_of(link).items() if k not in ("episode", "context")}
    assert query["v"] == "1"
    reader = Reader(query)
    np.testing.assert_allclose(PAGES[page](reader), numbers, rtol=1e-9)
    assert reader.finish() == []


def test_a_config_with_no_format():
    stored = load_results(HERE / "finished")
    pd.testing.assert_frame_equal(run_experiment(HERE / "by-hand.toml").curves, stored.curves)


@pytest.mark.parametrize("name", ["finished", "results-only"])
def test_results_open_whole(name):
    stored = load_results(HERE / name)
    assert json.loads(stored.to_json()) == json.loads((HERE / name / "results.json").read_text())
    again = run_experiment(HERE / name / "config.toml")
    pd.testing.assert_frame_equal(again.summary, stored.summary, rtol=1e-9)


@pytest.mark.parametrize("config", ["by-hand.toml", "finished/config.toml"])
def test_a_finished_folder_runs_nothing_again(config, tmp_path):
    out, counts = shutil.copytree(HERE / "finished", tmp_path / "out"), []
    run_experiment(HERE / config, out, progress=lambda done, total: counts.append((done, total)))
    assert counts == [(16, 16)]
    for name in ("config.toml", "summary.csv", "curves.csv", "results.json"):
        assert (out / name).read_bytes() == (HERE / "finished" / name).read_bytes()


def test_a_half_finished_folder_with_a_table_and_a_plug_in_resumes(tmp_path, registries):
    load_plugin(HERE / "plugins/my_agent.py")
    out, counts = shutil.copytree(HERE / "half-finished", tmp_path / "out"), []
    run_experiment(out / "config.toml", out, progress=lambda done, _: counts.append(done))
    assert counts == [3, 4, 5, 6]
    expected = pd.read_csv(HERE / "half-finished.csv")
    pd.testing.assert_frame_equal(pd.read_csv(out / "summary.csv"), expected, rtol=1e-9)
