"""What an experiment yields: one record per run, as tables and as a file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cmdp_core.agents.options import BONUSES
from cmdp_core.common.errors import InputError
from cmdp_core.common.text import decode, guard
from cmdp_core.common.words import assignments
from cmdp_core.experiments.formats import by_world, read_format
from cmdp_core.runs.causes import CAUSES

if TYPE_CHECKING:
    import pandas as pd

RESULTS_FILE = "results.json"
_RUNS_AT_ONCE = 2000

Count = Annotated[int, Field(ge=1, le=10**9)]
Amount = Annotated[float, Field(ge=0, le=1e15)]


class Record(BaseModel):
    """One finished run. It needs neither its agent's code nor its environment's."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    index: int
    label: str
    agent: str
    seed: int
    point: dict[str, bool | int | float | str]
    horizon: Count
    trajectories: Count  # per episode
    steps: Count  # per episode
    at: list[Count] = Field(min_length=1)  # episodes, up to the last
    regret: list[Amount]  # cumulative, at those episodes
    gap: list[Amount] | None  # Deng's average gap, at those episodes
    seconds: Amount
    env: str | None = None  # the world's label, in an experiment with several
    scale: Annotated[float, Field(gt=0)] = 1.0  # of regret, to the units of the world's source
    unlearned: list[Amount] | None = None  # the part of `regret` that exploring did not cause
    unlimited: Amount | None = None  # in a sweep: what its class would lose in an episode at best

    @property
    def exploring(self) -> list[float] | None:
        """The rest of `regret`."""
        pairs = zip(self.regret, self.unlearned or (), strict=False)
        return [max(total - part, 0.0) for total, part in pairs] or None

    def with_scale(self, scale: float) -> "Record":
        """Format 1 did not record it."""
        return self if scale == self.scale else self.model_copy(update={"scale": scale})

    def in_original_units(self) -> "Record":
        """For charts and tables. `scale` stays, to say that they are."""
        if self.scale == 1:
            return self
        curves = {
            name: getattr(self, name)
            for name in ("regret", "gap", "unlearned")
            if getattr(self, name)
        }
        scaled = {name: [self.scale * value for value in curve] for name, curve in curves.items()}
        return self.model_copy(
            update=scaled | {"unlimited": self.unlimited and self.scale * self.unlimited}
        )

    def text(self) -> str:
        """As JSON."""
        return self.model_dump_json(exclude_defaults=True)

    @model_validator(mode="after")
    def _aligned(self) -> "Record":
        curves = self.regret, self.gap, self.unlearned
        if any(curve is not None and len(curve) != len(self.at) for curve in curves):
            raise ValueError("its curves differ in length")
        return self


@dataclass(frozen=True)
class Results:
    """The resolved config of an experiment and its finished runs, in their fixed order."""

    config: Mapping[str, Any]
    records: Sequence[Record]
    notices: Sequence[str] = field(default=(), compare=False)  # about how the config was read

    @property
    def labels(self) -> list[str]:
        """The agents' labels, in the config's order."""
        return [agent["label"] for agent in self.config["agents"]]

    @property
    def sweep(self) -> Mapping[str, Sequence[Any]]:
        """The swept keys and their values."""
        sweep: Mapping[str, Sequence[Any]] = self.config["sweep"]
        return sweep

    @property
    def rescaled(self) -> bool:
        """Whether some world's own units are not those of the learners."""
        return any(record.scale != 1 for record in self.records)

    @property
    def stamp(self) -> str:
        """The settings that these runs were made with, for a saved picture."""
        config = self.config
        if "envs" in config:
            return ". ".join(part.stamp for part in self.by_env().values())
        swept = {key.rpartition(".")[2] for key in self.sweep if not key.startswith("env.")}
        swept |= set(BONUSES) if "agent.bonus" in self.sweep else set()
        world = {k: v for k, v in config["env"].items() if f"env.{k}" not in self.sweep}
        sizes = {k: config.get(k) for k in ("episodes", "seeds") if k not in self.sweep}
        parts = [assignments(world | sizes)]
        for agent in config["agents"]:
            own = {k: v for k, v in agent.items() if k not in ("label", "name", *swept)}
            parts += [f"{agent['label']}: {assignments(own)}"] if own else []
        return "; ".join(parts)

    def by_env(self) -> dict[str, Self]:
        """The results on each world that has some, by its label."""
        if "envs" not in self.config:
            env = self.config["env"]
            return {str(env.get("name") or env.get("file")): self}
        found = {
            label: replace(self, config=config, records=[r for r in self.records if r.env == label])
            for label, config in by_world(self.config)
        }
        return {label: results for label, results in found.items() if results.records}

    @property
    def summary(self) -> "pd.DataFrame":
        """A row per run. It holds no times, so it is the same on any machine."""
        import pandas as pd

        rows = [
            {
                **_keys(record),
                "total_regret": record.regret[-1],
                **({"average_gap": record.gap[-1]} if record.gap else {}),
                **{name: curve[-1] for name, curve in self._causes(record).items()},
                "episodes": record.at[-1],
                "trajectories": record.at[-1] * record.trajectories,
                "steps": record.at[-1] * record.steps,
            }
            for record in self.records
        ]
        table = pd.DataFrame(rows)
        return _with_units(table, [r.scale for r in self.records]) if self.rescaled else table

    @property
    def curves(self) -> "pd.DataFrame":
        """A row per run and recorded episode."""
        return self._curves(self.records, self.rescaled)

    def curves_csv(self) -> Iterator[str]:
        """`curves` as the pieces of a file, so that it is never in memory whole."""
        rescaled = self.rescaled
        for first in range(0, len(self.records), _RUNS_AT_ONCE):
            text = to_csv(self._curves(self.records[first : first + _RUNS_AT_ONCE], rescaled))
            yield text.partition("\n")[2] if first else text

    def json_pieces(self) -> Iterator[str]:
        """Those of a results file."""
        version = json.dumps(self.config.get("format", 1))  # that of the release which ran it
        yield f'{{"format": {version}, "config": {json.dumps(self.config)}, "runs": [\n'
        yield from ((",\n" if at else "") + record.text() for at, record in enumerate(self.records))
        yield "\n]}\n"

    def to_json(self) -> str:
        """The text of a results file."""
        return "".join(self.json_pieces())

    def _causes(self, record: Record) -> dict[str, list[float]]:
        """With `split`, the cumulative regret by cause. NaN for an agent with no estimate."""
        if not self.config.get("split"):
            return {}
        none = [np.nan] * len(record.at)
        return dict(zip(CAUSES, (record.unlearned or none, record.exploring or none), strict=True))

    def _curves(self, records: Sequence[Record], rescaled: bool) -> "pd.DataFrame":
        import pandas as pd

        runs, lengths = pd.DataFrame(map(_keys, records)), [len(r.at) for r in records]
        table = runs.loc[runs.index.repeat(lengths)].reset_index(drop=True)
        if records:
            table["episode"] = np.concatenate([r.at for r in records])
            table["cumulative_regret"] = np.concatenate([r.regret for r in records])
            if self.config["gap"]:
                table["average_gap"] = np.concatenate([r.gap or [] for r in records])
            for name in self._causes(records[0]):
                table[name] = np.concatenate([self._causes(r)[name] for r in records])
        return (
            _with_units(table, np.repeat([r.scale for r in records], lengths))
            if rescaled
            else table
        )


