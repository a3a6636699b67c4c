"""A researcher's own agents and environments."""

import runpy

import numpy as np
import pandas as pd
import pytest

from cmdp_core import (
    Agent,
    Blueprint,
    Environment,
    InputError,
    Params,
    Plan,
    Simulation,
    check_agent,
    check_env,
    run,
)
from cmdp_core.envs.builtin.riverswim import RiverSwim
from cmdp_core.envs.features import mixture_maps
from cmdp_core.experiments.plugins import load_plugin
from tests.conftest import ROOT
from tests.helpers import command

AGENT, ENV = ROOT / "examples/my_agent.py", ROOT / "examples/my_env.py"


@pytest.mark.parametrize("example", [AGENT, ENV], ids=lambda path: path.name)
def test_an_example_runs_and_learns(example, capsys):
    runpy.run_path(example, run_name="__main__")
    assert 0 < float(capsys.readouterr().out) < 150


def test_plug_ins_reach_the_workers(tmp_path):
    config = 'episodes = 20\nseeds = 2\n[env]\nname = "corridor"\nslip = 0.2\n'
    (tmp_path / "c.toml").write_text(config + '[[agents]]\nname = "counting"\nscale = 2')
    plugins = ["--plugin", AGENT, "--plugin", ENV]
    result = command("run", "c.toml", "--out", "out", "--jobs", 2, *plugins, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    agent, env = runpy.run_path(AGENT)["Counting"], runpy.run_path(ENV)["Corridor"](slip=0.2)
    expected = [run(env, agent, 20, seed, scale=2).regret.sum() for seed in (0, 1)]
    assert list(pd.read_csv(tmp_path / "out/summary.csv").total_regret) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "defines no agent"),
        ("\n1 / 0", "line 2, raised ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("import cmdp_core\nclass A(cmdp_core.Agent): name = 'uc3rl'", "'uc3rl' is taken"),
        ("import cmdp_core\nclass A(cmdp_core.Agent): name = 'a,b'", "must be letters"),
    ],
)
def test_a_wrong_plug_in_is_refused(source, message, tmp_path, registries):
    (tmp_path / "p.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load_plugin(tmp_path / "p.py")


def one_action(agent, action):
    return Plan(np.eye(2)[np.full(agent.prior.shape[:2], action)])


def counting_plans(self, context, episode):
    self.calls = getattr(self, "calls", 0) + 1
    return one_action(self, self.calls % 2)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (Agent.plan, "must define plan"),
        (lambda self, c, t: np.ones(3), "must return a Plan"),
        (lambda self, c, t: Plan(np.ones((2, 2))), r"shape \(2, 2\)"),
        (lambda self, c, t: Plan(np.ones(self.prior.shape)), "sum to 1"),
        (lambda self, c, t: Plan(np.full(self.prior.shape, np.nan)), "NaN"),
        (lambda self, c, t: one_action(self, np.random.default_rng().integers(2)), "one seed"),
        (counting_plans, "peek alters the run"),
        (lambda self, c, t: self.missing, "line .* raised AttributeError"),
    ],
)
def test_check_agent_says_what_is_wrong(plan, message):
    with pytest.raises(InputError, match=message):
        check_agent(type("Mine", (Agent,), {"plan": plan}))


def tables(params, moves=1.0, reward=0.5, count=None):
    shape = (count or params.models, 1, 1, 1)
    return Blueprint.from_tables(np.full((*shape, 1), moves), np.full(shape, reward))


def false_features(self, params, rng):
    blueprint = RiverSwim.build(self, params, rng)
    blueprint.features["linear-i"] = mixture_maps(6, 2)["linear-ii"]
    return blueprint


@pytest.mark.parametrize(
    ("base", "build", "message"),
    [
        (Environment, Environment.build, "must define build"),
        (Environment, lambda self, p, rng: None, "must return a Blueprint"),
        (Environment, lambda self, p, rng: tables(p, moves=0.9), "state 0, action 0 sum to 0.9"),
        (Environment, lambda self, p, rng: tables(p, reward=2), "is 2; it must be from 0 to 1"),
        (Environment, lambda self, p, rng: tables(p, count=2), "has 2 candidates"),
        (
            Environment,
            lambda self, p, rng: tables(p, reward=np.random.default_rng().random()),
            "differ",
        ),
        (RiverSwim, false_features, "not linear in the features of linear-i"),
    ],
)
def test_check_env_says_what_is_wrong(base, build, message):
    with pytest.raises(InputError, match=message):
        check_env(type("Mine", (base,), {"build": build}))


def test_an_environment_may_bring_its_own_tuned_values():
    env = type("Mine", (RiverSwim,), {"tuned": {"uc3rl": {"dynamics_bonus": 0.5}}})()
    assert run(env, "uc3rl", 9).equals(run(RiverSwim(), "uc3rl", 9, dynamics_bonus=0.5))
    assert run(env, "uc3rl", 9, dynamics_bonus=1e-4).equals(run(RiverSwim(), "uc3rl", 9))


def test_an_agent_that_writes_into_its_arguments_spoils_nothing():
    class Careless(Agent):
        def plan(self, context, episode):
            context *= 3
            return Plan(np.full(self.prior.shape, 0.5))

        def update(self, context, samples):
            context *= 3
            samples.rewards[:] = 5

    env = RiverSwim(contexts="continuous")
    assert run(env, Careless, 5).equals(run(env, "uniform", 5))
    assert Simulation(env, Careless).step().samples.rewards.max() <= 1


def test_a_parameter_cannot_take_a_reserved_name():
    class Clashing(Params):
        seed: int = 1

    with pytest.raises(InputError, match="rename its parameter 'seed'"):
        check_agent(type("Mine", (Agent,), {"Params": Clashing}))
