"""Occupancy, Policy by context, the map of the bonus and Why show the run itself."""

import re
from collections import Counter

import numpy as np
import pytest

from cmdp_core import Simulation, load_env
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.experiments.knobs import bonus_stops
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.player import assets
from cmdp_core.player.frame_buffer import FrameBuffer, FrameKind, Received
from cmdp_core.runs.bonus_size import bonus_words, decay_exponent
from cmdp_core.runs.simulation import simulate
from tests.conftest import ROOT
from tests.player.test_frame_buffer import spec, unpack


def played(described, episodes):
    sim = simulate(described)
    for _ in range(episodes):
        sim.step()
    return sim


@pytest.mark.parametrize("agent", ["uc3rl", "linear-i"])
def test_the_boat_follows_the_episode_and_the_bars_add_up_to_q(agent):
    described = spec(f"env=sailing&agent={agent}&episodes=40")
    episode = played(described, 39).step()
    (frame,) = FrameBuffer(described).frames(FrameKind(), [40])
    samples, plan = episode.samples, episode.plan
    assert frame["trajectories"][0]["places"] == [*samples.states, samples.next_states[-1]]
    value, bonus, probability = unpack(frame["why"])[:, 12]
    np.testing.assert_allclose(value + bonus, plan.q[0, 12], rtol=1e-5)
    np.testing.assert_array_equal(probability, plan.policy[0, 12])
    assert value @ probability == pytest.approx(plan.model.evaluate(plan.policy), rel=1e-5)
    occupancy = described.env.build().mdp(episode.context).occupancy(plan.policy)
    np.testing.assert_allclose(unpack(frame["occupancy"])[0], occupancy.sum(axis=2), atol=1e-6)
    chosen = np.array(plan.bonus)[:, 0, 12] @ plan.policy[0, 12]
    np.testing.assert_allclose(unpack(frame["bonus"])[:, 12], chosen, rtol=1e-5)


def test_the_occupancy_beside_the_learners_is_optimal_and_they_converge():
    buffer = FrameBuffer(spec("v=4&env=sailing&size=3&episodes=300"))
    early, late = (buffer.frames(FrameKind(), range(at, at + 10)) for at in (1, 290))
    for frame in early + late:
        mdp, optimal = buffer.env.mdp(frame["context"]), unpack(frame["occupancy"])[1]
        # On the sea a reward depends on the state alone.
        assert (optimal * mdp.rewards[..., 0]).sum() == pytest.approx(mdp.solve().value, rel=1e-5)
        if frame["value"]["learner"] == pytest.approx(frame["value"]["optimal"], abs=1e-13):
            assert frame["overlap"] == pytest.approx(1)
    before, after = (np.mean([frame["overlap"] for frame in frames]) for frames in (early, late))
    assert before < 0.6 and after > 0.85


def test_a_world_with_no_layout_has_its_tables_in_every_frame():
    machine = Simulation(load_env(ROOT / "examples/machine.csv"), "uc3rl", 5)
    buffer = FrameBuffer(machine.spec)
    (frame,) = buffer.frames(FrameKind(), [3])
    assert buffer.description["scene"]["automatic"]
    np.testing.assert_allclose(unpack(frame["tables"]["occupancy"])[0].sum(axis=0), 1, rtol=1e-5)
    assert "tables" not in FrameBuffer(spec("env=lock")).frames(FrameKind(), [3])[0]


def test_a_paused_map_is_what_the_learner_would_do_in_every_wind():
    described = spec("env=sailing&episodes=80")
    sim, buffer = played(described, 76), FrameBuffer(described)
    outcome, probability, regret, _ = unpack(
        buffer.reply(FrameKind(), [77], Received(), 60, 77)["exact"]["cells"]
    )
    for wind in range(0, 121, 7):
        mdp, (policy, _, _, model, _) = sim.env.mdp(wind), sim.peek(wind)
        assert regret[wind] == pytest.approx(mdp.solve().value - mdp.evaluate(policy), abs=1e-5)
        meant, landed = (
            one.occupancy(policy)[-1, [4, 24, 20, 0]].sum(axis=1) for one in (model, mdp)
        )
        assert meant[int(outcome[wind])] == pytest.approx(meant.max())
        assert landed[int(outcome[wind])] == pytest.approx(probability[wind], abs=1e-6)


def test_model_ii_shows_its_roll_ins():
    (frame,) = FrameBuffer(spec("env=sailing&agent=linear-ii")).frames(FrameKind(), [3])
    assert [len(one["actions"]) for one in frame["trajectories"]] == list(range(1, 11))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_world_has_a_picture_and_a_map(name):
    described = FrameBuffer(spec(f"env={name}&episodes=5")).description
    assert described["scene"]["token"] or name == "random"
    form = {"sailing": "plane", "fishing": "plane", "riverswim": "strip", "lock": "tiles"}
    assert described["map"]["form"] == form.get(name, described["map"]["form"])
    left, bottom, right, top = described["scene"]["frame"]
    assert all(left <= x <= right and bottom <= y <= top for x, y in described["scene"]["spots"])


@pytest.mark.parametrize("entry", [assets.WEB / "offline.js", ROOT / "cmdp_ui/views/mount.js"])
def test_joined_scripts_declare_no_name_twice(entry):
    declared = re.findall(
        r"^(?:async )?(?:const|let|class|function) (\w+|\[.*?\])", assets.script(entry), re.M
    )
    names = Counter(name for one in declared for name in re.findall(r"\w+", one))
    assert len(names) > 80
    assert [name for name, count in names.items() if count > 1] == []


def test_a_table_has_a_default_bonus_and_is_another_world_than_the_next_table():
    names = ("machine.csv", "costs.csv")
    runs = [Simulation(load_env(ROOT / "examples" / name), "uc3rl", 5).spec for name in names]
    assert "Its size follows the data" in bonus_words(runs[0]) and decay_exponent(runs[0]) is None
    for described, word in ((runs[0], "automatic"), (spec("env=lock"), "tuned")):
        stops = bonus_stops(described, described.agent.preset("Paper", described.env))
        assert next(label for label, one in stops if one.key == described.key).endswith(word)
    uploaded = [Reader(query_of("v=4&env=table"), run.env.build().source).run() for run in runs]
    first, second = (FrameBuffer(run).description["worldId"] for run in uploaded)
    assert first != second


@pytest.mark.parametrize("agent", ["lsvi-ucb", "ucrl-vtr"])
def test_why_shows_the_bonus_of_a_learner_with_no_model_as_a_bonus(agent):
    described = spec(f"v=4&env=sailing&size=3&agent={agent}&episodes=5")
    plan = played(described, 4).step().plan
    value, bonus, _ = unpack(FrameBuffer(described).frames(FrameKind(), [5])[0]["why"])[:, 4]
    assert bonus.min() > 0
    np.testing.assert_allclose(bonus, np.sum(plan.bonus, axis=0)[0, 4], rtol=1e-5)
    np.testing.assert_allclose(value + bonus, plan.q[0, 4], rtol=1e-5)


@pytest.mark.parametrize("query", ["env=sailing&episodes=40", "env=fishing&episodes=1"])
def test_the_map_kept_for_the_last_episode_is_the_one_that_a_replay_gives(query):
    described = spec(query)
    last, buffer = described.episodes, FrameBuffer(described)
    kept = buffer.reply(FrameKind(), [], Received(), 60, last)["exact"]
    assert kept == buffer.maps.make(played(described, last - 1))
    assert kept["episode"] == last and kept["error"] != [None, None]
