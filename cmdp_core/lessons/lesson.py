"""A lesson: a question, a run to watch, and an explanation with measured evidence."""

import html
import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

from markdown_it import MarkdownIt
from pydantic import Field, PrivateAttr

from cmdp_core.common.errors import InputError
from cmdp_core.envs.importers.table import Table
from cmdp_core.lessons.evidence import Evidence, Section
from cmdp_core.links.queries import Query, agent_key, race_key, text
from cmdp_core.links.reader import Reader
from cmdp_core.runs.specs import RunSpec

FIRST_OWN = 101  # a user's lessons are numbered from here, clear of the built-in ones


class Control(Section):
    """A choice above the player. Each of its options is a change to the lesson's link."""

    label: str
    options: dict[str, dict[str, Any]] = Field(min_length=2)
    start: int = 0


class Pointer(Section):
    """A link from a lesson to the Algorithms page, where that shows the sea."""

    text: str
    view: Literal["box", "models"] = "box"
    agent: Literal["uc3rl", "linear-i", "linear-ii"] = "uc3rl"
    line: str = ""  # of the box

    @property
    def query(self) -> Query:
        """The link's query, in the app and in the static site."""
        return {key: value for key, value in self if key != "text" and key in self.model_fields_set}


class Lesson(Section):
    """The content of a lesson's file. A student predicts, watches, and then reads why."""

    part: str = "Your lessons"  # the heading that it is listed under
    title: str
    question: str
    choices: list[str] = Field(min_length=1)
    answer: int  # among the choices, from 0
    helm: bool = False  # whether the student steers before predicting
    factors: bool = False  # whether φ and μ are drawn
    watch: str = ""
    pause: str = ""  # continues `watch` in the app, which can open a paused episode in its box
    algorithms: list[Pointer] = []
    explanation: str
    table: str = ""  # a file beside the lesson's, which is then the link's world
    link: dict[str, Any] = {}
    look: str = Field("", pattern=r"^[a-z0-9-]*$")  # the player's panels, as in a link
    controls: list[Control] = Field([], max_length=3)
    evidence: list[Evidence] = []
    x_axes: list[Literal["episodes", "trajectories", "steps"]] = ["episodes"]
    _number: int = PrivateAttr(FIRST_OWN)
    _table: Table | None = PrivateAttr(None)

    def numbered(self, number: int, table: Table | None = None) -> "Lesson":
        """Give the lesson its number and the table that it names, and return it."""
        self._number, self._table = number, table
        return self

    @property
    def number(self) -> int:
        """The lesson's number. Links hold it, so that of a built-in lesson never changes."""
        return self._number

    @property
    def own(self) -> bool:
        """Whether a user wrote the lesson."""
        return self.number >= FIRST_OWN

    @property
    def heading(self) -> str:
        """The lesson's name, wherever it appears."""
        return self.title if self.own else f"{self.number} · {self.title}"

    def as_html(self, passage: str) -> str:
        """Return one of the lesson's texts as HTML, for the app and the static site alike.

        A built-in lesson's text is Markdown. A user's is shown as typed, line by line.
        """
        if not self.own:
            return str(MarkdownIt().render(passage))
        return f'<p style="white-space: pre-wrap">{html.escape(passage.rstrip())}</p>'

    def every_position(self) -> Iterator[tuple[int, ...]]:
        """Yield each way to set the controls, as the index of an option for each."""
        return itertools.product(*(range(len(control.options)) for control in self.controls))

    def runs(self, positions: Sequence[int] = ()) -> list[RunSpec]:
        """Return the run to watch, followed by its rival if the lesson shows a race.

        `positions` holds the chosen option of each control. One left out is at its start.
        A setting of one of the lesson's learners is passed over for a learner that lacks it.
        """
        query = self._query(positions)
        runs, problems = self._read(query)
        if problems:
            lacking = self._learners_keys - _keys_of_learners(runs)
            runs, problems = self._read({k: v for k, v in query.items() if k not in lacking})
        if problems:
            raise InputError(problems[0], "link")
        return runs

    def _query(self, positions: Sequence[int]) -> Query:
        link = dict(self.link)
        for control, at in itertools.zip_longest(self.controls, positions):
            link |= list(control.options.values())[control.start if at is None else at]
        return {
            key: ",".join(map(text, value)) if isinstance(value, list) else text(value)
            for key, value in link.items()
        }

    def _read(self, query: Query) -> tuple[list[RunSpec], list[str]]:
        reader = Reader(query, self._table)
        return reader.race(), reader.finish()

    @cached_property
    def _learners_keys(self) -> set[str]:
        """The link's keys for the settings of every learner that the controls can choose."""
        keys: set[str] = set()
        for positions in self.every_position():
            runs, _ = self._read(self._query(positions))
            keys |= _keys_of_learners(runs)
        return keys


def _keys_of_learners(runs: Sequence[RunSpec]) -> set[str]:
    first, *rivals = runs
    keys = {agent_key(name, first.env) for name in first.agent.values()}
    return keys | {race_key(name) for rival in rivals for name in rival.agent.values()}


def by_part(lessons: Iterable[Lesson]) -> dict[str, list[Lesson]]:
    """Group lessons under their headings, in order of number. A user's own parts come first."""
    parts: dict[str, list[Lesson]] = {}
    for lesson in sorted(lessons, key=lambda one: one.number):
        parts.setdefault(lesson.part, []).append(lesson)
    return dict(sorted(parts.items(), key=lambda item: not item[1][0].own))


def in_order(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Return lessons in the order in which they are listed and taken."""
    return [lesson for part in by_part(lessons).values() for lesson in part]
