"""Lessons as a static site, which opens from a disk or under any path of a web host."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from cmdp_core.charts.comparison import notes
from cmdp_core.charts.lessons import evidence_charts, factor_charts
from cmdp_core.charts.style import Chart, Json
from cmdp_core.common.errors import InputError
from cmdp_core.common.files import check_targets, signed, write_atomically
from cmdp_core.experiments import workers
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.export import algorithms, pages
from cmdp_core.export.batch import run_experiment
from cmdp_core.export.offline import fitted_page
from cmdp_core.export.variants import Slider, play_variant, variant_name
from cmdp_core.lessons.lesson import Lesson, in_order
from cmdp_core.player.frame_buffer import FRAMES, OWN
from cmdp_core.player.survey import voyage

ALGORITHMS = "algorithms.html"
MOST_CELLS = 100_000  # in a plan. Lesson 6's finest grid would add a third to the whole export.


class Written(NamedTuple):
    """A page of the site, and any claims on it that the runs do not bear out."""

    file: Path
    failures: Sequence[str] = ()


def write_site(
    out: Path,
    lessons: Sequence[Lesson],
    plugins: Sequence[str] = (),
    jobs: int | None = None,
    force: bool = False,
) -> Iterator[Written]:
    """Write an index and a page for each lesson into a folder, on every core.

    A page holds the run that it opens on. The runs for other settings of its controls go into a
    folder of the same name, and are loaded when they are chosen. If a lesson points to the
    Algorithms page, that is written too.

    `plugins` are the files that define what the lessons name. A file that CMDP Lab did not write
    is replaced only with `force`.
    """
    lessons = list(map(_without_large_worlds, lessons))
    others = [ALGORITHMS] if any(lesson.algorithms for lesson in lessons) else []
    scripts = [script for lesson in lessons for script in _scripts(out, lesson).values()]
    names = ("index.html", *others, *map(_file, lessons))
    check_targets([*(out / name for name in names), *scripts], force)
    try:
        for folder in {out, *(script.parent for script in scripts)}:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use the folder {str(out)!r}: {error.strerror}.", "out") from None
    ordered = in_order(lessons)
    links = "".join(f"<li>{_link(lesson, lesson.heading)}</li>" for lesson in ordered)
    if others:
        links += f'<li><a href="{ALGORITHMS}">The algorithms, line by line</a></li>'
        links += f'<li><a href="{ALGORITHMS}?view=models">The model types, side by side</a></li>'
    index = f'<ul class="cl-text cl-index">{links}</ul>'
    write_atomically(out / "index.html", signed(pages.page("CMDP Lab: lessons", index)))
    yield Written(out / "index.html")
    if others:
        write_atomically(out / ALGORITHMS, signed(algorithms.page()))
        yield Written(out / ALGORITHMS)
    calls = [(out, one, ordered[at + 1 : at + 2], plugins) for at, one in enumerate(ordered)]
    yield from workers.call_each(_write_lesson, calls, jobs)


def _folder(lesson: Lesson) -> str:
    return f"lesson-{lesson.number}"


def _file(lesson: Lesson) -> str:
    return f"{_folder(lesson)}.html"


def _link(lesson: Lesson, words: str) -> str:
    return f'<a href="{_file(lesson)}">{html.escape(words)}</a>'


def _without_large_worlds(lesson: Lesson) -> Lesson:
    """Return a built-in lesson without the last options of a control, if those are very large."""
    if lesson.own:
        return lesson
    controls = []
    for at, control in enumerate(lesson.controls):
        options, starts = dict(control.options), _start(lesson)[:at]
        while (
            len(options) > max(2, control.start + 1)
            and lesson.runs([*starts, len(options) - 1])[0].env.size.cells > MOST_CELLS
        ):
            options.popitem()
        controls.append(control.model_copy(update={"options": options}))
    return lesson.model_copy(update={"controls": controls})


def _start(lesson: Lesson) -> tuple[int, ...]:
    return tuple(control.start for control in lesson.controls)


def _scripts(out: Path, lesson: Lesson) -> dict[tuple[int, ...], Path]:
    """Return the file for each position of a lesson's sliders, but the one that it opens on."""
    return {
        position: out / _folder(lesson) / f"{variant_name(position)}.js"
        for position in lesson.every_position()
        if position != _start(lesson)
    }


def _variant(lesson: Lesson, position: Sequence[int]) -> Json:
    runs = lesson.runs(position)
    variant = play_variant(runs, [OWN], FRAMES, lambda _: None, brief=True)
    if lesson.factors:
        variant["charts"] = list(map(asdict, factor_charts(runs[0])))
    return variant


def _write_lesson(
    out: Path, lesson: Lesson, following: Sequence[Lesson], plugins: Sequence[str]
) -> Written:
    """Play a lesson's runs, measure its claims, and write its files."""
    for plugin in plugins:
        load_plugin(plugin)
    for position, script in _scripts(out, lesson).items():
        write_atomically(script, signed(pages.data_script(_variant(lesson, position))))
    data: Json = {
        "variants": {variant_name(_start(lesson)): _variant(lesson, _start(lesson))},
        "folder": _folder(lesson),
        "sliders": [
            Slider(one.label, list(one.options), one.start)._asdict() for one in lesson.controls
        ],
        "context": OWN,
        "look": lesson.look,
    }
    if lesson.helm:
        first = lesson.runs()[0]
        data["helm"] = voyage(first.env.build(), first.seed)
    charts: list[Chart] = []
    findings, failures = "", []
    for evidence in lesson.evidence:
        experiment = evidence.experiment()
        results = run_experiment(experiment, jobs=1)
        title, found = evidence.title or "Measured", evidence.findings(results)
        findings += f"<p><b>{html.escape(title)}.</b> {html.escape(found)}</p>"
        findings += "".join(f"<p>{html.escape(note)}</p>" for note in notes(results))
        failures += evidence.failures(results)
        charts += evidence_charts(lesson, evidence, results)
    data |= {"charts": list(map(asdict, charts)), "columns": [1, 1][: len(charts)]}
    choices = "".join(
        f'<label><input type="radio" name="prediction"> {html.escape(choice)}</label>'
        for choice in lesson.choices
    )
    answer = f"<p>The answer: <b>{html.escape(lesson.choices[lesson.answer])}</b>.</p>"
    answer += lesson.as_html(lesson.explanation)
    for pointer in lesson.algorithms:
        address = html.escape(f"{ALGORITHMS}?{urlencode(pointer.query)}")
        answer += f'<p><a href="{address}">{html.escape(pointer.text)}</a></p>'
    answer += findings
    answer += "".join(f"<p><b>{html.escape(failure)}</b></p>" for failure in failures)
    onward = "".join(_link(one, "Next lesson") for one in following)
    body = f"""<div class="cl-text">{lesson.as_html(lesson.question)}</div>
<div id="helm"></div><div class="cl-text">{choices}</div>
<details><summary><h2>Watch</h2></summary>
<div class="cl-text">{lesson.as_html(lesson.watch)}</div><div id="player"></div></details>
<details><summary><h2>Explain</h2></summary>
<div class="cl-text">{answer}</div><div id="charts"></div></details>
<nav><a href="index.html">All lessons</a>{onward}</nav>"""
    write_atomically(out / _file(lesson), signed(fitted_page(lesson.heading, body, data)))
    return Written(out / _file(lesson), failures)
