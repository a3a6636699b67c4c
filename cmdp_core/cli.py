"""The `cmdp-lab` command. Each subcommand imports what it needs, so that `app` starts soon."""

import gc
import io
import os
import socket
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cmdp_core.common.errors import InputError
from cmdp_core.common.text import AdjustedWarning

if TYPE_CHECKING:
    from cmdp_core.runs.specs import RunSpec

cli = typer.Typer(
    help="Watch and measure exploration in contextual MDPs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", help="A Python file with your own agents, oracles or worlds."),
]
Lessons = Annotated[
    list[Path] | None, typer.Option("--lesson", help="A TOML file with a lesson of your own.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that CMDP Lab did not write, or you edited.")
]


def _load(plugins: list[Path] | None) -> list[str]:
    for path in plugins or ():
        from cmdp_core.experiments.plugins import load_plugin

        load_plugin(path)
    return [str(path.resolve()) for path in plugins or ()]


@cli.command()
def app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")
    ] = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 serves your whole network.")] = "127.0.0.1",
    headless: Annotated[bool, typer.Option("--headless", help="Open no browser.")] = False,
    memory: Annotated[
        int, typer.Option(min=600, help="The megabytes that the server and its workers may take.")
    ] = 1500,
    plugin: Plugins = None,
    lesson: Lessons = None,
) -> None:
    """Serve the app."""
    root = Path(__file__).resolve().parents[1]
    installed = root / "cmdp_ui" / "site" / "app.py"
    os.environ["CMDP_LAB_PLUGINS"] = os.pathsep.join(_load(plugin))
    if lesson:
        from cmdp_core.lessons.reader import own_lessons

        own_lessons(lesson)  # so that a mistake shows here, and not on a page
        os.environ["CMDP_LAB_LESSONS"] = os.pathsep.join(str(file.resolve()) for file in lesson)
    os.environ["CMDP_LAB_MEMORY"] = str(memory)
    # glibc would give each of Streamlit's threads a heap of its own, which takes 40% more memory.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    options = {
        "server.address": host,
        "server.showEmailPrompt": "false",
        "browser.gatherUsageStats": "false",
        # With no address to print, Streamlit would ask another host for this machine's own.
        "browser.serverAddress": socket.gethostname() if host in ("0.0.0.0", "::") else host,
    }
    options |= {"server.port": str(port)} if port else {}
    options |= {"server.headless": "true"} if headless else {}
    command = [sys.executable, "-P", "-m", "cmdp_ui.serve", "run"]
    command += [str(installed if installed.exists() else root / "app.py")]
    command += [f"--{name}={value}" for name, value in options.items()]
    if os.name == "posix":
        os.execv(sys.executable, command)  # so that a signal reaches the server itself
    raise typer.Exit(subprocess.call(command))


