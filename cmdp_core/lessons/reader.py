"""The lessons: the data files beside this one, whose claims are measured over many seeds."""

import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict

from cmdp_core.common.words import number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import text
from cmdp_core.links.reader import Reader
from cmdp_core.runs.specs import RunSpec

FOLDER = Path(__file__).parent
_SUMMARIES: dict[str, Any] = {"mean": np.mean, "median": np.median, "worst": np.max}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Quantity(_Strict):
    """A figure over seeds, of one agent (by its label) at one point of the sweep."""

    agent: str
    point: list[Any] = []
    measure: Literal["regret", "gap", "unlearned", "exploring"] = "regret"
    over: Literal["mean", "median", "worst"] = "mean"
    episode: int | None = None  # the last, if not given

    def of(self, results: Results) -> float:
        """Its value."""
        records = statistics.groups(results)[tuple(self.point)][self.agent]
        at = records[0].at.index(self.episode) if self.episode else -1
        values = [getattr(record, self.measure)[at] for record in records]
        return float(_SUMMARIES[self.over](values))


class Claim(_Strict):
    """`top` divided by `bottom` lies from `at_least` to `at_most`. `text` has a {ratio}."""

    text: str
    top: Quantity
    bottom: Quantity
    at_least: float = 0
    at_most: float = float("inf")

    def ratio(self, results: Results) -> float:
        """What was measured."""
        return self.top.of(results) / self.bottom.of(results)


class Evidence(BaseModel):
    """Claims with the experiment that measures them, whose config is all the other keys."""

    model_config = ConfigDict(extra="allow", frozen=True)

    title: str = ""
    claims: list[Claim]

    @property
    def config(self) -> dict[str, Any]:
        """As a config file has it."""
        return dict(self.model_extra or {})

    def experiment(self) -> Experiment:
        """The many-seed experiment."""
        return from_mapping({"split": True} | self.config)

    def findings(self, results: Results) -> str:
        """The claims, with what was measured."""
        return " ".join(c.text.format(ratio=number(c.ratio(results))) for c in self.claims)


class Control(_Strict):
    """Each option is a change to the lesson's link."""

    label: str
    options: dict[str, dict[str, Any]]
    start: int = 0


class Lesson(_Strict):
    """Ask, predict, watch, explain."""

    number: int  # from the name of its file
    part: Literal["Exploring", "The knobs", "The models", "The theory"]
    title: str
    question: str
    choices: list[str]
    answer: int  # among the choices, from 0
    helm: bool = False  # whether the student steers before predicting
    factors: bool = False  # whether φ and μ are drawn
    watch: str
    explanation: str
    link: dict[str, Any]
    look: str = ""  # of the player
    controls: list[Control]
    evidence: list[Evidence]
    x_axes: list[Literal["episodes", "trajectories", "steps"]] = ["episodes"]

    @property
    def heading(self) -> str:
        """Its name wherever it appears."""
        return f"{self.number} · {self.title}"

    def run(self, positions: Sequence[int] = ()) -> RunSpec:
        """The run to watch, given each control's position. One left out is at its start."""
        query = dict(self.link)
        for control, at in zip_longest(self.controls, positions):
            query |= list(control.options.values())[control.start if at is None else at]
        reader = Reader({key: text(value) for key, value in query.items()})
        run = reader.run()
        if problems := reader.finish():
            raise ValueError(f"The lesson {self.title!r} has a bad link: {problems[0]}")
        return run


def path(every: Sequence[Lesson]) -> list[Lesson]:
    """In the order in which to take them. Their numbers are in links, and so never change."""
    parts = get_args(Lesson.model_fields["part"].annotation)
    return sorted(every, key=lambda lesson: parts.index(lesson.part))


@cache
def lessons() -> list[Lesson]:
    """By their numbers, which count from 0."""
    found = (
        Lesson(number=int(file.name.split("-")[0]), **tomllib.loads(file.read_text("utf-8")))
        for file in FOLDER.glob("*.toml")
    )
    return sorted(found, key=lambda lesson: lesson.number)
