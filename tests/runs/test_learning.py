"""Cases with known answers, and the promises of `Simulation`."""

import copy
import itertools
import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cmdp_core import Agent, InputError, Plan, Simulation, check_agent, make_env, run
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import AGENTS
from cmdp_core.common.cache import weigh
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.prior import Prior
from tests.helpers import ALGORITHMS, env_from

PAPER = {"reward_bonus": 1, "dynamics_bonus": 1}
STAY = np.ones((1, 2, 1))  # one state, two actions
LEARNERS = [(agent, {}) for agent in AGENTS] + [("uc3rl", {"growth": 1.3})]
LEARNERS += [
    (name, {"oracle": "linear"})
    for name, kind in AGENTS.items()
    if issubclass(kind, OracleAgent) and not kind.needs_list
]


class Fixed(Agent):
    choices = (1,)

    def plan(self, context, episode):
        return Plan(np.eye(2)[self.choices[context]].reshape(1, 1, 2))


@pytest.mark.parametrize("seed", range(5))
def test_regret_is_exact_under_noise(seed):
    env = env_from([[STAY]], [[[[0.9, 0.1]]]], 1, reward_noise="bernoulli")
    assert run(env, Fixed, 100, seed).cumulative_regret.iloc[-1] == pytest.approx(80, abs=1e-9)


def test_each_episode_is_scored_in_its_own_context():
    env = env_from([[STAY, STAY]], [[[[0.9, 0.1]], [[0.2, 0.5]]]], 1)
    best = type("Best", (Fixed,), {"choices": (0, 1)})
    first = type("First", (Fixed,), {"choices": (0, 0)})
    assert (run(env, best, 50).regret == 0).all()
    result = run(env, first, 50)
    np.testing.assert_allclose(result.regret, 0.3 * result.context)
    assert set(result.context) == {0, 1}
    sim = Simulation(env, first, 20)
    for episode in (sim.step() for _ in range(20)):
        assert episode.samples.rewards[0] == (0.9, 0.2)[episode.context]
    for agent in AGENTS:
        assert (run(env, agent, 50).regret >= 0).all()


@pytest.mark.parametrize("agent", ALGORITHMS)
def test_ties_favour_no_action(agent):
    river = make_env("riverswim", contexts=1, candidates=4, horizon=8)
    order = np.argsort(river.dynamics_origin), np.argsort(river.reward_origin)
    moves, rewards = river.prior.dynamics(0)[order[0], None], river.prior.rewards(0)[order[1], None]
    totals = [
        [run(env, agent, 20, seed, **PAPER).regret.sum() for seed in range(150)]
        for env in (
            env_from(moves, rewards, 8),
            env_from(moves[..., ::-1, :], rewards[..., ::-1], 8),
        )
    ]
    assert stats.ks_2samp(*np.round(totals, 9)).pvalue > 0.01


def test_tied_actions_are_equally_likely():
    env = env_from([[np.ones((1, 3, 1))]], [[np.zeros((1, 3))]], 4)
    sim = Simulation(env, "greedy", 1500)
    chosen = sum(sim.step().plan.policy for _ in range(1500))
    assert stats.chisquare(chosen.sum(axis=(0, 1))).pvalue > 0.01


@pytest.mark.parametrize("multiplier", [0, 1, 2])
def test_uc3rl_bonus_by_hand(multiplier):
    # H = 1, |S|·A = 2,000, T = 2 and one candidate, so that the paper's bonus is not saturated.
    env = env_from([[np.tile(np.eye(40)[:, None], (1, 50, 1))]], [[np.zeros((40, 50))]], 1)
    sim = Simulation(env, "uc3rl", 2, reward_bonus=multiplier, dynamics_bonus=multiplier, delta=0.5)
    beta_r = math.sqrt(112 * 2 * math.log(18 * 16 / 0.25) / (2000 * math.log(3)))
    beta_p = math.sqrt(157 * 2 * math.log(3 * 2 / 0.5) / (2000 * math.log(3)))
    assert (beta_r, beta_p) == pytest.approx((0.8477, 0.5959), abs=1e-4)
    first, second = sim.step(), sim.step()
    for before, after, beta in zip(
        first.plan.bonus, second.plan.bonus, (beta_r, beta_p), strict=True
    ):
        assert before[0, 0, 0] == pytest.approx(multiplier * beta / 2)
        assert after[0, 0, first.samples.actions[0]] == pytest.approx(multiplier * beta / 4)


