"""The default bonus and class on problems that are not ours."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from benchmarks.defaults import ALGORITHMS, PLAIN, regret
from cmdp_core import Learner, Simulation, diagnose, from_arrays, from_sklearn, make_env, run
from cmdp_core.agents.bonus_rule import BonusRule, Counting
from cmdp_core.oracles.findings import Findings
from cmdp_core.oracles.regression import Layout

TWO_STEPS = np.array([[1, 0], [0, 0.8]])


def play(learner, rewards_of, episodes, contexts=(None,)):
    """Play a world of one state, and return the actions of every episode."""
    played = []
    for episode in range(episodes):
        context = contexts[episode % len(contexts)]
        played.append(actions := learner.policy(context)[:, 0].argmax(axis=1))
        learner.observe(context, [0] * (len(actions) + 1), actions, rewards_of(context, actions))
    return np.array(played)


@pytest.mark.parametrize("agent", ALGORITHMS)
@pytest.mark.parametrize("name", ["shop, declared ±1000", "dose", "deadline"])
def test_each_algorithm_is_level_with_plain_ucb(name, agent):
    seeds = range(1 if name.startswith("shop") else 3)  # a run in twenty finds the steps late
    assert np.median([regret(name, agent, seed) for seed in seeds]) < 1.5 * regret(name, PLAIN, 0)


@pytest.mark.parametrize("agent", ["uc3rl", "linear-i"])
def test_a_prize_is_found_that_the_first_context_does_not_have(agent):
    transitions = np.array([[[1, 0], [0.5, 0.5]], [[0, 1], [0, 1.0]]])
    rewards = [[[0.1, 0], [x, x]] for x in (0, 0.5, 1)]
    env = from_arrays([transitions] * 3, rewards, 5, contexts=[0, 1, 2], support=transitions > 0)
    assert max(run(env, agent, 100, seed).regret.sum() for seed in range(30)) < 30


def test_a_prize_is_found_behind_a_state_that_first_came_at_the_end_of_an_episode():
    assert regret("river", "uc3rl", 4) < 500  # to stay at the bank would lose 5,700


@pytest.mark.parametrize(
    ("agent", "chosen"),
    [
        *ALGORITHMS.items(),
        ("uc3rl", {"oracle": "tabular"}),
        ("uc3rl", {"oracle": from_sklearn(rewards=Ridge())}),
    ],
)
def test_steps_that_differ_are_learned(agent, chosen):
    learner = Learner(agent, states=1, actions=2, horizon=2, **chosen)
    play(learner, lambda _, actions: TWO_STEPS[[0, 1], actions], 60)
    assert (learner.policy(explore=False)[:, 0] * TWO_STEPS).sum() == pytest.approx(1.8)


@pytest.mark.parametrize("seed", range(6))
def test_steps_that_are_alike_stay_pooled_in_spite_of_rare_large_rewards(seed):
    rng, learner = np.random.default_rng(seed), Learner("uc3rl", states=1, actions=2, horizon=5)
    play(learner, lambda _, actions: rng.random(5) < 0.02 + 0.03 * actions, 200)
    assert learner._run.agent.oracle.findings.layout.steps == 1


@pytest.mark.parametrize(("chosen", "resolutions"), [({}, (3, 5, 9)), ({"resolution": 2}, (2,))])
def test_the_class_grows_to_a_curve_unless_its_resolution_is_chosen(chosen, resolutions):
    learner = Learner("linear-i", states=1, actions=2, horizon=1, bounds=(0, 1), **chosen)
    contexts = np.random.default_rng(0).random(150).tolist()
    play(learner, lambda x, actions: np.where(actions, 4 * x * (1 - x), 0.6), 150, contexts)
    assert learner._run.agent.oracle.findings.layout.basis.resolution in resolutions
    if not chosen:
        best = [learner.policy(x, explore=False).argmax() for x in (0.02, 0.5, 0.98)]
        assert best == [0, 1, 0]


def fitted_rewards(contexts, episodes):
    """Return a `Learner`'s estimate [context, action], after some (context, action, reward)."""
    learner = Learner("greedy", states=1, actions=3, horizon=1, contexts=contexts, growth=1)
    for context, action, reward in episodes:
        learner.observe(context, [0, 0], [action], [reward])
    agent = learner._run.agent
    return np.array([agent.estimate.mdp(c).rewards[0, 0] for c in (0, 1)]), agent.oracle.findings


