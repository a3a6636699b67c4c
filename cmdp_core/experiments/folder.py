"""An experiment's output folder. A file appears whole or not at all, so a killed run resumes."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cmdp_core.common.errors import InputError
from cmdp_core.common.version import VERSION
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.formats import by_world
from cmdp_core.experiments.results import RESULTS_FILE, Record, Results, to_csv

CONFIG_FILE = "config.toml"
OUTPUTS = ("runs", "summary.csv", "curves.csv", "report.html", RESULTS_FILE)


def write_whole(path: Path, content: str | bytes | Iterable[str]) -> None:
    """Write beside the target, then rename. A large file comes in pieces."""
    if path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it is a folder.", "out")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    pieces: Iterable[str | bytes] = [content] if isinstance(content, str | bytes) else content
    try:
        with partial.open("wb") as file:
            file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.", "out") from None


class Folder:
    """Claims `path` for an experiment, or refuses it if it holds anything else's results."""

    def __init__(self, path: str | Path, experiment: Experiment) -> None:
        self.path, self.experiment = Path(path), experiment
        self.config = experiment.resolved()
        tables = {self.path / name: t.file for name, t in experiment.table_files.items() if t.file}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if (self.path / CONFIG_FILE).exists():
                self.config = self._stored()
            else:
                taken = [name for name in OUTPUTS if (self.path / name).exists()]
                taken += [
                    p.name for p, data in tables.items() if p.exists() and p.read_bytes() != data
                ]
                if taken:
                    raise self._occupied(f"already holds {taken[0]}")
                for file, data in tables.items():
                    write_whole(file, data)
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
                env = self.experiment.tasks[record.index].run.env
                records[record.index] = record.with_scale(env.build().reward_scale)
        return records

    def add(self, record: Record) -> None:
        """Keep one run."""
        write_whole(self.path / "runs" / f"{record.index:06d}.json", record.text())

    def complete(self, results: Results, report: str) -> None:
        """Write the tables, the results file and the report."""
        write_whole(self.path / "curves.csv", results.curves_csv())
        write_whole(self.path / RESULTS_FILE, results.json_pieces())
        write_whole(self.path / "report.html", report)
        write_whole(self.path / "summary.csv", to_csv(results.summary))
        for leftover in (*self.path.glob(".*.partial"), *self.path.glob("runs/.*.partial")):
            leftover.unlink(missing_ok=True)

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
            ours, found = (
                _identity(replace(part, world=None, more=())),
                _identity(_read(config, part)),
            )
            for key in (key for key in ours if ours[key] != found[key]):
                raise InputError(f"{key} differs")
        digests, sources = (self.config["written_by"][key] for key in ("digests", "sources"))
        for name in sorted(digests.keys() | theirs["digests"].keys()):
            if digests.get(name) != theirs["digests"].get(name):
                if name.startswith("table") and theirs["cmdp-lab"] != VERSION:
                    raise InputError(
                        f"the table differs, or version {theirs['cmdp-lab']} read it otherwise; "
                        "its finished results still open"
                    )
                raise InputError(f"a table or plug-in differs: {name}")
        for name, digest in theirs.get("sources", {}).items():  # format 1 has none
            if sources.get(name) != digest:
                raise InputError(f"the code of the {name}, or of what it uses, has changed")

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


def _identity(experiment: Experiment) -> dict[str, Any]:
    """What decides the runs on one world, and their order."""
    config = experiment.resolved()
    config["env"].pop("listed", None)  # only a default, where each agent names its oracle
    found = {key: config[key] for key in ("episodes", "seeds", "gap", "env", "agents")}
    return found | {"sweep": list(config["sweep"].items())}
