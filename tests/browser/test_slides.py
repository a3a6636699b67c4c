"""Films, and the player in a frame."""

import io
import struct

from PIL import Image
from playwright.sync_api import expect

from cmdp_core.export.offline import run_html
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader

LINK = "?v=3&env=sailing&size=3&episodes=60"


def test_a_film_as_video_and_as_the_longest_gif(server, visit):
    viewer = visit(server + LINK + "&race=greedy")
    page = viewer.page
    viewer.reaches(1)
    viewer.share("Film: a video or GIF")
    for label, value in (("First episode", 20), ("Last episode", 50), ("Seconds", 2)):
        page.get_by_label(label).fill(str(value))
    with page.expect_download() as started:
        viewer.click("Save video")
    assert started.value.suggested_filename == "sailing-uc3rl-against-greedy-film.mp4"
    video = started.value.path().read_bytes()
    entry = video.index(b"avc1", video.index(b"stsd"))
    assert video[4:8] == b"ftyp" and struct.unpack_from(">HH", video, entry + 28) == (1280, 720)

    page.get_by_label("Seconds").fill("30")
    data = viewer.download(page.get_by_role("button", name="Save GIF"))
    gif, length = Image.open(io.BytesIO(data)), 0
    for at in range(gif.n_frames):
        gif.seek(at)
        length += gif.info["duration"]
    assert gif.size == (960, 540) and gif.n_frames > 30 and length == 30_000
    assert len(video) < 1e6 and len(data) < 15e6
    viewer.sees("Saved")


def test_in_a_frame_it_plays_fits_and_leaves_the_keys_to_the_deck(server, visit, tmp_path):
    run = Reader(query_of("env=lock&agent=greedy&episodes=5")).run()
    (tmp_path / "run.html").write_text(run_html([run], view="present"), "utf-8")
    (tmp_path / "deck.html").write_text(
        f"""<iframe src="{server}{LINK}&race=greedy&embed=true" width="640" height="360"></iframe>
        <iframe src="run.html" width="960" height="600"></iframe>
        <script>onkeydown = ({{ key }}) => (document.title = key)</script>"""
    )
    page = visit((tmp_path / "deck.html").as_uri()).page
    for at, (key, panels) in enumerate((("PageDown", 2), ("ArrowRight", 4))):
        frame = page.locator("iframe").nth(at).content_frame
        player = frame.locator(".cl-player[data-episode]")
        expect(player).not_to_have_attribute("data-episode", "1")
        expect(player.locator(".cl-card:visible")).to_have_count(panels)
        assert player.evaluate(
            """p => [...p.querySelectorAll('.cl-card, .cl-icon, summary')].every(one => {
                const box = one.getBoundingClientRect();
                return box.bottom <= innerHeight && box.right <= innerWidth; })"""
        )
        frame.get_by_role("button", name="Back").click()
        page.wait_for_function("document.activeElement === document.body")
        page.keyboard.press(key)
        expect(page).to_have_title(key)
