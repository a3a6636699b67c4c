"""What an experiment yields: one record per run, as tables and as a file."""

import json
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cmdp_core import migrate
from cmdp_core.common.errors import InputError, damaged
from cmdp_core.common.text import decode, guard
from cmdp_core.common.version import FORMAT
from cmdp_core.common.words import assignments, counted
from cmdp_core.experiments import tuning
from cmdp_core.experiments.records import Amount, Count
from cmdp_core.experiments.records import Record as Record
from cmdp_core.experiments.stored import by_world
from cmdp_core.runs.causes import CAUSES

if TYPE_CHECKING:
    import pandas as pd

RESULTS_FILE = "results.json"
_RUNS_AT_ONCE = 2000


class View(BaseModel):
    """What a page showed beside the runs, so that their file opens as the same chart."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    baseline: str = ""
    single: Amount | None = None  # the best single policy's regret in an episode


@dataclass(frozen=True)
class Results:
    """What was chosen for an experiment, and its finished runs in their fixed order."""

    config: Mapping[str, Any]
    records: Sequence[Record]
    notices: Sequence[str] = field(default=(), compare=False)  # about how the config was read
    trials: Sequence[Record] = ()  # the runs on the tuning seeds, each with its total alone
    view: View = field(default=View(), compare=False)

    @classmethod
    def of(
        cls,
        config: Mapping[str, Any],
        done: Iterable[Record],
        count: int,
        notices: Sequence[str] = (),
    ) -> Self:
        """Collect finished runs into results.

        Args:
            config: The experiment's config, as it is stored.
            done: The finished runs, in any order.
            count: The number of reported runs. A run with this index or a higher one is a trial.
            notices: Remarks about how the config was read.

        Returns:
            The results, with the runs in their fixed order.
        """
        runs = sorted(done, key=lambda record: record.index)
        first = bisect_left(runs, count, key=lambda record: record.index)
        return cls(config, runs[:first], notices, runs[first:])

    @property
    def tuning(self) -> "pd.DataFrame":
        """A row per agent and setting tried: its `mean` regret, and whether it is `chosen`.

        No setting of an agent is chosen until its tuning has finished and it has run with one.
        """
        import pandas as pd

        decided = {record.contest for record in self.records}
        table = pd.DataFrame(tuning.tuning_rows(self.trials, decided) or None)
        last = [
            name for name in table if name in ("mean", "chosen") or str(name).startswith("seed_")
        ]
        return table[[name for name in table if name not in last] + last]

    @property
    def warnings(self) -> list[str]:
        """A sentence for each way in which the tuning may have fallen short."""
        reported = {r.contest for r in self.records}
        return tuning.doubts(r for r in self.trials if r.contest in reported)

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
    def baseline(self) -> str:
        """The label of the agent to compare with: a page's choice, else greedy, else the last."""
        labels = self.labels
        greedy = (label for label in labels if label.partition(" (")[0] == "greedy")
        return self.view.baseline if self.view.baseline in labels else next(greedy, labels[-1])

    @property
    def planned_seeds(self) -> int:
        """The number of seeds that each figure rests on once all runs are made."""
        seeds = self.config.get("seeds")
        return len(seeds) if isinstance(seeds, list) else seeds if isinstance(seeds, int) else 0

    @property
    def shortfall(self) -> str:
        """The seeds that each figure rests on, as "4 to 5 of 40 seeds", or "" if all are in."""
        counts = Counter(r.contest for r in self.records).values()
        figures = len(self.config.get("envs", [None])) * len(self.labels)
        figures *= math.prod(map(len, self.sweep.values()))
        fewest, most = min(counts) if len(counts) == figures else 0, max(counts, default=0)
        have = f"{fewest:,} to {most:,}" if most > fewest else f"{fewest:,}"
        wanted = self.planned_seeds
        return f"{have} of {counted(wanted, 'seed')}" if fewest < wanted else ""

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
        origin = {key: config["env"][key] for key in ("name", "file") if key in config["env"]}
        world = origin | _common([record.env_settings for record in self.records])
        sizes = {
            k: config[k]
            for k in ("episodes", "seeds", "order", "tuning_seeds")
            if k in config and k not in self.sweep
        }
        if self.shortfall:
            sizes["seeds"] = f"{self.shortfall.rpartition(' ')[0]} planned"
        parts = [assignments(world | sizes)]
        for label in self.labels:
            runs = [record for record in self.records if record.label == label]
            own = _common([record.agent_settings for record in runs])
            if counts := {record.trajectories for record in runs} - {1}:
                own["trajectories per episode"] = counts.pop() if len(counts) == 1 else "H"
            parts += [f"{label}: {assignments(own)}"] if own else []
        return "; ".join(parts)

    @property
    def settings(self) -> "pd.DataFrame":
        """A row per world, agent and point of the sweep, with every setting that its runs had.

        The settings are named as a sweep names them: `env.NAME` and `agent.NAME`.
        """
        import pandas as pd

        rows = {
            record.contest: {key: value for key, value in _keys(record).items() if key != "seed"}
            | {f"env.{name}": value for name, value in record.env_settings.items()}
            | {f"agent.{name}": value for name, value in record.agent_settings.items()}
            for record in self.records
        }
        return pd.DataFrame(rows.values())

    def by_env(self) -> dict[str, Self]:
        """Split the results by world.

        Returns:
            The results on each world that has finished runs, by that world's label.
        """
        if "envs" not in self.config:
            env = self.config["env"]
            return {str(env.get("name") or env.get("file")): self}
        found = {
            label: replace(
                self,
                config=config,
                records=[r for r in self.records if r.env == label],
                trials=[r for r in self.trials if r.env == label],
            )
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
        """Write `curves` as CSV without holding all of it in memory.

        Returns:
            The file's text, in pieces.
        """
        rescaled = self.rescaled
        for first in range(0, len(self.records), _RUNS_AT_ONCE):
            text = to_csv(self._curves(self.records[first : first + _RUNS_AT_ONCE], rescaled))
            yield text.partition("\n")[2] if first else text

    def json_pieces(self) -> Iterator[str]:
        """Write the results file without holding all of it in memory.

        Returns:
            The text of `to_json`, in pieces.
        """
        yield f'{{"format": {FORMAT}, "config": {json.dumps(self.config)}, "runs": [\n'
        yield from _lines(self.records)
        if self.trials:
            yield '\n], "trials": [\n'
            yield from _lines(self.trials)
        view = self.view.model_dump_json(exclude_defaults=True)
        yield "\n]}\n" if view == "{}" else f'\n], "view": {view}}}\n'

    def to_json(self) -> str:
        """Write the results as JSON.

        Returns:
            The text of a results file, which `load_results` reads.
        """
        return "".join(self.json_pieces())

    def _causes(self, record: Record) -> dict[str, list[float]]:
        """Return the cumulative regret by cause, if split. It is NaN if there is no estimate."""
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


def _common(settings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the settings that have the same value in all of these runs."""
    first = settings[0] if settings else {}
    return {k: v for k, v in first.items() if all(other.get(k) == v for other in settings)}


def _lines(records: Sequence[Record]) -> Iterator[str]:
    return ((",\n" if at else "") + record.text() for at, record in enumerate(records))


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
    """Return a table as CSV in which no text can be taken for a formula."""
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
    agents: list[_Agent] = []


class _Config(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    episodes: Count
    gap: bool | list[Any]
    env: dict[str, Any] = {}
    envs: list[_World] = []
    agents: list[_Agent] = Field(min_length=1)
    sweep: dict[str, Annotated[list[bool | int | float | str], Field(min_length=1)]]


class _File(BaseModel):
    config: _Config
    runs: list[Record] = Field(min_length=1)
    trials: list[Record] = []
    view: View = View()


def parse_results(data: bytes) -> Results:
    """Read the results in the bytes of a results file. Nothing in it is run or looked up."""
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
    raw = migrate.results(raw)
    try:
        file = _File.model_validate(raw)
    except ValidationError as error:
        raise damaged("The results file", error) from None
    results = Results(
        raw["config"] | file.config.model_dump(include={"episodes", "gap", "sweep"}),
        file.runs,
        trials=file.trials,
        view=file.view,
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
            and bool(record.gap) == bool(file.config.gap)
        )
        if not fits:
            raise InputError(
                f"Run {record.index} of the results does not fit their config.", "file"
            )
    return results
