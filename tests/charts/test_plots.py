"""Figures are valid Plotly, hold no NaN, and show the right numbers."""

import json

import plotly.graph_objects as go
import pytest

from cmdp_core import make_env, run_experiment
from cmdp_core.charts import comparison, sweeps, theory, world
from cmdp_core.charts.grids import quickest_policy
from cmdp_core.charts.sweep_axes import stored_landmarks
from cmdp_core.common.words import number
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.experiments import statistics
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.links.study import Study
from cmdp_core.theory.audit import audit
from cmdp_core.theory.statements import STATEMENTS

WORLDS = [f"env={name}" for name in ENVIRONMENTS]
WORLDS += ["env=random&horizon=1&states=1&actions=1&candidates=1", "contexts=continuous&horizon=70"]


def assert_valid(*charts):
    for chart in charts:
        assert chart.title and chart.caption
        assert json.dumps(chart.figure, allow_nan=False)
        assert go.Figure(chart.figure).data


@pytest.mark.parametrize("query", WORLDS)
def test_charts_of_a_world(query):
    spec = Reader(query_of(query)).run()
    env = spec.env.build()
    assert_valid(
        world.policy_chart(env, 0),
        world.values_chart(env, 0),
        *(world.class_charts(env, 0) if env.prior.n_candidates else ()),
    )


def experiment(**config):
    agents = [{"name": "linear-ii"}, {"name": "greedy"}]
    return run_experiment(
        {"episodes": 20, "seeds": 3, "env": {"name": "lock"}, "agents": agents} | config
    )


def test_one_seed_has_no_band_and_says_why():
    (runs,) = statistics.groups(experiment(seeds=1)).values()
    chart = comparison.curves_chart(runs, x="steps", log=True)
    assert_valid(chart, comparison.seeds_chart(runs, log=True))
    assert [trace["x"][-1] for trace in chart.figure["data"]] == [20 * 36, 20 * 8]
    assert statistics.ONE_SEED in chart.caption
    assert "nan" not in str(comparison.standings_table(runs, "greedy"))


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize(
    "sweep",
    [
        {"agent.bonus": [1, 0, 1e-6]},
        {"env.reward_noise": ["none", "bernoulli"]},
        {"episodes": [20]},
        {"agent.bonus": [0, 1e-6, 1], "agent.ridge": [1e-4, 1]},
    ],
    ids=str,
)
def test_sweep_charts(sweep, seeds):
    results = experiment(sweep=sweep, seeds=seeds)
    charts = sweeps.sweep_charts(results, stored_landmarks(results))
    assert_valid(*charts)
    if "agent.bonus" in sweep:
        assert [trace["name"] for trace in charts[0].figure["data"][-2:]] == [
            "default",
            "paper's value",
        ]


def test_a_sweep_of_episodes_shows_the_fitted_exponent_beside_the_theorems():
    agents = [{"name": "uniform"}, {"name": "uc3rl"}]
    first, second = sweeps.exponents_table(experiment(agents=agents, sweep={"episodes": [50, 200]}))
    assert (first["Fitted exponent"], second["Theorem's exponent"]) == ("1.00", "0.5")


@pytest.mark.parametrize(
    "query",
    ["env=traffic", "preset=No bonus&episodes=1", "env=random&model=general", "oracle=linear"],
)
def test_theory_charts(query):
    study = Study.read(Reader(query_of("episodes=20&" + query)))
    result, env = audit(study.runs()), study.env.build()
    assert_valid(theory.bounds_chart(env.horizon, result), theory.optimism_chart(result))
    bounds = theory.bounds_chart(env.horizon, result)
    assert ("marked T" in bounds.caption) == bool(bounds.figure["layout"]["annotations"])
    if result.checks["price"].note:
        highest = number(result.checks["price"].sides[:, 0].max())
        assert result.checks["price"].note.endswith(f"reaches {highest}.")
    drawn = [key for key, check in result.checks.items() if len(check.sides)]
    assert_valid(*(theory.sides_chart(STATEMENTS[key], result.checks[key]) for key in drawn))


def test_the_optimal_policy_shown_does_not_dawdle():
    mdp = make_env("frozenlake").mdp(0)  # on firm ice, waiting costs nothing at first
    occupancy = mdp.occupancy(quickest_policy(mdp.solve().q))
    assert (occupancy * mdp.rewards).sum(axis=(1, 2)).tolist() == [0] * 5 + [1] + [0] * 14


def test_no_regret_at_all_is_drawn_at_zero():
    config = {"env": {"name": "lock", "horizon": 1}, "agents": [{"name": "uniform"}], "seeds": 2}
    runs = statistics.groups(run_experiment(config | {"episodes": 5}))[()]
    curves, seeds = comparison.curves_chart(runs, log=True), comparison.seeds_chart(runs, log=True)
    assert "type" not in curves.figure["layout"]["yaxis"] | seeds.figure["layout"]["xaxis"]
    assert seeds.figure["data"][0]["x"] == [0, 0]
