"""Tables as they are published, with their known values."""

import io
import itertools
import random
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import openpyxl
import pytest

from cmdp_core import (
    InputError,
    Simulation,
    best_single_policy,
    from_gymnasium,
    load_env,
    make_env,
    run,
    run_experiment,
)
from cmdp_core.common import limits
from cmdp_core.envs.importers.writer import to_csv
from tests.conftest import ROOT
from tests.envs.test_tables import load
from tests.helpers import HEADER, best_value, mean_regret

SAVED = Path(__file__).with_name("saved")
COSTS = (ROOT / "examples/costs.csv").read_text()
COSTS_VALUE = -3.759765625
SHOP = f"""{HEADER}
c,empty,order,full,1,-1
c,full,sell,empty,0.5,4
c,full,sell,full,0.5,0
c,full,order,full,1,-1
"""


@pytest.mark.parametrize(
    "header",
    [
        "state,action,next_state,probability,cost",
        "idstatefrom,idaction,idstateto,probability,Costs",
        "from,a,to,prob,cost",
        "s,a,s',p,cost",
    ],
)
def test_the_solvers_headers_and_costs(header):
    env = load(header + COSTS[COSTS.index("\n") :])
    assert best_value(env) == pytest.approx(COSTS_VALUE)
    assert len(env.contexts) == 1 and "for minus the reward" in env.notices[0]


def test_a_columns_own_name_goes_before_another_spelling():
    env = load(f"{HEADER},cost,to\nc,s,a,s,1,1,9,x", horizon=1)
    assert (best_value(env), env.notices) == (1, ("Ignored the column(s) 'cost', 'to'.",))


@pytest.mark.parametrize("barred", [None, "-inf", "−∞", "-1e20", "-1.7e308", "-999999999"])
def test_an_empty_shop_cannot_sell(barred):
    env = load(SHOP + f"c,empty,sell,empty,1,{barred}" * bool(barred), horizon=3)
    assert best_value(env) == pytest.approx(1.5)
    assert "'sell' in 'empty'" in env.notices[0]
    assert env.mdp(0).solve().policy[:, 0, 0].tolist() == [1, 1, 1]
    assert load(to_csv(env)).mdp(0).rewards == pytest.approx(env.mdp(0).rewards)


def test_large_costs_are_still_costs():
    env = load(f"{HEADER}\nc,s,a,s,1,-3e9\nc,s,b,s,1,-2e9\nc,s,d,s,1,-9e11", horizon=1)
    assert best_value(env) == pytest.approx(-2e9)
    assert "Unavailable" not in str(env.notices)


def test_numbers_as_labels():
    assert best_value(load(f"{HEADER}\nc,0,go,1.0,1,0\nc,1,go,1.0,1,1")) == 11
    assert load(f"{HEADER}\nc,1.1,go,1.10,1,0\nc,1.10,go,007,1,1").states == ("1.1", "1.10", "007")


@pytest.mark.parametrize(("row", "column"), list(itertools.product(range(1, 12), (0, 1))))
def test_a_misspelt_label_is_found(row, column):
    rows = [line.split(",") for line in COSTS.split()]
    right = rows[row][column]
    rows[row][column] = right[0] + right[2] + right[1] + right[3:]
    with pytest.raises(InputError, match=f"Row {row + 1}: .* Did you mean '{right}'"):
        load("\n".join(map(",".join, rows)))


def test_actions_that_are_alike_on_purpose_are_no_slips():
    text = f"{HEADER}\nc,A,to B,B,1,1\nc,B,to A,A,1,0\nc,C,to B,B,1,0\nc,C,order 1,C,1,0"
    assert load(text + "\nc,A,order 1,A,1,0\nc,B,order 2,B,1,0").n_actions == 4


def wide(states, reach):
    rows = [f"c,s0,a,s{to},{1 / reach},0" for to in range(1, reach + 1)]
    rows += [f"c,s{s},a,s{s},1,{s % 2}" for s in range(1, states)]
    return "\n".join([HEADER, *rows, *(f"c,s{s},b,s0,1,0" for s in range(states))])


