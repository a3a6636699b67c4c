"""Which column is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cmdp_core.common.errors import InputError, shown

REQUIRED = ("state", "action", "next_state", "probability", "reward")
OPTIONAL = ("context", "step", "context_probability", "candidate", "horizon", "start_state")
WRITTEN = ("reward_low", "reward_high", "row_order")  # what a download adds, to come back the same
FEATURE = "feature_"

_OWN = {name.replace("_", ""): name for name in REQUIRED + OPTIONAL + WRITTEN}
_COSTS = ("cost", "costs")
_OTHER = {
    "state": ("idstatefrom", "statefrom", "fromstate", "from", "source", "currentstate", "s"),
    "action": ("idaction", "act", "a"),
    "next_state": ("idstateto", "stateto", "tostate", "to", "target", "next", "snext", "sprime"),
    "probability": ("transitionprobability", "prob", "chance", "pr", "p"),
    "reward": ("rewards", "r", *_COSTS),
}


@dataclass(frozen=True)
class Header:
    """A row of cells, and the name of the column that each is taken for."""

    cells: Sequence[str]
    names: Sequence[str | None]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Header":
        """Another spelling counts only where a column's own name is absent."""
        keys = [_key(cell) for cell in cells]
        names = [_OWN.get(key) or _feature(cell) for key, cell in zip(keys, cells, strict=True)]
        for name, spellings in _OTHER.items():
            if name not in names:
                names = [name if k in spellings else n for k, n in zip(keys, names, strict=True)]
        return cls(cells, names)

    @property
    def missing(self) -> list[str]:
        """The required columns that it lacks."""
        return [name for name in REQUIRED if name not in self.names]

    @property
    def costs(self) -> bool:
        """Whether the rewards are given as costs."""
        return _key(self.cells[self.names.index("reward")]) in _COSTS

    def check(self, place: str) -> None:
        """Refuse a column that is there twice."""
        for name in filter(None, self.names):
            twice = [cell for cell, n in zip(self.cells, self.names, strict=True) if n == name]
            if twice[1:]:
                both = " and ".join(map(shown, twice[:2]))
                raise InputError(f"{place}: the column {name!r} appears twice, as {both}.", "file")

    def notices(self) -> list[str]:
        """What was renamed, and what was left out."""
        pairs = [(cell.strip(), name) for cell, name in zip(self.cells, self.names, strict=True)]
        ignored = [shown(cell) for cell, name in pairs if cell and not name]
        taken = [
            f"{shown(cell)} for {'minus the ' * (_key(cell) in _COSTS)}{name}"
            for cell, name in pairs
            if name in _OTHER and _key(cell) not in _OWN
        ]
        return [
            *[f"Took {', '.join(taken)}."] * bool(taken),
            *[f"Ignored the column(s) {', '.join(ignored[:10])}."] * bool(ignored),
        ]


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"(?<=^s)['′’]$", "prime", cell.strip().lower()))


def _feature(cell: str) -> str | None:
    found = re.fullmatch(r"feature[\s_-]+(\S.*)", cell.strip(), re.IGNORECASE)
    return found and FEATURE + found[1]
