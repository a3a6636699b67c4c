"""Which column is which."""

import re
from collections.abc import Iterable, Sequence

from cmdp_core.common.errors import InputError, shown

HEADER_WITHIN = 50  # rows
REQUIRED = ("state", "action", "next_state", "probability", "reward")
FEATURE = "feature_"

# Each column's other spellings, without case, spaces or signs.
_COSTS = "cost costs"
_SHARED = {
    "state": "idstatefrom statefrom fromstate from source currentstate s",
    "action": "idaction act a",
    "next_state": "idstateto stateto tostate to target next snext sprime sp",
    "reward": f"rewards r {_COSTS}",
    "done": "terminal isdone isterminal isterminated dones terminals terminations termination",
    "context": "",
    "step": "",
    "horizon": "",
}
_OF_TABLES = _SHARED | {
    "probability": "transitionprobability prob chance pr p",
    "done": _SHARED["done"] + " terminated",
    **dict.fromkeys(("context_probability", "candidate", "start_state", "start_probability"), ""),
    **dict.fromkeys(("reward_low", "reward_high", "row_order"), ""),  # which a download adds
}
_OF_LOGS = _SHARED | {
    "episode": "episodeid episodes episodeindex ep trajectory trajectoryid session sessionid",
    "env": "envid envindex envidx",
    "step": "t timestep h steps",
    "state": _SHARED["state"] + " states observation observations obs",
    "action": _SHARED["action"] + " actions arm",
    "next_state": _SHARED["next_state"] + " nextstates nextobservation nextobservations nextobs",
    "reward": _SHARED["reward"] + " rew",
    "terminated": "",
    "truncated": "truncations truncation timeout timeouts timelimittruncated",
    "reset": "autoreset",
}


def column_names(cells: Sequence[str], log: bool) -> list[str | None]:
    """Return the column that each cell of a log's or a table's header is taken for, or None.

    Another spelling counts only where a column's own name is absent.
    """
    keys, columns = list(map(_key, cells)), _OF_LOGS if log else _OF_TABLES
    own = {_key(name): name for name in columns}
    names = [own.get(key) or _feature(cell) for key, cell in zip(keys, cells, strict=True)]
    others = {key: name for name in columns.keys() - names for key in columns[name].split()}
    return [name or others.get(key) for name, key in zip(names, keys, strict=True)]


def columns_in(cells: Sequence[str]) -> set[str]:
    """Return the columns of a table or of a log that a row of cells names."""
    return set(filter(None, column_names(cells, False) + column_names(cells, True)))


def known_columns(cells: Sequence[str]) -> int:
    """Return how many of the main columns a row of cells names."""
    return len(columns_in(cells) & {*REQUIRED, "episode"})


def check_header(cells: Sequence[str], log: bool, needed: Iterable[str]) -> None:
    """Refuse a header that lacks a `needed` column, or has one twice."""
    names = column_names(cells, log)
    if missing := [name for name in needed if name not in names]:
        raise InputError(f"The header lacks the column {', '.join(map(repr, missing))}.", "file")
    for name in filter(None, names):
        twice = [shown(cell) for cell, its in zip(cells, names, strict=True) if its == name]
        if twice[1:]:
            raise InputError(f"The column {name!r} appears twice, as {' and '.join(twice[:2])}.")


def has_costs(cells: Sequence[str], log: bool) -> bool:
    """Return whether a header gives the rewards as costs."""
    return _key(cells[column_names(cells, log).index("reward")]) in _COSTS.split()


def renamed_columns(cells: Sequence[str], log: bool) -> list[str]:
    """Return, in words, each cell of a header that was taken for a column of another name."""
    return [
        f"{shown(cell)} for {'minus the ' if _key(cell) in _COSTS.split() else ''}{name}"
        for cell, name in zip(cells, column_names(cells, log), strict=True)
        if name and _key(cell) != _key(name)
    ]


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"(?<=^s)['′’]$", "prime", cell.strip().lower()))


def _feature(cell: str) -> str | None:
    found = re.fullmatch(r"feature[\s_-]+(\S.*)", cell.strip(), re.IGNORECASE)
    return found and FEATURE + found[1]
