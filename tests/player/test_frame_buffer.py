"""What the player is sent is the run itself, whatever the order of asking."""

import base64
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmdp_core import Agent, Plan, Simulation, make_env, run
from cmdp_core.common.bins import spread
from cmdp_core.export import offline
from cmdp_core.export.code import run_code
from cmdp_core.export.offline import run_html
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.player.frame_buffer import FrameBuffer, FrameKind, Received
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.bonus_size import decay_exponent
from cmdp_core.runs.simulation import simulate
from cmdp_ui.server import shared
from tests.helpers import ALGORITHMS, command


def spec(query):
    return Reader(query_of(query)).run()


def with_tables(context):
    return FrameKind(context, tables=True)


def unpack(packed):
    return np.frombuffer(base64.b64decode(packed["data"]), "<f4").reshape(packed["shape"])


@pytest.mark.parametrize("agent", ALGORITHMS)
def test_any_episode_is_rebuilt_exactly(agent):
    described = spec(f"agent={agent}&episodes=300")
    sim, plans = simulate(described), {}
    for number in range(1, 301):
        plans[number] = sim.peek(5)
        sim.step()
    buffer, result = FrameBuffer(described), run(sim.env, agent, 300)
    for number in (250, 1, 300, 37, 38, 36, 120):
        frame, plan = buffer.frames(with_tables(5), [number])[0], plans[number]
        occupancy = sim.env.mdp(5).occupancy(plan.policy)
        np.testing.assert_allclose(unpack(frame["tables"]["occupancy"])[1:], occupancy.T, rtol=1e-6)
        np.testing.assert_allclose(
            unpack(frame["tables"]["dynamicsBonus"])[1:, 0], plan.bonus.dynamics.T[:, 0], rtol=1e-6
        )
        assert frame["curveEnds"]["learner.cumulative"] == pytest.approx(
            result.regret[:number].sum()
        )
        if agent != "uc3rl":  # each of the context's episodes adds 1 to every step
            met = (result.context[: number - 1] == 5).sum()
            np.testing.assert_allclose(
                unpack(frame["tables"]["counts"])[0].sum(axis=0), met, rtol=1e-5
            )


def test_long_curves_keep_their_totals_and_spikes():
    described = spec("episodes=3000&agent=linear-i")
    buffer = FrameBuffer(described)
    buffer.history.extend(3000)
    series = {name: unpack(packed) for name, packed in buffer.curves.since(0)["series"].items()}
    at = series["episode"].astype(int) - 1
    assert len(at) <= 1200
    for who, agent in (("learner", "linear-i"), ("greedy", "greedy"), ("uniform", "uniform")):
        result = run(buffer.env, agent, 3000)
        np.testing.assert_allclose(
            series[f"{who}.cumulative"], result.cumulative_regret[at], rtol=1e-6
        )
        assert series[f"{who}.worst"][-100:].max() == pytest.approx(
            result.regret[at[-101] + 1 :].max()
        )
    later = unpack(buffer.curves.since(700)["series"]["reward_bonus_mean"])
    np.testing.assert_array_equal(later, series["reward_bonus_mean"][700:])


def test_a_request_that_runs_out_of_time_makes_progress():
    buffer = FrameBuffer(spec("episodes=50"))
    replies = [buffer.reply(FrameKind(), [40], Received(), seconds=-1) for _ in range(39)]
    assert [reply["reached"] for reply in replies[:3]] == [1, 2, 3]
    assert [frame["episode"] for reply in replies for frame in reply["frames"]] == [40]


def test_checkpoints_stay_within_their_bytes():
    buffer = FrameBuffer(spec("episodes=2000"), checkpoint_bytes=200_000)
    buffer.history.extend(2000)
    assert 2 <= len(buffer.history._checkpoints) <= 8
    assert (
        buffer.frames(with_tables(0), [1234])[0]["tables"]
        == FrameBuffer(buffer.history.spec).frames(with_tables(0), [1234])[0]["tables"]
    )


@given(st.integers(1, 200_000))
def test_the_schedule_skips_no_early_episode(episodes):
    marks = spread(episodes, 360).tolist()
    assert marks[:90] == list(range(1, min(episodes, 90) + 1))
    assert (marks[-1], marks) == (episodes, sorted(set(marks)))
    assert min(episodes, 355) <= len(marks) <= 360


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("reward_bonus=1&dynamics_bonus=1", "Both bonuses are at their caps on 100%"),
        ("agent=linear-i&reward_bonus=1&dynamics_bonus=1&ridge=1", "(Q is capped)"),
        ("agent=linear-ii", "60 trajectories spent (390 steps)"),
        ("env=lock&realizable=false&candidates=1", "rule out every candidate"),
    ],
)
def test_the_status_line(query, words):
    reply = FrameBuffer(spec(query)).reply(FrameKind(), [5], Received(), 60)
    assert words in reply["frames"][0]["status"]
    assert json.dumps(reply, allow_nan=False)


def test_the_code_shown_reproduces_the_run(capsys):
    described = spec("env=lock&agent=linear-i&episodes=80&seed=3&env_seed=2&ridge=0.01&skew=1")
    exec(run_code(described), {})
    shown = FrameBuffer(described).frames(with_tables(0), [80])[0]["curveEnds"][
        "learner.cumulative"
    ]
    assert float(capsys.readouterr().out) == pytest.approx(shown, rel=1e-12)


