"""A lesson's claims, and the experiment over many seeds that measures them."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PrivateAttr

from cmdp_core.common.words import number
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.results import Results

_SUMMARIES: dict[str, Any] = {"mean": np.mean, "median": np.median, "worst": np.max}


class Section(BaseModel):
    """A part of a lesson's file, in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Quantity(Section):
    """A figure over seeds, for one agent (named by its label) at one point of the sweep."""

    agent: str
    point: list[Any] = []
    measure: Literal["regret", "gap", "unlearned", "exploring"] = "regret"
    over: Literal["mean", "median", "worst"] = "mean"
    episode: int | None = None  # the last, if not given

    def measured(self, results: Results) -> float:
        """Return the value that this quantity has in the results."""
        records = statistics.groups(results)[tuple(self.point)][self.agent]
        at = records[0].at.index(self.episode) if self.episode else -1
        values = [getattr(record, self.measure)[at] for record in records]
        return float(_SUMMARIES[self.over](values))


class Claim(Section):
    """A claim that `top` divided by `bottom` lies from `at_least` to `at_most`.

    In `text`, {ratio} stands for the measured quotient, and {percent} for it as a percentage.
    """

    text: str
    top: Quantity
    bottom: Quantity
    at_least: float = 0
    at_most: float = float("inf")

    def ratio(self, results: Results) -> float:
        """Return `top` divided by `bottom`, where 0 divided by 0 counts as 1."""
        top, bottom = self.top.measured(results), self.bottom.measured(results)
        if bottom == 0:
            return math.inf if top else 1.0
        return top / bottom

    def sentence(self, results: Results) -> str:
        """Return the claim's text with the measured figure filled in."""
        ratio = self.ratio(results)
        text = self.text.replace("{ratio}", number(ratio))
        return text.replace("{percent}", f"{number(100 * ratio)}%")

    def failure(self, results: Results) -> str:
        """Return a message if the results do not bear the claim out, and otherwise ""."""
        ratio = self.ratio(results)
        if self.at_least <= ratio <= self.at_most:
            return ""
        limit = "at_least" if ratio < self.at_least else "at_most"
        return (
            f"The runs do not bear out the claim “{self.text}”: the ratio is {number(ratio)}, "
            f"and {limit} = {getattr(self, limit):g}."
        )


class Evidence(BaseModel):
    """Claims with the experiment that measures them. All other keys are that experiment's config.

    With `first_episodes`, the charts show only so many episodes of each run.
    """

    model_config = ConfigDict(extra="allow", frozen=True)

    title: str = ""
    claims: list[Claim] = []
    first_episodes: int | None = None
    _folder: Path = PrivateAttr(Path())
    _tables: dict[str, Table] = PrivateAttr(default_factory=dict)

    def find_tables(self, folder: Path, already_read: dict[str, Table]) -> None:
        """Say where the config's table files lie, and which of them the lesson has read."""
        self._folder, self._tables = folder, already_read

    @property
    def config(self) -> dict[str, Any]:
        """The experiment's keys and values, as a config file would have them."""
        return dict(self.model_extra or {})

    def experiment(self) -> Experiment:
        """Return the experiment, with regret split by cause if a claim or a chart needs that."""
        measures = {side.measure for claim in self.claims for side in (claim.top, claim.bottom)}
        split = "sweep" in self.config or bool(measures - {"regret", "gap"})
        config = {"split": split} | self.config
        world = config.get("env")
        if isinstance(world, dict) and (table := self._tables.get(str(world.get("file")))):
            config["env"] = world | {"file": table}
        return from_mapping(config, self._folder)

    def findings(self, results: Results) -> str:
        """Return all claims as one paragraph, with the measured figures filled in."""
        return " ".join(claim.sentence(results) for claim in self.claims)

    def failures(self, results: Results) -> list[str]:
        """Return a message to the author for each claim that the results do not bear out."""
        return [message for claim in self.claims if (message := claim.failure(results))]
