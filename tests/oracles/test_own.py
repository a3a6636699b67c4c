"""A researcher's own oracle."""

import runpy

import numpy as np
import pytest

from cmdp_core import (
    MDP,
    InputError,
    Oracle,
    Params,
    Simulation,
    check_oracle,
    make_env,
    param,
    run,
    run_experiment,
)
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.export.code import run_code
from cmdp_core.links.queries import query_of, run_query
from cmdp_core.links.reader import Reader
from cmdp_core.oracles.registry import ORACLES
from tests.conftest import ROOT

EXAMPLE = ROOT / "examples/my_oracle.py"
RIVER = make_env("riverswim", states=3, horizon=4)
STAY = np.eye(3)[:, None].repeat(2, axis=1)


def oracle(fit, **more):
    return type("Mine", (Oracle,), {"fit": fit, **more})


class Fixed:
    def __init__(self, make):
        self.make = make

    def mdp(self, context):
        return self.make()


@pytest.mark.parametrize("agent", ["uc3rl", "greedy", "linear-i", "linear-ii"])
@pytest.mark.parametrize("contexts", ["grid", "continuous"])
def test_an_oracle_that_returns_the_world_has_no_regret(agent, contexts):
    env = make_env("sailing", contexts=contexts)
    bonuses = {} if agent == "greedy" else {"reward_bonus": 0, "dynamics_bonus": 0}
    result = run(env, agent, 8, oracle=oracle(lambda self, history: env), **bonuses)
    assert (result.regret[1:] == 0).all()


def test_fit_sees_every_sample_so_far_when_an_epoch_starts():
    seen = []
    mine = oracle(lambda self, history: seen.append(history) or RIVER)
    sim = Simulation(RIVER, "epsilon-greedy", 9, oracle=mine, growth=2)
    episodes = [sim.step() for _ in range(9)]
    assert [len(history) for history in seen] == [0, 4, 12, 28]
    assert seen[0].contexts.shape == (0, 2)
    last, played = seen[-1], episodes[:7]
    assert last.steps.tolist() == [0, 1, 2, 3] * 7
    np.testing.assert_array_equal(
        last.contexts[::4], [RIVER.prior.vector(e.context) for e in played]
    )
    for name in ("states", "actions", "rewards", "next_states"):
        column = np.concatenate([getattr(episode.samples, name) for episode in played])
        np.testing.assert_array_equal(getattr(last, name), column)
        assert not getattr(last, name).flags.writeable


def test_a_stated_number_of_parameters_sets_the_class_size():
    for stated, expected in ((None, (1, 12, 12)), (7, (1, 7, 7))):
        mine = oracle(lambda self, history: RIVER, n_parameters=stated)
        assert Simulation(RIVER, "uc3rl", oracle=mine).agent.class_size == expected


def model(*arguments):
    return lambda self, history: Fixed(lambda: MDP.from_tables(*arguments))


@pytest.mark.parametrize(
    ("fit", "fault"),
    [
        (Oracle.fit, "must define fit"),
        (lambda self, history: 1 / len(history), r"fit: .*test_own.py, line \d+, raised ZeroDiv"),
        (lambda self, history: None, "returned a NoneType"),
        (lambda self, history: Fixed(lambda: STAY), "must be an MDP"),
        (lambda self, history: Fixed(lambda: {}[0]), r"mdp\(context\): .* raised KeyError"),
        (model(STAY / 2, np.zeros((3, 2)), 4), "state 0, action 0 sum to 0.5"),
        (model(STAY * np.nan, np.zeros((3, 2)), 4), "sum to nan"),
        (model(STAY, np.full((3, 2), 1.5), 4), "is 1.5; it must be from 0 to 1"),
        (model(STAY, np.full((3, 2), np.nan), 4), "must be finite"),
        (model(STAY, np.zeros((3, 2)), 5), r"\(5, 3, 2\); the world has \(4, 3, 2\)"),
        (model(STAY, np.zeros((3, 2)), 4, 1), "Pass start_state"),
        (model(STAY.swapaxes(0, 1), np.zeros((3, 2)), 4), r"looks like \[A, S, S\]"),
    ],
)
def test_a_fault_gets_a_message_that_names_the_oracle(fit, fault):
    with pytest.raises(
        InputError, match=f"The oracle 'Mine' failed in .*{fault}".replace(".*fit", "fit")
    ):
        run(RIVER, "uc3rl", 3, oracle=oracle(fit))


class Paying:
    def __init__(self, rewards):
        self.rewards = rewards

    def mdp(self, context):
        return MDP.from_tables(STAY, self.rewards, 4)


def overwriting(self, history):
    self.table = getattr(self, "table", np.zeros((3, 2)))
    self.table[:] = len(history) / 1000
    return Paying(self.table)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (overwriting, "changes after fit"),
        (lambda self, history: Paying(np.random.default_rng().random((3, 2))), "differently"),
    ],
)
def test_check_oracle_says_what_is_wrong(fit, message):
    with pytest.raises(InputError, match=message):
        check_oracle(oracle(fit), RIVER)


def test_an_oracle_may_return_itself():
    def fit(self, history):
        self.rewards = self.rng().random((3, 2))
        return self

    check_oracle(oracle(fit, mdp=Paying.mdp), RIVER)


@pytest.mark.parametrize("name", ORACLES)
def test_the_built_in_oracles_pass_the_check(name):
    check_oracle(name, **{"growth": 3} if name == "neural" else {})


def test_a_parameter_that_the_agent_has_too_gets_a_prefix():
    class Settings(Params):
        ridge: float = param(1.0)

    mine = oracle(lambda self, history: RIVER, Params=Settings)
    agent = Simulation(RIVER, "linear-i", oracle=mine, ridge=0.5, oracle_ridge=2).agent
    assert (agent.params.ridge, agent.oracle.params.ridge) == (0.5, 2)


def test_the_example_reaches_links_sweeps_and_workers(registries, capsys, monkeypatch):
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert 0 < float(capsys.readouterr().out) < 150
    assert load_plugin(EXAMPLE) == ["nearby"]
    spec = Reader(query_of("oracle=nearby&width=0.5&episodes=30")).run()
    assert (run_query(spec)["width"], Reader(run_query(spec)).run().key) == ("0.5", spec.key)
    config = {"episodes": 30, "seeds": 1, "env": {"name": "riverswim"}}
    config |= {
        "agents": [{"name": "uc3rl", "oracle": "nearby"}],
        "sweep": {"agent.width": [0.5, 0.05]},
    }
    wide, narrow = run_experiment(config, jobs=2).summary.total_regret
    monkeypatch.syspath_prepend(EXAMPLE.parent)
    exec(run_code(spec), {})
    assert float(capsys.readouterr().out) == wide != narrow
