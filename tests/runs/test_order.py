"""The order of contexts, and the gap in some of them."""

import pickle

import numpy as np
import pytest

from cmdp_core import Agent, InputError, Params, Plan, Simulation, make_env, run

SEA = make_env("sailing", size=3)
RIVER = make_env("riverswim", horizon=6, states=4, contexts=5, candidates=6)
FLOWING = make_env("riverswim", horizon=6, states=4, contexts="continuous", candidates=6)


@pytest.mark.parametrize("env", [SEA, RIVER, FLOWING], ids=["sea", "river", "continuous"])
@pytest.mark.parametrize("agent", ["uc3rl", "linear-ii", "posterior-sampling", "lsvi-ucb"])
def test_a_hostile_order_serves_the_context_of_greatest_regret(env, agent):
    episodes = 210 if env is RIVER else 20  # only there could the compiled loop take a long run
    sim, regrets = Simulation(env, agent, episodes, 3, order="hostile"), []
    for _ in range(14):
        lost = [
            env.mdp(c).solve().value - env.mdp(c).evaluate(sim.peek(c).policy) for c in env.contexts
        ]
        sim, episode = sim.copy(), sim.copy().step()
        assert episode.regret == pytest.approx(max(lost), abs=1e-9)
        regrets.append(sim.step().regret)
    whole = run(env, agent, episodes, 3, order="hostile", split=True, model_error=env is FLOWING)
    np.testing.assert_allclose(whole.regret[:14], regrets, atol=1e-12)


def test_a_hostile_run_is_the_same_in_epochs_and_one_by_one():
    quick, slow = (run(SEA, "uc3rl", 150, order="hostile", gap=gap) for gap in (False, [0]))
    assert quick.context.tolist() == slow.context.tolist()
    assert quick.regret.tolist() == slow.regret.tolist()


def test_a_hostile_order_plans_each_context_once_an_episode():
    asked = []

    class Counting(Agent):
        def plan(self, context, episode):
            asked.append(context)
            return Plan(np.full(self.prior.shape, 0.5))

    run(RIVER, Counting, 7, order="hostile")
    assert len(asked) == 7 * 5
    with pytest.raises(InputError, match="not yet chosen"):
        Simulation(RIVER, Counting, order="hostile").context_of(3)


def test_a_drift_moves_to_neighbours_and_meets_all_contexts_as_often_as_chance_would():
    met = run(SEA, "uniform", 1210, order="drift").context.to_numpy()
    assert np.bincount(met).tolist() == [10] * 121
    moves = np.linalg.norm(np.diff(SEA.space.vectors[met[::10]], axis=0), axis=1)
    assert np.median(moves) == pytest.approx(0.2)
    assert met[0] != run(SEA, "uniform", 1210, 1, order="drift").context[0]
    flowing = run(FLOWING, "uniform", 300, order="drift").context_0
    assert flowing.diff().abs().median() < 0.01 < 0.8 < np.ptp(flowing)


def test_a_sequence_repeats_and_the_gap_is_that_of_the_contexts_given():
    result = run(RIVER, "uniform", 2100, order=np.array([0, 3, 3]), gap=[1, 4])
    assert result.context.tolist() == [0, 3, 3] * 700
    uniform = np.full(RIVER.prior.shape, 0.5)
    lost = [RIVER.mdp(c).solve().value - RIVER.mdp(c).evaluate(uniform) for c in (1, 4)]
    np.testing.assert_allclose(result.gap, np.mean(lost))
    assert run(FLOWING, "greedy", 3, order=[[0.25, 0.75]]).context_1.tolist() == [0.75] * 3


@pytest.mark.parametrize("bad", ["hostle", [], [5], [-1], [0.5], [True], 3, [[0.5, 0.5]], None])
def test_a_bad_order_or_gap_is_refused_by_name(bad):
    for name in ("order", "gap"):
        with pytest.raises(InputError, match=f"^{name} = .* is not allowed"):
            run(RIVER, "uniform", 2, **{name: bad})


def test_a_plug_in_may_not_have_an_order_of_its_own():
    class OwnParams(Params):
        order: int = 1

    class Own(Agent):
        Params = OwnParams

    with pytest.raises(InputError, match="rename its parameter 'order'"):
        Simulation(RIVER, Own, order=4)


@pytest.mark.parametrize("order", ["random", "drift", "hostile", [1, 2]])
def test_a_simulation_goes_on_after_pickling(order):
    sim = Simulation(RIVER, "uc3rl", 10, order=order)
    sim.step()
    assert pickle.loads(pickle.dumps(sim)).step().regret == sim.step().regret


def test_a_hostile_order_lets_counterfactual_counts_grow_where_the_boat_has_never_been():
    sim = Simulation(make_env("sailing"), "uc3rl", 1000, 100, order="hostile")
    episodes = [sim.step() for _ in range(150)]
    last, visited = episodes[-1], {s for one in episodes for s in one.samples.states}
    truth = sim.env.mdp(last.context)
    island = (truth.occupancy(truth.solve().policy) * truth.rewards).sum(axis=(0, 2)).argmax()
    assert island not in visited and last.explanation.counts[:, island].sum() > 50