def _keys(record: Record) -> dict[str, Any]:
    env = {} if record.env is None else {"env": record.env}
    return {**env, "agent": record.label, "seed": record.seed, **record.point}


def _with_units(table: "pd.DataFrame", scales: Any) -> "pd.DataFrame":
    sums = [
        name
        for name in ("total_regret", "cumulative_regret", "average_gap", *CAUSES)
        if name in table
    ]
    return table.assign(**{f"{name}_original": table[name] * scales for name in sums})


def to_csv(table: "pd.DataFrame") -> str:
    """CSV in which no text can be taken for a formula."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        distinct = table[name].unique()
        safe[name] = table[name].map({x: guard(x) if isinstance(x, str) else x for x in distinct})
    return safe.to_csv(index=False, lineterminator="\n")


class _Agent(BaseModel):
    name: str
    label: str


class _World(BaseModel):
    label: str
    agents: list[_Agent]


class _Config(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    episodes: Count
    gap: bool
    env: dict[str, Any] = {}
    envs: list[_World] = []
    agents: list[_Agent] = Field(min_length=1)
    sweep: dict[str, Annotated[list[bool | int | float | str], Field(min_length=1)]]


class _File(BaseModel):
    config: _Config
    runs: list[Record] = Field(min_length=1)


def parse_results(data: bytes) -> Results:
    """The results in the bytes of a results file. Nothing in it is run or looked up."""
    try:
        raw = json.loads(decode(data))
    except (ValueError, RecursionError):
        if data.lstrip().startswith(b'{"format"'):
            raise InputError(
                f"This {RESULTS_FILE} is cut short or damaged. Run its config into the same folder "
                "again, which rebuilds it from the finished runs.",
                "file",
            ) from None
        raw = None
    if not isinstance(raw, dict) or "format" not in raw:
        raise InputError(f"This is not a {RESULTS_FILE} file of CMDP Lab.", "file")
    read_format(raw["format"], "results file")
    try:
        file = _File.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"The results file is damaged at {place}: {first['msg']}.", "file"
        ) from None
    results = Results(
        raw["config"] | file.config.model_dump(include={"episodes", "gap", "sweep"}), file.runs
    )
    labels, sweep = results.labels, results.sweep
    if ("env" in raw["config"]) == ("envs" in raw["config"]):
        raise InputError("The results file is damaged at config.env.", "file")
    worlds = (
        [label for label, _ in by_world(results.config)] if "envs" in results.config else [None]
    )
    marks: dict[tuple[Any, ...], list[int]] = {}  # the runs of a point record the same episodes
    for record in file.runs:
        fits = (
            record.label in labels
            and record.env in worlds
            and list(record.point) == list(sweep)
            and all(value in sweep[key] for key, value in record.point.items())
            and marks.setdefault(tuple(record.point.values()), record.at) == record.at
            and bool(record.gap) == file.config.gap
        )
        if not fits:
            raise InputError(
                f"Run {record.index} of the results does not fit their config.", "file"
            )
    return results
