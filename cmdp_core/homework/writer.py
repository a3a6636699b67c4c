"""Copying the homework into a course's folder."""

from pathlib import Path

from cmdp_core.common.errors import InputError
from cmdp_core.common.files import check_targets, write_files

FILES = Path(__file__).with_name("files")
NAMES = ("README.md", "homework.py", "test_homework.py")


def write_homework(folder: Path, force: bool = False) -> list[Path]:
    """Write all of the homework's files or none, and return their paths.

    A file that is there already is replaced only with `force`.
    """
    contents = {folder / name: (FILES / name).read_bytes() for name in NAMES}
    check_targets(contents, force)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write into {str(folder)!r}: {error.strerror}.", "out") from None
    write_files(contents)
    return list(contents)
