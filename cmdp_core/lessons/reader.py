"""Reading lessons: the built-in ones, whose files lie beside this one, and a lecturer's own."""

import math
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from cmdp_core import migrate
from cmdp_core.common.errors import InputError, not_allowed, not_known, shown
from cmdp_core.common.text import load_toml, read_bytes
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import CONFIG_KEYS
from cmdp_core.lessons.evidence import Claim, Evidence, Quantity
from cmdp_core.lessons.lesson import FIRST_OWN, Control, Lesson
from cmdp_core.runs.playthrough import recorded_episodes
from cmdp_core.runs.specs import RunSpec

FOLDER = Path(__file__).parent
MOST_SETTINGS = 200  # of a lesson's controls together
_SECTIONS: dict[str, type[BaseModel]] = {
    "controls": Control,
    "evidence": Evidence,
    "claims": Claim,
    "top": Quantity,
    "bottom": Quantity,
}


@cache
def lessons() -> list[Lesson]:
    """Return the built-in lessons by their numbers, which count from 0 and begin their names."""
    found = []
    for file in FOLDER.glob("*.toml"):
        number = int(file.name.partition("-")[0])
        found.append(Lesson(**tomllib.loads(file.read_text("utf-8"))).numbered(number))
    return sorted(found, key=lambda lesson: lesson.number)


def own_lessons(files: Iterable[str | Path]) -> list[Lesson]:
    """Read a lecturer's lessons, and refuse every mistake that shows without running them."""
    found = []
    for number, file in enumerate(map(Path, files), FIRST_OWN):
        with _at(f"In the lesson {file.name!r}"):
            found.append(_read(file, number))
    return found


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Put the place of a mistake in front of its message."""
    try:
        yield
    except InputError as error:
        joint = "," if str(error).startswith("at ") else ":"
        raise InputError(f"{place}{joint} {error}", error.field) from None


def _read(file: Path, number: int) -> Lesson:
    try:
        lesson = Lesson.model_validate(load_toml(read_bytes(file), "file"))
    except ValidationError as error:
        raise InputError(_mistake(error), "lesson") from None
    lesson = lesson.model_copy(update={"look": migrate.look(lesson.look)})
    table = None
    if lesson.table:
        with _at("at table"):  # a label that only looks misspelt must not close a stored lesson
            table = read_table(read_bytes(file.parent / lesson.table), strict=False)
    if table and lesson.link.setdefault("env", "table") != "table":
        raise InputError("It has a table, so leave env out of its link.")
    options = [option for control in lesson.controls for option in control.options.values()]
    if not any("env" in keys for keys in (lesson.link, *options)):
        raise InputError('It names no world. Give a table, or link = { env = "sailing" }.')
    lesson.numbered(number, table)
    _check_index("answer", lesson.answer, lesson.choices)
    _check_controls(lesson)
    for at, evidence in enumerate(lesson.evidence, 1):
        evidence.find_tables(file.parent, {lesson.table: table} if table else {})
        with _at(f"at evidence {at}"):
            if unknown := [key for key in evidence.config if key not in CONFIG_KEYS]:
                known = [*CONFIG_KEYS, *Evidence.model_fields]
                raise InputError(not_known("key", unknown[0], known))
            _check_evidence(evidence, evidence.experiment())
    return lesson


def _mistake(error: ValidationError) -> str:
    """Describe one of a file's mistakes: an unknown key if any, as that often explains the rest."""
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    *above, key = first["loc"]
    if first["type"] == "extra_forbidden":
        section = next((_SECTIONS[p] for p in reversed(above) if p in _SECTIONS), Lesson)
        words = not_known("key", key, section.model_fields)
        if above and section is not Lesson and key in Lesson.model_fields:
            words = f"{key} must stand above the first [[section]]."
    elif first["type"] == "missing":
        words = f"The key {key!r} is missing."
    else:
        above, words = [*above, key], f"{shown(first['input'])} is not allowed. {first['msg']}."
    if key == "options" and first["type"] == "too_short":
        words = 'Give at least two. A name such as "0.5" needs its quotes.'
    place = " ".join(str(p + 1) if isinstance(p, int) else p for p in above)
    return f"at {place}: {words}" if place else words


def _check_index(name: str, value: int, among: Sequence[Any]) -> None:
    if value not in range(len(among)):
        raise not_allowed(name, value, f"give 0 to {len(among) - 1}")


def _check_controls(lesson: Lesson) -> None:
    names = [list(control.options) for control in lesson.controls]
    for control, options in zip(lesson.controls, names, strict=True):
        with _at(f"at the control {shown(control.label)}"):
            _check_index("start", control.start, options)
    if math.prod(map(len, names)) > MOST_SETTINGS:
        raise InputError(f"Its controls have more than {MOST_SETTINGS} settings together.")
    first = [shown(list(one.options)[one.start]) for one in lesson.controls]
    with _at("at link" + (f", with the option {' and '.join(first)}" if first else "")):
        lesson.runs()
    for positions in lesson.every_position():
        chosen = " and ".join(shown(one[at]) for one, at in zip(names, positions, strict=True))
        with _at(f"at the option {chosen}"):
            _check_extras(lesson, lesson.runs(positions)[0])


def _check_extras(lesson: Lesson, run: RunSpec) -> None:
    """Refuse the helm or the charts of φ and μ where the run cannot show them."""
    offered = run.env.kind.lesson_parts
    if lesson.helm and ("helm" not in offered or run.env.params.mixing):
        raise InputError("helm = true needs env = 'sailing', without mixing.")
    linear = run.agent.kind.linear_model and run.agent.oracle
    if lesson.factors and not ("factors" in offered and linear):
        raise InputError("factors = true needs env = 'riverswim', and a linear model.")


def _check_recorded(key: str, episode: int | None, episodes: int) -> None:
    kept = recorded_episodes(episodes)
    if episode is not None and episode not in kept:
        nearest = kept[abs(kept - episode).argmin()]
        raise InputError(f"{key} = {episode} is not recorded. The nearest is {nearest}.")


def _check_evidence(evidence: Evidence, experiment: Experiment) -> None:
    if experiment.more or len(experiment.sweep) > 2:
        raise InputError("Give each world its own [[evidence]], and sweep at most two keys.")
    points = [list(point.values()) for point in experiment.points()]
    for episodes in experiment.sweep.get("episodes", [experiment.episodes]):
        _check_recorded("first_episodes", evidence.first_episodes, episodes)
    for side in (side for claim in evidence.claims for side in (claim.top, claim.bottom)):
        if side.agent not in experiment.agents:
            raise InputError(not_known("agent", side.agent, experiment.agents))
        if side.point not in points:
            raise InputError(f"point = {side.point} is not of the sweep, as {points[0]} is.")
        run = experiment.run_at(dict(zip(experiment.sweep, side.point, strict=True)), side.agent, 0)
        _check_recorded("episode", side.episode, run.episodes)
        measured = {"regret": True, "gap": experiment.gap}
        if not measured.get(side.measure, experiment.split and run.agent.oracle):
            needs = "gap = true" if side.measure == "gap" else "an agent with an oracle, and split"
            raise InputError(f"measure = {side.measure!r} needs {needs}.")
