"""The worlds need exploration, and the algorithms provide it, at their default parameters.

The default instance gets the docs' 20 seeds and the others 5.
"""

import pytest

from cmdp_core import load_env, make_env
from cmdp_core.envs.importers.writer import to_csv
from tests.helpers import ALGORITHMS, mean_regret

each_instance = pytest.mark.parametrize(
    ("env_seed", "seeds"), [(0, 20), (1, 5), (2, 5), (3, 5), (4, 5)]
)


@each_instance
def test_on_the_river_each_algorithm_has_a_tenth_of_greedys_regret(env_seed, seeds):
    env = make_env("riverswim", seed=env_seed)
    greedy = mean_regret(env, "greedy", seeds)
    for agent in ALGORITHMS:
        assert mean_regret(env, agent, seeds) <= greedy / 10


@each_instance
@pytest.mark.parametrize(
    ("name", "agent"), [("lock", "uc3rl"), ("recommender", "linear-i"), ("traffic", "linear-ii")]
)
def test_at_home_each_algorithm_has_a_quarter_of_greedys_regret(name, agent, env_seed, seeds):
    env = make_env(name, seed=env_seed)
    assert mean_regret(env, agent, seeds) <= mean_regret(env, "greedy", seeds) / 4


def test_uc3rl_does_not_mind_many_contexts():
    few, many = (mean_regret(make_env("riverswim", contexts=n), "uc3rl", 4) for n in (4, 256))
    assert many <= 2 * few


@pytest.mark.parametrize("name", ["riverswim", "lock"])
def test_generated_decoys_make_exploration_matter(name, tmp_path):
    (tmp_path / "t.csv").write_text(to_csv(make_env(name)))
    env = load_env(tmp_path / "t.csv", candidates=32)
    greedy = mean_regret(env, "greedy", 10)
    for agent in ALGORITHMS:
        assert mean_regret(env, agent, 10) <= greedy / 4


NO_BONUS = {"reward_bonus": 0, "dynamics_bonus": 0}


@pytest.mark.parametrize("agent", ALGORITHMS)
def test_on_the_sea_each_algorithm_needs_its_bonus(agent):
    """examples/results/everyone.toml has all 20 seeds."""
    env = make_env("sailing")
    assert mean_regret(env, agent, 6) <= min(330, mean_regret(env, agent, 2, **NO_BONUS) / 4)


def test_the_preset_survives_another_sea():
    env = make_env("sailing", size=7, wind=0.2, north_east=0.3, north_west=1)
    assert mean_regret(env, "uc3rl", 2) <= mean_regret(env, "greedy", 3) / 3


def test_the_linear_class_learns_the_river():
    env = make_env("riverswim")
    greedy = mean_regret(env, "greedy", 3, oracle="linear")
    assert mean_regret(env, "uc3rl", 10, oracle="linear") < greedy / 10


def test_a_class_that_can_draw_a_circle_finds_the_fish():
    assert mean_regret(make_env("fishing"), "uc3rl", 3) <= 150
