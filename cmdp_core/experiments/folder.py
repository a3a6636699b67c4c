"""An experiment's output folder. A file appears whole or not at all, so a killed run resumes."""

import time
import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core.common.errors import InputError
from cmdp_core.common.files import write_atomically
from cmdp_core.common.version import VERSION
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.formats import by_world
from cmdp_core.experiments.results import RESULTS_FILE, Record, Results, to_csv
from cmdp_core.experiments.stored import digests, stored_toml, table_files
from cmdp_core.experiments.tasks import attempt

CONFIG_FILE = "config.toml"
OUTPUTS = ("runs", "summary.csv", "curves.csv", "tuning.csv", "report.html", RESULTS_FILE)
_LEFTOVER_SECONDS = 600


class Folder:
    """Claims `path` for an experiment, or refuses it if it holds anything else's results."""

    def __init__(self, path: str | Path, experiment: Experiment) -> None:
        self.path, self.experiment = Path(path), experiment
        text = stored_toml(experiment)
        self.config = tomllib.loads(text)  # in the order that it has when it is read back
        tables = {self.path / name: t.file for name, t in table_files(experiment).items() if t.file}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            taken = [name for name in OUTPUTS if (self.path / name).exists()]
            if (self.path / CONFIG_FILE).exists():
                self.config = self._stored()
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

    def finished(self) -> dict[int, Record]:
        """The runs already there. One that cannot be read counts as not done.

        A researcher's code may have changed since, so one run of each such agent is made again.
        """
        records = {}
        for file in (self.path / "runs").glob("*.json"):
            try:
                record = Record.model_validate_json(file.read_bytes())
            except ValueError:
                continue
            if 0 <= record.index < len(self.experiment.tasks) + len(self.experiment.trials):
                env = self.experiment.task_of(record.index, {}).run.env
                records[record.index] = record.with_scale(env.build().reward_scale)
        sample = {(r.env, r.label): r for _, r in sorted(records.items(), reverse=True)}
        for record in sample.values():
            self._replay(record)
        return records

    def _replay(self, stored: Record) -> None:
        task = replace(self.experiment.task_of(stored.index, stored.tuned), gap=False)
        if not (task.run.agent.plugin or task.run.env.plugin):
            return
        again, _ = attempt(task)
        if not isinstance(again, Record):
            raise InputError(again.message)
        if not np.allclose(again.regret, stored.regret, rtol=1e-7, atol=1e-9):
            raise self._occupied(
                f"holds the results of another experiment: {stored.label!r} now loses "
                f"{again.regret[-1]:.6g} with seed {stored.seed}, and lost {stored.regret[-1]:.6g} "
                "then. Your code has changed, or it draws randomness of its own"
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
        for leftover in (*self.path.glob(".*.partial"), *self.path.glob("runs/.*.partial")):
            with suppress(OSError):  # a recent one may be another command's, into the same folder
                if time.time() - leftover.stat().st_mtime > _LEFTOVER_SECONDS:
                    leftover.unlink()

    def _stored(self) -> dict[str, Any]:
        try:
            stored = tomllib.loads((self.path / CONFIG_FILE).read_text("utf-8"))
            self._compare(stored)
        except InputError as error:
            raise self._occupied(f"holds the results of another config ({error})") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._occupied(f"holds a {CONFIG_FILE} that no run wrote") from None
        return stored

    def _compare(self, stored: dict[str, Any]) -> None:
        """Raise what differs."""
        theirs, parts = stored["written_by"], self.experiment.parts
        worlds = by_world(stored) if "envs" in stored else [(None, stored)]
        if [label for label, _ in worlds] != [part.world for part in parts]:
            raise InputError("envs differs")
        for (_, config), part in zip(worlds, parts, strict=True):
            ours, found = _identity(part), _identity(_read(config, part))
            for key in (key for key in ours if ours[key] != found[key]):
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

    def _occupied(self, reason: str) -> InputError:
        return InputError(f"The folder {str(self.path)!r} {reason}. Choose another.", "out")


def _read(stored: dict[str, Any], ours: Experiment) -> Experiment:
    """A stored config in today's form, with the parameters that have been added since.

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
    """What decides the runs on one world, and their order. What was given does not."""
    runs = [
        [part.run_at(point, label, 0) for label in part.agents]
        for point in part.points(part.leading_keys)
    ]
    # `listed` is only a default, where each agent has its oracle.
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
