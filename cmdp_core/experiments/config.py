"""An experiment: agents × seeds × the points of a sweep, and its TOML form."""

import itertools
import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from cmdp_core.agents.options import BONUSES
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown, unknown
from cmdp_core.common.params import Spec
from cmdp_core.common.text import decode, read_bytes
from cmdp_core.common.version import VERSION
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.runs.specs import EPISODES, GAP, SEED, AgentSpec, EnvSpec, RunSpec

FORMAT = 1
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
_KEYS = ("format", "episodes", "seeds", "gap", "env", "agents", "sweep", "written_by")
_CONFIG_BYTES = 2**20


@dataclass(frozen=True)
class Task:
    """One run of an experiment, with its place in the fixed order."""

    index: int
    label: str
    point: Mapping[str, Any]
    run: RunSpec
    gap: bool

    @property
    def seconds(self) -> float:
        """Roughly how long it takes."""
        contexts = self.run.env.size.contexts
        plans = 1 + (contexts if isinstance(contexts, int) else 16) / 2 if self.gap else 1
        return self.run.seconds * plans


@dataclass(frozen=True)
class Experiment:
    """A validated config. `agents` maps each label to its agent."""

    env: EnvSpec
    agents: Mapping[str, AgentSpec]
    episodes: int = EPISODES.default
    seeds: Sequence[int] = range(SEEDS.default)
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    gap: bool = False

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
        return math.prod(map(len, self.sweep.values())) * len(self.agents) * len(self.seeds)

    def points(self) -> Iterator[dict[str, Any]]:
        """Every combination of swept values. The last key varies fastest."""
        for values in itertools.product(*self.sweep.values()):
            yield dict(zip(self.sweep, values, strict=True))

    def run_at(self, point: Mapping[str, Any], label: str, seed: int) -> RunSpec:
        """One agent's run at one point. It ignores swept parameters that it lacks."""
        agent = self.agents[label]
        own = agent.kind.Params.specs()
        of_env = {key[4:]: value for key, value in point.items() if key.startswith("env.")}
        of_agent = {key[6:]: value for key, value in point.items() if key.startswith("agent.")}
        if BOTH_BONUSES in point:
            of_agent |= dict.fromkeys(BONUSES, point[BOTH_BONUSES])
        env = self.env.changed(of_env) if of_env else self.env
        agent = agent.changed({name: value for name, value in of_agent.items() if name in own})
        agent.check(env.size)
        return RunSpec(env, agent, point.get("episodes", self.episodes), seed)

    @cached_property
    def tasks(self) -> list[Task]:
        """Every run: by point, then agent, then seed."""
        tasks: list[Task] = []
        for point, label in itertools.product(self.points(), self.agents):
            run = self.run_at(point, label, 0)
            for seed in self.seeds:
                tasks.append(Task(len(tasks), label, point, replace(run, seed=seed), self.gap))
        return tasks

    @cached_property
    def seconds(self) -> float:
        """Roughly how long all runs take on one core."""
        return sum(task.seconds for task in self.tasks[:: len(self.seeds)]) * len(self.seeds)

    @property
    def table_file(self) -> str:
        """The name under which a table is kept beside its config."""
        data = self.env.table and self.env.table.file
        return "table.xlsx" if data and data.startswith(b"PK\x03\x04") else "table.csv"

    def resolved(self) -> dict[str, Any]:
        """The config with every parameter spelled out, so that new defaults never change it."""
        table = self.env.table
        origin = {"file": self.table_file} if table else {"name": self.env.name}
        kinds: list[Any] = [self.env.kind, *(agent.kind for agent in self.agents.values())]
        # What the numbers depend on besides the parameters.
        digests = {kind.name: vars(kind)["digest"] for kind in kinds if "digest" in vars(kind)}
        digests |= {"table": table.digest} if table else {}
        counted = list(self.seeds) == list(range(len(self.seeds)))
        return {
            "format": FORMAT,
            "episodes": self.episodes,
            "seeds": len(self.seeds) if counted else list(self.seeds),
            "gap": self.gap,
            "env": origin | self.env.params.as_dict(),
            "agents": [
                {"name": agent.name, "label": label, **agent.params.as_dict()}
                for label, agent in self.agents.items()
            ],
            "sweep": {key: list(values) for key, values in self.sweep.items()},
            "written_by": {"cmdp-lab": VERSION, "numpy": np.__version__, "digests": digests},
        }

    def toml(self) -> str:
        """The resolved config as text."""
        return tomli_w.dumps(self.resolved())


