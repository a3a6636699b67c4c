"""The docs say what the code does."""

import re

import pytest

import cmdp_core
from cmdp_core.experiments.files import parse_toml
from docs import make_parameters
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_parameter_tables_are_current():
    assert make_parameters.FILE.read_text("utf-8") == make_parameters.text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/api.md", "docs/oracles.md", "docs/own-worlds.md"]
)
def test_the_python_examples_run(page, capsys):
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_config_example_is_valid():
    assert parse_toml(blocks("docs/experiments.md", "toml")[0].encode(), ROOT).count == 80


def test_every_public_name_exists():
    assert all(getattr(cmdp_core, name) for name in cmdp_core.__all__)
