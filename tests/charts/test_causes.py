"""What the charts of causes, and the drawings of worlds, claim."""

import numpy as np
import pytest

from cmdp_core import load_env, make_env, run_experiment
from cmdp_core.charts import causes, sweeps
from cmdp_core.charts.sweep_axes import stored_landmarks
from cmdp_core.envs.assumptions import assumptions
from cmdp_core.envs.importers.writer import to_csv
from cmdp_core.experiments import statistics

BASE = {"format": 3, "episodes": 100, "seeds": 2, "split": True, "env": {"name": "fishing"}}


@pytest.mark.parametrize(
    "sweep", [{"agent.resolution": [1, 4]}, {"agent.oracle": ["linear", "tabular"]}]
)
def test_a_sweep_stacks_its_causes_up_to_the_total(sweep):
    results = run_experiment(BASE | {"agents": [{"name": "uc3rl"}], "sweep": sweep}, jobs=1)
    (chart,) = sweeps.sweep_charts(results, stored_landmarks(results))
    traces = {trace["name"]: trace for trace in chart.figure["data"]}
    means = results.summary.groupby(next(iter(sweep))).mean(numeric_only=True)
    np.testing.assert_allclose(traces["not yet learned"]["y"], means.regret_unlearned)
    top = means.regret_exploring if traces["exploring"]["type"] == "bar" else means.total_regret
    np.testing.assert_allclose(traces["exploring"]["y"], top)
    (curve,) = (trace for trace in traces.values() if "error_y" in trace)
    lows = np.subtract(curve["y"], curve["error_y"]["arrayminus"])
    np.testing.assert_allclose(lows, results.table().low, atol=1e-4)  # cut off at 0
    if "agent.resolution" in sweep:
        coarse, fine = traces["with unlimited data"]["y"]
        assert coarse > 10 * fine


def test_only_learners_with_an_estimate_get_a_bar():
    results = run_experiment(BASE | {"agents": [{"name": "greedy"}, {"name": "uniform"}]}, jobs=1)
    (chart,) = causes.causes_chart(statistics.groups(results)[()])
    unlearned, exploring = (trace["x"] for trace in chart.figure["data"][:2])
    assert np.add(unlearned, exploring) == pytest.approx([results.summary.total_regret[:2].mean()])
    assert "no estimate" in chart.caption


def test_the_sea_comes_back_from_its_table_unmirrored(tmp_path):
    sea = make_env("sailing")
    (tmp_path / "sea.csv").write_text(to_csv(sea), "utf-8")
    again = (env := load_env(tmp_path / "sea.csv")).drawing
    assert {row["Here"] for row in assumptions(env) if "Model" in row["Assumption"]} <= {
        "not checked",
        "✓\u00a0holds",
    }
    np.testing.assert_array_equal([again.x, again.y], [sea.drawing.x, sea.drawing.y])


def test_a_weaker_wind_has_smaller_arrows():
    strong, weak = (make_env("sailing", wind=wind).drawing.signs[0][1][1] for wind in (0.4, 0.1))
    assert strong == pytest.approx(4 * weak)
