"""Reading a config: a TOML file, or a dictionary of the same form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core import migrate
from cmdp_core.common.errors import InputError, not_allowed, shown, unknown
from cmdp_core.common.text import load_toml, read_bytes
from cmdp_core.common.words import comma_list
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments.config import SEEDS, Experiment, swept_names, together
from cmdp_core.experiments.grids import TUNING_SEEDS, checked_grid
from cmdp_core.experiments.labels import labels_of
from cmdp_core.experiments.stored import by_world, digests
from cmdp_core.runs.agent_spec import AgentSpec, applicable
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, check_order
from cmdp_core.runs.specs import EPISODES, SEED, SPLIT, check_gap

CONFIG_KEYS = (
    *("format", "episodes", "seeds", "tuning_seeds", "order", "gap", "split"),
    *("env", "envs", "agents", "sweep"),
)


def read_config(path: str | Path) -> Experiment:
    """Return the experiment in a TOML file. A table's `file` is relative to that file."""
    return parse_toml(read_bytes(path), Path(path).parent)


def parse_toml(data: bytes, folder: Path) -> Experiment:
    """Return the experiment in the bytes of a TOML file, whose tables lie in `folder`."""
    return from_mapping(load_toml(data, "config"), folder)


def from_mapping(given: Mapping[str, Any], folder: Path = Path()) -> Experiment:
    """Return the experiment that a dictionary in the form of the TOML file describes."""
    config = migrate.config(given, folder)
    for key in config:
        if key not in (*CONFIG_KEYS, "written_by"):
            raise unknown("key", key, CONFIG_KEYS)
    if "envs" not in config:
        return _noting_changes(_on_one_world(config, folder, shared=False), config)
    names, configs = zip(*by_world(config), strict=True)
    parts = [_on_one_world(one, folder, shared=True) for one in configs]
    labels = labels_of(
        [entry.get("label", "") for entry in configs[0]["agents"]],
        [list(part.agents.values()) for part in parts],
        swept_names(parts[0].sweep),
        parts[0].grids,
    )
    return _noting_changes(together(parts, names, labels), config)


def _on_one_world(config: Mapping[str, Any], folder: Path, shared: bool) -> Experiment:
    """Read a config with one world.

    If its agents are `shared` with other worlds, a setting of a function class applies only where
    an agent has that class.
    """
    env, entries = _env(config.get("env", {}), folder), config.get("agents")
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= 1000:
        raise InputError("The config needs from 1 to 1,000 [[agents]] sections.", "agents")
    labels, agents, grids, notices = [], [], [], []
    for entry in entries:
        settings = _section(entry, "[[agents]]")
        label, tune = settings.pop("label", ""), settings.pop("tune", None)
        if "name" not in settings or not isinstance(label, str):
            raise InputError("Each [[agents]] needs a name; a label must be text.", "agents")
        name = settings.pop("name")
        usable = applicable(name, env, settings) if shared else settings
        agent = AgentSpec.of(name, env, usable)
        grid = checked_grid(tune, agent)
        if tune and not grid:
            notices.append(f"{agent.name} has no setting to tune.")
        if idle := [key for key in settings if key not in usable]:
            notices.append(f"In {env.name}, the class of {agent.name} has no {comma_list(idle)}.")
        labels.append(label)
        agents.append(agent)
        grids.append(grid)
    sweep = _sweep(_section(config.get("sweep", {}), "[sweep]"))
    tuning_seeds = config.get("tuning_seeds", TUNING_SEEDS)
    return Experiment(
        env,
        dict(zip(labels_of(labels, [agents], swept_names(sweep), grids), agents, strict=True)),
        EPISODES.check(config.get("episodes", EPISODES.default)),
        _seeds(config.get("seeds", SEEDS.default)),
        sweep,
        check_gap(config.get("gap", False), env.size),
        notices,
        split=SPLIT.check(config.get("split", False)),
        order=check_order(config.get("order", RANDOM), env.size),
        grids=grids,
        tuning_seeds=_seeds(tuning_seeds, "tuning_seeds", TUNING_SEEDS[0]),
    )


def _noting_changes(experiment: Experiment, config: Mapping[str, Any]) -> Experiment:
    """Add a notice if a stored config's plug-in or table is not what it was."""
    before, now = _section(config.get("written_by", {}), "[written_by]"), digests(experiment)
    stored = _section(before.get("digests", {}), "[written_by.digests]")
    changed = [shown(name) for name, digest in now.items() if stored.get(name, digest) != digest]
    if not changed:
        return experiment
    notice = (
        f"Since this config was stored, {comma_list(changed)} changed, so the numbers may differ."
    )
    return replace(experiment, notices=[*experiment.notices, notice])


def _section(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a section of keys, not {shown(value)}.", name)
    return dict(value)


def _env(section: Any, folder: Path) -> EnvSpec:
    values = {"name": section} if isinstance(section, Environment) else _section(section, "[env]")
    if ("name" in values) == ("file" in values):
        raise InputError("[env] needs either a name or a file.", "env")
    if "name" in values:
        return EnvSpec.of(values.pop("name"), values)
    file = values.pop("file")
    if isinstance(file, Table):
        return EnvSpec.of(file, values)
    if not isinstance(file, str | Path):
        raise not_allowed("file", file, "give a path")
    return EnvSpec.of(read_table(read_bytes(folder / file)), values)


def _seeds(value: Any, name: str = "seeds", first: int = 0) -> Sequence[int]:
    count = replace(SEEDS, name=name)
    if not isinstance(value, list | tuple | range | np.ndarray):
        return range(first, first + count.check(value))
    count.check(len(value))
    seeds = tuple(SEED.check(seed) for seed in value)
    if len(set(seeds)) < len(seeds):
        raise InputError(f"{name} lists a seed twice, which would count it double.", name)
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
