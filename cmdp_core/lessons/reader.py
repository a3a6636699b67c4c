"""The lessons: the data files beside this one, whose claims are measured over many seeds."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import text
from cmdp_core.links.reader import Reader
from cmdp_core.runs.specs import RunSpec

FOLDER = Path(__file__).parent


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Quantity(_Strict):
    """A mean over seeds, of one agent at one point of the sweep."""

    agent: str
    point: list[Any] = []
    measure: Literal["regret", "gap"] = "regret"
    episode: int | None = None  # the last, if not given

    def of(self, results: Results) -> float:
        """Its value."""
        records = statistics.groups(results)[tuple(self.point)][self.agent]
        at = records[0].at.index(self.episode) if self.episode else -1
        return float(np.mean([getattr(record, self.measure)[at] for record in records]))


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


class Control(_Strict):
    """Each option is a change to the lesson's link."""

    label: str
    options: dict[str, dict[str, Any]]
    start: int = 0


class Lesson(_Strict):
    """Ask, predict, watch, explain."""

    title: str
    question: str
    choices: list[str]
    answer: int  # among the choices, from 0
    watch: str
    explanation: str
    link: dict[str, Any]
    controls: list[Control]
    evidence: dict[str, Any]  # an experiment's config
    x_axes: list[Literal["episodes", "trajectories", "steps"]] = ["episodes"]
    claims: list[Claim]

    def run(self, chosen: Mapping[str, str]) -> RunSpec:
        """The run to watch, given each control's option by its label."""
        query = dict(self.link)
        for control in self.controls:
            query |= control.options[chosen[control.label]]
        reader = Reader({key: text(value) for key, value in query.items()})
        run = reader.run()
        if problems := reader.finish():
            raise ValueError(f"The lesson {self.title!r} has a bad link: {problems[0]}")
        return run

    def experiment(self) -> Experiment:
        """The many-seed experiment behind its claims."""
        return from_mapping(self.evidence)


@cache
def lessons() -> list[Lesson]:
    """In the order of their file names."""
    files = sorted(FOLDER.glob("*.toml"))
    return [Lesson.model_validate(tomllib.loads(file.read_text("utf-8"))) for file in files]
