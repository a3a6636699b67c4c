"""Gymnasium's environments in, and our worlds out."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils import env_checker

from cmdp_core import InputError, check_env, from_gymnasium, load_env, make_env, to_gymnasium
from tests.conftest import ROOT
from tests.envs.test_arrays import bandit
from tests.helpers import best_value

TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))


def lake(**options):
    return gymnasium.make("FrozenLake-v1", is_slippery=False, **options)


@pytest.mark.parametrize("outcome", [(1.0, 5, 0, True), (1.0, 0, 0), (-1.0, 0, 0, False)])
def test_a_wrong_gymnasium_table_is_refused(outcome):
    with pytest.raises(InputError, match=r"P\[0\] of envs\[0\]"):
        from_gymnasium([SimpleNamespace(P={0: {0: [outcome]}})])


@pytest.mark.parametrize(
    ("name", "horizon", "value"),
    [
        ("FrozenLake-v1", 20, 0.19913270083486323),
        ("FrozenLake-v1", 100, 0.7441902878292697),
        ("CliffWalking-v1", 20, -13),
    ],
)
def test_gymnasium_values(name, horizon, value):
    env = from_gymnasium([gymnasium.make(name)], horizon=horizon)
    assert env.original_value(env.mdp(0).solve().value) == pytest.approx(value, abs=1e-9)


def test_gymnasium_environments_become_contexts():
    lakes = [gymnasium.make("FrozenLake-v1", is_slippery=flag) for flag in (False, True)]
    env, built_in = (
        from_gymnasium(lakes, horizon=20, candidates=3),
        make_env("frozenlake", contexts=2),
    )
    check_env(env)
    for c, value in enumerate((1, 0.19913270083486323)):
        assert env.mdp(c).solve().value == pytest.approx(value)
        assert built_in.mdp(c).solve().value == pytest.approx(value)


def test_start_state_replaces_a_random_start():
    taxi = gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi")))
    # At R with the passenger, bound for Y: pick up, four moves south, drop off.
    env = from_gymnasium([taxi], horizon=10, start_state=taxi.unwrapped.encode(0, 0, 0, 2))
    assert env.original_value(env.mdp(0).solve().value) == pytest.approx(20 - 5)


def test_other_gymnasium_environments_are_refused():
    with pytest.raises(InputError, match="no transition table"):
        from_gymnasium([gymnasium.make("CartPole-v1")])
    with pytest.raises(InputError, match="must agree"):
        from_gymnasium([gymnasium.make("FrozenLake-v1"), gymnasium.make("CliffWalking-v1")])


class OwnTable(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.P = {
            state: {a: [(p, to, 7 * r, done) for p, to, r, done in row[a]] for a in row}
            for state, row in env.unwrapped.P.items()
        }

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, 7 * reward, *rest


@pytest.mark.parametrize(
    ("env", "value"),
    [
        (wrappers.TransformReward(lake(), lambda r: 4 * r), 4),
        (wrappers.TransformReward(lake(), lambda r: r - 1), -2),  # into the nearest hole
        (wrappers.ClipReward(wrappers.TransformReward(lake(), lambda r: 4 * r), 0, 3), 3),
        (lake(max_episode_steps=3), 0),
        (wrappers.TimeLimit(lake().unwrapped, 5), 0),
        (lake(max_episode_steps=6), 1),
        (wrappers.RecordEpisodeStatistics(gymnasium.Wrapper(lake())), 1),
        (OwnTable(lake()), 7),
        (wrappers.TransformReward(OwnTable(lake()), lambda r: 2 * r), 14),
    ],
)
def test_wrappers_and_time_limits_are_honoured(env, value):
    assert best_value(from_gymnasium([env], horizon=20)) == pytest.approx(value)


class Detour(gymnasium.envs.toy_text.FrozenLakeEnv):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    ("envs", "name"),
    [
        ([wrappers.StickyAction(lake(), 0.5)], "StickyAction"),
        ([wrappers.NormalizeReward(lake())], "NormalizeReward"),
        ([wrappers.TransformAction(lake(), lambda a: 0, None)], "TransformAction"),
        ([gymnasium.make(TAXI, fickle_passenger=True)], "fickle_passenger"),
        ([Detour()], "Detour.step"),
        ([lake(max_episode_steps=3), lake()], "max_episode_steps"),
    ],
)
def test_what_the_table_does_not_show_is_refused_by_name(envs, name):
    with pytest.raises(InputError, match=name):
        from_gymnasium(envs, horizon=20, start_state=1)


@pytest.mark.parametrize(
    "world",
    [
        make_env("sailing", contexts="continuous"),
        make_env("lock", reward_noise="bernoulli"),
        make_env("continuum"),
        bandit(),
    ],
    ids=lambda world: world.name,
)
@pytest.mark.filterwarnings("error")
def test_a_world_passes_gymnasiums_check(world):
    env_checker.check_env(to_gymnasium(world), skip_render_check=True)


def test_an_outside_agent_earns_what_its_policy_is_worth():
    world = load_env(ROOT / "examples/costs.csv")
    env, policy, totals = to_gymnasium(world), world.mdp(0).solve().policy.argmax(axis=2), []
    for seed in range(200):
        (seen, info), done = env.reset(seed=seed), False
        totals.append(0)
        while not done:
            seen, reward, done, _, _ = env.step(policy[seen["step"], seen["state"]])
            totals[-1] += reward
    assert info["optimal_value"] == pytest.approx(-3.759765625)
    assert np.mean(totals) == pytest.approx(-3.759765625, abs=0.3)
