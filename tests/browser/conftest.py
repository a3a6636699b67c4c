import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Viewer, chromium, launch, serve


@pytest.fixture(scope="session")
def browser():
    if chromium() is None:
        reason = "no Chromium: put `chromium` on PATH, or set CHROMIUM to its path"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(browser):
    with serve() as (url, _):
        yield url


@pytest.fixture
def visit(browser):
    """Opens a URL as a new visitor. Afterwards nobody may have seen an error."""
    viewers = []

    def open_page(url, **options):
        viewers.append(Viewer(browser, url, **options))
        return viewers[-1]

    yield open_page
    for viewer in viewers:
        if not viewer.page.is_closed():
            viewer.leave()
    assert [fault for viewer in viewers for fault in viewer.errors] == []