def test_memory_follows_the_rows():
    load(wide(20, 8)).mdp(0).solve()  # loading the kernels takes memory too
    tracemalloc.start()
    value = best_value(load(wide(2000, 800), horizon=5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(4 / 2 + 2 / 4) and peak < 8e6


def test_the_compact_layout_is_the_same_world(monkeypatch):
    text = wide(30, 20) + "\n" + wide(30, 10).replace("c,", "d,").partition("\n")[2]
    padded = load(text, horizon=4)
    monkeypatch.setattr(limits, "STORED", 50_000)
    compact = load(text, horizon=4)
    assert compact.prior.n_candidates == 0 and compact.mdp(0).dynamics.emission.size == 60
    uniform, values = np.full((4, 30, 2), 0.5), np.random.default_rng(0).random((4, 30))
    for ours, theirs in ((compact.mdp(c), padded.mdp(c)) for c in (0, 1)):
        np.testing.assert_allclose(ours.transitions, theirs.transitions)
        np.testing.assert_allclose(ours.solve().q, theirs.solve().q)
        np.testing.assert_allclose(ours.occupancy(uniform), theirs.occupancy(uniform))
        np.testing.assert_allclose(ours.future(values), theirs.future(values))
    assert best_single_policy(compact).value == pytest.approx(best_single_policy(padded).value)
    sim = Simulation(compact, "uniform", 60)
    for episode in (sim.step() for _ in range(60)):
        states, actions, _, arrivals = episode.samples
        assert padded.mdp(episode.context).transitions[0, states, actions, arrivals].all()


def book(sheets, hidden=()):
    made, out = openpyxl.Workbook(), io.BytesIO()
    made.remove(made.active)
    for name, text in sheets.items():
        sheet = made.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for line in text.split():
            sheet.append(line.split(","))
    made.save(out)
    return out.getvalue()


def test_sheets():
    one = f"{HEADER}\n{{}},s,a,s,1,{{}}".format
    env = load(book({"draft": one("c", 0.1), "final": one("c", 0.7)}, ["draft"]), horizon=1)
    assert best_value(env) == 0.7 and "'draft' (hidden, 2 rows)" in env.notices[0]
    with pytest.raises(InputError, match="lacks the column 'probability'"):
        load(book({"draft": COSTS, "final": COSTS.replace("probab", "probib")}, ["draft"]))
    env = load(book({"x": one("c", 0.1), "y": one("d", 0.2), "z": one("c", 0.3)}), horizon=1)
    assert [best_value(env, at) for at in env.contexts] == [0.1, 0.2]
    assert "sheet 'z' the context(s) 'c'" in env.notices[0]
    assert load(book({"summer": COSTS, "winter": COSTS})).context_labels == ("summer", "winter")
    with pytest.raises(InputError, match="Sheet 'y', row 2: reward 'lots'"):
        load(book({"x": one("c", 0.1), "y": one("d", "lots")}))
    with pytest.raises(InputError, match=r"Row 2: reward is a formula .* recalculate"):
        load(book({"x": one("c", "=1/2")}))


@pytest.mark.parametrize("file", sorted(SAVED.iterdir()), ids=lambda file: file.name)
def test_files_that_libreoffice_saved(file):
    """The workbook has a hidden draft, merged states, and formulas."""
    assert best_value(load_env(file)) == pytest.approx(COSTS_VALUE)


@pytest.mark.parametrize(
    "env",
    [make_env("traffic"), make_env("sailing", size=3, horizon=3), make_env("lock"), load(COSTS)],
    ids=lambda env: env.name,
)
def test_a_download_comes_back_the_same_in_any_order(env):
    header, *rows = to_csv(env).splitlines()
    random.Random(0).shuffle(rows)
    back = load("\n".join([header, *rows]))
    for name in ("horizon", "start_state", "states", "actions", "context_labels", "reward_scale"):
        assert getattr(back, name) == getattr(env, name)
    assert best_value(back, -1) == pytest.approx(best_value(env, -1))
    np.testing.assert_allclose(back.mdp(0).rewards, env.mdp(0).rewards, atol=1e-14)


def inventory():
    """Stock up to 4, with demand that follows the day's temperature. An order must fit."""
    rows = [f"{HEADER},feature_temperature"]
    for degrees, stock, order in itertools.product(range(0, 40, 2), range(5), range(3)):
        held, demand = stock + order, 0.1 + degrees / 45
        for sold, share in ((min(held, 2), demand), (0, 1 - demand)) if held < 5 else ():
            profit = 50 * sold - 20 * order - 4 * held
            rows += [
                f"day {degrees},{stock},order {order},{held - sold},{share},{profit},{degrees}"
            ]
    return load("\n".join(rows), horizon=6)


@pytest.mark.parametrize(
    "make",
    [
        lambda: load(COSTS),
        lambda: load_env(ROOT / "examples/machine.csv"),
        lambda: from_gymnasium([gymnasium.make("CliffWalking-v1")], horizon=20),
        inventory,
    ],
    ids=["costs", "machine", "cliff", "inventory"],
)
def test_a_table_is_learned_by_default(make):
    env = make()
    assert mean_regret(env, "uc3rl", 3) <= mean_regret(env, "uniform", 1) / 5


def test_numbers_let_the_learner_generalise():
    env = inventory()
    assert env.prior.vector(3).tolist() == [6] and env.space.axes == ["temperature"]
    own, apart = (
        mean_regret(env, "uc3rl", 3, 300, **given) for given in ({}, {"oracle": "tabular"})
    )
    assert own < apart / 1.5


def test_rows_are_known_successors_only_if_the_user_says_so():
    assert load(COSTS).prior.successors.possible.sum() == 4 * 2 * 4
    assert load(COSTS, known_successors=True).prior.successors.possible.sum() == 11


def test_the_list_is_made_only_when_it_is_asked_for():
    env, listed = load(COSTS), load(COSTS, candidates=32)
    assert Simulation(env, "uc3rl").spec.agent.oracle.name == "linear"
    assert "_family" not in vars(env.prior._candidates)
    assert run(env, "uc3rl", 50, oracle="finite").equals(run(listed, "uc3rl", 50))
    assert run(load(COSTS, realizable=True), "greedy", 50).equals(run(listed, "greedy", 50))


def test_results_also_come_in_the_tables_units():
    file = ROOT / "examples/costs.csv"
    result = run(load_env(file), "uniform", 10)
    worth = result.value_original + result.regret_original
    np.testing.assert_allclose(worth, COSTS_VALUE)
    config = {"env": {"file": file}, "agents": [{"name": "uniform"}], "episodes": 10, "seeds": 1}
    results = run_experiment(config)
    assert results.summary.total_regret[0] == pytest.approx(result.regret.sum())
    for found in (results.summary.total_regret_original[0], results.table()["mean"][0]):
        assert found == pytest.approx(20 * result.regret.sum())
    assert results.plot().layout.yaxis.title.text == "Cumulative regret (your units)"