@pytest.mark.parametrize("multiplier", [0, 1, 2])
@pytest.mark.parametrize("agent", ["linear-i", "linear-ii"])
def test_linear_bonuses_by_hand(agent, multiplier):
    # One state and action, so d = 1 and Σ = λ + the episodes so far.
    env, played = env_from([[np.ones((1, 1, 1))]], [[[[0.5]]]], 1), 8000
    bonuses = {"reward_bonus": multiplier, "dynamics_bonus": multiplier}
    last = run(env, agent, played + 1, ridge=0.1, delta=0.5, **bonuses).iloc[-1]
    log = math.log(2 * (played + 1) / 0.5)
    sigma = 0.1 * log + played
    if agent == "linear-i":
        expected = math.sqrt(0.1 * log / sigma), 5 * math.sqrt((0.2 * log + 4 * log) / sigma)
    else:
        expected = (12.5 * math.sqrt(played + 1) / sigma,) * 2
    found = [last.reward_bonus_max, last.dynamics_bonus_max]
    assert found == pytest.approx([min(1, multiplier * value) for value in expected])
    assert max(found) < 1


def test_a_seed_gives_one_run_in_any_process():
    code = (
        "from cmdp_core import make_env, run\n"
        "for a in ('uc3rl', 'linear-i', 'linear-ii', 'posterior-sampling'):\n"
        "    print(repr(float(run(make_env('random', seed=3), a, 50, 7).regret.sum())))"
    )
    theirs = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    env = make_env("random", seed=np.int32(3))
    for agent, line in zip((*ALGORITHMS, "posterior-sampling"), theirs.stdout.split(), strict=True):
        assert run(env, agent, np.int64(50), np.uint8(7)).regret.sum() == float(line)
        assert run(env, agent, 50, 8).regret.sum() != float(line)


@pytest.mark.parametrize("agent", ["linear-i", "linear-ii"])
def test_the_cap_binds_with_the_papers_constants(agent):
    env = make_env("riverswim", reward_noise="bernoulli")
    sim = Simulation(env, agent, 100, ridge=1, **PAPER)
    for plan in (sim.step().plan for _ in range(100)):
        assert (plan.q[0] == 36).all()
        assert plan.q.max() == 36


def test_model_i_clips_its_reward_estimate():
    env = make_env("random", reward_noise="bernoulli")
    sim = Simulation(env, "linear-i", 40, ridge=1e-6)
    estimates = np.array([sim.step().plan.model.rewards for _ in range(40)])
    assert (estimates.min(), estimates.max()) == (0, 1)


def test_model_ii_rolls_in_once_per_step():
    env = make_env("riverswim", contexts=1, horizon=6)
    sim = Simulation(env, "linear-ii", 1500)
    sim.step()
    actions, visits, expected, broken = [], np.zeros((6, 6)), np.zeros((6, 6)), 0
    for episode in (sim.step() for _ in range(1499)):
        samples, policy = episode.samples, episode.plan.policy
        assert [len(walk.states) for walk in episode.trajectories] == [1, 2, 3, 4, 5, 6]
        for h, walk in enumerate(episode.trajectories):
            assert [part[-1] for part in walk] == [part[h] for part in samples]
            assert walk.states[0] == 0
            assert list(walk.states[1:]) == list(walk.next_states[:-1])
            assert policy[np.arange(h), walk.states[:-1], walk.actions[:-1]].all()
        actions.append(samples.actions)
        visits[np.arange(6), samples.states] += 1
        expected += env.mdp(0).occupancy(policy).sum(axis=2)
        broken += (samples.states[1:] != samples.next_states[:-1]).any()
    assert abs(np.mean(actions, axis=0) - 0.5).max() < 0.05
    assert abs(visits - expected).max() < 0.05 * 1500
    assert broken > 750  # the stored samples are not one trajectory
    last = run(env, "linear-ii", 10).iloc[-1]
    assert (last.trajectories, last.steps) == (60, 210)


