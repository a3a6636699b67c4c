"""An experiment's output folder. A file appears whole or not at all, so a killed run resumes."""

import itertools
import json
import re
import shutil
import tomllib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core import migrate
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.files import remove_leftovers, write_atomically
from cmdp_core.common.version import VERSION
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.records import Record
from cmdp_core.experiments.results import RESULTS_FILE, Results, to_csv
from cmdp_core.experiments.stored import by_world, digests, stored_toml, table_files
from cmdp_core.experiments.tasks import attempt

CONFIG_FILE = "config.toml"
OUTPUTS = ("runs", "summary.csv", "curves.csv", "tuning.csv", "report.html", RESULTS_FILE)


class Occupied(InputError):
    """A folder holds another experiment's results, or a user's files under the names of ours."""


def set_aside(folder: Path, experiment: Experiment, inputs: Iterable[Path]) -> Path:
    """Clear a folder for an experiment, by moving what is in its way to a new subfolder.

    Args:
        folder: The folder. Its other files stay where they are.
        experiment: What will be written there.
        inputs: The files that the command reads, which are never moved.

    Returns:
        The subfolder. If it holds results, they open and resume as they did before.
    """
    names = (*OUTPUTS, *table_files(experiment), CONFIG_FILE)
    in_the_way = [folder / name for name in names if (folder / name).exists()]
    for source, path in itertools.product(inputs, in_the_way):
        if source.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f"Cannot move {str(path)!r} aside: the command reads it. Give another --out.", "out"
            )
    places = (folder / f"earlier-{number}" for number in itertools.count(1))
    aside = next(place for place in places if not place.exists())
    try:
        aside.mkdir()
        for path in in_the_way:
            path.rename(aside / path.name)
        for path in folder.iterdir():  # the earlier config may have more tables than this one
            if re.fullmatch(r"table(-\d+)?\.(csv|xlsx)", path.name):
                shutil.copy2(path, aside)
    except OSError as error:
        raise InputError(f"Cannot move files to {str(aside)!r}: {error.strerror}.", "out") from None
    return aside


