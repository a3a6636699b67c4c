"""A learner in the user's own loop is the agent that `run` uses, and its file loses nothing."""

import json
import runpy
import warnings

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from cmdp_core import (
    UC3RL,
    InputError,
    Learner,
    Simulation,
    from_arrays,
    from_function,
    from_sklearn,
)
from cmdp_core.agents.registry import AGENTS
from tests.conftest import ROOT

RNG = np.random.default_rng(5)
SUPPORT = (RNG.random((4, 2, 4)) < 0.6) | np.eye(4, dtype=bool)[:, None]
P = RNG.random((3, 4, 2, 4)) * SUPPORT
P /= P.sum(axis=-1, keepdims=True)
R = RNG.uniform(-2, 6, (3, 4, 2))
R[0, 0] = -2, 6
VECTORS = np.array([[0.0, 5], [1, 7], [3, 6]])
SIZES = {"states": 4, "actions": 2, "horizon": 3, "reward_range": (-2, 6), "episodes": 30}
GOOD = {"context": 0, "states": [0, 0, 0, 0], "actions": [0, 1, 0], "rewards": [-2, 6, 0.5]}


def follow(sim, learner, episodes):
    """Feed it a simulation's episodes, as a user would see them, and compare each policy."""
    env, skip = sim.env, int(sim.env.random_start)
    for _ in range(episodes):
        episode = sim.step()
        expected = episode.plan.policy[skip:, :4]
        np.testing.assert_allclose(learner.policy(episode.context), expected, atol=1e-9)
        states, actions, rewards, arrivals = (part[skip:] for part in episode.samples)
        path = [states[0], *arrivals]
        learner.observe(episode.context, path, actions, env.original_value(rewards, 1))


@pytest.mark.parametrize("agent", [name for name, kind in AGENTS.items() if not kind.needs_list])
def test_it_gives_a_simulations_policies_across_a_save(agent, tmp_path):
    own = {"roll_ins": False} if agent == "linear-ii" else {}
    sim = Simulation(from_arrays(P, R, 3, contexts=VECTORS), agent, 30, 7, **own)
    learner = Learner(agent, contexts=VECTORS, seed=7, **SIZES, **own)
    follow(sim, learner, 15)
    learner.save(tmp_path / "learner.json")
    follow(sim, Learner.load(tmp_path / "learner.json"), 15)


@pytest.mark.parametrize("agent", ["uc3rl", "linear-i", "epsilon-greedy"])
@pytest.mark.parametrize(
    "told", [{}, {"support": SUPPORT}, {"start_state": [0.5, 0, 0.2, 0.3], "support": SUPPORT}]
)
def test_so_it_does_with_labels_a_support_and_a_random_start(agent, told, tmp_path):
    sim = Simulation(from_arrays(P, R, 3, **told), agent, 30)
    learner = Learner(agent, contexts=3, **SIZES, **told)
    follow(sim, learner, 20)
    learner.save(tmp_path / "file")
    follow(sim, Learner.load(tmp_path / "file"), 10)


