"""No file of a user's is lost."""

import pytest
from typer.testing import CliRunner

from cmdp_core import InputError, load_results
from cmdp_core.cli import cli
from cmdp_core.common.files import write_atomically, write_files
from cmdp_core.common.text import guard, unguard
from tests.conftest import ROOT


def command(*words):
    return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


def test_a_mode_and_a_link_are_kept(tmp_path):
    file, link = tmp_path / "private", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_atomically(link, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )


@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_save_that_fails_leaves_nothing(error, tmp_path):
    def pieces():
        yield "half"
        raise error

    (old := tmp_path / "old").write_text("mine")
    with pytest.raises((InputError, KeyboardInterrupt)):
        write_files({tmp_path / "new": "whole", old: pieces()})
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "mine"


def test_an_export_replaces_only_its_own_page(tmp_path):
    page = tmp_path / "run.html"
    export = "export", "env=lock&episodes=2", "--out", page
    command(*export), command(*export)
    page.write_text(edited := page.read_text().replace("<h1>", "<h1>My "))
    with pytest.raises(InputError, match="--force"):
        command(*export)
    assert page.read_text() == edited
    command(*export, "--force")
    assert page.read_text() != edited


def test_an_export_never_replaces_its_table(tmp_path):
    (table := tmp_path / "m.csv").write_text(text := (ROOT / "examples/costs.csv").read_text())
    with pytest.raises(InputError, match="the command reads it"):
        command("export", "--table", table, "--out", tmp_path / "." / "m.csv", "--force")
    assert table.read_text() == text


@pytest.mark.parametrize(
    ("words", "name", "message"),
    [
        (["export", "--lessons", "--out"], "index.html", "--force"),
        (["export", "--lessons", "--out"], "lesson-1/3-15-1.js", "--force"),
        (["export", "--lessons", "--out"], "lesson-2", "'lesson-2' is not a folder"),
        (["homework"], "homework.py", "--force"),
    ],
)
def test_a_folder_with_a_users_file_is_refused_before_any_work(words, name, message, tmp_path):
    (mine := tmp_path / name).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=message):
        command(*words, tmp_path)
    assert set(tmp_path.rglob("*")) == before and mine.read_text() == "mine"


def test_a_forced_run_moves_other_results_aside_and_loses_none(tmp_path):
    config, out = tmp_path / "config.toml", tmp_path / "out"
    text = f"seeds = 1\nenv.file = '{ROOT / 'examples/costs.csv'}'\nagents = [{{name = 'uniform'}}]"
    run = "run", config, "--jobs", 1, "--out"
    config.write_text(f"episodes = 2\n{text}")
    command(*run, out)
    first, _ = load_results(out), (out / "notes.txt").write_text("mine")
    config.write_text(f"episodes = 3\n{text}")
    with pytest.raises(InputError, match=r"episodes differs.*--force"):
        command(*run, out)
    assert load_results(out) == first
    assert "earlier-1" in command(*run, out, "--force").output
    assert "earlier" not in command(*run, out, "--force").output  # its own results only resume
    command("run", out / "earlier-1/config.toml", "--out", out / "earlier-1")
    assert load_results(out / "earlier-1") == first and (out / "notes.txt").exists()
    assert load_results(out).summary.episodes.tolist() == [3]
    with pytest.raises(InputError, match="the command reads it"):
        command(*run, tmp_path, "--force")
    assert config.exists()


@pytest.mark.parametrize("label", ["=2+2", " =2+2", "\xa0 @x", "'=1"])
def test_a_formula_stays_text(label):
    assert guard(label) == f"'{label}" and unguard(guard(label)) == label
