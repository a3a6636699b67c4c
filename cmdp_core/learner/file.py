"""A learner's file: its settings and its episodes, as JSON. Loading it feeds those again."""

import json
from pathlib import Path
from typing import Any, Literal, NotRequired

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from typing_extensions import TypedDict  # pydantic refuses that of Python 3.11

from cmdp_core import migrate
from cmdp_core.common.errors import InputError, damaged
from cmdp_core.common.files import write_atomically
from cmdp_core.common.text import decode, read_bytes

_MOST_BYTES = 2**31
_MARK = "CMDP Lab learner"


class Observed(TypedDict):
    """One episode, as the user gave it."""

    context: int | list[float]
    states: list[int]
    actions: list[int]
    rewards: list[float]
    drawing_action: NotRequired[int | None]  # that in the added step of a random start


class Saved(BaseModel):
    """The content of a learner's file. `settings` has every one, so new defaults change none."""

    format: int
    kind: Literal["CMDP Lab learner"] = "CMDP Lab learner"
    agent: str
    own_code: list[Literal["agent", "oracle"]]
    arguments: dict[str, Any]
    settings: dict[str, Any]
    fingerprint: float  # of the policy that it had come to
    episodes: list[Observed]

    def write(self, path: str | Path) -> None:
        """Write the file, whole or not at all."""
        text = json.dumps(self.model_dump(), default=lambda value: np.asarray(value).tolist())
        write_atomically(Path(path), text, sync=True)

    @classmethod
    def read(cls, path: str | Path) -> "Saved":
        """Read and validate a file. Nothing in it is run."""
        data = read_bytes(path, _MOST_BYTES)
        try:
            raw = from_json(decode(data))
        except ValueError:
            raw = None
        if not isinstance(raw, dict) or raw.get("kind") != _MARK:
            ours = _MARK.encode() in data[:100]
            fault = "is cut short or damaged" if ours else "is not a file that Learner.save wrote"
            raise InputError(f"{str(path)!r} {fault}.", "file")
        raw = migrate.learner(raw)
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            raise damaged(repr(str(path)), error) from None
