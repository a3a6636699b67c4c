"""An experiment: worlds × the points of a sweep × agents × seeds."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import tomli_w

from cmdp_core.agents.options import BONUSES
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown, unknown
from cmdp_core.common.params import Spec
from cmdp_core.common.version import VERSION
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments.formats import FORMAT
from cmdp_core.experiments.sources import Source
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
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
    gap: bool
    world: str | None = None  # its label, in an experiment with several

    @property
    def seconds(self) -> float:
        """Roughly how long it takes."""
        run, size = self.run, self.run.env.size
        if not self.gap:
            return run.seconds
        if run.agent.fitted:  # the fits are not repeated
            return run.seconds + run.episodes * size.shown_contexts * (3e-5 + 2e-8 * size.cells)
        return run.seconds * (1 + size.shown_contexts / 2)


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
    gap: bool = False
    notices: Sequence[str] = ()  # about how its config was read
    world: str | None = None
    more: Sequence["Experiment"] = ()

    def __post_init__(self) -> None:
        if self.count > limits.RUNS:
            raise InputError(
                f"The experiment has {self.count:,} runs, past the limit of {limits.RUNS:,}. "
                "Reduce the seeds, the agents or the values swept.",
                "size",
            )
        specs = sweepable(self.env, list(self.agents.values()))
        checked = {}
        for key, values in self.sweep.items():
            if key == "agent.oracle":
                raise InputError(
                    "agent.oracle cannot be swept, since each class has its own parameters and "
                    "presets. List the agent once for each oracle.",
                    "sweep",
                )
            if key not in specs:
                raise unknown("sweep key", key, specs, field="sweep")
            checked[key] = tuple(replace(specs[key], name=key).check(value) for value in values)
            if not values or len(set(checked[key])) < len(values):
                raise InputError(f"The sweep of {key} needs values, each given once.", "sweep")
        if BOTH_BONUSES in checked and {f"agent.{name}" for name in BONUSES} & set(checked):
            raise InputError(f"{BOTH_BONUSES} sets both bonuses, so sweep neither.", "sweep")
        object.__setattr__(self, "sweep", checked)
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
    def parts(self) -> list["Experiment"]:
        """Itself and `more`, one for each world."""
        return [self, *self.more]

    @property
    def kinds(self) -> dict[str, type]:
        """The classes of its worlds, agents and oracles, by name."""
        found: dict[str, type] = {}
        for part in self.parts:
            found[f"world {part.env.name}"] = part.env.kind
            for label, agent in part.agents.items():
                found[f"agent {label}"] = agent.kind
                found |= {f"oracle of {label}": agent.oracle.kind} if agent.oracle else {}
        return found

    def points(self) -> Iterator[dict[str, Any]]:
        """Every combination of swept values. The last key varies fastest."""
        for values in itertools.product(*self.sweep.values()):
            yield dict(zip(self.sweep, values, strict=True))

    def run_at(self, point: Mapping[str, Any], label: str, seed: int) -> RunSpec:
        """One agent's run at one point. It ignores swept parameters that it lacks."""
        agent = self.agents[label]
        own = agent.specs()
        of_env = {key[4:]: value for key, value in point.items() if key.startswith("env.")}
        of_agent = {key[6:]: value for key, value in point.items() if key.startswith("agent.")}
        if BOTH_BONUSES in point:
            of_agent |= dict.fromkeys(BONUSES, point[BOTH_BONUSES])
        env = self.env.changed(of_env) if of_env else self.env
        agent = agent.changed({name: value for name, value in of_agent.items() if name in own})
        run = RunSpec(env, agent, point.get("episodes", self.episodes), seed)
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
                    tasks.append(Task(len(tasks), label, point, each, self.gap, part.world))
        return tasks

    @cached_property
    def seconds(self) -> float:
        """Roughly how long all runs take on one core."""
        return sum(task.seconds for task in self.tasks[:: len(self.seeds)]) * len(self.seeds)

    @property
    def table_files(self) -> dict[str, Table]:
        """Its tables, by the names under which they are kept beside its config."""
        tables = enumerate(part.env.table for part in self.parts)
        return {_table_file(at, table): table for at, table in tables if table}

    def resolved(self) -> dict[str, Any]:
        """The config with every parameter spelled out, so that new defaults never change it."""
        envs, digests = [], dict[str, str]()
        for at, part in enumerate(self.parts):
            table, listed = part.env.table, part.agents.items()
            origin = {"file": _table_file(at, table)} if table else {"name": part.env.name}
            agents = [{"name": one.name, "label": label, **one.values()} for label, one in listed]
            envs.append((origin | part.env.params.as_dict(), agents))
            digests |= {f"{key} {at + 1}" if at else key: v for key, v in _digests(part).items()}
        worlds: dict[str, Any] = dict(zip(("env", "agents"), envs[0], strict=True))
        if self.world is not None:  # an agent's defaults differ between worlds
            pairs = zip(self.parts, envs, strict=True)
            worlds = {
                "envs": [{"label": p.world, **env, "agents": agents} for p, (env, agents) in pairs],
                "agents": [{"name": a.name, "label": label} for label, a in self.agents.items()],
            }
        sources = {
            name: found for name, kind in self.kinds.items() if (found := Source(kind).digest)
        }
        counted = list(self.seeds) == list(range(len(self.seeds)))
        versions = {"cmdp-lab": VERSION, "numpy": np.__version__}
        return {
            "format": FORMAT,
            "episodes": self.episodes,
            "seeds": len(self.seeds) if counted else list(self.seeds),
            "gap": self.gap,
            **worlds,
            "sweep": {key: list(values) for key, values in self.sweep.items()},
            "written_by": versions | {"digests": digests, "sources": sources},
        }

    def toml(self) -> str:
        """The resolved config as text."""
        return tomli_w.dumps(self.resolved())


