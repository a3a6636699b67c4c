"""The speed of each command, from the start of its process to its end."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.python import random_log
from benchmarks.timing import Row, Work, in_words, scaled, seconds

AGENTS = 'agents = [{ name = "uc3rl" }, { name = "linear-i" }, { name = "linear-ii" }]\n'


def command(*arguments: object) -> None:
    """Run `cmdp-lab` in a new, empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "cmdp_core.cli", *map(str, arguments)]
        subprocess.run(line, cwd=folder, check=True, capture_output=True)


def rows() -> Iterator[Row]:
    """Time every command but `app`, whose start is among the pages' figures."""
    with tempfile.TemporaryDirectory() as folder:

        def run(name: str, text: str) -> Work:
            (config := Path(folder, f"{name}.toml")).write_text(AGENTS + text)
            return partial(command, "run", config, "--out", "results")

        def on_the_sea(seeds: int) -> Work:
            return run(f"sea-{seeds}", f'seeds = {seeds}\nenv = {{ name = "sailing" }}')

        def on_a_log(count: int) -> Work:
            random_log(count).to_csv(Path(folder, f"{count}.csv"), index=False)
            return run(f"log-{count}", f'seeds = 1\nenv = {{ file = "{count}.csv" }}')

        def export(episodes: int) -> Work:
            return partial(command, "export", f"env=lock&episodes={episodes}")

        for arguments in (("--help",), ("homework", "out"), ("export", "--lessons")):
            name = " ".join(word for word in arguments if word != "out")
            yield Row(f"`{name}`", in_words(seconds(partial(command, *arguments))))
        yield scaled("`run` of three agents on the sea, seeds", on_the_sea, 4)
        yield scaled("`run` of three agents on a log, rows", on_a_log, 40_000)
        yield scaled("`export` of a run on the lock, episodes", export, 300)
