"""How fast the pages are in Chromium, on servers that this module starts."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.python import random_log
from benchmarks.timing import Row, in_words
from tests.browser.driver import Viewer, launch, serve

Figures = Iterator[tuple[str, float]]
STARTS = 9
SETTLE = 15  # seconds for a server's warming up to end

# Counts the animation frames that show something new, once the first episodes have passed.
PLAYBACK = """() => new Promise(resolve => {
  const root = document.querySelector('.cl-player'), start = performance.now();
  const last = {}, counts = {episode: 0, any: 0};
  const look = now => {
    const differs = name => last[name] !== (last[name] = root.dataset[name]);
    const changed = ['episode', 'pictures'].map(differs);
    counts.episode += changed[0];
    counts.any += changed.some(Boolean);
    const playing = /Pause/.test(root.querySelector('.cl-primary').outerHTML);
    if (playing && now - start < 60000) requestAnimationFrame(look);
    else resolve([counts.any, counts.episode].map(count => count * 1000 / (now - start)));
  };
  requestAnimationFrame(look);
})"""

# Milliseconds from the next input event to the first frame in which an element's mark has changed.
LATENCY = """([event, selector, mark]) => {
  const read = () => document.querySelector(selector)?.getAttribute(mark), before = read();
  window.latency = new Promise(resolve => addEventListener(event, e => {
    const waited = () => performance.now() - e.timeStamp;
    const done = () => read() !== before || waited() > 9999;
    const look = () => done() ? resolve(waited()) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, {once: true, capture: true}));
}"""
MOVING = "() => document.querySelector('.cl-player')?.dataset.pictures > 0"
# Asked in every frame, whereas `Viewer.sees` looks ever more seldom.
SHOWN = "selector => document.querySelector(selector)?.checkVisibility()"
SLIDER = "[data-testid=stSlider]"
FINISHED = "() => document.body.textContent.includes('runs finished')"
CHARTS = "() => document.querySelector('.cl-plot .main-svg')"
BOX = "() => document.querySelector('.cl-box')?.dataset.draws > 0"
# Each page: how to tell that it has done its job, and a small and a large link.
OPENED = {
    "Live, a sea of side 5 and of 15": (MOVING, "?env=sailing&seed=5", "?env=sailing&size=15"),
    "Algorithms, likewise": (BOX, "algorithms?env=sailing", "algorithms?env=sailing&size=15"),
    "Environments, likewise": (
        CHARTS,
        "environments?env=sailing",
        "environments?env=sailing&size=15",
    ),
    "Compare, 2 and 20 seeds": (FINISHED, "compare?env=lock&seeds=2", "compare?env=lock&seeds=20"),
    "Sweep, likewise": (FINISHED, "sweep?env=lock&seeds=2", "sweep?env=lock&seeds=20"),
    "Theory, 100 and 1,000 episodes": (CHARTS, "theory?episodes=100", "theory?episodes=1000"),
    "Lessons, the 2nd and the 5th": (
        MOVING,
        "lessons?lesson=2&stage=watch",
        "lessons?lesson=5&stage=watch",
    ),
}

EMPTY_PAGE = """
import streamlit as st
st.html(f'<p id="value" title="{st.slider("Bonus")}">ready</p>')
"""


def latency(viewer: Viewer, event: str, act: Callable[[], None], *mark: str) -> float:
    """Return the seconds from an event to its effect, measured inside the browser."""
    viewer.page.evaluate(LATENCY, [event, *(mark or (".cl-player", "data-run"))])
    act()
    waited = float(viewer.page.evaluate("window.latency"))
    time.sleep(1.5)
    return waited / 1000


def slide(viewer: Viewer, *mark: str, name: str = "^Bonus", key: str = "ArrowRight") -> float:
    """Return the median latency over four steps of a slider."""
    slider = viewer.page.get_by_role("slider", name=re.compile(name))
    times = [latency(viewer, "keydown", lambda: slider.press(key), *mark) for _ in range(4)]
    return float(np.median(times))


@contextmanager
def visiting(browser: Browser, url: str) -> Iterator[Viewer]:
    """Open a page as a new visitor, with nothing in their cache."""
    viewer = Viewer(browser, url)
    yield viewer
    viewer.page.context.close()


def start(browser: Browser) -> Figures:
    """Time a start with no compiled code up to a finished Compare, and later ones up to Live.

    The later ones take turns with a Streamlit page that has one slider and nothing else.
    """
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder) / "empty.py").write_text(EMPTY_PAGE)
        began, env = time.monotonic(), {"NUMBA_CACHE_DIR": folder}
        with serve(env=env) as (url, _), visiting(browser, url + "compare") as viewer:
            viewer.page.wait_for_function(FINISHED, polling=100)
            yield "the very first start, to a finished Compare", time.monotonic() - began
        for turn in range(STARTS):
            began = time.monotonic()
            with serve(env=env) as (url, _), visiting(browser, url) as viewer:
                viewer.page.wait_for_function(SHOWN, arg=SLIDER)
                yield "a later start, to the controls", time.monotonic() - began
                viewer.page.wait_for_function(MOVING)
                yield "a later start, to the first moving picture", time.monotonic() - began
            began = time.monotonic()
            with serve(script=script) as (url, _), visiting(browser, url) as viewer:
                viewer.page.wait_for_function(SHOWN, arg=SLIDER)
                yield "an empty Streamlit page, from its start", time.monotonic() - began
                if turn == STARTS - 1:
                    yield "that page's slider", slide(viewer, "#value", "title")


def controls(browser: Browser, url: str) -> Figures:
    """Time what a viewer does on Live and on Algorithms."""
    with visiting(browser, url) as viewer:
        viewer.reaches(3)
        for name in ("Paper", "No bonus", "Tuned"):
            click = viewer.page.get_by_text(name, exact=True).first.click
            yield "a preset on Live, to its first frame", latency(viewer, "click", click)
        yield "a slider on Live, to its first frame", slide(viewer)
    with visiting(browser, url + "algorithms") as viewer:
        viewer.sees("A counterfactual count")
        mark, press = (".cl-box", "data-draws"), partial(viewer.page.keyboard.press, "ArrowLeft")
        for _ in range(3):
            yield "a step through a box", latency(viewer, "keydown", press, *mark)
        yield "a slider beside a box", slide(viewer, *mark)
    with visiting(browser, f"{url}?env=sailing&seed=10") as viewer:
        viewer.reaches(3)
        viewer.page.get_by_role("button", name="What does this do?").first.click()
        began = time.monotonic()
        viewer.page.wait_for_function(SHOWN, arg="[class*=st-key-curve-] .point")
        yield "the curve behind the bonus's “?”, to its first points", time.monotonic() - began


def playback(browser: Browser, url: str) -> Row:
    """Count the frames that the home page draws."""
    with visiting(browser, url) as viewer:
        viewer.reaches(20)
        frames, episodes = viewer.page.evaluate(PLAYBACK)
    return Row("playback on Live", f"{frames:.0f} frames and {episodes:.0f} new episodes a second")


def two_sizes(what: str, small: float, large: float) -> Row:
    """Return the row of two times."""
    return Row(what, in_words(small), in_words(large), f"{large / small:.1f}×")


def opening(browser: Browser, url: str, done: str) -> float:
    """Return the time from opening a link as a new visitor until the page has done its job."""
    began = time.monotonic()
    with visiting(browser, url) as viewer:
        viewer.page.wait_for_function(done, polling=50)
        return time.monotonic() - began


def upload(browser: Browser, url: str, count: int) -> float:
    """Return the time from uploading a log of so many rows until its world is shown."""
    with tempfile.TemporaryDirectory() as folder, visiting(browser, url + "environments") as viewer:
        # Playwright would take seconds to hand the browser so many bytes, so it gets a path.
        random_log(count).to_csv(file := Path(folder) / "log.csv", index=False)
        viewer.charts(1)
        began = time.monotonic()
        viewer.page.locator("input[type=file]").set_input_files(file)
        viewer.page.wait_for_function("document.body.textContent.includes('Fitted to')", polling=50)
        return time.monotonic() - began


def medians(figures: Figures) -> Iterator[Row]:
    """Yield the median of each figure."""
    found: dict[str, list[float]] = {}
    for name, value in figures:
        found.setdefault(name, []).append(value)
    return (Row(name, in_words(float(np.median(values)))) for name, values in found.items())


def rows() -> Iterator[Row]:
    """Time the start, the controls, and every page."""
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield from medians(start(browser))
        with serve() as (url, _):
            time.sleep(SETTLE)
            yield playback(browser, url)
            yield from medians(controls(browser, url))
            for what, (done, *links) in OPENED.items():
                yield two_sizes(what, *(opening(browser, url + link, done) for link in links))
            times = (upload(browser, url, count) for count in (40_000, 400_000))
            yield two_sizes("uploading a log, 40,000 and 400,000 rows", *times)
