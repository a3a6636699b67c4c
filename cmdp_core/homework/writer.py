"""Copying the homework into a course's folder."""

import os
from pathlib import Path

from cmdp_core.common.errors import InputError
from cmdp_core.common.words import comma_list

FILES = Path(__file__).with_name("files")
NAMES = ("README.md", "homework.py", "test_homework.py")


def write_homework(folder: Path) -> list[Path]:
    """All of the files or, if one is there already, none."""
    if there := [name for name in NAMES if os.path.lexists(folder / name)]:
        raise InputError(
            f"{str(folder)!r} already has {comma_list(there)}. Give another folder.", "out"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in NAMES:
            with (folder / name).open("xb") as file:
                file.write((FILES / name).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write into {str(folder)!r}: {error.strerror}.", "out") from None
    return [folder / name for name in NAMES]
