"""How fast the pages are in Chromium, against servers that this script starts.

    python -m benchmarks.pages [--beside OTHER_CHECKOUT] [--only NAME …]

Each figure is measured for this checkout and for the other in turn.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from tests.browser.driver import Viewer, launch, serve

Figures = Iterator[tuple[str, float]]
SETTLE = 20  # seconds for a server's warming up to end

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
NAVIGATE = """url => {
  for (const _ of [1, 2]) History.prototype.pushState.call(history, {}, '', url);
  history.back();
}"""
RESULTS = """() => [...document.querySelectorAll('.cl-grid figure')].some(
  chart => /Means of|One seed/.test(chart.textContent) && chart.querySelector('.trace'))"""

EMPTY_PAGE = """
import streamlit as st
st.html(f'<p id="value" title="{st.slider("Bonus")}">ready</p>')
"""


def latency(viewer: Viewer, event: str, act: Callable[[], None], *mark: str) -> float:
    """Return the milliseconds from an event to its effect, measured inside the browser."""
    viewer.page.evaluate(LATENCY, [event, *(mark or (".cl-player", "data-run"))])
    act()
    waited = float(viewer.page.evaluate("window.latency"))
    time.sleep(2)
    return waited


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


def start(browser: Browser, checkout: Path) -> Figures:
    """Time a start up to its first moving picture, with no compiled code and then with it."""
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first start, s", *["later start, s"] * 3):
            began = time.monotonic()
            env = {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)}
            with serve(env=env) as (url, _), visiting(browser, url) as viewer:
                viewer.page.wait_for_function(MOVING)
                yield name, time.monotonic() - began
                viewer.page.wait_for_function(SHOWN, arg="[data-testid=stSlider]")
                yield name.replace(",", ", until the controls are there,"), time.monotonic() - began


def live(browser: Browser, checkout: Path) -> Figures:
    """Time playback of the home page, and changes on it and on the river."""
    with serve(env={"PYTHONPATH": str(checkout)}) as (url, _):
        time.sleep(SETTLE)
        with visiting(browser, url) as viewer:
            viewer.reaches(20)
            yield from zip(
                ("frames/s", "new episodes/s"), viewer.page.evaluate(PLAYBACK), strict=True
            )
        for world, query in (("home", ""), ("river", "?env=riverswim")):
            with visiting(browser, url + query) as viewer:
                viewer.reaches(3)
                for name in ("Paper", "No bonus", "Tuned") * 2:
                    click = viewer.page.get_by_text(name, exact=True).first.click
                    yield f"a preset, {world}, ms", latency(viewer, "click", click)
                yield f"a slider, {world}, ms", slide(viewer)
                if viewer.page.get_by_role("slider", name="Horizon").count():
                    yield f"the horizon's slider, {world}, ms", slide(viewer, name="Horizon")


def algorithms(browser: Browser, checkout: Path) -> Figures:
    """Time a step through a box and a change of its bonus, beside that change on Live."""
    if not (checkout / "pages" / "algorithms.py").exists():
        return
    with serve(env={"PYTHONPATH": str(checkout)}) as (url, _):
        time.sleep(SETTLE)
        with visiting(browser, url) as viewer:
            viewer.reaches(3)
            yield "a slider on Live, ms", slide(viewer)
        with visiting(browser, url + "algorithms") as viewer:
            viewer.sees("A counterfactual count")
            mark, press = (
                (".cl-box", "data-draws"),
                partial(viewer.page.keyboard.press, "ArrowLeft"),
            )
            for _ in range(4):
                yield "a step of a box, ms", latency(viewer, "keydown", press, *mark)
            yield "a slider beside a box, ms", slide(viewer, *mark)


def knobs(browser: Browser, checkout: Path) -> Figures:
    """Time the curve behind the bonus's "?", while the player plays."""
    with serve(env={"PYTHONPATH": str(checkout)}) as (url, _):
        time.sleep(SETTLE)
        for seed in (0, 10, 20):
            with visiting(browser, f"{url}?env=sailing&seed={seed}") as viewer:
                viewer.reaches(3)
                if not (
                    ask := viewer.page.get_by_role("button", name="What does this do?")
                ).count():
                    return
                ask.first.click()
                began = time.monotonic()
                viewer.page.wait_for_selector("[class*=st-key-curve-] .point")
                yield "a knob's first points, s", time.monotonic() - began
                viewer.sees("3 seeds at each value")
                yield "all of them, s", time.monotonic() - began


def experiments(browser: Browser, checkout: Path) -> Figures:
    """Time Compare and Sweep as they open, and with the settings that format 1 opened them with."""
    for page, query in ((p, q) for p in ("compare", "sweep") for q in ("", "?v=1&env=riverswim")):
        with serve(env={"PYTHONPATH": str(checkout)}) as (url, _):
            time.sleep(SETTLE)
            with visiting(browser, url + "environments") as viewer:
                viewer.sees("Open in Live")
                link = viewer.page.get_by_role("link", name=page.title(), exact=True)
                began = time.monotonic()
                if query:  # within the loaded app, as a click would
                    viewer.page.evaluate(NAVIGATE, f"/{page}{query}")
                else:
                    link.click()
                viewer.page.wait_for_function(RESULTS)
                yield f"{page}{query}, first results, s", time.monotonic() - began
                viewer.sees("runs finished")
                yield f"{page}{query}, all, s", time.monotonic() - began


def floor(browser: Browser) -> Figures:
    """Time a Streamlit page with one slider and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder) / "empty.py").write_text(EMPTY_PAGE)
        for _ in range(3):
            began = time.monotonic()
            with serve(script=script) as (url, _), visiting(browser, url) as viewer:
                viewer.page.wait_for_function(SHOWN, arg="[data-testid=stSlider]")
                yield "an empty page's start, s", time.monotonic() - began
                yield "an empty page's slider, ms", slide(viewer, "#value", "title")


def medians(figures: Figures) -> dict[str, float]:
    """Return the median of each figure, by name."""
    found: dict[str, list[float]] = {}
    for name, value in figures:
        found.setdefault(name, []).append(value)
    return {name: float(np.median(values)) for name, values in found.items()}


def main() -> None:
    """Run the benchmarks that are named, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument(
        "--only",
        nargs="*",
        default=["floor", "start", "live", "algorithms", "knobs", "experiments"],
    )
    arguments = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *filter(None, [arguments.beside])]
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for name, value in medians(floor(browser)).items() if "floor" in arguments.only else ():
            print(f"{name}: {value:.3g}", flush=True)
        for benchmark in (
            one
            for one in (start, live, algorithms, knobs, experiments)
            if one.__name__ in arguments.only
        ):
            ours, *other = (medians(benchmark(browser, one.resolve())) for one in checkouts)
            for name, value in ours.items():
                beside = "".join(
                    f" against {o[name]:.3g}, {value / o[name]:.2f}×" for o in other if name in o
                )
                print(f"{name}: {value:.3g}{beside}", flush=True)


if __name__ == "__main__":
    main()
