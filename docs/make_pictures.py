"""Take the docs' screenshot and animation from the running app: python -m docs.make_pictures"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from cmdp_core.common.bins import spread
from tests.browser.driver import Viewer, launch, serve

FOLDER = Path(__file__).with_name("pictures")


def main() -> None:
    """Step through the default run, and photograph it."""
    FOLDER.mkdir(exist_ok=True)
    with sync_playwright() as playwright, serve() as (url, _):
        viewer = Viewer(launch(playwright), url + "?episode=1")
        viewer.charts(5)
        frames = []
        for episode in spread(1000, 48).tolist():
            viewer.page.get_by_label("Scrubber").fill(str(episode))
            viewer.stands_at(episode)
            viewer.page.get_by_label("Scrubber").blur()
            frames.append(Image.open(io.BytesIO(viewer.page.screenshot())).convert("RGB"))
        viewer.page.goto(url + "?env=traffic&agent=linear-ii&episode=30")
        viewer.charts(10)
        viewer.page.get_by_text("Inside episode").evaluate("e => e.scrollIntoView()")
        viewer.page.mouse.move(700, 300)
        viewer.page.mouse.wheel(0, -60)
        viewer.page.wait_for_timeout(1000)
        viewer.page.screenshot(path=FOLDER / "inside.png")
    palette = frames[20].quantize(200, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [220] * len(rest) + [2500]
    first.save(FOLDER / "live.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
