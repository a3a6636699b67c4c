"""What an experiment yields: one record per run, as tables and as a file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cmdp_core.common.errors import InputError
from cmdp_core.common.text import decode, guard, read_bytes
from cmdp_core.experiments.formats import read_format

if TYPE_CHECKING:
    import pandas as pd

RESULTS_FILE = "results.json"
_RESULTS_BYTES = 2**31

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

    @model_validator(mode="after")
    def _aligned(self) -> "Record":
        if len(self.regret) != len(self.at) or (self.gap and len(self.gap) != len(self.at)):
            raise ValueError("its curves differ in length")
        return self


@dataclass(frozen=True)
class Results:
    """The resolved config of an experiment and its finished runs, in their fixed order."""

    config: Mapping[str, Any]
    records: Sequence[Record]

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
    def summary(self) -> "pd.DataFrame":
        """A row per run. It holds no times, so it is the same on any machine."""
        import pandas as pd

        rows = [
            {
                "agent": record.label,
                "seed": record.seed,
                **record.point,
                "total_regret": record.regret[-1],
                **({"average_gap": record.gap[-1]} if record.gap else {}),
                "episodes": record.at[-1],
                "trajectories": record.at[-1] * record.trajectories,
                "steps": record.at[-1] * record.steps,
            }
            for record in self.records
        ]
        return pd.DataFrame(rows)

    @property
    def curves(self) -> "pd.DataFrame":
        """A row per run and recorded episode."""
        import pandas as pd

        records = self.records
        runs = pd.DataFrame([{"agent": r.label, "seed": r.seed, **r.point} for r in records])
        table = runs.loc[runs.index.repeat([len(r.at) for r in records])].reset_index(drop=True)
        if records:
            table["episode"] = np.concatenate([r.at for r in records])
            table["cumulative_regret"] = np.concatenate([r.regret for r in records])
            if self.config["gap"]:
                table["average_gap"] = np.concatenate([r.gap or [] for r in records])
        return table

    def to_json(self) -> str:
        """The text of a results file."""
        runs = ",\n".join(record.model_dump_json() for record in self.records)
        version = json.dumps(self.config.get("format", 1))  # that of the release which ran it
        return (
            f'{{"format": {version}, "config": {json.dumps(self.config)}, "runs": [\n{runs}\n]}}\n'
        )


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


class _Config(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    episodes: Count
    gap: bool
    env: dict[str, Any]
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
    results = Results(raw["config"] | file.config.model_dump(exclude={"agents"}), file.runs)
    labels, sweep = results.labels, results.sweep
    marks: dict[tuple[Any, ...], list[int]] = {}  # the runs of a point record the same episodes
    for record in file.runs:
        fits = (
            record.label in labels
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


def load_results(path: str | Path) -> Results:
    """The results that `run_experiment` or `cmdp-lab run` wrote: their folder, or its JSON file."""
    file = (
        Path(path) / RESULTS_FILE if isinstance(path, str | Path) and Path(path).is_dir() else path
    )
    return parse_results(read_bytes(file, _RESULTS_BYTES))