def _table_file(at: int, table: Table) -> str:
    workbook = table.file and table.file.startswith(b"PK\x03\x04")
    return f"table{f'-{at + 1}' * bool(at)}.{'xlsx' if workbook else 'csv'}"


def _digests(part: Experiment) -> dict[str, str]:
    """What the numbers on one world depend on besides the parameters."""
    table, agents = part.env.table, part.agents.values()
    kinds: list[Any] = [part.env.kind, *(agent.kind for agent in agents)]
    digests = {kind.name: vars(kind)["digest"] for kind in kinds if "digest" in vars(kind)}
    for oracle in (agent.oracle for agent in agents):
        if oracle and "digest" in vars(oracle.kind):
            key = f"oracle {oracle.name}"
            digests[key] = digests.get(key, "") + vars(oracle.kind)["digest"]
    digests |= {"table": table.digest} if table else {}
    if table and any(agent.fitted for agent in agents):
        digests["table's features"] = table.extras_digest
    return digests


def together(parts: Sequence[Experiment], labels: Sequence[str]) -> Experiment:
    """The experiments on several worlds as one. A world with no label gets its name."""
    names = [given or part.env.name for given, part in zip(labels, parts, strict=True)]
    for at, name in enumerate(list(names)):
        if name in names[:at]:
            if labels[at]:
                raise InputError(f"Two worlds have the label {shown(name)}.", "label")
            names[at] = f"{name} #{at + 1}"
    first, *more = (
        replace(
            part, world=name, agents=dict(zip(parts[0].agents, part.agents.values(), strict=True))
        )
        for part, name in zip(parts, names, strict=True)
    )
    notices = list(dict.fromkeys(notice for part in parts for notice in part.notices))
    return replace(first, more=more, notices=notices)


def swept_names(sweep: Collection[str]) -> set[str]:
    """The agents' parameters that a sweep overrides."""
    names = {key.removeprefix("agent.") for key in sweep if key.startswith("agent.")}
    return names | set(BONUSES if BOTH_BONUSES in sweep else ())


def sweepable(env: EnvSpec, agents: Sequence[AgentSpec]) -> dict[str, Spec]:
    """The parameters that a sweep can vary, by key."""
    specs: dict[str, Spec] = {}
    for agent in agents:
        own = agent.specs()
        if agent.has_bonuses:
            both = replace(own[BONUSES[0]], label="Both bonuses", symbol="", help="")
            specs[BOTH_BONUSES] = both
        specs = {f"agent.{name}": spec for name, spec in own.items()} | specs
    specs |= {f"env.{name}": spec for name, spec in env.specs().items()}
    return specs | {"episodes": EPISODES}


def labelled(
    agents: Sequence[tuple[str, AgentSpec]], sweep: Collection[str] = ()
) -> dict[str, AgentSpec]:
    """Agents by label. One with no label gets its name, and what sets it apart from namesakes."""
    result: dict[str, AgentSpec] = {}
    for given, agent in agents:
        own = agent.values()
        namesakes = [other.values() for _, other in agents if other.kind is agent.kind]
        twins = [v for v in namesakes if not agent.oracle or v["oracle"] == own["oracle"]]
        apart = [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in own.items()
            if name not in swept_names(sweep)
            and any(
                other.get(name) != value for other in (namesakes if name == "oracle" else twins)
            )
        ]
        label = stem = given or agent.name + (f" ({', '.join(apart)})" if apart else "")
        if given and given in result:
            raise InputError(f"Two agents have the label {shown(given)}.", "label")
        for copy in itertools.count(2):
            if label not in result:
                break
            label = f"{stem} #{copy}"
        result[label] = agent
    return result