def sweepable(env: EnvSpec, agents: Sequence[AgentSpec]) -> dict[str, Spec]:
    """The parameters that a sweep can vary, by key."""
    specs: dict[str, Spec] = {}
    for agent in agents:
        own = agent.kind.Params.specs()
        if agent.has_bonuses:
            both = replace(own[BONUSES[0]], label="Both bonuses", symbol="", help="")
            specs[BOTH_BONUSES] = both
        specs = {f"agent.{name}": spec for name, spec in own.items()} | specs
    specs |= {f"env.{name}": spec for name, spec in env.kind.Params.specs().items()}
    return specs | {"episodes": EPISODES}


def labelled(agents: Sequence[tuple[str, AgentSpec]]) -> dict[str, AgentSpec]:
    """Agents by label. One with no label gets its name, and what sets it apart from namesakes."""
    result: dict[str, AgentSpec] = {}
    for given, agent in agents:
        twins = [other.params.as_dict() for _, other in agents if other.kind is agent.kind]
        apart = [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in agent.params.as_dict().items()
            if any(twin[name] != value for twin in twins)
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


def read_config(path: str | Path) -> Experiment:
    """The experiment in a TOML file. A table's `file` is relative to it."""
    return parse_toml(read_bytes(path, _CONFIG_BYTES), Path(path).parent)


def parse_toml(data: bytes, folder: Path) -> Experiment:
    """The experiment in the bytes of a TOML file."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    try:
        config = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The config is not valid TOML: {error}.", "file") from None
    return from_mapping(config, folder)


def from_mapping(config: Mapping[str, Any], folder: Path = Path()) -> Experiment:
    """The experiment that a dictionary in the form of the TOML file describes."""
    for key in config:
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
    check_format(config.get("format", FORMAT), "config")
    env = _env(_section(config.get("env", {}), "[env]"), folder)
    entries = config.get("agents")
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= 1000:
        raise InputError("The config needs from 1 to 1,000 [[agents]] sections.", "agents")
    agents = []
    for entry in entries:
        values = _section(entry, "[[agents]]")
        label = values.pop("label", "")
        if "name" not in values or not isinstance(label, str):
            raise InputError("Each [[agents]] needs a name; a label must be text.", "agents")
        agents.append((label, AgentSpec.of(values.pop("name"), env.kind, values)))
    return Experiment(
        env,
        labelled(agents),
        EPISODES.check(config.get("episodes", EPISODES.default)),
        _seeds(config.get("seeds", SEEDS.default)),
        _sweep(_section(config.get("sweep", {}), "[sweep]")),
        GAP.check(config.get("gap", False)),
    )


def check_format(version: Any, what: str) -> None:
    """Refuse a format that this release does not know."""
    if shown(version) not in (str(FORMAT), repr(str(FORMAT))):
        raise InputError(
            f"The {what} has format {shown(version)}, and this release reads format {FORMAT}. "
            "A newer CMDP Lab may read it.",
            "format",
        )


def _section(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a section of keys, not {shown(value)}.", name)
    return dict(value)


def _env(values: dict[str, Any], folder: Path) -> EnvSpec:
    if ("name" in values) == ("file" in values):
        raise InputError("[env] needs either a name or a file.", "env")
    if "name" in values:
        return EnvSpec.of(values.pop("name"), values)
    file = values.pop("file")
    if not isinstance(file, str | Path):
        raise InputError(f"file = {shown(file)} is not allowed: give a path.", "file")
    return EnvSpec.of(read_table(read_bytes(folder / file)), values)


def _seeds(value: Any) -> Sequence[int]:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return range(SEEDS.check(value))
    SEEDS.check(len(value))
    seeds = tuple(SEED.check(seed) for seed in value)
    if len(set(seeds)) < len(seeds):
        raise InputError("seeds lists a seed twice, which would narrow the intervals.", "seeds")
    return seeds


def _sweep(section: dict[str, Any]) -> dict[str, Sequence[Any]]:
    flat: dict[str, Any] = {}
    for key, value in section.items():  # without quotes, env.horizon is a nested table
        nested = isinstance(value, Mapping)
        flat |= {f"{key}.{inner}": v for inner, v in value.items()} if nested else {key: value}
    for key, values in flat.items():
        if not isinstance(values, list | tuple | range | np.ndarray):
            raise InputError(f"The sweep of {key} must be a list, not {shown(values)}.", "sweep")
    return {key: list(values) for key, values in flat.items()}
