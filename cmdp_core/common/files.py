"""Writing files, so that each appears whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

from cmdp_core.common.errors import InputError


def write_atomically(path: Path, content: str | bytes | Iterable[str], sync: bool = False) -> None:
    """Write beside the target, then rename. A large file comes in pieces.

    With `sync` it is on the disk before the old one is gone, so that a power cut spares one.
    """
    if path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it is a folder.", "out")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    pieces: Iterable[str | bytes] = [content] if isinstance(content, str | bytes) else content
    try:
        with partial.open("wb") as file:
            file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.", "out") from None
