"""A lesson: a question, a run to watch, and claims that are measured over many seeds."""

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from cmdp_core.common.errors import InputError
from cmdp_core.common.words import number
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import text
from cmdp_core.links.reader import Reader
from cmdp_core.runs.specs import RunSpec

FIRST_OWN = 101  # a user's are numbered from here, clear of ours
_SUMMARIES: dict[str, Any] = {"mean": np.mean, "median": np.median, "worst": np.max}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Quantity(Strict):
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


class Claim(Strict):
    """`top` divided by `bottom` lies from `at_least` to `at_most`. `text` has a {ratio}."""

    text: str
    top: Quantity
    bottom: Quantity
    at_least: float = 0
    at_most: float = float("inf")

    def ratio(self, results: Results) -> float:
        """What was measured."""
        top, bottom = self.top.of(results), self.bottom.of(results)
        return top / bottom if bottom else math.inf if top else 1.0

    def words(self, results: Results) -> str:
        """With what was measured."""
        return self.text.replace("{ratio}", number(self.ratio(results)))


class Evidence(BaseModel):
    """Claims with the experiment that measures them, whose config is all the other keys."""

    model_config = ConfigDict(extra="allow", frozen=True)

    title: str = ""
    claims: list[Claim] = []
    _folder: Path = PrivateAttr(Path())  # of any table

    def beside(self, file: Path) -> None:
        """Take note of its lesson's file."""
        self._folder = file.parent

    @property
    def config(self) -> dict[str, Any]:
        """As a config file has it."""
        return dict(self.model_extra or {})

    def experiment(self) -> Experiment:
        """The many-seed experiment."""
        measures = {side.measure for claim in self.claims for side in (claim.top, claim.bottom)}
        split = "sweep" in self.config or bool(measures - {"regret", "gap"})  # a sweep draws it
        return from_mapping({"split": split} | self.config, self._folder)

    def findings(self, results: Results) -> str:
        """The claims, with what was measured."""
        return " ".join(claim.words(results) for claim in self.claims)

    def failures(self, results: Results) -> list[str]:
        """For the author: the claims that the runs do not bear out."""
        return [
            f"The runs do not bear out the claim “{claim.text}”: the ratio is {number(ratio)}, and "
            + (
                f"at_least = {claim.at_least:g}."
                if ratio < claim.at_least
                else f"at_most = {claim.at_most:g}."
            )
            for claim in self.claims
            if not claim.at_least <= (ratio := claim.ratio(results)) <= claim.at_most
        ]


class Control(Strict):
    """Each option is a change to the lesson's link."""

    label: str
    options: dict[str, dict[str, Any]] = Field(min_length=2)
    start: int = 0


class Lesson(Strict):
    """Ask, predict, watch, explain."""

    part: Literal["Your lessons", "Exploring", "The knobs", "The models", "The theory"] = (
        "Your lessons"
    )
    title: str
    question: str
    choices: list[str] = Field(min_length=1)
    answer: int  # among the choices, from 0
    helm: bool = False  # whether the student steers before predicting
    factors: bool = False  # whether φ and μ are drawn
    watch: str = ""
    pause: str = ""  # more of `watch`, about the panel that the app has under a paused player
    explanation: str
    table: str = ""  # a file beside it, which is then the link's world
    link: dict[str, Any] = {}
    look: str = Field("", pattern=r"^[a-z0-9-]*$")  # of the player
    controls: list[Control] = Field([], max_length=3)
    evidence: list[Evidence] = []
    x_axes: list[Literal["episodes", "trajectories", "steps"]] = ["episodes"]
    _number: int = PrivateAttr(FIRST_OWN)
    _table: Table | None = PrivateAttr(None)

    def numbered(self, number: int, table: Table | None) -> "Lesson":
        """Itself, with what its file does not hold."""
        self._number, self._table = number, table
        return self

    @property
    def number(self) -> int:
        """It is in links, and so never changes."""
        return self._number

    @property
    def own(self) -> bool:
        """Whether it is a user's. Its text is then plain, where ours is Markdown."""
        return self.number >= FIRST_OWN

    @property
    def heading(self) -> str:
        """Its name wherever it appears."""
        return self.title if self.own else f"{self.number} · {self.title}"

    def run(self, positions: Sequence[int] = ()) -> RunSpec:
        """The run to watch, given each control's position. One left out is at its start."""
        query = dict(self.link)
        for control, at in zip_longest(self.controls, positions):
            query |= list(control.options.values())[control.start if at is None else at]
        words = {
            k: ",".join(map(text, v)) if isinstance(v, list) else text(v) for k, v in query.items()
        }
        reader = Reader(words, self._table)
        run = reader.run()
        if problems := reader.finish():
            raise InputError(problems[0], "link")
        return run


def path(every: Iterable[Lesson]) -> list[Lesson]:
    """In the order in which to take them."""
    parts = get_args(Lesson.model_fields["part"].annotation)
    return sorted(every, key=lambda lesson: parts.index(lesson.part))
