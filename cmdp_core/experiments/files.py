"""Reading a config: a TOML file, or a dictionary of the same form."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core.common.errors import InputError, shown, unknown
from cmdp_core.common.text import decode, read_bytes
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.table import Table
from cmdp_core.experiments.config import SEEDS, Experiment, labelled, together
from cmdp_core.experiments.formats import by_world, oracle_notice, read_format, upgraded
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, GAP, SEED

_KEYS = ("format", "episodes", "seeds", "gap", "env", "envs", "agents", "sweep", "written_by")
_CONFIG_BYTES = 2**20


def read_config(path: str | Path) -> Experiment:
    """The experiment in a TOML file. A table's `file` is relative to it."""
    return parse_toml(read_bytes(path, _CONFIG_BYTES), Path(path).parent)


def parse_toml(data: bytes, folder: Path) -> Experiment:
    """The experiment in the bytes of a TOML file."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    try:
        config = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The config is not valid TOML: {error}.", "file") from None
    return from_mapping(config, folder)


def from_mapping(config: Mapping[str, Any], folder: Path = Path()) -> Experiment:
    """The experiment that a dictionary in the form of the TOML file describes."""
    for key in config:
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
    if "envs" in config:
        pairs = by_world(config)
        return together(
            [from_mapping(one, folder) for _, one in pairs], [name for name, _ in pairs]
        )
    version = read_format(config.get("format", 1), "config")
    env = _env(config.get("env", {}), folder)
    entries = config.get("agents")
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= 1000:
        raise InputError("The config needs from 1 to 1,000 [[agents]] sections.", "agents")
    agents, implied = [], []
    for entry in entries:
        values = _section(entry, "[[agents]]")
        label = values.pop("label", "")
        if "name" not in values or not isinstance(label, str):
            raise InputError("Each [[agents]] needs a name; a label must be text.", "agents")
        name = values.pop("name")
        agent = AgentSpec.of(name, env, upgraded(version, name, env, values))
        agents.append((label, agent))
        implied += [agent] * ("oracle" not in values)
    sweep = _sweep(_section(config.get("sweep", {}), "[sweep]"))
    return Experiment(
        env,
        labelled(agents, sweep if version > 1 else ()),  # a stored folder has format 1's labels
        EPISODES.check(config.get("episodes", EPISODES.default)),
        _seeds(config.get("seeds", SEEDS.default)),
        sweep,
        GAP.check(config.get("gap", False)),
        oracle_notice(env, implied, 'oracle = "{}" to each [[agents]]'),
    )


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
        raise InputError(f"file = {shown(file)} is not allowed: give a path.", "file")
    return EnvSpec.of(read_table(read_bytes(folder / file)), values)


def _seeds(value: Any) -> Sequence[int]:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return range(SEEDS.check(value))
    SEEDS.check(len(value))
    seeds = tuple(SEED.check(seed) for seed in value)
    if len(set(seeds)) < len(seeds):
        raise InputError("seeds lists a seed twice, which would narrow the intervals.", "seeds")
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
