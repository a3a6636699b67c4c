"""Tuning, the order in experiments, and what goes into a paper."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from cmdp_core import UC3RL, InputError, load_results, make_env, param, run, run_experiment
from cmdp_core.common.params import Spec
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.grids import ladder
from cmdp_core.links.experiments import COMPARE
from cmdp_core.links.queries import run_query
from cmdp_core.links.reader import Reader
from tests.browser.driver import chromium

RIVER = {"name": "riverswim", "horizon": 5, "states": 3, "contexts": 2}
UNTRIED = [0.05, 0.4, 1.0]


def config(*agents, **more):
    agents = agents or (
        {"name": "optimistic-start", "oracle": "linear", "tune": {"untried": UNTRIED}},
        {"name": "uc3rl", "tune": True},
        {"name": "greedy"},
    )
    sizes = {"episodes": 20, "seeds": 3, "tuning_seeds": 2}
    return {"format": 3, "env": RIVER, "agents": list(agents)} | sizes | more


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    return folder, run_experiment(config(sweep={"order": ["random", "hostile"]}), folder, jobs=1)


def test_it_picks_on_the_tuning_seeds_at_each_point_and_reports_on_the_others(tuned):
    env, (_, results) = make_env(**RIVER), tuned
    for order in ("random", "hostile"):

        def lost(untried, seed, order=order):
            given = {"oracle": "linear", "untried": untried, "order": order}
            return run(env, "optimistic-start", 20, seed, **given).regret.sum()

        means = [np.mean([lost(untried, seed) for seed in (100, 101)]) for untried in UNTRIED]
        tried = results.tuning.query("agent == 'optimistic-start' and order == @order")
        np.testing.assert_allclose(tried["mean"], means)
        (best,) = tried.untried[tried.chosen]
        assert means[UNTRIED.index(best)] == min(means)
        reported = results.summary.query("agent == 'optimistic-start' and order == @order")
        np.testing.assert_allclose(reported.total_regret, [lost(best, seed) for seed in range(3)])
    ladder = results.tuning.query("agent == 'uc3rl' and order == 'random'").bonus
    assert ladder.tolist() == [1.3e-5, 2.5e-5, 5e-5, 1e-4, 2e-4, 4e-4, 8e-4]
    chosen = set(results.tuning.query("chosen").untried.dropna())
    assert ("untried = " in results.stamp) == (len(chosen) == 1)


def test_it_resumes_reruns_from_its_stored_config_and_ignores_the_workers(tuned, tmp_path):
    folder, results = tuned
    shutil.copytree(folder, tmp_path / "resumed")
    for file in sorted((tmp_path / "resumed" / "runs").iterdir())[::3]:
        file.unlink()
    for out, jobs in (("resumed", 1), ("workers", 2)):
        run_experiment(folder / "config.toml", tmp_path / out, jobs=jobs)
        for name in ("summary.csv", "curves.csv", "tuning.csv"):
            assert (tmp_path / out / name).read_bytes() == (folder / name).read_bytes()
    pd.testing.assert_frame_equal(load_results(folder).tuning, results.tuning)
    for change in ({"tuning_seeds": 3}, {"order": "drift"}):
        with pytest.raises(InputError, match=f"{next(iter(change))} differs"):
            run_experiment(config(sweep={"order": ["random", "hostile"]}, **change), folder)


def test_a_best_value_at_the_edge_is_warned_of_in_the_report_too(tmp_path, caplog):
    idle = {"name": "uc3rl", "tune": {"delta": [0.1, 0.2]}, "reward_bonus": 0, "dynamics_bonus": 0}
    edge = {"name": "explore-then-commit", "tune": {"explore": [5, 19, 20]}}
    warnings = run_experiment(config(edge, idle, env={"name": "random"}), tmp_path).warnings
    assert "did best at the least, 5" in warnings[0]
    assert "changed nothing for 'uc3rl'" in warnings[1]
    assert "past the edge" in caplog.text
    assert "past the edge" in (tmp_path / "report.html").read_text()


def test_a_plug_in_is_tuned_in_its_own_setting():
    class Root(UC3RL):
        class Params(UC3RL.Params):
            scale: float = param(0.4, low=0, high=1)

        def bonus(self, counts):
            return self.params.scale / np.sqrt(1 + counts)

    results = run_experiment(config({"name": Root, "tune": True}, {"name": Root}, tuning_seeds=1))
    assert results.tuning.scale.tolist() == [0.16, 0.22, 0.29, 0.4, 0.54, 0.74, 1]
    assert results.labels == ["Root (tune=true)", "Root"]


def test_a_ladder_has_seven_values_within_the_range():
    assert ladder(Spec(low=0, high=1), 1.0) == [0.25, 0.31, 0.4, 0.5, 0.63, 0.79, 1]
    assert ladder(Spec(low=0, annotation=int), 60) == [8, 15, 30, 60, 120, 240, 480]
    assert len(ladder(Spec(low=0, high=1), 0.0)) == 7


@pytest.mark.parametrize(
    ("tune", "more", "message"),
    [
        (True, {"seeds": [3, 101]}, "Seed 101 is among both"),
        (True, {"sweep": {"agent.reward_bonus": [0, 1]}}, "both tuned and swept in reward_bonus"),
        ({"bonsu": [1]}, {}, "Did you mean 'bonus'"),
        ({"bonus": 1}, {}, "needs a list"),
        ({"bonus": [1, -1]}, {}, "bonus = -1 is not allowed"),
        ("yes", {}, "tune = 'yes' is not allowed"),
    ],
)
def test_bad_tuning_is_refused(tune, more, message):
    with pytest.raises(InputError, match=message):
        from_mapping(config({"name": "uc3rl", "tune": tune}, **more))


def test_an_order_and_a_gap_s_contexts_survive_configs_and_links(tmp_path):
    results = run_experiment(config({"name": "uc3rl"}, order=[0], gap=[1]), tmp_path)
    direct = run(make_env(**RIVER), "uc3rl", 20, 2, order=[0], gap=[1])
    assert load_results(tmp_path).summary.average_gap[2] == pytest.approx(direct.gap.mean())
    assert run_experiment(tmp_path / "config.toml").summary.equals(results.summary)
    for order in ("hostile", "1,0", "0.25:0.75,3"):
        link = {"v": "3", "contexts": "continuous", "order": order}
        assert run_query(Reader(link).run())["order"] == order
        query = COMPARE.query(
            COMPARE.read(Reader(link | {"tune": "true", "agents": "uc3rl,greedy"}))
        )
        again = COMPARE.read(Reader(query))
        assert (query["order"], again.grids) == (order, [True, None])


def test_the_difference_from_a_baseline_is_the_paired_t_interval(tuned):
    results = tuned[1]
    totals = results.summary.query("order == 'random'").pivot(
        index="seed", columns="agent", values="total_regret"
    )
    interval = stats.ttest_rel(totals["uc3rl"], totals["greedy"]).confidence_interval()
    row = results.table("greedy").query("agent == 'uc3rl' and order == 'random'").iloc[0]
    assert (row.difference_low, row.difference_high) == pytest.approx(tuple(interval))


def test_a_table_has_a_sweep_in_columns_with_titles_and_the_best_in_bold(tmp_path):
    agents = [
        {"name": "uc3rl"},
        {"name": "epsilon-greedy"},
        {"name": "uniform", "label": "[5%] <&>"},
    ]
    results = run_experiment(config(*agents, sweep={"env.horizon": [3, 4]}))
    latex = results.latex("env.horizon", titles=True, bold=True, baseline="uc3rl")
    _, _, header, _, *rows = latex.splitlines()
    assert header.startswith("Agent & Horizon = 3 & less UC")
    assert latex.isascii()
    assert latex.count(r"\textbf") >= 2
    assert r"\textbf" not in rows[2]
    if shutil.which("pdflatex"):
        start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        (tmp_path / "t.tex").write_text(start + latex + r"\end{document}")
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "t.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.skipif(not chromium(), reason="Plotly's exporter needs Chromium")
def test_a_figure_is_saved_at_a_column_s_width(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", chromium())
    results = run_experiment(config({"name": "uc3rl"}, {"name": "greedy"}))
    results.save(tmp_path / "figure.png")
    assert Image.open(tmp_path / "figure.png").width == 3.25 * 384
    with pytest.raises(InputError, match=r"must end in \.pdf"):
        results.save(tmp_path / "figure.doc")
