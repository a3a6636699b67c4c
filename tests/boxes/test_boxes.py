"""A trace shows the run that was played, in numbers that add up, and leaves that run alone."""

import base64
import json
import re

import numpy as np
import pytest

from cmdp_core import InputError, make_env
from cmdp_core.agents import replay
from cmdp_core.boxes import uc3rl
from cmdp_core.boxes.episode import TINY, played_until, trace_next
from cmdp_core.boxes.models import side_by_side
from cmdp_core.boxes.trace import Choice
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.lessons.reader import lessons
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.runs.simulation import Simulation, simulate
from tests.helpers import ALGORITHMS

RUNS = [f"env={name}&agent={ALGORITHMS[at % 3]}" for at, name in enumerate(ENVIRONMENTS)]
RUNS += [
    "env=sailing&size=3&contexts=continuous&agent=linear-i&bonus_rule=data",
    "env=sailing&size=3&order=hostile&bonus_rule=data&growth=1.5",
    "env=riverswim&counterfactual=current&reward_bonus=1",
    "env=riverswim&agent=linear-ii&norm=plain&roll_ins=false&reward_ridge=2",
    "env=riverswim&agent=linear-i&dynamics_bonus=1&horizon=70",
    "env=random&horizon=1&states=1&actions=1&candidates=1&agent=linear-ii",
]


def before(query, episode):
    reader = Reader(HOME | query_of(query))
    run = reader.run()
    assert not reader.finish()
    return played_until(simulate(run), episode)


def values_of(picture):
    return np.frombuffer(base64.b64decode(picture["values"]["data"]), "<f4")


def steps_of(trace, line):
    return [step for step in trace["steps"] if step["line"] == line]


def evaluated(text):
    for shown, python in {"×": "*", "½": "0.5", "{": "(", "}": ")", "−": "-"}.items():
        text = text.replace(shown, python)
    return eval(text)


@pytest.mark.parametrize("query", RUNS)
def test_the_arithmetic_adds_up_and_ends_in_the_policy_that_was_played(query):
    sim = before(query, 9)
    trace = trace_next(sim, Choice())
    json.dumps(trace, allow_nan=False)
    assert {step["line"] for step in trace["steps"]} <= {line["name"] for line in trace["lines"]}
    for step in trace["steps"]:
        for equation in step["equations"]:
            result = evaluated(equation["result"])
            assert evaluated(equation["numbers"] or "0") == pytest.approx(
                result if equation["numbers"] else 0, rel=2e-3
            )

    untraced = before(query, 1)
    played = [untraced.step() for _ in range(10)]
    env, plan = sim.env, played[8].plan
    backups = [step for step in trace["steps"] if step["title"].startswith("Backward")]
    for step in backups:
        if step["turns"].get("round") != backups[-1]["turns"].get("round"):
            continue
        h, table = step["turns"]["step"] - 1, step["table"]
        state = list(env.states).index(re.search("“(.*)”", step["about"])[1])
        name, *terms, q = table["rows"][table["stressed"]]
        cap = 3 * env.horizon if "capped" in table["head"][-1] else np.inf
        assert min(sum(map(float, terms)), cap) == pytest.approx(float(q), abs=2e-4)
        assert plan.policy[h, state, list(env.actions).index(name)] == 1
    assert backups
    for episode in played[8:]:
        np.testing.assert_array_equal(sim.step().plan.q, episode.plan.q)


@pytest.mark.parametrize("query", ["env=sailing", "env=riverswim&counterfactual=current"])
def test_the_replay_ends_in_the_plan_that_was_played(query):
    sim = before(query, 50)
    rounds = uc3rl.replayed(sim.agent, sim.context_of(50))
    episode = sim.step()
    assert rounds[0].epoch.first == 1 and not rounds[0].before.any()
    np.testing.assert_array_equal(rounds[-1].plan.policy, episode.plan.policy)
    np.testing.assert_array_equal(rounds[-1].before, episode.explanation.counts)


def test_the_tiny_world_by_hand():
    """Each round before adds one visit for each of the two steps, whichever context it had."""
    sim = played_until(simulate(Reader(HOME | TINY).run()), 4)
    trace = trace_next(sim, Choice(context=1, place=0, action=1))
    assert trace["context"]["name"] == "flood"
    totals = [values_of(step["pictures"][0]).sum() for step in steps_of(trace, "7")]
    assert totals == pytest.approx([0, 2, 4, 6])
    assert len(steps_of(trace, "9a")) == 4 * 2
    assert steps_of(trace, "7")[0]["about"] == "“right” in “bank” at step 1"


def test_each_roll_in_ends_in_the_sample_that_is_stored():
    sim = before("env=sailing&agent=linear-ii", 5)
    trace, samples = trace_next(sim, Choice()), sim.step().samples
    for h, step in enumerate(steps_of(trace, "17")):
        path = step["pictures"][0]["trajectory"]
        assert len(path["actions"]) == h + 1 and path["actions"][-1] == samples.actions[h]
        assert path["places"][-2:] == [samples.states[h], samples.next_states[h]]
    assert h == 9


def test_a_sample_lowers_model_is_norm_most_near_its_own_context():
    trace = trace_next(before("env=sailing&agent=linear-i", 3), Choice(context=0))
    fall = values_of(steps_of(trace, "20")[0]["pictures"][1])
    assert fall.argmax() == 0 and fall[-1] < fall[0] / 10


def test_what_is_left_out_is_said(monkeypatch):
    trace = trace_next(before("env=continuum&states=300&contexts=2&horizon=40", 2), Choice())
    assert "of its 300 states" in trace["notes"] and "of 40 steps" in trace["notes"]
    monkeypatch.setattr(replay, "KEPT_NUMBERS", 1)
    trace = trace_next(before("env=sailing&size=3", 5), Choice())
    assert "no replay is shown" in trace["notes"]


def test_a_list_shows_the_candidate_that_was_drawn():
    env = make_env("riverswim")
    sim = played_until(Simulation(env, "posterior-sampling", 6, temperature=100), 4)
    (step,), episode = steps_of(trace_next(sim, Choice()), "4"), sim.step()
    drawn = int(re.search(r"number (\d+) was drawn", step["words"])[1])
    assert step["table"]["rows"][0][0] == f"number {drawn}"
    truth = env.prior.dynamics(episode.context)[drawn]
    np.testing.assert_array_equal(episode.plan.model.transitions, truth)


def test_lessons_point_to_lines_that_exist():
    pointing = {lesson.number: lesson.algorithms for lesson in lessons() if lesson.algorithms}
    assert pointing.keys() == {4, 6, 7, 10, 15}
    for (pointer,) in pointing.values():
        if pointer.view == "box":
            assert steps_of(trace_next(before(f"agent={pointer.agent}", 2), Choice()), pointer.line)


def test_after_west_winds_only_model_i_is_curious_about_east_winds():
    run = Reader(HOME).run()
    found = side_by_side(run, "left", 300)
    wind = run.env.build().space.vectors[:, 0]
    assert found["served"] == (wind < 0).tolist()
    uc3rl_bonus, first, second = (np.array(column["bonus"][0]) for column in found["columns"])
    west, east = wind < 0, wind > 0.5
    assert first[east].mean() > 2 * first[west].mean() > 10 * uc3rl_bonus[east].mean()
    assert np.ptp(second) == 0
    assert all("departs from the paper" in column["departure"] for column in found["columns"])
    assert found["columns"][2]["costs"] == "10 trajectories, 55 steps."
    with pytest.raises(InputError, match="each of 121 contexts"):
        side_by_side(run, "01", 1)
