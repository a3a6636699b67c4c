"""However contexts and episodes are grouped, the numbers are those of one at a time."""

import numpy as np
import pytest

from cmdp_core import UC3RL, InputError, Simulation, check_agent, from_arrays, make_env, run
from cmdp_core.agents import replay
from cmdp_core.envs import prior
from cmdp_core.envs.contexts import Batch
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.stack import stack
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
        sim.advance(row[None])
    return rows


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
    assert sim.agent.past._fits[0][0] > 1
    assert regrets == expected.regret[:39].tolist()
    assert sim.regrets([Batch(range(60)), Batch(range(60, 121))]).mean() == pytest.approx(
        expected.gap[39]
    )


def test_contexts_that_are_never_met_are_never_planned():
    rng = np.random.default_rng(0)
    env = from_arrays(rng.dirichlet(np.ones(2), (3000, 2, 2)), rng.random((3000, 2, 2)), 2)
    sim = Simulation(env, "uc3rl", 20)
    play_out(sim)
    assert sum(len(counts.tables[0]) for counts in sim.agent.past._sums.values()) <= 20
    assert len(sim.agent.estimate.theta) <= 21


def shapes_asked(batched):
    shapes = set()

    class Root(UC3RL):
        batched_bonus = batched

        def bonus(self, counts):
            shapes.add(counts.shape)
            return 0.3 / np.sqrt(1 + counts)

    return run(make_env("riverswim", contexts=3), Root, 40, oracle="linear"), shapes, Root


def test_a_bonus_gets_an_axis_of_contexts_only_if_it_says_so():
    (alone, one, _), (together, many, kind) = shapes_asked(False), shapes_asked(True)
    assert (one, many) == ({(12, 6, 2)}, {(3, 12, 6, 2)})
    np.testing.assert_allclose(alone.regret, together.regret, atol=1e-12)
    assert not type("Child", (kind,), {}).batched_bonus


def test_a_batched_bonus_is_refused_beside_an_update_that_it_would_bypass():
    with pytest.raises(InputError, match="cannot set batched_bonus"):
        type("Ageing", (UC3RL,), {"batched_bonus": True, "update": lambda *_: None})


@pytest.mark.parametrize("name", ["Indexing", "Reducing", "Measuring"])
def test_the_contract_finds_a_bonus_that_wrongly_says_it_is_batched(name):
    check_agent(resolved(name))
    with pytest.raises(InputError, match="batched_bonus"):
        check_agent(type(name, (resolved(name),), {"batched_bonus": True}), make_env("riverswim"))


def test_a_stack_of_unlike_mdps():
    sea = make_env("sailing", size=3)
    dense = MDP.from_tables(sea.mdp(7).transitions, sea.mdp(7).rewards, 0, sea.start_state)
    both = stack([sea.mdp(0), dense])
    expected = [sea.mdp(context).solve().q for context in (0, 7)]
    np.testing.assert_allclose(both.plan(both.means)[0], expected)
