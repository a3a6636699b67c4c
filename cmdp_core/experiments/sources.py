"""A researcher's code behind a class: a digest of it, and the modules that workers will need."""

import dis
import hashlib
import sys
import sysconfig
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from cmdp_core.common.params import Params

_INSTALLED = (
    str(Path(__file__).parents[1]),
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
)
_NOT_BEHAVIOUR = {"title", "summary", "story", "colour", "module", "variable", "digest", "bound"}
# A list or a dictionary counts as it was first seen, since runs may keep a log in one.
_FIRST_SEEN: dict[int, tuple[Any, list[Any]]] = {}


def _theirs(file: str | None) -> bool:
    return bool(file) and not str(file).startswith(_INSTALLED) and "site-packages" not in str(file)


class Source:
    """Follows what a class's methods refer to, as far as that is the researcher's own.

    A script or a notebook counts by what is used of it, and a module that it imports by its file.
    """

    def __init__(self, kind: type) -> None:
        self.modules: dict[str, ModuleType] = {}
        self._home, self._parts, self._seen = kind.__module__, list[bytes](), dict[int, Any]()
        self._add(kind)
        self.digest = hashlib.sha256(b"\0".join(self._parts)).hexdigest()[:16] * bool(self._parts)

    def _add(self, *things: Any) -> None:
        for thing in things:
            if isinstance(thing, bool | int | float | str | bytes | np.generic | None):
                self._parts.append(repr(thing).encode())
            elif id(thing) not in self._seen:
                self._seen[id(thing)] = thing
                self._add(*self._contents(thing))

    def _contents(self, thing: Any) -> list[Any]:
        if isinstance(thing, type):
            return self._of_class(thing)
        if isinstance(thing, FunctionType):
            return self._of_function(thing)
        if isinstance(thing, ModuleType):
            return self._of_module(thing)
        if isinstance(thing, CodeType):
            return [thing.co_code, *thing.co_names, *thing.co_consts]
        if isinstance(thing, np.ndarray):
            return [] if thing.dtype == object else [thing.shape, thing.tobytes()]
        if isinstance(thing, tuple | frozenset):
            return list(thing) if isinstance(thing, tuple) else sorted(map(repr, thing))
        if isinstance(thing, list | dict):
            items = list(thing.items() if isinstance(thing, dict) else thing)
            return _FIRST_SEEN.setdefault(id(thing), (thing, items))[1]
        if isinstance(thing, partial):
            return [thing.func, thing.args, *thing.keywords.items()]
        wrapped = (
            getattr(thing, name, None) for name in ("__func__", "fget", "func", "__wrapped__")
        )
        return [type(thing), *filter(callable, wrapped)]

    def _of_class(self, kind: type) -> list[Any]:
        module = sys.modules.get(kind.__module__)
        ours = kind.__module__ == "builtins" or vars(kind).get("made")
        if ours or (
            module and kind.__module__ != "__main__" and not _theirs(vars(module).get("__file__"))
        ):
            return []
        if issubclass(kind, Params):
            return []  # a config spells out their values
        members = [
            item
            for item in vars(kind).items()
            if item[0] not in _NOT_BEHAVIOUR
            and (not item[0].startswith("__") or isinstance(item[1], FunctionType))
        ]
        return [*kind.__bases__, *members]

    def _of_function(self, function: FunctionType) -> list[Any]:
        if not _theirs(function.__code__.co_filename):
            return [function.__qualname__]
        found: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__]
        found += [cell.cell_contents for cell in function.__closure__ or ()]
        if function.__module__ != self._home:
            found.append(sys.modules.get(function.__module__))
        pending = [function.__code__]
        for code in pending:
            pending += [const for const in code.co_consts if isinstance(const, CodeType)]
            for step in dis.get_instructions(code):
                if step.opname == "LOAD_GLOBAL":
                    found.append(function.__globals__.get(step.argval))
                elif step.opname == "IMPORT_NAME":
                    spec = PathFinder.find_spec(step.argval.partition(".")[0])
                    if spec and spec.origin and _theirs(spec.origin):
                        found.append(Path(spec.origin).read_bytes())
        return found

    def _of_module(self, module: ModuleType) -> list[Any]:
        file = vars(module).get("__file__")
        if module.__name__ == "__main__" or not _theirs(file) or not Path(str(file)).is_file():
            return []
        self.modules[module.__name__] = module
        used = (
            value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
            for value in vars(module).values()
            if isinstance(value, ModuleType | FunctionType | type)
        )
        return [Path(str(file)).read_bytes(), *used]
