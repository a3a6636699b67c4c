"""An experiment's output folder. A file appears whole or not at all, so a killed run resumes."""

import os
import tomllib
from pathlib import Path
from typing import Any

from cmdp_core.common.errors import InputError
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.results import RESULTS_FILE, Record, Results, to_csv

CONFIG_FILE = "config.toml"
OUTPUTS = ("runs", "summary.csv", "curves.csv", "report.html", RESULTS_FILE)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write beside the target, then rename."""
    if path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it is a folder.", "out")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.", "out") from None


class Folder:
    """Claims `path` for an experiment, or refuses it if it holds anything else's results."""

    def __init__(self, path: str | Path, experiment: Experiment) -> None:
        self.path, self.experiment = Path(path), experiment
        self.config = experiment.resolved()
        table = experiment.env.table and experiment.env.table.file
        table_path = self.path / experiment.table_file
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if (self.path / CONFIG_FILE).exists():
                self.config = self._stored()
            else:
                taken = [name for name in OUTPUTS if (self.path / name).exists()]
                if table and table_path.exists() and table_path.read_bytes() != table:
                    taken.append(table_path.name)
                if taken:
                    raise self._occupied(f"already holds {taken[0]}")
                if table:
                    write_whole(table_path, table)
                write_whole(self.path / CONFIG_FILE, experiment.toml())
            (self.path / "runs").mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use the folder {str(path)!r}: {error.strerror}.") from None

    def finished(self) -> dict[int, Record]:
        """The runs already there. One that cannot be read counts as not done."""
        records = {}
        for file in (self.path / "runs").glob("*.json"):
            try:
                record = Record.model_validate_json(file.read_bytes())
            except ValueError:
                continue
            if 0 <= record.index < self.experiment.count:
                records[record.index] = record
        return records

    def add(self, record: Record) -> None:
        """Keep one run."""
        write_whole(self.path / "runs" / f"{record.index:06d}.json", record.model_dump_json())

    def complete(self, results: Results, report: str) -> None:
        """Write the tables, the results file and the report."""
        write_whole(self.path / "curves.csv", to_csv(results.curves))
        write_whole(self.path / RESULTS_FILE, results.to_json())
        write_whole(self.path / "report.html", report)
        write_whole(self.path / "summary.csv", to_csv(results.summary))
        for leftover in (*self.path.glob(".*.partial"), *self.path.glob("runs/.*.partial")):
            leftover.unlink(missing_ok=True)

    def _stored(self) -> dict[str, Any]:
        try:
            stored = tomllib.loads((self.path / CONFIG_FILE).read_text("utf-8"))
            theirs = _identity(self._todays_form(stored))
        except InputError as error:
            raise self._occupied(f"holds the results of another config ({error})") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._occupied(f"holds a {CONFIG_FILE} that no run wrote") from None
        differing = [key for key, value in _identity(self.config).items() if theirs[key] != value]
        if differing:
            raise self._occupied(f"holds the results of another config ({differing[0]} differs)")
        return stored

    def _todays_form(self, stored: dict[str, Any]) -> dict[str, Any]:
        """A stored config with the parameters that have been added since, and its own digests.

        Its names stand for the experiment's classes and table, which need not be registered.
        """
        written_by = stored["written_by"]
        ours, env, agents = self.experiment, dict(stored["env"]), []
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
        config = from_mapping(stored | {"env": env, "agents": agents}).resolved()
        return config | {"written_by": written_by}

    def _occupied(self, reason: str) -> InputError:
        return InputError(f"The folder {str(self.path)!r} {reason}. Choose another.", "out")


def _identity(config: dict[str, Any]) -> dict[str, Any]:
    """What decides the runs and their order."""
    return {key: config[key] for key in ("episodes", "seeds", "gap", "env", "agents")} | {
        "sweep": list(dict(config["sweep"]).items()),
        "a table or plug-in": config["written_by"]["digests"],
    }
