"""Running experiments: the same anywhere, resumable, and never over other results."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cmdp_core import InputError, load_results, make_env, run, run_experiment
from cmdp_core.experiments import statistics
from cmdp_core.experiments.files import from_mapping, read_config
from cmdp_core.experiments.results import parse_results
from cmdp_core.experiments.stored import stored_toml
from cmdp_core.export.report import report_html
from cmdp_ui.server.jobs import Job
from tests.conftest import ROOT
from tests.helpers import CLI, command

CONFIG = {
    "episodes": 60,
    "seeds": 4,
    "gap": True,
    "env": {"name": "riverswim", "reward_noise": "bernoulli"},
    "agents": [{"name": "linear-ii", "label": "=1+1"}, {"name": "greedy"}],
    "sweep": {"env.horizon": [8, 12]},
}
LONG = {"episodes": 3000, "seeds": 16, "env": {"name": "riverswim"}, "agents": [{"name": "uc3rl"}]}


def same(first, second):
    pd.testing.assert_frame_equal(first.summary, second.summary, check_exact=True)
    pd.testing.assert_frame_equal(first.curves, second.curves, check_exact=True)


@pytest.fixture(scope="module")
def long_results():
    return run_experiment(LONG, jobs=1)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def reference():
    return run_experiment(CONFIG, jobs=1)


def test_a_row_is_the_run_that_it_names(reference):
    row = reference.summary.iloc[9]
    assert list(reference.summary)[:4] == ["agent", "seed", "env.horizon", "total_regret"]
    assert (row.agent, row.seed, row["env.horizon"]) == ("=1+1", 1, 12)
    alone = run(make_env("riverswim", reward_noise="bernoulli"), "linear-ii", 60, 1, gap=True).iloc[
        -1
    ]
    assert (row.total_regret, row.average_gap) == (alone.cumulative_regret, alone.average_gap)
    assert (row.trajectories, row.steps) == (720, 4680)


def test_the_same_with_two_workers_and_from_a_script_without_a_guard(reference, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"import cmdp_core\ncmdp_core.run_experiment({CONFIG}, 'out', jobs=2)\n")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=200)
    same(load_results(tmp_path / "out"), reference)
    assert (tmp_path / "out/summary.csv").read_text().split()[1].startswith("'=1+1,0,8,")
    assert stored_toml(read_config(tmp_path / "out/config.toml")) == stored_toml(
        from_mapping(CONFIG)
    )
    assert (tmp_path / "out/report.html").stat().st_size > 10**6


def test_the_same_from_the_app(reference):
    job = Job(from_mapping(CONFIG), {})
    wait_until(lambda: job.watch() or job.finished)
    same(job.results(job.done), reference)


def test_a_job_stops_when_its_viewer_leaves_and_resumes():
    job = Job(from_mapping(LONG), {})
    wait_until(lambda: job.watch() or job.done)
    job.watchers.leave()
    wait_until(lambda: not job._running)
    assert 0 < job.done < 16
    wait_until(lambda: job.watch() or job.finished)
    assert [record.seed for record in job.results(job.done).records] == list(range(16))


def test_a_killed_run_resumes(long_results, tmp_path):
    (tmp_path / "c.toml").write_text(stored_toml(from_mapping(LONG)))
    arguments, runs = ["run", "c.toml", "--out", "out", "--jobs", "1"], tmp_path / "out/runs"
    with subprocess.Popen([*CLI, *arguments], cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: len(list(runs.glob("*.json"))) >= 3)
        process.kill()
    assert not (tmp_path / "out/summary.csv").exists()
    damaged, *kept = sorted(runs.glob("*.json"))
    damaged.write_text('{"index": 0, "lab')
    stamps = [file.stat().st_mtime_ns for file in kept]
    assert command(*arguments, cwd=tmp_path).returncode == 0
    assert [file.stat().st_mtime_ns for file in kept] == stamps
    same(load_results(tmp_path / "out"), long_results)


def test_other_results_are_never_overwritten(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text((ROOT / "examples/machine.csv").read_text())
    config = {
        "format": 2,
        "episodes": 5,
        "seeds": 1,
        "env": {"file": table},
        "agents": [{"name": "uc3rl"}],
    }
    first = run_experiment(config, tmp_path / "out")
    files = {file: file.read_bytes() for file in (tmp_path / "out").rglob("*.*")}
    same(run_experiment(tmp_path / "out/config.toml", tmp_path / "out"), first)
    with pytest.raises(InputError, match=r"another config \(episodes differs"):
        run_experiment(config | {"episodes": 6}, tmp_path / "out")
    table.write_text(table.read_text().replace("0.35", "0.36"))
    with pytest.raises(InputError, match="a table or plug-in differs"):
        run_experiment(config, tmp_path / "out")
    assert files == {file: file.read_bytes() for file in (tmp_path / "out").rglob("*.*")}
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already holds summary\.csv"):
        run_experiment(config, tmp_path)
    with pytest.raises(InputError, match="Cannot use the folder"):
        run_experiment(config, table)


def test_a_dask_cluster_survives_a_killed_worker(long_results):
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        victim = cluster.workers[0].pid

        def kill_midway(done, total):
            if done == 3:
                os.kill(victim, signal.SIGKILL)

        results = run_experiment(LONG, scheduler=cluster.scheduler_address, progress=kill_midway)
        assert cluster.workers[0].pid != victim
    same(results, long_results)


def test_the_command_reports_bad_input_without_a_traceback(tmp_path):
    (tmp_path / "c.toml").write_text("episods = 3")
    result = command("run", "c.toml", "--out", "out", cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "Did you mean 'episodes'" in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_example_config_is_valid():
    assert read_config(ROOT / "examples/compare.toml").count == 120


def test_the_interval_is_students():
    samples = np.array([10.0, 12, 11, 15, 9])
    _, low, high = statistics.estimate(samples)
    assert (low, high) == pytest.approx(stats.ttest_1samp(samples, 0).confidence_interval())
    assert statistics.estimate([3.0]) == (3, None, None)


def test_exponent_and_share_of_seeds_won(reference):
    x = np.array([0, 1, 4, 16])
    assert statistics.exponent(x, 3 * np.sqrt(x)) == pytest.approx(0.5)
    assert statistics.exponent(x, 0 * x) is None

    def records(totals):
        return [
            reference.records[0].model_copy(update={"seed": s, "regret": [t]}) for s, t in totals
        ]

    ours, theirs = records([(0, 1), (1, 5), (2, 3), (9, 0)]), records([(2, 4), (1, 5), (0, 0.5)])
    assert statistics.share_beating(ours, theirs) == pytest.approx(1.5 / 3)


@given(st.data())
def test_damaged_results_give_a_report_or_our_error(reference, data):
    raw = json.loads(reference.to_json())
    node = raw
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([0, -1, "x", [], {}, float("nan"), 1e300, [1], True]))
    with suppress(InputError):
        assert report_html(parse_results(json.dumps(raw).encode()))
