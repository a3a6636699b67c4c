"""Films, and the player in a frame."""

import io
import struct

from PIL import Image
from playwright.sync_api import expect

from cmdp_core.export.offline import run_html
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader

LINK = "?v=3&env=sailing&size=3&episodes=60"


def test_a_film_as_video_and_as_a_gif(server, visit):
    viewer = visit(server + LINK)
    viewer.reaches(1)
    viewer.click("Film")
    for label, value in (("First episode", 20), ("Last episode", 50), ("Seconds", 2)):
        viewer.page.get_by_label(label).fill(str(value))
    viewer.page.get_by_label("Second panel").select_option(label="Regret")
    video = viewer.download(viewer.page.get_by_role("button", name="Save video"))
    entry = video.index(b"avc1", video.index(b"stsd"))
    assert video[4:8] == b"ftyp" and struct.unpack_from(">HH", video, entry + 28) == (1280, 720)
    data = viewer.download(viewer.page.get_by_role("button", name="Save GIF"))
    gif, length = Image.open(io.BytesIO(data)), 0
    for at in range(gif.n_frames):
        gif.seek(at)
        length += gif.info["duration"]
    assert gif.size == (960, 540) and gif.n_frames > 5 and length == 2000
    assert max(len(video), len(data)) < 1e6
    viewer.sees("Saved")


def test_in_a_frame_it_plays_fits_and_leaves_the_keys_to_the_deck(server, visit, tmp_path):
    run = Reader(query_of("env=lock&agent=greedy&episodes=5")).run()
    (tmp_path / "run.html").write_text(run_html([run], view="present"), "utf-8")
    (tmp_path / "deck.html").write_text(
        f"""<iframe src="{server}{LINK}&embed=true" width="640" height="360"></iframe>
        <iframe src="run.html" width="960" height="600"></iframe>
        <script>onkeydown = ({{ key }}) => (document.title = key)</script>"""
    )
    page = visit((tmp_path / "deck.html").as_uri()).page
    for at, key in enumerate(("PageDown", "ArrowRight")):
        frame = page.locator("iframe").nth(at).content_frame
        player = frame.locator(".cl-player[data-episode]")
        expect(player).not_to_have_attribute("data-episode", "1")
        expect(player.locator(".cl-card:visible")).to_have_count(2)
        assert player.evaluate(
            """p => [...p.querySelectorAll('.cl-card, button')].every(one => {
                const box = one.getBoundingClientRect();
                return box.bottom <= innerHeight && box.right <= innerWidth; })"""
        )
        frame.get_by_role("button", name="Restart").click()
        page.wait_for_function("document.activeElement === document.body")
        page.keyboard.press(key)
        expect(page).to_have_title(key)
