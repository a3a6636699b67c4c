"""An experiment as a config with every value spelled out, so that new defaults never change it.

What is written is what runs. `following` adds, for each world, the names that were not given, and
the values at each point of those that change along the sweep.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from cmdp_core.common.errors import InputError
from cmdp_core.common.version import FORMAT, VERSION
from cmdp_core.common.words import comma_list
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments.config import Experiment, Point, Settings, swept_names
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.order import RANDOM


class Spelled(NamedTuple):
    """One world's part of an experiment. In each list the world comes first, then the agents."""

    fixed: list[dict[str, Any]]  # the values that are the same at every point
    follows: list[list[str]]  # those of them that were not given
    points: dict[Point, Settings]  # the others


def spelled(part: Experiment) -> Spelled:
    """Its values, given or not."""
    specs: list[Any] = [part.env, *part.agents.values()]
    fixed, at_points = [spec.values() for spec in specs], _values_at_points(part)
    changing = [
        {k for found in at_points.values() for k, v in found[at].items() if values.get(k) != v}
        for at, values in enumerate(fixed)
    ]
    fixed = [
        {name: value for name, value in values.items() if name not in names}
        for values, names in zip(fixed, changing, strict=True)
    ]
    follows = [
        [name for name in values if name not in spec.given]
        for values, spec in zip(fixed, specs, strict=True)
    ]
    points = {
        point: [
            {name: value for name, value in values.items() if name in names}
            for values, names in zip(found, changing, strict=True)
        ]
        for point, found in at_points.items()
    }
    return Spelled(fixed, follows, points if any(changing) else {})


def _values_at_points(part: Experiment) -> dict[Point, Settings]:
    """Without those that are swept."""
    env_keys = {key.removeprefix("env.") for key in part.sweep if key.startswith("env.")}
    swept, found = [env_keys] + [swept_names(part.sweep)] * len(part.agents), {}
    for point in part.points(part.leading_keys) if part.leading_keys else ():
        runs = [part.run_at(point, label, 0) for label in part.agents]
        every = [runs[0].env.values(), *(run.agent.values() for run in runs)]
        found[tuple(point.values())] = [
            {name: value for name, value in values.items() if name not in names}
            for values, names in zip(every, swept, strict=True)
        ]
    return found


def held(part: Experiment, written: Sequence[Collection[str]], why: str) -> Experiment:
    """The same, but what is `written` and would change along the sweep is given, with a notice."""
    names: list[str] = []
    for worlds_turn in (True, False):  # since the agents follow the world
        fixed = spelled(part).fixed
        specs: list[Any] = [part.env, *part.agents.values()]
        for at, spec in enumerate(specs):
            moving = {
                k: v for k, v in spec.values().items() if k in written[at] and k not in fixed[at]
            }
            if moving and (at == 0) == worlds_turn:
                specs[at] = replace(spec, given={**spec.given, **_arguments(spec, moving)})
                names += [name for name in moving if name not in names]
        if names:
            part = replace(
                part, env=specs[0], agents=dict(zip(part.agents, specs[1:], strict=True))
            )
    if not names:
        return part
    notice = (
        f"This sweep holds {comma_list(names)} fixed, which other points would set otherwise. {why}"
    )
    return replace(part, notices=[*part.notices, notice])


def _arguments(spec: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    every = spec.arguments() if isinstance(spec, AgentSpec) else values
    return {name: every[name] for name in values}


def table_files(experiment: Experiment) -> dict[str, Table]:
    """Its tables, by the names under which they are kept beside its config."""
    tables = enumerate(part.env.table for part in experiment.parts)
    return {_table_file(at, table): table for at, table in tables if table}


def _table_file(at: int, table: Table) -> str:
    workbook = table.file and table.file.startswith(b"PK\x03\x04")
    return f"table{f'-{at + 1}' if at else ''}.{'xlsx' if workbook else 'csv'}"


def stored_config(experiment: Experiment) -> dict[str, Any]:
    """As config.toml and results.json hold it."""
    envs, following = [], []
    for at, part in enumerate(experiment.parts):
        (env, *values), follows, points = spelled(part)
        table, pairs = part.env.table, zip(part.agents.items(), values, strict=True)
        origin = {"file": _table_file(at, table)} if table else {"name": part.env.name}
        agents = [{"name": one.name, "label": label, **own} for (label, one), own in pairs]
        for entry, grid in zip(agents, part.grids, strict=False):
            entry |= {"tune": grid} if grid else {}
        envs.append((origin | env, agents))
        changing = [{"at": list(at), **_by_label(part, found)} for at, found in points.items()]
        following.append(_by_label(part, follows) | ({"points": changing} if points else {}))
    worlds: dict[str, Any] = dict(zip(("env", "agents"), envs[0], strict=True))
    if experiment.world is not None:  # an agent's values differ between worlds
        parts = zip(experiment.parts, envs, strict=True)
        worlds = {
            "envs": [{"label": p.world, **env, "agents": agents} for p, (env, agents) in parts],
            "agents": [{"name": a.name, "label": label} for label, a in experiment.agents.items()],
        }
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
        **worlds,
        "sweep": {key: list(values) for key, values in experiment.sweep.items()},
        "following": following,
        "written_by": versions | {"digests": digests(experiment)},
    }


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value


def stored_toml(experiment: Experiment) -> str:
    """The same as text."""
    return tomli_w.dumps(stored_config(experiment))


def _by_label(part: Experiment, items: Sequence[Any]) -> dict[str, Any]:
    return {"env": items[0], "agents": dict(zip(part.agents, items[1:], strict=True))}


def read_following(
    section: Any, labels: Sequence[str]
) -> tuple[list[set[str]], dict[Point, Settings]]:
    """The inverse of what `stored_config` writes for one world."""

    def in_order(found: Mapping[str, Any], kind: type) -> list[Any]:
        agents = found.get("agents", {})
        return [kind(found.get("env", ())), *(kind(agents.get(label, ())) for label in labels)]

    try:
        points = {tuple(one["at"]): in_order(one, dict) for one in section.get("points", ())}
        return in_order(section, set), points
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("[[following]] is damaged. Delete it.", "following") from None


def digests(experiment: Experiment) -> dict[str, str]:
    """What the numbers depend on besides the settings: tables, and the text of plug-in files."""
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
