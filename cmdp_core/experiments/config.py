"""An experiment: worlds × the points of a sweep × agents × seeds."""

import itertools
import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cmdp_core.agents.options import BONUSES
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown, unknown
from cmdp_core.common.params import Spec
from cmdp_core.common.words import comma_list
from cmdp_core.experiments import grids
from cmdp_core.experiments.grids import TUNING_SEEDS, Grid
from cmdp_core.oracles.registry import oracle_spec
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import ORDER, RANDOM, ContextList, Order
from cmdp_core.runs.specs import EPISODES, RunSpec

BOTH_BONUSES = "agent.bonus"  # a sweep key that sets both multipliers
SEEDS = Spec(
    "Seeds",
    "Runs per agent. Agents with the same seed meet the same contexts.",
    low=1,
    high=limits.RUNS,
    name="seeds",
    default=20,
    annotation=int,
)


@dataclass(frozen=True)
class Task:
    """One run of an experiment, with its place in the fixed order."""

    index: int
    label: str
    point: Mapping[str, Any]
    run: RunSpec
    gap: bool | ContextList
    world: str | None = None  # its label, in an experiment with several
    split: bool = False
    tuned: Mapping[str, Any] = field(default_factory=dict)  # the setting tried or chosen
    trial: bool = False  # whether it is a run on a tuning seed

    @property
    def contest(self) -> tuple[Hashable, ...]:
        """A key that the runs of one agent share, in one world and at one point of the sweep."""
        return self.world, self.label, *self.point.values()

    def with_setting(self, setting: Mapping[str, Any]) -> "Task":
        """Return the task with one setting of its agent's grid chosen."""
        if not setting:
            return self
        run = self.run.changed({}, grids.parameters_of(self.run.agent, setting))
        return replace(self, run=run, tuned=setting)


@dataclass(frozen=True)
class Experiment:
    """A validated config. `agents` maps each label to its agent.

    With `[[envs]]` it has a `world` label, and the same experiment on each further world in `more`.
    """

    env: EnvSpec
    agents: Mapping[str, AgentSpec]
    episodes: int = EPISODES.default
    seeds: Sequence[int] = range(SEEDS.default)
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    gap: bool | ContextList = False
    notices: Sequence[str] = ()  # about how its config was read
    world: str | None = None
    more: Sequence["Experiment"] = ()
    split: bool = False
    order: Order = RANDOM
    grids: Sequence[Grid] = ()  # what is tuned, for each agent in turn
    tuning_seeds: Sequence[int] = TUNING_SEEDS

    def __post_init__(self) -> None:
        if self.total > limits.RUNS:
            raise InputError(
                f"The experiment has {self.total:,} runs, past the limit of {limits.RUNS:,}. "
                "Reduce the seeds, the agents or the values swept.",
                "size",
            )
        specs = sweepable(self.env, list(self.agents.values()))
        checked = {}
        for key, values in self.sweep.items():
            if key not in specs:
                raise unknown("sweep key", key, specs, field="sweep")
            checked[key] = tuple(replace(specs[key], name=key).check(value) for value in values)
            if not values or len(set(checked[key])) < len(values):
                raise InputError(f"The sweep of {key} needs values, each given once.", "sweep")
        if BOTH_BONUSES in checked and {f"agent.{name}" for name in BONUSES} & set(checked):
            raise InputError(f"{BOTH_BONUSES} sets both bonuses, so sweep neither.", "sweep")
        object.__setattr__(self, "sweep", checked)
        self._check_tuning()
        # Sizes grow with their parameters, so the corners refuse all but the rarest cases at once.
        ends = [
            (max(v), min(v)) if all(type(x) is int for x in v) and len(v) > 1 else v[:8]
            for v in checked.values()
        ]
        for corner in itertools.islice(itertools.product(*ends), 256):
            for label in self.agents:
                self.run_at(dict(zip(checked, corner, strict=True)), label, 0)

    @property
    def count(self) -> int:
        """The number of runs."""
        each = math.prod(map(len, self.sweep.values())) * len(self.agents) * len(self.seeds)
        return each * len(self.parts)

    @property
    def total(self) -> int:
        """The number of runs with the trials of tuning, whose count may vary along a sweep."""
        tried = sum(
            math.prod(map(len, grid.values()))
            if isinstance(grid, Mapping)
            else len(grids.settings(agent, grid))
            for part in self.parts
            for agent, grid in zip(part.agents.values(), part.grids, strict=False)
        )
        return self.count + tried * len(self.tuning_seeds) * math.prod(
            map(len, self.sweep.values())
        )

    def grid_of(self, label: str) -> Grid:
        """Return the grid on which an agent is tuned, if it is."""
        return dict(zip(self.agents, self.grids, strict=False)).get(label)

    def _check_tuning(self) -> None:
        if any(self.grids) and (both := sorted(set(self.seeds) & set(self.tuning_seeds))):
            raise InputError(
                f"Seed {both[0]} is among both seeds and tuning_seeds. A setting flatters the "
                "seeds that it was picked on, so keep the two apart.",
                "tuning_seeds",
            )
        for label, agent in self.agents.items():
            if clash := grids.tuned_names(agent, self.grid_of(label)) & swept_names(self.sweep):
                names = comma_list(sorted(clash))
                raise InputError(
                    f"{shown(label)} cannot be both tuned and swept in {names}.", "tune"
                )

    @property
    def parts(self) -> list["Experiment"]:
        """One experiment for each world: this one, and then those in `more`."""
        return [self, *self.more]

    def points(self) -> Iterator[dict[str, Any]]:
        """Yield every combination of the values swept. The last key varies fastest."""
        for values in itertools.product(*self.sweep.values()):
            yield dict(zip(self.sweep, values, strict=True))

    def run_at(self, point: Mapping[str, Any], label: str, seed: int) -> RunSpec:
        """Resolve one agent's run at one point. An agent ignores swept parameters that it lacks."""
        agent = self.agents[label]
        of_env = {key[4:]: value for key, value in point.items() if key.startswith("env.")}
        of_agent = {key[6:]: value for key, value in point.items() if key.startswith("agent.")}
        if BOTH_BONUSES in point:
            of_agent |= dict.fromkeys(BONUSES, point[BOTH_BONUSES])
        own = {*agent.values()}
        of_agent = {name: value for name, value in of_agent.items() if name in own}
        episodes, order = point.get("episodes", self.episodes), point.get("order", self.order)
        run = RunSpec(self.env, agent, episodes, seed, order)
        run = run.changed(of_env, of_agent) if of_env or of_agent else run
        run.check()
        return run

    @cached_property
    def tasks(self) -> list[Task]:
        """Every run: by world, then point, then agent, then seed."""
        tasks: list[Task] = []
        for part in self.parts:
            for point, label in itertools.product(part.points(), part.agents):
                run = part.run_at(point, label, 0)
                for seed in self.seeds:
                    each = replace(run, seed=seed)
                    tasks.append(
                        Task(len(tasks), label, point, each, self.gap, part.world, self.split)
                    )
        return tasks

    @cached_property
    def trials(self) -> list[Task]:
        """The runs that tuning needs, numbered on from `tasks`."""
        trials: list[Task] = []
        parts, count = {part.world: part for part in self.parts}, self.count
        for first in self.tasks[:: len(self.seeds)] if self.total > count else ():
            for setting in grids.settings(first.run.agent, parts[first.world].grid_of(first.label)):
                tried = replace(first.with_setting(setting), gap=False, split=False, trial=True)
                tried.run.check()
                for seed in self.tuning_seeds:
                    run = replace(tried.run, seed=seed)
                    trials.append(replace(tried, index=count + len(trials), run=run))
        return trials

    def task_of(self, index: int, tuned: Mapping[str, Any]) -> Task:
        """Return the task that made the record with this index and tuned setting."""
        count = len(self.tasks)
        return (
            self.tasks[index].with_setting(tuned) if index < count else self.trials[index - count]
        )


