"""Several worlds in one experiment, and its figure and table."""

import tomllib

import numpy as np
import pytest
from scipy import stats

from cmdp_core import InputError, load_results, make_env, run, run_experiment
from cmdp_core.experiments.files import from_mapping, read_config
from cmdp_core.experiments.stored import stored_toml
from cmdp_core.links.experiments import COMPARE, SWEEP
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.links.values import typed_values
from tests.conftest import ROOT

LABEL = r"[50%] a_b & <c> $x$"
CONFIG = {
    "episodes": 30,
    "seeds": 3,
    "envs": [
        {"name": "sailing", "size": 3, "label": "pond"},
        {"name": "lock", "agents": [{"name": "uc3rl", "dynamics_bonus": 0.5}]},
        {"file": ROOT / "examples/costs.csv"},
    ],
    "agents": [{"name": "uc3rl"}, {"name": "greedy", "label": LABEL}],
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    out = tmp_path_factory.mktemp("worlds")
    run_experiment(CONFIG, out, jobs=1)
    return out


def test_each_world_gets_its_own_defaults_and_values(stored):
    summary = load_results(stored).summary.set_index(["env", "agent", "seed"]).total_regret
    for world, env, given in (
        ("pond", make_env("sailing", size=3), {}),
        ("lock", make_env("lock"), {"dynamics_bonus": 0.5}),
    ):
        expected = run(env, "uc3rl", 30, 2, **given).regret.sum()
        assert summary[world, "uc3rl", 2] == pytest.approx(expected)


def test_the_stored_config_resumes_and_another_is_refused(stored):
    counts = []
    run_experiment(stored / "config.toml", stored, progress=lambda *done: counts.append(done))
    assert counts == [(18, 18)]
    assert (stored / "curves.csv").read_text().startswith("env,agent,seed,episode,")
    with pytest.raises(InputError, match="envs differs"):
        run_experiment(CONFIG | {"envs": CONFIG["envs"][:2]}, stored)


def test_the_table_and_the_figure(stored):
    results = load_results(stored)
    totals = results.summary.query("env == 'pond' and agent == 'uc3rl'").total_regret
    low, high = stats.t.interval(0.95, 2, totals.mean(), stats.sem(totals))
    row = results.table().iloc[0]
    assert row[["mean", "low", "high"]].tolist() == pytest.approx(
        [totals.mean(), max(low, 0), high]
    )
    figure = results.plot()
    assert [note.text for note in figure.layout.annotations] == ["pond", "lock", "table"]
    assert figure.data[2].y[-1] == pytest.approx(totals.mean())
    assert sum(bool(trace.showlegend) for trace in figure.data) == 2
    lines = results.latex().splitlines()
    assert lines[2] == r"agent & pond & lock & table \\"
    assert lines[5].startswith(r"{}[50\%] a\_b \& \ensuremath{<}c\ensuremath{>} \$x\$ & ")


def test_the_figure_of_a_sweep():
    sweep = {"agent.bonus": [0, 1e-4], "env.horizon": [3, 4]}
    config = CONFIG | {"envs": ["lock", "riverswim"], "agents": [{"name": "uc3rl"}], "sweep": sweep}
    results = run_experiment(config | {"seeds": 1})
    assert sum(trace.type == "heatmap" for trace in results.plot().data) == 2
    assert len(results.table()) == 8 and np.isnan(results.table().low).all()


def test_a_link_carries_several_worlds():
    reader = Reader(query_of("v=2&env=lock&agents=uc3rl,greedy&1.delta=0.1&w2.env=sailing"))
    experiment = COMPARE.read(reader)
    assert reader.finish() == []
    assert experiment.more[0].agents["uc3rl"].values()["delta"] == 0.1
    again = COMPARE.read(Reader(COMPARE.query(experiment)))
    assert (
        stored_toml(again)
        == stored_toml(experiment)
        == stored_toml(from_mapping(tomllib.loads(stored_toml(again))))
    )
    refused = Reader(query_of("env=lock&agents=never-learns&w2.env=sailing"))
    assert not COMPARE.read(refused).more and "On the world 'sailing'" in refused.finish()[0]


def test_a_label_leaves_out_what_is_swept():
    link = "agents=uc3rl,uc3rl&2.reward_bonus=1&2.delta=0.1&sweep.agent.bonus=0,1"
    labels = SWEEP.read(Reader(query_of(link))).agents
    assert list(labels) == ["uc3rl", "uc3rl (delta=0.1)"]


def test_the_config_of_the_docs_table():
    assert read_config(ROOT / "examples/worlds.toml").count == 7 * 11 * 20


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("250, 1,500", "250 1500"),
        ("250,500,1000", "250 500 1000"),
        ("1,000", "1000"),
        ("0; 1e-4\n0.5,", "0 1e-4 0.5"),
        ("100,200,400", None),
        ("0,5; 1,5", None),
    ],
)
def test_a_sweeps_values_as_they_are_typed(typed, values):
    if values:
        assert typed_values(typed) == values.split()
    else:
        with pytest.raises(InputError, match="one value or several"):
            typed_values(typed)
