"""Every lesson's claims hold over many seeds, and every setting of its controls runs."""

import itertools

import pytest

from cmdp_core import run_experiment
from cmdp_core.lessons.reader import lessons
from cmdp_ui.server.jobs import check_size

each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.title)


@each_lesson
def test_claims(lesson):
    check_size(lesson.experiment())
    points = [side.point for claim in lesson.claims for side in (claim.top, claim.bottom)]
    claimed = {
        key: [value for value in values if any(point[at] == value for point in points)]
        for at, (key, values) in enumerate(lesson.evidence.get("sweep", {}).items())
    }
    results = run_experiment(lesson.evidence | {"sweep": claimed}, jobs=1)
    assert lesson.claims
    for claim in lesson.claims:
        assert claim.at_least <= claim.ratio(results) <= claim.at_most, claim.text


@each_lesson
def test_each_setting_of_the_controls_is_another_run(lesson):
    assert 1 <= len(lesson.controls) <= 2
    assert 0 <= lesson.answer < len(lesson.choices)
    labels = [control.label for control in lesson.controls]
    settings = list(itertools.product(*(control.options for control in lesson.controls)))
    runs = {lesson.run(dict(zip(labels, chosen, strict=True))).key for chosen in settings}
    assert len(runs) == len(settings)
