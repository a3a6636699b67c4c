"""The lessons as a static site, which opens from a disk or any web host."""

import html
import itertools
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from markdown_it import MarkdownIt

from cmdp_core.charts.lessons import evidence_charts, factor_charts
from cmdp_core.charts.style import Chart
from cmdp_core.common.errors import InputError
from cmdp_core.common.pace import Progress, part_of
from cmdp_core.experiments.folder import write_atomically
from cmdp_core.export import pages
from cmdp_core.export.batch import run_experiment
from cmdp_core.export.offline import fitted_page, player_data
from cmdp_core.export.variants import Slider, Variants
from cmdp_core.lessons.reader import Control, Lesson, lessons, path
from cmdp_core.player.reel import OWN
from cmdp_core.player.survey import voyage

MOST_SEEDS = 4  # of a control for the seed, each of which costs a run of every other setting
_markdown = MarkdownIt().render


def write_site(out: Path, progress: Progress) -> Iterator[Path]:
    """Write an index and a page for each lesson into a folder, and yield each file."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use the folder {str(out)!r}: {error.strerror}.", "out") from None
    every = lessons()
    links = "".join(f"<li>{_link(lesson, lesson.heading)}</li>" for lesson in path(every))
    index = f'<ul class="cl-text cl-index">{links}</ul>'
    write_atomically(out / "index.html", pages.page("CMDP Lab: lessons", index))
    yield out / "index.html"
    for done, lesson in enumerate(every):
        write_atomically(
            out / _file(lesson), lesson_html(lesson, part_of(progress, done, len(every)))
        )
        yield out / _file(lesson)


def _file(lesson: Lesson) -> str:
    return f"lesson-{lesson.number}.html"


def _link(lesson: Lesson, words: str) -> str:
    return f'<a href="{_file(lesson)}">{html.escape(words)}</a>'


def _slider(control: Control) -> Slider:
    seeds = all(list(change) == ["seed"] for change in control.options.values())
    return Slider(
        control.label, list(control.options)[: MOST_SEEDS if seeds else None], control.start
    )


def lesson_html(lesson: Lesson, progress: Progress = lambda _: None) -> str:
    """One lesson, with its runs played and its claims measured."""
    variants = Variants(list(map(_slider, lesson.controls)), lambda at: [lesson.run(at)])
    data = player_data(variants, [OWN], progress) | {"look": lesson.look, "hide": False}
    if lesson.helm:
        data["helm"] = voyage(lesson.run().env.build(), lesson.run().seed)
    charts: list[Chart] = []
    findings = ""
    if lesson.factors:
        runs = (lesson.run([at]) for at in range(len(lesson.controls[0].options)))
        charts += itertools.chain(*zip(*map(factor_charts, runs), strict=True))
    for evidence in lesson.evidence:
        experiment = evidence.experiment()
        results = run_experiment(experiment)
        findings += f"\n\n**{evidence.title or 'Measured'}.** {evidence.findings(results)}"
        charts += evidence_charts(lesson, experiment, results)
    data |= {"charts": list(map(asdict, charts)), "columns": [1, 1][: len(charts)]}
    choices = "".join(
        f'<label><input type="radio" name="guess"> {html.escape(choice)}</label>'
        for choice in lesson.choices
    )
    answer = f"The answer: **{lesson.choices[lesson.answer]}**.\n\n{lesson.explanation}{findings}"
    onward = [_link(one, "Next lesson") for one in lessons()[lesson.number + 1 :][:1]]
    body = f"""<div class="cl-text">{_markdown(lesson.question)}</div>
<div id="helm"></div><div class="cl-text">{choices}</div>
<details><summary><h2>Watch</h2></summary>
<div class="cl-text">{_markdown(lesson.watch)}</div><div id="player"></div></details>
<details><summary><h2>Explain</h2></summary>
<div class="cl-text">{_markdown(answer)}</div><div id="charts"></div></details>
<nav><a href="index.html">All lessons</a>{"".join(onward)}</nav>"""
    return fitted_page(lesson.heading, body, data)