@cli.command()
def run(
    file: Annotated[Path, typer.Argument(help="The experiment's TOML config.")],
    out: Annotated[Path, typer.Option(help="The folder for results. A killed run resumes there.")],
    jobs: Annotated[int | None, typer.Option(help="Local processes. Default: every core.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    plugin: Plugins = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Move other results in the folder to a subfolder, and run."),
    ] = False,
) -> None:
    """Run a comparison or a sweep."""
    from rich.progress import MofNCompleteColumn, Progress

    from cmdp_core.common.words import number
    from cmdp_core.experiments import statistics
    from cmdp_core.experiments.files import read_config
    from cmdp_core.experiments.folder import Occupied, set_aside
    from cmdp_core.export.batch import run_experiment

    _load(plugin)
    experiment = read_config(file)
    imported = [n for part in experiment.parts if part.env.table for n in part.env.build().notices]
    for notice in (*imported, *experiment.notices):
        print(notice)
    print(f"{experiment.total:,} runs.", flush=True)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), transient=True) as bar:
        task = bar.add_task("Running", total=experiment.total)
        work = partial(
            run_experiment,
            experiment,
            out,
            jobs=jobs,
            scheduler=scheduler,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
        try:
            try:
                results = work()
            except Occupied as error:  # which comes before any run is made
                if not force:
                    advice = "Or add --force, which moves what is in the way to a subfolder."
                    raise InputError(f"{error} {advice}", "out") from None
                aside = set_aside(out, experiment, [file, *(plugin or ())])
                print(f"Moved what was in the way to {aside}.", flush=True)
                results = work()
        except KeyboardInterrupt:
            kept = f"{bar.tasks[0].completed:,.0f} of {experiment.total:,} runs are kept in {out}"
            print(f"Stopped. {kept}. Repeat the command to resume.", file=sys.stderr)
            raise typer.Exit(130) from None
    for world, part in results.by_env().items() if not results.sweep else ():
        for label, records in statistics.groups(part)[()].items():
            name = f"{world}, {label}" if experiment.more else label
            units = " in your units" if part.rescaled else ""
            print(f"{name}: mean total regret {number(statistics.totals(records).mean())}{units}")
    print(f"Wrote {out / 'summary.csv'} and {out / 'report.html'}.")


@cli.command()
def export(
    link: Annotated[
        str, typer.Argument(help="A link copied from Live, or its query: 'env=lock&seed=3'.")
    ] = "",
    out: Annotated[
        Path | None, typer.Option(help="The HTML file to write, or the lessons' folder.")
    ] = None,
    table: Annotated[Path | None, typer.Option(help="Your own table or log.")] = None,
    plugin: Plugins = None,
    lessons: Annotated[
        bool, typer.Option("--lessons", help="Write all lessons as a site.")
    ] = False,
    lesson: Lessons = None,
    force: Force = False,
) -> None:
    """Save a run as one HTML file that plays offline, or lessons as a static site."""
    from rich.progress import Progress

    from cmdp_core.common.files import check_targets, signed, write_atomically
    from cmdp_core.export.offline import run_html

    plugins = _load(plugin)
    if lessons or lesson:
        if link or table:
            raise InputError("A site of lessons takes neither a link nor a table.", "lessons")
        return _export_site(out or Path("lessons"), lessons, lesson or [], plugins, force)
    out = out or Path("run.html")
    check_targets([out], force, [*filter(None, [table]), *(plugin or ())])
    if not out.resolve().parent.is_dir():
        raise InputError(f"Cannot write {str(out)!r}: there is no such folder.", "out")
    runs, options, view = _exported(link, table)
    with Progress(transient=True) as bar:
        task = bar.add_task("Simulating", total=1)
        text = run_html(runs, *options, lambda share: bar.update(task, completed=share), view=view)
    write_atomically(out, signed(text))
    print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB).")


def _export_site(out: Path, ours: bool, files: list[Path], plugins: list[str], force: bool) -> None:
    from rich.progress import track

    from cmdp_core.export.site import write_site
    from cmdp_core.lessons.reader import lessons, own_lessons

    chosen = [*own_lessons(files), *(lessons() if ours else ())]
    written = write_site(out, chosen, plugins, force=force)
    for file, failures in track(written, "Simulating", 1 + len(chosen), transient=True):
        print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).", flush=True)
        for failure in failures:
            print(f"Warning: {failure}", file=sys.stderr, flush=True)


@cli.command()
def homework(
    folder: Annotated[Path, typer.Argument(help="It is made if it is not there.")],
    force: Force = False,
) -> None:
    """Write a handout, a file of stubs and their tests."""
    from cmdp_core.homework.writer import write_homework

    for file in write_homework(folder, force):
        print(f"Wrote {file}.")


def _exported(link: str, table: Path | None) -> tuple[list["RunSpec"], tuple[int, bool, str], str]:
    """Return the runs of a link; its context, `hide_truth` and look; and its view."""
    from cmdp_core.common.params import Spec
    from cmdp_core.envs.importers.reader import read_table
    from cmdp_core.links.queries import query_of
    from cmdp_core.links.reader import Reader
    from cmdp_core.runs.specs import RunSpec

    query = ({"env": "table"} if table else {}) | query_of(link)
    if table and query["env"] != "table":
        raise InputError(f"The link names env = {query['env']!r}, so leave out --table.", "table")
    reader = Reader(query, read_table(table) if table else None)
    runs = reader.race(check=RunSpec.check)
    last = runs[0].env.size.shown_contexts - 1
    context = reader.value(Spec(name="context", default=-1, annotation=int, low=-1, high=last))
    hide_truth = reader.value(Spec(name="hide_truth", default=False, annotation=bool))
    look = reader.raw("look", "")
    views = Literal["full", "present", "embed"]
    view = reader.value(Spec(name="view", default="full", annotation=views))
    for key in ("episode", "embed"):  # these concern only the page
        reader.raw(key, "")
    if problems := reader.finish():
        raise InputError(problems[0])
    for notice in (*(runs[0].env.build().notices if table else ()), *reader.notices):
        print(notice)
    return runs, (context, hide_truth, look), view


def main() -> None:
    """Run the command. Bad input ends it with its message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label need not fit the terminal's encoding
    gc.set_threshold(20_000)  # looking for garbage among the imports takes a fifth of their time
    warnings.filterwarnings("ignore", category=AdjustedWarning)  # the commands print all notices
    try:
        cli()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
