"""Reading a config: a TOML file, or a dictionary of the same form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core.common.errors import InputError, not_allowed, shown, unknown
from cmdp_core.common.text import load_toml, read_bytes
from cmdp_core.common.words import comma_list
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments.config import SEEDS, Experiment, swept_names, together
from cmdp_core.experiments.formats import by_world, oracle_notice, read_format, upgraded
from cmdp_core.experiments.grids import TUNING_SEEDS, checked_grid
from cmdp_core.experiments.labels import early_labels, labels_of
from cmdp_core.experiments.stored import digests, held, read_following
from cmdp_core.runs.agent_spec import AgentSpec, applicable, has_parameter
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, check_order
from cmdp_core.runs.specs import EPISODES, SEED, SPLIT, check_gap

CONFIG_KEYS = (
    *("format", "episodes", "seeds", "tuning_seeds", "order", "gap", "split"),
    *("env", "envs", "agents", "sweep"),
)
_WRITTEN = ("following", "written_by")


def read_config(path: str | Path) -> Experiment:
    """The experiment in a TOML file. A table's `file` is relative to it."""
    return parse_toml(read_bytes(path), Path(path).parent)


def parse_toml(data: bytes, folder: Path) -> Experiment:
    """The experiment in the bytes of a TOML file."""
    return from_mapping(load_toml(data, "config"), folder)


def from_mapping(config: Mapping[str, Any], folder: Path = Path()) -> Experiment:
    """The experiment that a dictionary in the form of the TOML file describes."""
    for key in config:
        if key not in (*CONFIG_KEYS, *_WRITTEN):
            raise unknown("key", key, CONFIG_KEYS)
    if "envs" not in config:
        return _noting_changes(_on_one_world(config, folder, shared=False), config)
    names, configs = zip(*by_world(config), strict=True)
    parts = [_on_one_world(one, folder, shared=True) for one in configs]
    labels = list(parts[0].agents)
    if read_format(configs[0]["format"], "config") > 2:
        agents = [list(part.agents.values()) for part in parts]
        given = [entry.get("label", "") for entry in configs[0]["agents"]]
        labels = labels_of(given, agents, swept_names(parts[0].sweep), parts[0].grids)
    return _noting_changes(together(parts, names, labels), config)


def _on_one_world(config: Mapping[str, Any], folder: Path, shared: bool) -> Experiment:
    """If its agents are `shared` with other worlds, a class's setting applies where it can."""
    version = read_format(config.get("format", 1), "config")
    env = _env(config.get("env", {}), folder, strict=version > 2)
    entries = config.get("agents")
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= 1000:
        raise InputError("The config needs from 1 to 1,000 [[agents]] sections.", "agents")
    given, agents, implied, notices = [], [], [], []
    grids = []
    for entry in entries:
        values = _section(entry, "[[agents]]")
        given.append(values.pop("label", ""))
        if "name" not in values or not isinstance(given[-1], str):
            raise InputError("Each [[agents]] needs a name; a label must be text.", "agents")
        name = values.pop("name")
        theirs = "tune" not in values or has_parameter("tune", name, values.get("oracle"))
        tune = None if theirs else values.pop("tune")
        usable = applicable(name, env, values) if shared and version > 2 else values
        agents.append(AgentSpec.of(name, env, upgraded(version, name, env, usable)))
        grids.append(checked_grid(tune, agents[-1]))
        if tune and not grids[-1]:
            notices.append(f"{agents[-1].name} has no setting to tune.")
        implied += [] if "oracle" in values else agents[-1:]
        if idle := [key for key in values if key not in usable]:
            notices.append(
                f"In {env.name}, the class of {agents[-1].name} has no {comma_list(idle)}."
            )
    sweep = _sweep(_section(config.get("sweep", {}), "[sweep]"))
    notices += oracle_notice(env, implied, 'oracle = "{}" to each [[agents]]')
    specs: list[Any] = [env, *agents]
    if version > 2:
        labels = labels_of(given, [agents], swept_names(sweep), grids)
        section = config.get("following") or [{}]
        follows, points = read_following(section[0] if isinstance(section, list) else None, labels)
        written, why = [spec.given for spec in specs], "Leave a setting out to let it follow."
    else:
        labels = early_labels(given, agents, swept_names(sweep) if version > 1 else ())
        written, points = [spec.values() for spec in specs], {}
        follows, why = list(map(set, written)), "With format = 3, what is left out follows."
    env = env.following(follows[0])
    agents = [one.following(env, names, {}) for one, names in zip(agents, follows[1:], strict=True)]
    experiment = Experiment(
        env,
        dict(zip(labels, agents, strict=True)),
        EPISODES.check(config.get("episodes", EPISODES.default)),
        _seeds(config.get("seeds", SEEDS.default)),
        sweep,
        check_gap(config.get("gap", False), env.size),
        notices,
        split=SPLIT.check(config.get("split", False)),
        pinned=points,
        order=check_order(config.get("order", RANDOM), env.size),
        grids=grids,
        tuning_seeds=_seeds(
            config.get("tuning_seeds", TUNING_SEEDS), "tuning_seeds", TUNING_SEEDS[0]
        ),
    )
    return held(experiment, written, why)


def _noting_changes(experiment: Experiment, config: Mapping[str, Any]) -> Experiment:
    """With a notice if a stored config's plug-in or table is not what it was."""
    before, now = _section(config.get("written_by", {}), "[written_by]"), digests(experiment)
    stored = _section(before.get("digests", {}), "[written_by.digests]")
    changed = [shown(name) for name, digest in now.items() if stored.get(name, digest) != digest]
    notice = (
        f"Since this config was stored, {comma_list(changed)} changed, so the numbers may differ."
    )
    return replace(experiment, notices=[*experiment.notices, notice]) if changed else experiment


def _section(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a section of keys, not {shown(value)}.", name)
    return dict(value)


def _env(section: Any, folder: Path, strict: bool) -> EnvSpec:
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
    return EnvSpec.of(read_table(read_bytes(folder / file), strict=strict), values)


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