def together(
    parts: Sequence[Experiment], worlds: Sequence[str], labels: Sequence[str]
) -> Experiment:
    """Join the experiments on several worlds into one. A world with no label gets its name."""
    names = [given or part.env.name for given, part in zip(worlds, parts, strict=True)]
    for at, name in enumerate(list(names)):
        if name in names[:at]:
            if worlds[at]:
                raise InputError(f"Two worlds have the label {shown(name)}.", "label")
            names[at] = f"{name} #{at + 1}"
    first, *more = (
        replace(part, world=name, agents=dict(zip(labels, part.agents.values(), strict=True)))
        for part, name in zip(parts, names, strict=True)
    )
    notices = list(dict.fromkeys(notice for part in parts for notice in part.notices))
    return replace(first, more=more, notices=notices)


def swept_names(sweep: Collection[str]) -> set[str]:
    """Return the names of the agents' parameters that a sweep overrides."""
    names = {key.removeprefix("agent.") for key in sweep if key.startswith("agent.")}
    return names | set(BONUSES if BOTH_BONUSES in sweep else ())


def sweepable(env: EnvSpec, agents: Sequence[AgentSpec]) -> dict[str, Spec]:
    """Return the parameters that a sweep can vary, by key."""
    specs: dict[str, Spec] = {}
    for agent in agents:
        own = agent.specs()
        own |= {"oracle": oracle_spec()} if agent.oracle else {}
        if agent.has_bonuses:
            both = replace(own[BONUSES[0]], label="Both bonuses", symbol="", help="")
            specs[BOTH_BONUSES] = both
        specs = {f"agent.{name}": spec for name, spec in own.items()} | specs
    specs |= {f"env.{name}": spec for name, spec in env.specs().items()}
    return specs | {"episodes": EPISODES, "order": ORDER}
