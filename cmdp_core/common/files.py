"""Writing files, so that each appears whole or not at all, and none of a user's is lost."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from cmdp_core.common.errors import InputError

Content: TypeAlias = str | bytes | Iterable[str]  # a large file comes in pieces

_PARTIAL = ".cmdp-lab-partial"  # ends the name of a file that is still being written
_LEFTOVER_SECONDS = 600


def write_files(contents: Mapping[Path, Content], sync: bool = False) -> None:
    """Write each file beside its target, and rename them once all are complete.

    A file that is replaced keeps its permissions, and a symbolic link keeps pointing to it.

    Args:
        contents: What to write, by path. The folders must exist.
        sync: Whether to wait for the disk before renaming, so that a power cut spares one version.

    Raises:
        InputError: If a file cannot be written. Nothing is then left behind.
    """
    staged: list[tuple[Path, Path]] = []
    try:
        for path, content in contents.items():
            target = _writable(path)
            partial = target.with_name(f".{secrets.token_hex(8)}{_PARTIAL}")
            pieces = [content] if isinstance(content, str | bytes) else content
            with partial.open("xb") as file:
                staged.append((partial, target))
                if target.exists():
                    shutil.copymode(target, partial)
                file.writelines(one.encode() if isinstance(one, str) else one for one in pieces)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
        for partial, path in staged:
            partial.replace(path)
    except OSError as error:
        raise _cannot_write(path, error.strerror) from None
    finally:
        for partial, _ in staged:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: Content, sync: bool = False) -> None:
    """Write one file, as `write_files` does."""
    write_files({path: content}, sync)


def remove_leftovers(folder: Path) -> None:
    """Delete the unfinished files that a killed process of ours left in a folder.

    A recent one stays, since another command may still be writing it.
    """
    for leftover in folder.glob(f".*{_PARTIAL}"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _LEFTOVER_SECONDS:
                leftover.unlink()


def signed(page: str) -> str:
    """Return a page or script with a last line by which `check_targets` knows it, unless edited.

    That line is a comment both in HTML and in a script that is not a module.
    """
    return page + _signature(page.encode()).decode()


def check_targets(targets: Iterable[Path], force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before a command does any work, the files that it must not or cannot write.

    Args:
        targets: The files that the command will write. A `signed` page may be replaced.
        force: Whether any other file may be replaced too.
        inputs: The files that the command reads, which are never replaced.
    """
    sources = [source for source in inputs if source.exists()]
    for path in targets:
        try:
            target = _writable(path)
            if not target.exists():
                continue
            if any(map(target.samefile, sources)):
                raise _cannot_write(path, "the command reads it. Give another --out")
            if not (force or _is_signed(target)):
                raise InputError(
                    f"{str(path)!r} exists, and CMDP Lab did not write it as it is now. Write "
                    "elsewhere, or add --force to replace it.",
                    "out",
                )
        except OSError as error:
            raise _cannot_write(path, error.strerror) from None


def _writable(path: Path) -> Path:
    """Return the file that a path leads to, unless it is plain that it cannot be written."""
    target = Path(os.path.realpath(path))
    nearest = next(place for place in (target, *target.parents) if place.exists())
    if nearest == target and not target.is_file():
        raise _cannot_write(path, "it is a folder" if target.is_dir() else "it is not a plain file")
    if nearest != target and not nearest.is_dir():
        raise _cannot_write(path, f"{nearest.name!r} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise _cannot_write(path, f"{nearest.name!r} is read-only")
    return target


def _signature(content: bytes) -> bytes:
    return f"<!-- Written by CMDP Lab: {hashlib.sha256(content).hexdigest()} -->\n".encode()


def _is_signed(file: Path) -> bool:
    length = len(_signature(b""))
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - length, 0))
        last = stream.read()
    return last.startswith(b"<!--") and last == _signature(file.read_bytes()[:-length])


def _cannot_write(path: Path, reason: str | None) -> InputError:
    return InputError(f"Cannot write {str(path)!r}: {reason}.", "out")
