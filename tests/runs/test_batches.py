"""However contexts and episodes are grouped, the numbers are those of one at a time."""

import numpy as np
import pytest

from cmdp_core import UC3RL, Simulation, from_arrays, make_env, run
from cmdp_core.agents import replay
from cmdp_core.envs import prior
from cmdp_core.envs.contexts import Batch
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.stack import stack
from cmdp_core.runs import compiled_loop
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.scoring import COLUMNS
from tests.helpers import ALGORITHMS
from tests.runs import own_bonuses


def resolved(name):
    return getattr(own_bonuses, name, name)


def one_at_a_time(env, agent, episodes, **parameters):
    sim, rows = (
        Simulation(env, agent, episodes, 3, **parameters),
        np.empty((episodes, len(COLUMNS))),
    )
    sim.agent.takes_batches = False
    for row in rows:
        sim.advance(row)
    return rows


@pytest.mark.parametrize("agent", [*ALGORITHMS, "greedy"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("riverswim", {"reward_noise": "bernoulli"}),
        ("lock", {"realizable": False}),
        ("recommender", {}),
        ("frozenlake", {"contexts": 2}),
    ],
)
def test_the_compiled_loop(name, settings, agent, monkeypatch):
    env = make_env(name, **settings)
    sim = Simulation(env, agent, 200, 3)
    assert compiled_loop.applies(sim)
    monkeypatch.setattr(compiled_loop, "MOST_NUMBERS", 50_000)  # so that it takes several calls
    rows = np.empty((200, len(COLUMNS)))
    assert len(list(compiled_loop.play_all(sim, rows, np.empty(0)))) > 1
    np.testing.assert_array_equal(rows, one_at_a_time(env, agent, 200))


@pytest.mark.parametrize("agent", ["uc3rl", "greedy", "explore-then-commit"])
@pytest.mark.parametrize(
    ("name", "settings", "fit"),
    [
        ("sailing", {"size": 3}, {}),
        ("fishing", {"reward_noise": "bernoulli"}, {"growth": 2}),  # more contexts than episodes
        ("lock", {"contexts": 3}, {"oracle": "tabular", "growth": 1.5}),
        ("riverswim", {"contexts": "continuous"}, {"oracle": "linear"}),
        ("continuum", {"states": 20, "contexts": 5}, {"oracle": "linear"}),
        ("continuum", {"states": 20, "contexts": 5}, {}),
    ],
)
def test_batches_and_epochs(name, settings, fit, agent, monkeypatch):
    monkeypatch.setattr(prior, "BATCH_CELLS", 2000)
    monkeypatch.setattr("cmdp_core.runs.simulation._MOST_SAMPLES", 100)
    env = make_env(name, **settings)
    rows = play_out(Simulation(env, agent, 150, 3, **fit)).rows
    np.testing.assert_allclose(rows, one_at_a_time(env, agent, 150, **fit), 1e-12, 1e-12)


@pytest.mark.parametrize("agent", [*ALGORITHMS, "optimistic-start", "posterior-sampling"])
@pytest.mark.parametrize(("name", "oracle"), [("sailing", "linear"), ("lock", "finite")])
def test_a_survey_of_any_contexts_is_their_plans_one_by_one(name, oracle, agent):
    sim = Simulation(make_env(name), agent, 30, oracle=oracle)
    for _ in range(20):
        sim.step()
    plan, _, regrets = sim.survey(Batch([5, 0, 3]))
    for at, context in enumerate([5, 0, 3]):
        alone, mdp = sim.peek(context), sim.env.mdp(context)
        np.testing.assert_array_equal(plan.policy[at], alone.policy)
        np.testing.assert_array_equal(plan.q[at], alone.q)
        assert regrets[at] == pytest.approx(
            mdp.solve().value - mdp.evaluate(alone.policy), abs=1e-12
        )


@pytest.mark.parametrize("agent", ["uc3rl", "Indexing"])
def test_old_estimates_can_be_forgotten(agent, monkeypatch):
    env = make_env("sailing", size=3)
    expected = run(env, resolved(agent), 40, gap=True)
    monkeypatch.setattr(replay, "KEPT_NUMBERS", 3000)
    sim = Simulation(env, resolved(agent), 40)
    regrets = [sim.step().regret for _ in range(39)]
    assert not sim.agent.past.can_replay("a new batch")
    assert regrets == expected.regret[:39].tolist()
    assert sim.regrets([Batch(range(60)), Batch(range(60, 121))]).mean() == pytest.approx(
        expected.gap[39]
    )


def test_contexts_that_are_never_met_are_never_planned():
    rng = np.random.default_rng(0)
    env = from_arrays(rng.dirichlet(np.ones(2), (3000, 2, 2)), rng.random((3000, 2, 2)), 2)
    sim = Simulation(env, "uc3rl", 20)
    play_out(sim)
    assert sum(len(counts.tables[0]) for counts in sim.agent.past._counts.values()) <= 20
    assert len(sim.agent.estimate.theta) <= 21


@pytest.mark.parametrize(
    ("name", "together"),
    [
        ("RootBonus", True),
        ("Broadcasting", True),
        *((name, False) for name in ("Indexing", "Reducing", "Branching", "Ageing")),
    ],
)
def test_only_a_formula_for_each_entry_is_asked_about_many_contexts(name, together):
    assert Simulation(make_env("sailing"), resolved(name)).agent.takes_batches is together


def test_a_bonus_that_reads_the_epoch_is_asked_when_a_context_is_met():
    class Logarithmic(UC3RL):
        def bonus(self, counts):
            return np.log(1 + self.epoch) / (1 + counts)

    assert not Simulation(make_env("riverswim"), Logarithmic).agent.takes_batches


def test_a_stack_of_unlike_mdps():
    sea = make_env("sailing", size=3)
    dense = MDP.from_tables(sea.mdp(7).transitions, sea.mdp(7).rewards, 0, sea.start_state)
    both = stack([sea.mdp(0), dense])
    expected = [sea.mdp(context).solve().q for context in (0, 7)]
    np.testing.assert_allclose(both.plan(both.means)[0], expected)
