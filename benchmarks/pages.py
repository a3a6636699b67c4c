"""How fast the pages are in Chromium, against a server that this script starts.

python -m benchmarks.pages
"""

import tempfile
import time
from collections.abc import Callable

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from cmdp_core import make_env, run
from tests.browser.driver import Viewer, launch, serve

# Counts animation frames that show a new episode, and those in which a chart is missing.
PLAYBACK = """seconds => new Promise(resolve => {
  const root = document.querySelector('.cl-player'), start = performance.now();
  let last, painted = 0, missing = 0;
  const look = now => {
    painted += root.dataset.episode !== last;
    last = root.dataset.episode;
    const plots = [...root.querySelectorAll('.cl-plot')];
    missing += plots.filter(p => p.querySelector('.hm image, .trace')).length < 5;
    const playing = root.querySelector('.cl-primary').textContent === 'Pause';
    if (playing && now - start < seconds * 1000) requestAnimationFrame(look);
    else resolve({fps: painted * 1000 / (now - start), missing, seconds: (now - start) / 1000});
  };
  requestAnimationFrame(look);
})"""
# Milliseconds from the next input event to the first frame in which `test` holds.
LATENCY = """([event, test]) => {
  const root = document.querySelector('.cl-player'), run = root.dataset.run;
  const done = {
    paused: () => root.querySelector('.cl-primary').textContent === 'Play',
    changed: () => root.dataset.run !== run,
  }[test];
  window.latency = new Promise(resolve => addEventListener(event, e => {
    const waited = () => performance.now() - e.timeStamp;
    const look = () => done() || waited() > 9999 ? resolve(waited()) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, {once: true, capture: true}));
}"""


def latency(viewer: Viewer, event: str, test: str, act: Callable[[], None]) -> float:
    """Measured inside the browser."""
    viewer.page.evaluate(LATENCY, [event, test])
    act()
    return float(viewer.page.evaluate("window.latency"))


def report(name: str, times: list[float]) -> None:
    """Print the median and the worst."""
    print(f"{name}: median {np.median(times):.0f} ms, worst {max(times):.0f} ms", flush=True)


def start_up(browser: Browser) -> None:
    """From the command to the first chart, with an empty kernel cache and then a full one."""
    with tempfile.TemporaryDirectory() as cache:
        for name in ("very first start", "later start"):
            start = time.monotonic()
            with serve(env={"NUMBA_CACHE_DIR": cache}) as (url, _):
                viewer = Viewer(browser, url)
                viewer.charts(5)
                print(f"{name}: {time.monotonic() - start:.1f} s", flush=True)
                viewer.page.context.close()


def live(browser: Browser, url: str, memory: Callable[[], float]) -> None:
    """Playback, Pause, and changes of a parameter."""
    for query in ("", "?episodes=100000"):
        viewer = Viewer(browser, url + query)
        viewer.charts(5)
        found = viewer.page.evaluate(PLAYBACK, 60)
        print(
            f"playback {query}: {found['fps']:.1f} frames/s for {found['seconds']:.0f} s, "
            f"{found['missing']} with a chart missing; server {memory():.0f} MB"
        )
        if "100000" in query:
            start = time.monotonic()
            viewer.page.get_by_label("Scrubber").fill("77777")
            viewer.stands_at(77777)
            print(f"to episode 77,777: {time.monotonic() - start:.2f} s")
        viewer.page.context.close()

    viewer = Viewer(browser, url + "?seed=1")
    viewer.reaches(20)
    page, pauses, presets, slides = viewer.page, [], [], []
    for _ in range(8):
        pauses.append(latency(viewer, "click", "paused", lambda: viewer.click("Pause")))
        viewer.click("Play")
        time.sleep(0.5)
    for name in ("Paper", "No bonus", "Linear Model I", "Paper", "Linear Model II", "Tuned"):
        presets.append(
            latency(viewer, "click", "changed", page.get_by_text(name, exact=True).first.click)
        )
        time.sleep(1)
    slider = page.get_by_role("slider", name="Dynamics bonus")
    for _ in range(6):
        slides.append(latency(viewer, "keydown", "changed", lambda: slider.press("ArrowRight")))
        time.sleep(1)
    report("Pause", pauses)
    report("a preset or model type, to the first frame", presets)
    report("a slider, to the first frame", slides)
    page.context.close()


def experiments(browser: Browser) -> None:
    """The default Compare and Sweep, from a click on their link, with no worker running yet."""
    for title in ("Compare", "Sweep"):
        with serve() as (url, _):
            viewer = Viewer(browser, url)
            viewer.reaches(20)
            start = time.monotonic()
            viewer.go_to(title)
            viewer.page.wait_for_function("document.querySelector('.cl-grid .trace')")
            first = time.monotonic() - start
            viewer.sees("runs finished")
            print(
                f"{title}: first results {first:.1f} s, finished {time.monotonic() - start:.1f} s"
            )
            viewer.page.context.close()


def yardstick() -> None:
    """A shared machine's speed drifts, so the times need this beside them."""
    env = make_env("riverswim")
    run(env, "uc3rl", 2)
    start = time.monotonic()
    run(env, "uc3rl", 30_000)
    print(f"uc3rl just now: {30_000 / (time.monotonic() - start):,.0f} episodes/s", flush=True)


def main() -> None:
    """Run them all."""
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yardstick()
        start_up(browser)
        with serve() as (url, server):
            live(browser, url, lambda: server.memory_info().rss / 2**20)
        yardstick()
        experiments(browser)


if __name__ == "__main__":
    main()
