"""The axes of a sweep's charts: where its values lie, and the marks for notable ones."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS
from cmdp_core.charts import style
from cmdp_core.charts.style import Json
from cmdp_core.common.bins import thinned
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import number
from cmdp_core.experiments.config import BOTH_BONUSES, Experiment, sweepable
from cmdp_core.experiments.results import Results
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import ORDER
from cmdp_core.runs.specs import EPISODES

MARKS = {"default": "circle-open", "paper's value": "diamond-open"}  # with their symbols


@dataclass(frozen=True)
class Landmarks:
    """The title of each swept key and, by key and agent's label, its default and paper's value."""

    titles: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[tuple[str, str], Any] = field(default_factory=dict)
    paper: Mapping[tuple[str, str], Any] = field(default_factory=dict)


def landmarks(experiment: Experiment) -> Landmarks:
    """Return the landmarks of an experiment, whose world and agents are at hand."""
    return _landmarks(experiment.env, experiment.agents, list(experiment.sweep))


def stored_landmarks(results: Results) -> Landmarks:
    """Return the landmarks of results, as far as this release knows their world and agents."""
    values, agents = dict(results.config["env"]), {}
    try:
        env = EnvSpec.of(values.pop("name", None), values)
        env.size.check()
    except InputError:  # a table, or a plug-in's world: its defaults are not known
        specs = {"episodes": EPISODES, "order": ORDER}
        for name in (
            agent["name"] for agent in results.config["agents"] if agent["name"] in AGENTS
        ):
            specs |= {f"agent.{key}": spec for key, spec in AGENTS[name].Params.specs().items()}
        return Landmarks({key: spec.title for key, spec in specs.items()})
    for agent in results.config["agents"]:
        chosen = {key: agent[key] for key in ("oracle", "resolution") if key in agent}
        with suppress(InputError):  # a plug-in that is not loaded
            agents[agent["label"]] = AgentSpec.of(agent["name"], env, chosen)
    return _landmarks(env, agents, [key for key in results.sweep if key != "agent.coverage"])


def _landmarks(env: EnvSpec, agents: Mapping[str, AgentSpec], keys: Sequence[str]) -> Landmarks:
    specs = sweepable(env, list(agents.values()))
    keys = [key for key in keys if key in specs]
    defaults: dict[tuple[str, str], Any] = {}
    paper: dict[tuple[str, str], Any] = {}
    for label, agent in agents.items():
        base = AgentSpec.of(agent.kind, env, {"oracle": agent.oracle.kind} if agent.oracle else {})
        tuned = base.values() | agent.tuned(env).params.as_dict()
        usual = {f"agent.{name}": value for name, value in tuned.items()}
        usual |= {
            f"env.{k}": v for k, v in EnvSpec.of(env.table or env.kind).params.as_dict().items()
        }
        usual["episodes"] = EPISODES.default
        printed = {}
        if agent.has_bonuses:
            usual[BOTH_BONUSES] = tuned[BONUSES[1]]
            values = agent.preset("Paper", env) if "agent.coverage" in keys else {"ridge": 1.0}
            printed = {f"agent.{name}": v for name, v in values.items() if name in tuned}
            printed |= dict.fromkeys([BOTH_BONUSES, *(f"agent.{name}" for name in BONUSES)], 1.0)
        defaults |= {(key, label): usual[key] for key in keys if key in usual}
        paper |= {(key, label): printed[key] for key in keys if key in printed}
    return Landmarks({key: specs[key].title for key in keys}, defaults, paper)


class Scale:
    """The places of a swept key's values on an axis. A logarithmic one has 0 at its left."""

    def __init__(self, values: Sequence[Any], even: bool = False) -> None:
        self.numeric = all(type(value) in (int, float) for value in values)
        self.values = sorted(values) if self.numeric else list(values)
        positive = [value for value in self.values if value > 0] if self.numeric else []
        self.log = len(positive) > 1 and self.values[0] >= 0 and positive[-1] >= 16 * positive[0]
        self.zero = 2 * math.log10(positive[0]) - math.log10(positive[1]) if self.log else 0.0
        self.even = even or not self.numeric

    def place(self, value: Any) -> float | None:
        """Return where a value lies, or None if it is outside the sweep."""
        if not self.numeric or type(value) not in (int, float):
            return float(self.values.index(value)) if value in self.values else None
        if not self.values[0] <= value <= self.values[-1]:
            return None
        raw = [
            (math.log10(v) if v > 0 else self.zero) if self.log else v
            for v in (value, *self.values)
        ]
        return float(np.interp(raw[0], raw[1:], range(len(raw) - 1)) if self.even else raw[0])

    def axis(self, title: str) -> Json:
        """Return an axis that is labelled with the values."""
        shown = self.values[thinned(len(self.values), 12)]
        labels = [number(v) if self.numeric else style.short(str(v)) for v in shown]
        ticks: Json = {
            "tickvals": [self.place(v) for v in shown],
            "ticktext": labels,
            "zeroline": False,
        }
        return style.axis(f"{title} (log scale)" if self.log and not self.even else title, **ticks)


def mark(name: str, colour: str, x: Sequence[Any], y: Sequence[Any], *, size: int = 19) -> Json:
    """Return the trace of one of the `MARKS`, which a CSV file leaves out."""
    dots = style.dots(name, x, y, symbol=MARKS[name], size=size, color=colour, line={"width": 2.5})
    return dots | {"hoverinfo": "skip"} | style.NOT_SAVED
