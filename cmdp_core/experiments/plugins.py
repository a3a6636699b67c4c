"""Loading a researcher's own agents, oracles and worlds from a Python file."""

import hashlib
import re
import sys
import types
from pathlib import Path
from typing import Any, NamedTuple

from cmdp_core.agents.base import Agent
from cmdp_core.agents.registry import AGENTS
from cmdp_core.common.errors import InputError, describe, shown
from cmdp_core.common.text import read_bytes
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.registry import ORACLES
from cmdp_core.runs.env_spec import check_names


class _Family(NamedTuple):
    base: type
    registry: dict[str, Any]
    link_keys: set[str]  # keys of a link, which a parameter would be mistaken for


_OF_LIVE = {"order", "race", "look", "hide_truth", "embed"}
_OF_OTHER_PAGES = {"gap", "tune", "x", "log", "baseline", "step", "action", "tab", "preset"}
_FAMILIES = (
    _Family(Agent, AGENTS, _OF_LIVE),
    _Family(Oracle, ORACLES, _OF_LIVE),
    _Family(Environment, ENVIRONMENTS, _OF_LIVE | _OF_OTHER_PAGES),
)


def load_plugin(path: str | Path) -> list[str]:
    """Run a Python file, and register the named agents, oracles and worlds that it defines.

    Returns:
        Their names.

    Raises:
        InputError: If the file raises, defines none, or uses a name that is taken.
    """
    source = read_bytes(path)
    digest = hashlib.sha256(source).hexdigest()[:16]
    module = types.ModuleType(f"cmdp_plugin_{digest}")
    module.__file__ = str(path)
    sys.path.append(str(Path(path).resolve().parent))  # so that it can import its neighbours
    # Listed only while it runs. Workers then receive its classes by value, and need no file.
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except Exception as error:
        raise InputError(f"The plug-in {describe(error, str(path))}", "plugin") from error
    finally:
        del sys.modules[module.__name__]

    names = []
    for variable, kind in list(vars(module).items()):
        if isinstance(kind, Imported) and "name" in vars(kind):
            kind = kind.kind
        family = next(
            (f for f in _FAMILIES if isinstance(kind, type) and issubclass(kind, f.base)), None
        )
        if not (family and vars(kind).get("name")) or _imported(kind, module.__name__):
            continue
        if not isinstance(kind.name, str) or not re.fullmatch(r"[\w-]+", kind.name):
            raise InputError(
                f"name = {shown(kind.name)} must be letters, digits, - and _.", "plugin"
            )
        known = family.registry.get(kind.name)
        loaded_before = known and vars(known).get("digest", "").startswith(digest)
        if (known and not loaded_before) or kind.name == TableEnv.name:
            raise InputError(f"The plug-in's name {kind.name!r} is taken.", "plugin")
        check_names(kind, family.link_keys)
        data = vars(kind).get("digest", "") if issubclass(kind, Imported) else ""  # of its table
        kind.digest, kind.module = digest + data, Path(path).stem
        kind.variable = vars(kind).get("variable", variable)
        if not vars(kind).get("title"):
            kind.title = kind.name
        if not known:
            family.registry[kind.name] = kind
        names.append(kind.name)
    if not names:
        raise InputError(
            f"{str(path)!r} defines no agent, oracle or world with a `name`.",
            "plugin",
        )
    return names


def _imported(kind: type, module: str) -> bool:
    """Say whether the file only imports a class. One that our functions made is its own."""
    return kind.__module__ != module and vars(kind).get("made") is not True
