"""Take the docs' screenshot and animation from the running app: python -m docs.make_pictures"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.driver import Viewer, launch, serve

FOLDER = Path(__file__).with_name("pictures")
MOST_FRAMES = 90


def main() -> None:
    """Film the home page as it plays, and photograph one episode's explanation."""
    FOLDER.mkdir(exist_ok=True)
    with sync_playwright() as playwright, serve() as (url, _):
        viewer = Viewer(launch(playwright), url + "?v=3&env=sailing&episode=1000")
        viewer.sees("Inside episode 1,000")
        viewer.page.get_by_label("Speed").select_option(label="0.5×")
        viewer.click("Restart")
        viewer.page.wait_for_function("document.querySelector('.cl-player').dataset.episode < 9")
        viewer.page.mouse.move(0, 0)
        frames, box = [], viewer.player.bounding_box()
        while viewer.episode < 1000:
            shot = viewer.page.screenshot(clip=box)
            frames.append(Image.open(io.BytesIO(shot)).convert("RGB"))
            if viewer.episode > 120:
                viewer.page.get_by_label("Speed").select_option(label="2×")
        frames = frames[:: -(-len(frames) // MOST_FRAMES)]
        viewer.page.goto(url + "?env=traffic&agent=linear-ii&episode=30")
        viewer.page.get_by_text("Inside episode").evaluate("e => e.scrollIntoView()")
        viewer.charts(7)
        viewer.page.mouse.move(700, 300)
        viewer.page.mouse.wheel(0, -60)
        viewer.page.wait_for_timeout(1000)
        viewer.page.screenshot(path=FOLDER / "inside.png")
    palette = frames[len(frames) // 2].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [160] * len(rest) + [2500]
    first.save(FOLDER / "live.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
