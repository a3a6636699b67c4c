"""Loading a researcher's own agents, oracles and worlds from a Python file."""

import hashlib
import re
import sys
import types
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from cmdp_core.agents.base import Agent
from cmdp_core.agents.registry import AGENTS, BUILT_IN_AGENTS, RESERVED_AGENTS
from cmdp_core.common.errors import InputError, describe, shown
from cmdp_core.common.text import read_bytes
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS, ENVIRONMENTS, RESERVED_ENVIRONMENTS
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.registry import BUILT_IN_ORACLES, ORACLES


class _Family(NamedTuple):
    base: type
    registry: dict[str, Any]
    built_in: Collection[type]
    reserved: Collection[str]


_FAMILIES = (
    _Family(Agent, AGENTS, BUILT_IN_AGENTS, RESERVED_AGENTS),
    _Family(Oracle, ORACLES, BUILT_IN_ORACLES, tuple(ORACLES)),
    _Family(Environment, ENVIRONMENTS, BUILT_IN_ENVIRONMENTS, RESERVED_ENVIRONMENTS),
)


def load_plugin(path: str | Path) -> list[str]:
    """Run a Python file, and register the named agents, oracles and worlds that it defines."""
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
        taken = family.registry.get(kind.name)
        theirs = taken and taken not in family.built_in
        if kind.name in family.reserved or (
            theirs and not vars(taken).get("digest", "").startswith(digest)
        ):
            raise InputError(f"The plug-in's name {kind.name!r} is taken.", "plugin")
        data = vars(kind).get("digest", "") if issubclass(kind, Imported) else ""  # of its table
        kind.digest, kind.module = digest + data, Path(path).stem
        kind.variable = vars(kind).get("variable", variable)
        if not vars(kind).get("title"):
            kind.title = kind.name
        if not theirs:
            family.registry[kind.name] = kind
        names.append(kind.name)
    if not names:
        raise InputError(
            f"{str(path)!r} defines no agent, oracle or world with a `name`.",
            "plugin",
        )
    return names


def _imported(kind: type, module: str) -> bool:
    """Whether a class is at home elsewhere. One that a function of ours made has no home."""
    return kind.__module__ != module and vars(kind).get("made") is not True
