import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Viewer, chromium, launch, new_profile, serve
from tests.conftest import ROOT

MARKUP = "*A* <b>b</b> $1 and $2 :red[c]"


@pytest.fixture(scope="session")
def browser():
    if chromium() is None:
        reason = "no Chromium: put `chromium` on PATH, or set CHROMIUM to its path"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        # Pages live for seconds: they share parsed scripts, which it does not pay to optimise.
        yield launch(playwright, "--process-per-site", "--js-flags=--no-turbofan")


@pytest.fixture(scope="session")
def served(browser, tmp_path_factory):
    """With a lecturer's lesson, whose text looks like markup and whose claim is false."""
    text = (ROOT / "examples/my_lesson.toml").read_text("utf-8").replace("1000", "20")
    text = text.replace("at_least = 3", "at_least = 900").replace("A bonus for", MARKUP)
    lesson = tmp_path_factory.mktemp("course") / "mine.toml"
    lesson.write_text(text.replace("Does the machine", MARKUP), "utf-8")
    shutil.copy(ROOT / "examples/machine.csv", lesson.parent)
    with serve("--lesson", lesson) as started:
        yield started


@pytest.fixture(scope="session")
def server(served):
    return served[0]


@pytest.fixture(scope="session")
def profile(browser, server):
    """Each of its pages is another visitor to the app. Gliding pictures would take a core."""
    context = new_profile(browser, reduced_motion="reduce")
    context.new_page().goto(server + "_stcore/health")  # keeps the shared process alive
    return context


@pytest.fixture
def visit(browser, profile):
    """Opens a URL as a new visitor. Afterwards nobody may have seen an error."""
    viewers = []

    def open_page(url, **options):
        viewers.append(Viewer(browser, url, None if options else profile, **options))
        return viewers[-1]

    yield open_page
    for viewer in viewers:
        if not viewer.page.is_closed():
            viewer.leave()
    assert [fault for viewer in viewers for fault in viewer.errors] == []
