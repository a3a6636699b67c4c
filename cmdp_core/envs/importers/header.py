"""Which column is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cmdp_core.common.errors import InputError, shown

REQUIRED = ("state", "action", "next_state", "probability", "reward")
OPTIONAL = (
    *("context", "step", "context_probability", "candidate", "horizon"),
    *("start_state", "start_probability", "done"),
)
LOG_REQUIRED = ("episode", "state", "action", "reward", "next_state")
LOG_OPTIONAL = ("context", "step", "done")
ENDINGS = ("terminated", "truncated")  # as Gymnasium tells them apart
WRITTEN = ("reward_low", "reward_high", "row_order")  # what a download adds, to come back the same
FEATURE = "feature_"

_OWN = {
    name.replace("_", ""): name for name in (*REQUIRED, *OPTIONAL, *WRITTEN, "episode", *ENDINGS)
}
_COSTS = ("cost", "costs")
_OTHER = {
    "state": ("idstatefrom", "statefrom", "fromstate", "from", "source", "currentstate", "s"),
    "action": ("idaction", "act", "a"),
    "next_state": ("idstateto", "stateto", "tostate", "to", "target", "next", "snext", "sprime"),
    "probability": ("transitionprobability", "prob", "chance", "pr", "p"),
    "reward": ("rewards", "r", *_COSTS),
    "done": (
        "terminated",
        "terminal",
        "isdone",
        "isterminal",
        "isterminated",
        "dones",
        "terminals",
        "terminations",
        "termination",
    ),
}
_IN_A_LOG = {
    "episode": (
        "episodeid",
        "episodes",
        "ep",
        "trajectory",
        "trajectoryid",
        "session",
        "sessionid",
    ),
    "step": ("t", "timestep", "h", "steps"),
    "state": ("observation", "observations", "obs"),
    "action": ("actions",),
    "truncated": ("truncations", "timeout", "timeouts"),
    "next_state": ("nextobservation", "nextobservations", "nextobs"),
}


@dataclass(frozen=True)
class Header:
    """A row of cells, and the name of the column that each is taken for."""

    cells: Sequence[str]
    names: Sequence[str | None]
    log: bool  # whether its rows are the steps of episodes, and so have no probability

    @classmethod
    def of(cls, cells: Sequence[str], log: bool = False) -> "Header":
        """Another spelling counts only where a column's own name is absent.

        Unless it must be a `log`'s, it is one if it has episodes and no probabilities.
        """
        keys = [_key(cell) for cell in cells]
        episodes = {"episode", *_IN_A_LOG["episode"]} & set(keys)
        log = log or bool(episodes and not {"probability", *_OTHER["probability"]} & set(keys))
        known = LOG_REQUIRED + LOG_OPTIONAL + ENDINGS if log else REQUIRED + OPTIONAL + WRITTEN
        own = {key: name for key, name in _OWN.items() if name in known}
        names = [own.get(key) or _feature(cell) for key, cell in zip(keys, cells, strict=True)]
        for name, spellings in (*_OTHER.items(), *(_IN_A_LOG.items() if log else ())):
            if name in known and name not in names:
                names = [
                    n or (name if k in spellings else None)
                    for k, n in zip(keys, names, strict=True)
                ]
        return cls(cells, names, log)

    @property
    def missing(self) -> list[str]:
        """The required columns that it lacks."""
        return [name for name in (LOG_REQUIRED if self.log else REQUIRED) if name not in self.names]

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
            f"{shown(cell)} for {'minus the ' if _key(cell) in _COSTS else ''}{name}"
            for cell, name in pairs
            if name in _OTHER | _IN_A_LOG and _OWN.get(_key(cell)) != name
        ]
        lists = {"Took": taken, "Ignored the column(s)": ignored[:10]}
        return [f"{start} {', '.join(items)}." for start, items in lists.items() if items]


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"(?<=^s)['′’]$", "prime", cell.strip().lower()))


def _feature(cell: str) -> str | None:
    found = re.fullmatch(r"feature[\s_-]+(\S.*)", cell.strip(), re.IGNORECASE)
    return found and FEATURE + found[1]
