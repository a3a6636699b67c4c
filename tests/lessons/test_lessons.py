"""Every lesson's claims hold over many seeds, and every setting of its controls runs."""

import numpy as np
import pytest

from cmdp_core import run_experiment
from cmdp_core.charts.lessons import evidence_charts, factors
from cmdp_core.lessons.lesson import in_order
from cmdp_core.lessons.reader import lessons
from cmdp_core.player.maps import Maps
from cmdp_core.player.scene import Scene
from cmdp_core.runs.simulation import simulate
from cmdp_ui.server.jobs import check_size
from tests.player.test_frame_buffer import unpack

PANELS = {
    "occupancy": "Occupancy",
    "policy": "Policy by context",
    "regret": "Regret",
    "bonus": "Bonus decay",
}
EVIDENCE = {
    f"{lesson.heading} {evidence.title}": evidence
    for lesson in lessons()
    for evidence in lesson.evidence
}


@pytest.mark.parametrize("name", EVIDENCE)
def test_claims(name):
    evidence = EVIDENCE[name]
    check_size(evidence.experiment())
    sides = [side for claim in evidence.claims for side in (claim.top, claim.bottom)]
    claimed = {
        key: [value for value in values if any(side.point[at] == value for side in sides)]
        for at, (key, values) in enumerate(evidence.config.get("sweep", {}).items())
    }
    split = any(side.measure in ("unlearned", "exploring") for side in sides)
    labels = {side.agent for side in sides}
    agents = [one for one in evidence.config["agents"] if one.get("label", one["name"]) in labels]
    results = run_experiment(
        evidence.config | {"sweep": claimed, "agents": agents, "split": split}, jobs=1
    )
    assert evidence.claims and evidence.failures(results) == []
    assert "{" not in evidence.findings(results)
    if evidence.first_episodes:
        check_charts_of_the_first_episodes(evidence, results)


def check_charts_of_the_first_episodes(evidence, results):
    """The charts end where the claim does, and the bars show the claim's two figures."""
    (claim,) = evidence.claims
    curves, by_cause = evidence_charts(lessons()[14], evidence, results)
    assert {trace["x"][-1] for trace in curves.figure["data"]} == {200}
    exploring = by_cause.figure["data"][1]
    expected = [claim.bottom.measured(results), claim.top.measured(results)]
    assert exploring["x"] == pytest.approx(expected)
    written = [float(text.partition("+")[2]) for text in by_cause.figure["data"][2]["text"]]
    assert written == pytest.approx(expected, rel=0.01)


def test_the_lessons_are_listed_in_the_order_of_their_numbers():
    assert [lesson.number for lesson in in_order(reversed(lessons()))] == list(range(16))


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.title)
def test_each_setting_of_the_controls_is_another_run(lesson):
    assert lessons()[lesson.number] is lesson
    assert 1 <= len(lesson.controls) <= 3
    assert 0 <= lesson.answer < len(lesson.choices)
    settings = list(lesson.every_position())
    assert len({lesson.runs(positions)[0].key for positions in settings}) == len(settings)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.title)
def test_present_shows_every_panel_that_the_text_names(lesson):
    named = {word for word, title in PANELS.items() if f"**{title}**" in lesson.watch}
    assert named <= set(lesson.look.split("-"))
    assert named or lesson.factors


def test_the_learner_that_ignores_the_wind_has_one_aim_in_every_wind():
    sim = simulate(lessons()[0].runs([1])[0])
    for _ in range(150):
        sim.step()
    maps = Maps(Scene(sim.env))
    aims, probabilities, *_ = unpack(maps.make(sim)["cells"])
    assert len(set(aims)) == 1 and probabilities.min() < 0.1 < 0.9 < probabilities.max()


def test_the_factors_drawn_are_the_rivers():
    flood = np.linspace(0, 1, 8)
    phi, mu, learned = factors(lessons()[10].runs([0])[0])
    np.testing.assert_allclose(phi, np.transpose([1 - flood, flood]))
    np.testing.assert_allclose(mu, [[0.8, 0.25]] * 8)
    np.testing.assert_allclose(learned, mu, atol=0.15)
    phi, mu, _ = factors(lessons()[10].runs([1])[0])
    np.testing.assert_array_equal(phi, np.ones((8, 1)))
    np.testing.assert_allclose(mu[:, 0], 0.8 - 0.55 * flood)