@pytest.mark.parametrize(
    ("agent", "settings", "contexts"),
    [(*one, 3) for one in LEARNERS]
    + [(*one, "continuous") for one in LEARNERS if not AGENTS[one[0]].needs_repeats],
    ids=str,
)
def test_peeking_and_copying_leave_the_run_unchanged(agent, settings, contexts):
    env = make_env("riverswim", contexts=contexts, reward_noise="bernoulli")
    check_agent(agent, env, **settings)
    sim, regrets = Simulation(env, agent, 40, **settings), []
    for number in range(1, 41):
        foreseen = sim.peek(sim.context_of(number)).policy
        episode = sim.step()
        np.testing.assert_array_equal(episode.plan.policy, foreseen)
        regrets.append(episode.regret)
    assert regrets == list(run(env, agent, 40, **settings).regret)


def test_peeking_leaves_the_current_form_unchanged():
    check_agent("uc3rl", make_env("riverswim"), counterfactual="current")


@pytest.mark.parametrize("agent", AGENTS)
def test_episodes_are_read_only_and_never_change(agent):
    sim = Simulation(make_env("riverswim", contexts=1), agent, 30)
    sim.step()
    episode = sim.step()

    def arrays():
        plan = episode.plan
        model = [plan.model.rewards, plan.model.transitions] if plan.model else []
        return [plan.policy, plan.q, *plan.bonus, *episode.samples, *model]

    before = [array.copy() for array in arrays()]
    for _ in range(28):
        sim.step()
    for old, now in zip(before, arrays(), strict=True):
        np.testing.assert_array_equal(old, now)
        assert not now.flags.writeable
    with pytest.raises(InputError, match="All 30 planned"):
        sim.step()


@pytest.mark.parametrize("agent", [*ALGORITHMS, "posterior-sampling"])
def test_a_candidate_that_denied_a_sample_is_out(agent):
    stay, swap = np.eye(2)[:, None], np.eye(2)[::-1, None]
    tables = [[swap], [stay], [stay]], np.zeros((3, 1, 2, 1))
    env = env_from(*tables, 2)
    sim = Simulation(env, agent, 5)
    sim.step()
    plan, said = sim.explain(0)
    np.testing.assert_array_equal(plan.model.transitions, env.mdp(0).transitions)
    assert np.isfinite(said.belief.rankings[0].losses).all()
    # With every candidate out, the run goes on.
    assert run(env_from(*tables, 2, realizable=False), agent, 5).notna().all().all()


@pytest.mark.parametrize("name", ["riverswim", "sailing"])
def test_greedy_is_uc3rl_without_bonuses(name):
    env = make_env(name, reward_noise="bernoulli")
    for seed in range(4):
        plain = run(env, "uc3rl", 100, seed, reward_bonus=0, dynamics_bonus=0)
        pd.testing.assert_frame_equal(plain, run(env, "greedy", 100, seed))


def test_agents_with_one_seed_meet_the_same_skewed_contexts():
    env = make_env("lock", contexts=3, skew=1)
    met = [run(env, agent, 3000, 4).context for agent in ("uniform", "linear-ii")]
    assert met[0].equals(met[1])
    np.testing.assert_allclose(np.bincount(met[0]) / 3000, [6 / 11, 3 / 11, 2 / 11], atol=0.03)


