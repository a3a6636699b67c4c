"""A local server and a visitor, for the browser tests, the benchmarks and the docs' pictures."""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import pandas as pd
import psutil
from playwright.sync_api import expect

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
TIMEOUT = 60_000  # milliseconds
expect.set_options(timeout=TIMEOUT)


def chromium():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)


def launch(playwright, *flags):
    return playwright.chromium.launch(executable_path=chromium(), args=[*FLAGS, *flags])


@contextmanager
def serve(*arguments, port=None, env=None, script=None):
    """`cmdp-lab app` on 127.0.0.1, from an empty folder. Yields its URL and its process.

    A `script` is served by Streamlit alone, in place of the app.
    """
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    command = [sys.executable, "-m", "cmdp_core.cli", "app", "--headless", "--port", str(port)]
    if script:
        command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
        command += ["--server.address=127.0.0.1", "--server.headless=true"]
        command += ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none"]
    with tempfile.TemporaryDirectory() as folder:
        process = psutil.Popen(
            [*command, *map(str, arguments)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdout=subprocess.DEVNULL,
        )
        try:
            for _ in range(3000):
                assert process.poll() is None, "the server ended"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                    break
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/", process
        finally:
            with suppress(psutil.NoSuchProcess):
                for started in (*process.children(recursive=True), process):
                    with suppress(psutil.NoSuchProcess):
                        started.kill()
            process.wait()


def new_profile(browser, **options):
    context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    return context


class Viewer:
    """One visitor at 1366×768, who notes console errors and requests to other hosts."""

    def __init__(self, browser, url, profile=None, **options):
        """A `profile` that has been here before has the scripts in its cache."""
        self.page, self.errors = (profile or new_profile(browser, **options)).new_page(), []
        self.page.set_default_timeout(TIMEOUT)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_message)
        self.page.on("request", self._note_request)
        self.player = self.page.locator(".cl-player")
        self.page.goto(url)

    def _note_message(self, message):
        # On a deep link Streamlit finds its base path by trying the wrong one first.
        if message.type == "error" and "/_stcore/" not in message.location["url"] + message.text:
            self.errors.append(message.text)

    def _note_request(self, request):
        if not re.match(r"(http://127\.0\.0\.1:|data:|blob:|file:)", request.url):
            self.errors.append(f"request to {request.url}")

    def faults(self):
        shown = self.page.locator("[data-testid=stException]").all_inner_texts()
        return self.errors + shown + self.page.get_by_text("This failed with").all_inner_texts()

    def leave(self):
        """A page left open goes on playing, which takes a core."""
        self.errors = self.faults()
        self.page.close()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def go_to(self, title):
        self.page.get_by_role("link", name=title, exact=True).click()

    def unfold(self, label):
        """Open an expander, and wait until it is at rest: a click misses a button that moves."""
        self.page.get_by_text(label, exact=True).click()
        self.page.wait_for_function(
            """label => [...document.querySelectorAll('details[open]')].some(d =>
                d.querySelector('summary').textContent.includes(label)
                && !d.style.height && !d.getAnimations().length)""",
            arg=label,
        )

    def choose(self, label, option):
        """Pick from one of Streamlit's select boxes."""
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.hover()  # it may scroll, which is reported a frame late and would close the list
        self.page.evaluate(
            "new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))"
        )
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def field(self, label):
        """Streamlit retains a replaced widget, hidden, until the end of the script's run."""
        present = self.page.locator(":not([data-retained] *)")
        return self.page.get_by_label(label, exact=True).and_(present)

    def enter(self, label, value):
        field = self.field(label)
        field.fill(str(value))
        field.press("Enter")

    def upload(self, name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        self.page.locator("input[type=file]").set_input_files(file)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def charts(self, count):
        """Wait until at least this many charts are drawn."""
        self.page.wait_for_function(
            "n => document.querySelectorAll('.cl-plot .main-svg:first-child').length >= n",
            arg=count,
        )

    @property
    def episode(self):
        return int(self.player.get_attribute("data-episode") or 0)

    def reaches(self, episode):
        self.page.wait_for_function(
            "n => document.querySelector('.cl-player')?.dataset.episode >= n", arg=episode
        )

    def stands_at(self, episode):
        expect(self.player).to_have_attribute("data-episode", str(episode))

    def rests_at(self, episode):
        """Wait until the server has answered a pause at this episode."""
        expect(self.player).to_have_attribute("data-exact", str(episode))

    def card(self, chart):
        return self.page.locator(f"[data-chart='{chart}']").first

    def plot(self, chart, expression="p.data"):
        return self.card(chart).locator(".cl-plot").evaluate(f"p => {expression}")

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path().read_bytes()

    def rows(self, chart):
        """A panel's CSV file."""
        return pd.read_csv(io.BytesIO(self.save(chart, "CSV")))

    def export(self, file):
        """Save the run as one HTML file, and return its address."""
        self.share("Save as one HTML file")
        file.write_bytes(self.download(self.page.get_by_role("button", name="Download (")))
        self.page.get_by_role("dialog").get_by_role("button", name="Close").click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        return file.as_uri()

    def point_at(self, chart, across, down):
        """The pixel at these shares of a picture's width and height."""
        box = self.card(chart).locator("canvas").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def menu(self, chart=None):
        """Open the menu of a chart or a panel, or else that of playback, and return it."""
        menu = (self.card(chart) if chart else self.player.locator(".cl-transport")).locator(
            "details"
        )
        if menu.get_attribute("open") is None:
            menu.locator("summary").click()
        return menu

    def pick(self, chart, label, option):
        """Choose in a menu's select box, and close the menu."""
        self.menu(chart).get_by_label(label, exact=True).select_option(label=option)
        self.page.keyboard.press("Escape")

    def share(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        if not button.is_visible():
            self.page.get_by_test_id("stPopoverButton").filter(has_text="Share").click()
        button.click()

    def save(self, chart, kind):
        return self.download(self.menu(chart).get_by_role("button", name=kind))
