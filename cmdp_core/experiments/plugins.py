"""Loading a researcher's own agents and environments from a Python file."""

import hashlib
import re
import sys
import traceback
import types
from pathlib import Path
from typing import Any

from cmdp_core.agents.base import Agent
from cmdp_core.agents.registry import AGENTS
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import read_bytes
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.registry import ENVIRONMENTS

_RESERVED = ("table", "frozenlake")


def load_plugin(path: str | Path) -> list[str]:
    """Run a Python file, and register the named agents and environments that it defines."""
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
    for kind in list(vars(module).values()):
        ours = isinstance(kind, type) and kind.__module__ == module.__name__
        if not (ours and issubclass(kind, Agent | Environment) and vars(kind).get("name")):
            continue
        registry: dict[str, Any] = AGENTS if issubclass(kind, Agent) else ENVIRONMENTS
        if not isinstance(kind.name, str) or not re.fullmatch(r"[\w-]+", kind.name):
            raise InputError(
                f"name = {shown(kind.name)} must be letters, digits, - and _.", "plugin"
            )
        taken = registry.get(kind.name)
        if kind.name in _RESERVED or (taken and vars(taken).get("digest") != digest):
            raise InputError(f"The plug-in's name {kind.name!r} is taken.", "plugin")
        kind.digest, kind.module = digest, Path(path).stem
        if not vars(kind).get("title"):
            kind.title = kind.name
        registry.setdefault(kind.name, kind)
        names.append(kind.name)
    if not names:
        raise InputError(
            f"{str(path)!r} defines no subclass of Agent or Environment with a `name`.", "plugin"
        )
    return names


def describe(error: Exception, file: str | None = None) -> str:
    """An error in a researcher's code, with the last line of theirs that ran."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        f for f in frames if not (f.filename.startswith(package) or "site-packages" in f.filename)
    ]
    place = f"{theirs[-1].filename}, line {theirs[-1].lineno}," if theirs else file or "code"
    return f"{place} raised {type(error).__name__}: {error}"