@pytest.mark.parametrize(
    ("contexts", "unseen"), [([[0], [1]], [0.8, 0.65, 0.65]), (2, [0.8, 0.2, 0.65])]
)
def test_a_context_without_samples_starts_from_the_averages(contexts, unseen):
    rewards, _ = fitted_rewards(contexts, [(0, 0, 0.8)] * 3 + [(0, 1, 0.2)])
    np.testing.assert_allclose(rewards, [[0.8, 0.2, 0.65], unseen], atol=1e-3)


def test_one_unlucky_reward_is_shrunk_towards_its_states_average():
    rewards, found = fitted_rewards([[0], [1]], [(0, 1, 0), *[(0, 0, 0.4), (0, 0, 1)] * 2])
    pseudo = 4 * (found.noise / found.spread) ** 2 / 2
    assert 0.1 < pseudo < 3 and rewards[0, 1] == pytest.approx(0.56 * pseudo / (1 + pseudo))


def test_the_rule_by_hand():
    size = make_env("sailing").size
    layout = Layout(Simulation(make_env("sailing"), "uc3rl").agent.oracle.w, steps=1)
    rule = BonusRule(size, lambda n: 3 / (1 + n), Counting(True, separates_steps=False))
    found = Findings(layout, 0.2, 0.4, 0.5, 1000, 100, 0.0, True, True)
    # m = (4·0.2/0.4)² = 4, and four functions make that 16 tries. Each has k = 250 samples.
    width = 0.8 * 0.2 / 2 + 0.35 * 0.4 / (0.15 * 250)
    assert rule.update(found, 500) == pytest.approx(width / (3 / 17))


def random_world(seed, scale=1.0, offset=0.0):
    rng = np.random.default_rng(seed)
    transitions, rewards = rng.dirichlet(np.ones(3), (4, 3, 2)), rng.random((4, 3, 2))
    return from_arrays(transitions, scale * rewards + offset, 3, contexts=np.arange(4.0)[:, None])


@pytest.mark.parametrize("agent", ALGORITHMS)
def test_a_chosen_multiplier_is_fixed(agent):
    for chosen, distinct in (({}, 2), ({"reward_bonus": 1e-3}, 1)):
        sim = Simulation(random_world(0), agent, 30, **chosen)
        factors = set()
        for _ in range(30):
            sim.step()
            factors.add(sim.agent.rule.factor)
        assert min(len(factors), 2) == distinct and (not chosen or factors == {1})


def test_a_replay_gives_each_round_the_size_that_it_had():
    asked_at_once, asked_late = (Simulation(random_world(1), "uc3rl", 60, order=[0]) for _ in "ab")
    for sim in (asked_at_once, asked_late):
        sim.agent.takes_batches = False
    for _ in range(60):
        asked_at_once.peek(3)
        asked_at_once.step(), asked_late.step()
    np.testing.assert_array_equal(asked_at_once.peek(3).q, asked_late.peek(3).q)


@settings(max_examples=6)
@given(st.sampled_from(list(ALGORITHMS)), st.integers(-8, 8), st.integers(-1000, 1000))
def test_units_change_neither_the_policies_nor_the_diagnosis(agent, power, shift):
    scale = 2.0**power
    plain, other = (
        run(env, agent, 120, split=True) for env in (random_world(2), random_world(2, scale, shift))
    )
    np.testing.assert_allclose(plain.regret, other.regret, atol=1e-7)
    assert diagnose(plain).kind == diagnose(other).kind


@pytest.mark.parametrize("agent", ALGORITHMS)
def test_a_learners_units_change_nothing(agent):
    def actions(scale, offset):
        rng, ends = np.random.default_rng(0), (offset, offset + scale)
        sizes = {"states": 1, "actions": 3, "horizon": 2, "start_state": [1.0]}
        learner = Learner(agent, reward_range=ends, **sizes, **ALGORITHMS[agent])
        return play(learner, lambda _, a: offset + scale * (a / 4 + rng.random(2) / 2), 80)

    np.testing.assert_array_equal(actions(1, 0), actions(64, 1024))