class Folder:
    """Claims `path` for an experiment, or refuses it if it holds anything else's results."""

    def __init__(self, path: str | Path, experiment: Experiment) -> None:
        self.path, self.experiment = Path(path), experiment
        text = stored_toml(experiment)
        self._written = tomllib.loads(text)  # in the order that it has when it is read back
        tables = {self.path / name: t.file for name, t in table_files(experiment).items() if t.file}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            taken = [name for name in OUTPUTS if (self.path / name).exists()]
            if (self.path / CONFIG_FILE).exists():
                self._written = self._stored()
            else:
                taken += [
                    p.name for p, data in tables.items() if p.exists() and p.read_bytes() != data
                ]
                if taken:
                    raise self._occupied(f"already holds {taken[0]}")
                for file, data in tables.items():
                    write_atomically(file, data)
                write_atomically(self.path / CONFIG_FILE, text)
            (self.path / "runs").mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use the folder {str(path)!r}: {error.strerror}.") from None
        self.config = migrate.config(self._written)

    def finished(self) -> dict[int, Record]:
        """Return the runs that are there already, by index. A damaged one counts as not done.

        Raises:
            InputError: If today's defaults or code would make other runs than those stored.
        """
        records: dict[int, Record] = {}
        replayed = set()
        for file in sorted((self.path / "runs").glob("*.json")):
            if found := self._read_run(file):
                record, task = found
                self._compare_settings(record, task)
                if (setting := (*record.contest, *record.tuned.values())) not in replayed:
                    self._replay(record, task)
                    replayed.add(setting)
                records[record.index] = record
        return records

    def _read_run(self, file: Path) -> tuple[Record, Task] | None:
        try:
            stored = json.loads(file.read_bytes())
            task = self.experiment.task_of(stored["index"], stored.get("tuned", {}))
            scale = task.run.env.reward_scale
            record = Record.model_validate(migrate.run_record(stored, self._written, scale))
        except (AttributeError, LookupError, TypeError, ValueError):
            return None
        return (record, task) if record.index == task.index else None

    def _compare_settings(self, stored: Record, task: Task) -> None:
        """Refuse a stored run in which a setting that nobody chose had another default."""
        for then, now in (
            (stored.env_settings, task.run.env.values()),
            (stored.agent_settings, task.run.agent.values()),
        ):
            for name, value in then.items():
                if now.get(name, value) != value:
                    raise self._occupied(
                        f"holds runs of {stored.label!r} with {name} = {shown(value)}, which is "
                        f"now {shown(now[name])}; its finished results still open"
                    )

    def _replay(self, stored: Record, task: Task) -> None:
        """Make a stored run again, if a user's code or another version of ours made it."""
        version = self._written["written_by"]["cmdp-lab"]
        own_code = task.run.agent.plugin or task.run.env.plugin
        if not own_code and version == VERSION:
            return
        again, _ = attempt(replace(task, gap=False))
        if not isinstance(again, Record):
            raise InputError(again.message)
        if not np.allclose(again.regret, stored.regret, rtol=1e-7, atol=1e-9):
            cause = "Your code has changed, or it draws randomness of its own"
            if version != VERSION:
                cause = f"Version {version} wrote the folder; its finished results still open"
            raise self._occupied(
                f"holds the results of another experiment: {stored.label!r} now loses "
                f"{again.regret[-1]:.6g} with seed {stored.seed}, and lost {stored.regret[-1]:.6g} "
                f"then. {cause}"
            )

    def add(self, record: Record) -> None:
        """Keep one run."""
        write_atomically(self.path / "runs" / f"{record.index:06d}.json", record.text())

    def complete(self, results: Results, report: str) -> None:
        """Write the tables, the results file and the report."""
        write_atomically(self.path / "curves.csv", results.curves_csv())
        write_atomically(self.path / RESULTS_FILE, results.json_pieces())
        if results.trials:
            write_atomically(self.path / "tuning.csv", to_csv(results.tuning))
        write_atomically(self.path / "report.html", report)
        write_atomically(self.path / "summary.csv", to_csv(results.summary))
        remove_leftovers(self.path)
        remove_leftovers(self.path / "runs")

    def _stored(self) -> dict[str, Any]:
        try:
            stored = tomllib.loads((self.path / CONFIG_FILE).read_text("utf-8"))
            self._compare(migrate.config(stored))
        except InputError as error:
            raise self._occupied(f"holds the results of another config ({error})") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._occupied(f"holds a {CONFIG_FILE} that no run wrote") from None
        return stored

    def _compare(self, stored: dict[str, Any]) -> None:
        """Raise an error that names what differs between the stored config and ours."""
        theirs, parts = stored["written_by"], self.experiment.parts
        worlds = by_world(stored) if "envs" in stored else [(None, stored)]
        if [label for label, _ in worlds] != [part.world for part in parts]:
            raise InputError("envs differs")
        for (_, config), part in zip(worlds, parts, strict=True):
            ours, found = _identity(part), _identity(_read(config, part))
            for key in ours:
                if ours[key] != found[key]:
                    raise InputError(f"{key} differs")
        now = digests(self.experiment)
        for name in sorted(now.keys() | theirs["digests"].keys()):
            if now.get(name) != theirs["digests"].get(name):
                if name.startswith("table") and theirs["cmdp-lab"] != VERSION:
                    raise InputError(
                        f"the table differs, or version {theirs['cmdp-lab']} read it otherwise; "
                        "its finished results still open"
                    )
                raise InputError(f"a table or plug-in differs: {name}")

    def _occupied(self, reason: str) -> Occupied:
        return Occupied(f"The folder {str(self.path)!r} {reason}. Choose another.", "out")


def _read(stored: dict[str, Any], ours: Experiment) -> Experiment:
    """Resolve a stored config with one world.

    Its names stand for the experiment's classes and table, which need not be registered.
    """
    env, agents = dict(stored["env"]), []
    if ours.env.table and "file" in env:
        env["file"] = ours.env.table
    elif env.get("name") == ours.env.name:
        env["name"] = ours.env.kind
    else:
        raise InputError("env differs")
    if len(stored["agents"]) != len(ours.agents):
        raise InputError("agents differs")
    for entry, agent in zip(stored["agents"], ours.agents.values(), strict=True):
        classes: dict[str, Any] = {"name": agent.kind} if entry["name"] == agent.name else {}
        if agent.oracle and entry.get("oracle") == agent.oracle.name:
            classes["oracle"] = agent.oracle.kind
        agents.append(entry | classes)
    return from_mapping(stored | {"env": env, "agents": agents})


def _identity(part: Experiment) -> dict[str, Any]:
    """Return what decides the runs on one world, and their order, whether chosen or not."""
    runs = [[part.run_at(point, label, 0) for label in part.agents] for point in part.points()]
    # `listed` only picks the default oracle, which the agents' settings hold.
    envs = [first.env.values() | {"listed": None} for first, *_ in runs]
    agents = [[(run.agent.name, run.agent.values()) for run in row] for row in runs]
    return {
        "episodes": part.episodes,
        "seeds": list(part.seeds),
        "gap": part.gap,
        "order": part.order,
        "tune": [
            list(g.items()) if isinstance(g, dict) else g for g in map(part.grid_of, part.agents)
        ],
        "tuning_seeds": list(part.tuning_seeds) if any(part.grids) else None,
        "split": part.split,
        "sweep": list(part.sweep.items()),
        "env": envs,
        "agents": (list(part.agents), agents),
    }
