"""An experiment as config.toml and results.json hold it: with only what was chosen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tomli_w

from cmdp_core.common.errors import InputError, shown, unknown
from cmdp_core.common.version import FORMAT, VERSION
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments.config import Experiment
from cmdp_core.runs.order import RANDOM


def table_files(experiment: Experiment) -> dict[str, Table]:
    """Return an experiment's tables, by the names under which they are kept beside its config."""
    tables = enumerate(part.env.table for part in experiment.parts)
    return {_table_file(at, table): table for at, table in tables if table}


def _table_file(at: int, table: Table) -> str:
    workbook = table.file and table.file.startswith(b"PK\x03\x04")
    return f"table{f'-{at + 1}' if at else ''}.{'xlsx' if workbook else 'csv'}"


def stored_config(experiment: Experiment) -> dict[str, Any]:
    """Return the config of an experiment, with the versions and digests of what it rests on."""
    seeds = list(experiment.seeds)
    versions = {"cmdp-lab": VERSION, "numpy": np.__version__}
    for agent in (agent for part in experiment.parts for agent in part.agents.values()):
        versions |= agent.oracle.kind.libraries() if agent.oracle else {}
    return {
        "format": FORMAT,
        "episodes": experiment.episodes,
        "seeds": len(seeds) if seeds == list(range(len(seeds))) else seeds,
        **({"tuning_seeds": list(experiment.tuning_seeds)} if experiment.trials else {}),
        **({} if experiment.order == RANDOM else {"order": _as_lists(experiment.order)}),
        "gap": _as_lists(experiment.gap),
        "split": experiment.split,
        **_worlds_and_agents(experiment),
        "sweep": {key: list(values) for key, values in experiment.sweep.items()},
        "written_by": versions | {"digests": digests(experiment)},
    }


def _worlds_and_agents(experiment: Experiment) -> dict[str, Any]:
    """Return the sections [[agents]], and [env] or [[envs]].

    An agent's setting that differs between the worlds goes under each world's own `agents`.
    """
    parts, envs, agents = experiment.parts, list[dict[str, Any]](), []
    for at, part in enumerate(parts):
        env = part.env
        origin = {"file": _table_file(at, env.table)} if env.table else {"name": env.name}
        envs.append(({} if part.world is None else {"label": part.world}) | origin | {**env.given})
    for label, agent in experiment.agents.items():
        chosen = [part.agents[label].given_values() for part in parts]
        common = {k: v for k, v in chosen[0].items() if all(one.get(k) == v for one in chosen)}
        grid = experiment.grid_of(label)
        tune = {"tune": grid} if grid else {}
        agents.append({"name": agent.name, "label": label, **common, **tune})
        for part, section, values in zip(parts, envs, chosen, strict=True):
            own = {name: value for name, value in values.items() if name not in common}
            own |= {"tune": part.grid_of(label) or False} if part.grid_of(label) != grid else {}
            if own:
                section.setdefault("agents", []).append({"name": agent.name, "label": label, **own})
    return ({"env": envs[0]} if experiment.world is None else {"envs": envs}) | {"agents": agents}


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value


def stored_toml(experiment: Experiment) -> str:
    """Return `stored_config` as the text of a TOML file."""
    return tomli_w.dumps(stored_config(experiment))


def by_world(config: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Split a config with `[[envs]]` into each world's label and a config with that world alone.

    A world's own `agents` add to the settings of those with the same label, or else name.
    """
    envs, shared = config["envs"], config.get("agents")
    if "env" in config or not isinstance(envs, list | tuple) or not 0 < len(envs) <= 100:
        raise InputError("Give either one [env], or from 1 to 100 [[envs]] sections.", "envs")
    rest, found = {key: value for key, value in config.items() if key != "envs"}, []
    for entry in envs:
        env = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
        label, own = env.pop("label", ""), env.pop("agents", [])
        if not isinstance(label, str):
            raise InputError(f"A world's label must be text, not {shown(label)}.", "label")
        agents = _with_own_settings(shared, own) if own else shared
        found.append((label, rest | {"env": env, "agents": agents}))
    return found


def _with_own_settings(shared: Any, own: Any) -> list[dict[str, Any]]:
    try:
        settings = {entry.get("label") or entry["name"]: entry for entry in own}
        known = [entry.get("label") or entry["name"] for entry in shared]
    except (AttributeError, KeyError, TypeError):
        raise InputError("Each [[agents]] and [[envs.agents]] needs a name or a label.") from None
    for name in settings:
        if name not in known:
            raise unknown("agent of [[envs.agents]]", name, map(str, known), "agents")
    return [{**entry, **settings.get(name, {})} for entry, name in zip(shared, known, strict=True)]


def digests(experiment: Experiment) -> dict[str, str]:
    """Return hashes of what the numbers rest on besides the settings: tables and plug-ins."""
    found: dict[str, str] = {}
    for at, part in enumerate(experiment.parts):
        table, agents = part.env.table, part.agents.values()
        kinds: list[Any] = [part.env.kind, *(agent.kind for agent in agents)]
        own = {kind.name: vars(kind)["digest"] for kind in kinds if "digest" in vars(kind)}
        for oracle in (agent.oracle for agent in agents):
            if oracle and "digest" in vars(oracle.kind):
                key = f"oracle {oracle.name}"
                own[key] = own.get(key, "") + vars(oracle.kind)["digest"]
        own |= {"table": table.digest} if table else {}
        if table and any(agent.fitted for agent in agents):
            own["table's features"] = table.extras_digest
        found |= {f"{key} {at + 1}" if at else key: value for key, value in own.items()}
    return found