def test_the_gap_is_the_regret_averaged_over_contexts():
    env = make_env("riverswim", contexts=3, skew=1)
    result, sim = run(env, "linear-i", 20, gap=True), Simulation(env, "linear-i", 20)
    for gap in result.gap:
        gaps = [
            env.mdp(c).solve().value - env.mdp(c).evaluate(sim.peek(c).policy) for c in range(3)
        ]
        assert gap == pytest.approx(env.context_probabilities @ gaps, abs=1e-10)
        sim.step()
    assert result.regret.equals(run(env, "linear-i", 20).regret)


def test_bonus_columns_are_along_the_policy():
    env = make_env("riverswim")
    row, sim = run(env, "linear-i", 5).iloc[-1], Simulation(env, "linear-i", 5)
    episode = [sim.step() for _ in range(5)][-1]
    occupancy, bonus = env.mdp(episode.context).occupancy(episode.plan.policy), episode.plan.bonus
    assert row.dynamics_bonus_mean == pytest.approx((occupancy * bonus.dynamics).sum() / 12)
    assert (row.reward_bonus_max, row.dynamics_bonus_max) == (
        bonus.reward.max(),
        bonus.dynamics.max(),
    )


@pytest.mark.parametrize("agent", ALGORITHMS)
def test_a_learner_does_not_grow_with_the_episodes(agent):
    sim, sizes = Simulation(make_env("riverswim"), agent, 3000), []
    for _ in range(2):
        for _ in range(1500):
            sim.step()
        sizes.append(weigh(sim.agent, (Environment, Prior)))
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("name", ["lock", "sailing", "fishing"])
def test_simulations_and_episodes_can_be_copied_and_pickled(name):
    sim = Simulation(make_env(name, horizon=8), "linear-ii", 9)
    episode = pickle.loads(pickle.dumps(sim.step()))
    assert len(episode.trajectories) == 8
    twins = [copy.copy(sim), pickle.loads(pickle.dumps(sim)), sim]
    first, *others = ([twin.step().regret for _ in range(8)] for twin in twins)
    assert others == [first, first]


@pytest.mark.parametrize("contexts", [60, "continuous"])
def test_the_model_error_by_its_definition(contexts):
    env = make_env("riverswim", contexts=contexts, horizon=5, states=3)
    result = run(env, "uc3rl", 12, oracle="linear", model_error=True)
    assert result.regret.equals(run(env, "uc3rl", 12, oracle="linear").regret)
    sim = Simulation(env, "uc3rl", 12, oracle="linear")
    met = [sim.step().context for _ in range(11)]

    def error(context):
        truth, model = env.mdp(context), sim.peek(context).model
        q = truth.solve().q
        ahead = np.append(q[1:].max(axis=2), np.zeros((1, 3)), axis=0)
        believed = model.rewards + np.einsum("hsat,ht->hsa", model.transitions, ahead)
        choices = [np.flatnonzero(row >= row.max() - 1e-9) for row in q.reshape(-1, 2)]
        policies = (np.eye(2)[np.reshape(one, (5, 3))] for one in itertools.product(*choices))
        return min((truth.occupancy(policy) * abs(believed - q)).sum() for policy in policies)

    others = env.contexts
    if contexts == 60:
        met, others = set(met), set(env.contexts) - set(met)
    expected = [np.mean([error(context) for context in group]) for group in (met, others)]
    assert list(result.iloc[-1][["model_error_met", "model_error_unmet"]]) == pytest.approx(
        expected
    )
    assert np.isnan(result.model_error_met[0])


def test_only_a_class_that_generalises_is_right_in_contexts_not_met():
    env, unmet = make_env("sailing", size=3), {}
    for oracle in ("linear", "tabular"):
        result = run(env, "linear-ii", 300, oracle=oracle, model_error=True)
        unmet[oracle] = result.model_error_unmet.iloc[-1]
    assert unmet["linear"] < unmet["tabular"] / 3
