"""Take the docs' screenshot and animation from the running app: python -m docs.make_pictures"""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.driver import Viewer, launch, serve

FOLDER = Path(__file__).with_name("pictures")
EPISODES = np.geomspace(3, 1000, 24).round().astype(int).tolist()  # that the animation shows
MILLISECONDS, LAST_MILLISECONDS = 550, 3000  # for which a picture stays


def film_live(viewer: Viewer) -> None:
    """Photograph the whole first screen at some episodes of its run, and join those as a GIF."""
    frames = []
    viewer.sees("Learner settings")
    for episode in EPISODES:
        viewer.page.get_by_label("Scrubber").fill(str(episode))
        viewer.rests_at(episode)
        viewer.page.get_by_label("Scrubber").blur()
        frames.append(Image.open(io.BytesIO(viewer.page.screenshot())).convert("RGB"))
    palette = frames[len(frames) // 2].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    # It opens on the end, which is what a reader sees where the GIF does not play.
    *rest, last = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [LAST_MILLISECONDS] + [MILLISECONDS] * len(rest)
    last.save(FOLDER / "live.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def photograph_box(viewer: Viewer) -> None:
    """Photograph the Algorithms page as it opens."""
    viewer.sees("A counterfactual count")
    viewer.page.wait_for_timeout(1000)
    viewer.page.screenshot(path=FOLDER / "algorithms.png")


def main() -> None:
    """Start the app, and write both pictures."""
    FOLDER.mkdir(exist_ok=True)
    with sync_playwright() as playwright, serve() as (url, _):
        browser = launch(playwright)
        film_live(Viewer(browser, url + "?v=4&env=sailing&episode=1"))
        photograph_box(Viewer(browser, url + "algorithms"))


if __name__ == "__main__":
    main()