@pytest.mark.parametrize("start", [1, [0.5, 0.5, 0, 0]])
def test_so_it_does_with_continuous_contexts(start):
    def model(x):
        return x[0] * P[0] + (1 - x[0]) * P[1], x[0] * R[0] + (1 - x[0]) * R[1]

    env = from_function(model, lambda rng: rng.random(1), 3, start, reward_range=(-2, 6))
    learner = Learner("uc3rl", bounds=env.space.bounds, start_state=start, **SIZES)
    follow(Simulation(env, "uc3rl", 30), learner, 30)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"context": 3}, "context = 3"),
        ({"states": [0, 0, 4, 0]}, r"states\[2\] = 4 .* 0 to 3"),
        ({"states": [1, 1, 1, 1]}, "start_state is 0"),
        ({"states": [0, 0, 0]}, "states has length 3; its length must be 4"),
        ({"states": [0, 0, 0, 1], "actions": [0, 0, 1]}, "support rules out"),
        ({"actions": [0, 0.5, 0]}, r"actions\[1\] = 0.5"),
        ({"actions": ["left"] * 3}, "actions must be"),
        ({"rewards": [0, 0, 7]}, "reward_range is -2 to 6"),
        ({"rewards": [0, np.nan, 0]}, r"rewards\[1\] = nan"),
    ],
)
def test_what_does_not_fit_is_refused_by_name_and_changes_nothing(change, words, tmp_path):
    support = np.ones((4, 2, 4), bool)
    support[0, 1, 1] = False
    learner = Learner("uc3rl", contexts=3, support=support, **SIZES)
    learner.observe(**GOOD)
    learner.save(tmp_path / "before")
    with pytest.raises(InputError, match=words):
        learner.observe(**GOOD | change)
    learner.save(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


@pytest.mark.parametrize(
    ("agent", "given", "words"),
    [
        ("linear-ii", {}, "roll_ins=False"),
        ("never-learns", {}, "list of candidates"),
        ("uc3rl", {"bounds": (1, 0)}, "bounds"),
        ("uc3rl", {"bounds": (0, 1), "contexts": 2}, "not both"),
        ("uc3rl", {"start_state": [1, 1, 0, 0]}, "4 probabilities"),
        ("uc3rl", {"states": 0}, "states"),
        ("uc3rl", {"order": "hostile"}, "no order"),
    ],
)
def test_a_learner_that_cannot_work_says_why(agent, given, words):
    with pytest.raises(InputError, match=words):
        Learner(agent, **SIZES | given)


def test_a_warm_start_teaches_it_what_it_never_chose():
    learner = Learner("greedy", states=1, actions=3, horizon=1, episodes=3)
    for action, reward in enumerate((0.2, 0.9, 0.4)):
        learner.observe(None, [0, 0], [action], [reward])
    assert Learner("greedy", states=1, actions=3, horizon=1).episode == 0
    assert learner.policy().ravel().tolist() == [0, 1, 0]


@pytest.mark.parametrize("agent", ["uc3rl", "linear-i", "linear-ii"])
def test_it_goes_on_past_its_planned_episodes_and_deploys_its_greedy_policy(agent, tmp_path):
    settings = {"reward_bonus": 1, "dynamics_bonus": 1}
    settings |= {"roll_ins": False} if agent == "linear-ii" else {}
    learner = Learner(agent, states=1, actions=3, horizon=1, episodes=2, **settings)
    for action in (0, 1, 2, *[2] * 20):
        learner.observe(None, [0, 0], [action], [(0.2, 0.4, 0.9)[action]])
    learner.save(tmp_path / "learner.json")
    for one in (learner, Learner.load(tmp_path / "learner.json")):
        assert one.episode == 23
        assert one.policy(explore=False).ravel().tolist() == [0, 0, 1]


def test_an_agent_with_no_estimate_has_no_greedy_policy():
    with pytest.raises(InputError, match="uniform has none"):
        Learner("uniform", states=1, actions=3, horizon=1).policy(explore=False)


def test_a_file_whose_policy_has_changed_gets_a_warning(tmp_path):
    Learner("uc3rl", **SIZES).save(path := tmp_path / "learner.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"fingerprint": 77}))
    with pytest.warns(UserWarning, match="another policy"):
        Learner.load(path)


def test_a_context_within_its_bounds_gets_no_warning_with_scikit_learn():
    oracle = from_sklearn(rewards=Ridge())
    learner = Learner("uc3rl", states=1, actions=2, horizon=1, bounds=(0, 10), oracle=oracle)
    with warnings.catch_warnings(action="error"):
        for context in (0, 0.1, 5, 9.9, 10):
            learner.observe(context, [0, 0], [learner.policy(context).argmax()], [context / 10])


def test_a_context_of_32_bits_at_a_bound_gets_no_warning():
    learner = Learner("uc3rl", states=1, actions=2, horizon=1, bounds=(0, 0.1))
    with warnings.catch_warnings(action="error"):
        learner.policy(np.float32([0.1]))
    with pytest.warns(UserWarning, match="outside the bounds"):
        learner.policy([0.11])


def test_a_save_that_dies_leaves_the_last_file(tmp_path, monkeypatch):
    learner, path = Learner("uc3rl", **SIZES), tmp_path / "learner.json"
    learner.save(path)
    learner.observe(**GOOD)

    def die(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", die)
    with pytest.raises(KeyboardInterrupt):
        learner.save(path)
    assert Learner.load(path).episode == 0


def test_files_that_cannot_be_loaded_say_why(tmp_path):
    class Mine(UC3RL):
        pass

    path = tmp_path / "learner.json"
    Learner(Mine, **SIZES).save(path)
    assert Learner.load(path, agent=Mine).episode == 0
    text = path.read_text()
    for content, words in (
        (text, "your own agent 'Mine'"),
        (text[:200], "cut short"),
        ("[]", "not a file that"),
        (json.dumps(json.loads(text) | {"format": 99}), "newer"),
        (json.dumps(json.loads(text) | {"episodes": [{}]}), "damaged at episodes.0"),
    ):
        path.write_text(content)
        with pytest.raises(InputError, match=words):
            Learner.load(path)


@pytest.mark.parametrize("name", ["learner-fixed-start", "learner"])
def test_a_file_of_format_3_opens_whole(name):
    path = ROOT / f"tests/golden/format3/{name}.json"
    stored = json.loads(path.read_text())
    # The step that draws a random start earned 0 in the user's units, and now the least reward.
    with warnings.catch_warnings(action="ignore" if name == "learner" else "error"):
        learner = Learner.load(path)
    assert learner.episode == len(stored["episodes"]) == 20
    assert stored["settings"].items() <= learner.settings.items()
    assert (learner.settings["bonus_rule"], learner.settings["refine"]) == ("fixed", False)


def test_the_example_learns_blackjack():
    learner, _ = runpy.run_path(ROOT / "examples/own_loop.py")["play"](1500)
    stands = np.mean([learner.policy(card)[1, :, 0] for card in range(10)], axis=0)
    assert stands[9] > 0.9 > 0.5 > stands[0]  # on 20, and not on 11