def test_an_export_is_thinned_to_its_limit(monkeypatch):
    runs = [spec("env=lock&episodes=60&agent=greedy")]
    whole = len(run_html(runs))
    monkeypatch.setattr(offline, "MOST_BYTES", whole - 20_000)
    assert whole - 60_000 < len(run_html(runs)) <= whole - 20_000


def test_the_command_writes_the_same_file(tmp_path):
    link = "http://127.0.0.1:8501/?env=lock&episodes=9&episode=7&context=2"
    assert command("export", link, "--out", tmp_path / "run.html").returncode == 0
    page = run_html([spec("env=lock&episodes=9")], 2)
    assert (tmp_path / "run.html").read_text("utf-8").startswith(page)  # and then its signature
    assert "horizon = '0'" in command("export", "horizon=0", cwd=tmp_path).stderr


def test_frames_made_together_equal_those_made_alone():
    described = spec("env=continuum&states=90&horizon=33&agent=linear-ii&episodes=30")
    alone = [
        FrameBuffer(described).frames(with_tables(1), [episode])[0] for episode in (1, 2, 17, 5)
    ]
    assert FrameBuffer(described).frames(with_tables(1), [1, 2, 17, 5]) == alone


def test_an_agent_without_values_is_given_none():
    (frame,) = FrameBuffer(spec("agent=uniform")).frames(with_tables(0), [3])
    assert frame["value"].keys() == {"learner", "optimal"}


@pytest.mark.parametrize("details", [{"counts": 3, "gram": None, "dynamics_oracle": "x"}, 7, None])
def test_any_details_are_harmless(details):
    class Noting(Agent):
        def plan(self, context, episode):
            return Plan(np.full(self.prior.shape, 0.5), details=details)

    plain = spec("episodes=5")
    buffer = FrameBuffer(replace(plain, agent=AgentSpec.of(Noting, plain.env)))
    assert len(buffer.reply(FrameKind(), [1, 5], Received(), 60)["frames"]) == 2
    episode = Simulation(buffer.env, Noting).step()
    assert not isinstance(details, dict) or episode.plan.details == details


def test_only_a_large_crowd_gets_fewer_frames_of_the_same_runs(monkeypatch):
    def buffer(seed, viewers):
        monkeypatch.setattr(shared, "_viewers", dict.fromkeys(range(viewers)))
        return shared.buffer_of(Reader(query_of(f"env=lock&seed={seed}")).run())

    assert len(buffer(901, 40).schedule) == len(buffer(901, 300).schedule) == 420
    thin = buffer(902, 41)
    assert len(thin.schedule) == 140 and thin.schedule[-1] == 1000
    full = FrameBuffer(thin.history.spec)
    assert thin.frames(FrameKind(), [77, 1000]) == full.frames(FrameKind(), [77, 1000])
    assert 5 < len(thin.maps.made) < len(full.maps.made) / 2


def test_fewer_checkpoints_take_less_memory_and_rewind_to_the_same_frames():
    full, small = (FrameBuffer(spec("episodes=600"), checkpoint_bytes=n) for n in (10**6, 10**5))
    assert full.history.extend(600) and small.history.extend(600)
    assert small.history.bytes < full.history.bytes
    assert len(small.history._checkpoints) < len(full.history._checkpoints) / 2
    assert small.frames(with_tables(0), [333]) == full.frames(with_tables(0), [333])


def test_a_run_that_was_left_unfinished_gives_the_rest_of_its_curve():
    buffer = FrameBuffer(spec("episodes=300"))
    held = buffer.reply(FrameKind(), [5], Received(), 60)["curves"]["series"]["episode"]["shape"][0]
    assert buffer.reply(FrameKind(), [5], Received(), 60)["diagnosis"] is None
    rest = buffer.rest_of_curves(held, 60)
    assert (rest["more"], rest["curves"]["series"]["episode"]["shape"][0]) == (False, 300 - held)
    assert buffer.reply(FrameKind(), [5], Received(), 60)["diagnosis"]["kind"] == "right"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("env=sailing&horizon=4", "With a horizon of 4, no reward can be reached"),
        ("env=sailing&horizon=5", ""),
        ("env=sailing&agent=linear-i&reward_bonus=0&dynamics_bonus=0", "share one estimator"),
        ("env=sailing&agent=linear-ii&reward_bonus=0&dynamics_bonus=0", ""),
    ],
)
def test_settings_that_leave_nothing_to_see_get_a_remark(query, words):
    remark = FrameBuffer(spec(f"v=4&{query}")).description["remark"]
    assert words in remark and bool(words) == bool(remark)


def test_the_two_models_do_share_their_estimator():
    sea, none = make_env("sailing", size=3), {"reward_bonus": 0, "dynamics_bonus": 0}
    first, second = (
        run(sea, "linear-i", 40, **none),
        run(sea, "linear-ii", 40, roll_ins=False, **none),
    )
    np.testing.assert_allclose(first.regret, second.regret, atol=1e-12)


@pytest.mark.parametrize(
    ("query", "exponent"),
    [
        ("agent=uc3rl", 1),
        ("agent=uc3rl&reward_bonus=1&dynamics_bonus=1", 1),
        ("agent=linear-i", 0.5),
        ("agent=linear-ii", 1),
        ("agent=linear-ii&norm=plain", 0.5),
        ("agent=uc3rl&reward_bonus=0&dynamics_bonus=0", None),
        ("agent=greedy", None),
    ],
)
def test_the_law_of_a_bonus_is_that_of_its_formula(query, exponent):
    assert decay_exponent(spec(query)) == exponent
