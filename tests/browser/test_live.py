"""The Live page, driven as a user would."""

import re
import runpy

import numpy as np
import pytest
from playwright.sync_api import expect

from cmdp_core import Simulation, make_env, run
from tests.browser.driver import serve
from tests.browser.line import Line
from tests.conftest import ROOT

PANELS = ("regret", "decay", "current", "optimal", "bonus")
PREVIOUS = "p.data.find(trace => trace.name === 'previous run')"
WATCH = """() => {
  window.plots = [...document.querySelectorAll('.cl-player .cl-plot')];
  window.missing = 0;
  const look = () => {
    window.missing += !plots.every(p => p.isConnected && p.querySelector('.hm image, .trace'));
    requestAnimationFrame(look);
  };
  look();
}"""


def learner(viewer):
    return viewer.plot("regret", "p.data.at(-1).y")


def test_play_pause_step_scrub_and_change_a_bonus(server, visit):
    viewer, agent = visit(server + "?look=heat1&episode=1"), "linear-ii"
    page = viewer.page
    viewer.charts(5)
    page.evaluate(WATCH)
    page.get_by_label("Speed").select_option(label="4×")
    page.get_by_text("Model II", exact=True).first.click()
    expect(page).to_have_url(re.compile(f"agent={agent}&"))
    viewer.sees("trajectories spent")
    viewer.click("Play")
    viewer.reaches(4)
    for panel in PANELS:
        box = viewer.card(panel).bounding_box()
        assert box["y"] + box["height"] <= 768

    viewer.click("Pause")
    paused = viewer.episode
    viewer.sees(f"Inside episode {paused}")
    before = viewer.plot("bonus", "p.data[0].z")
    viewer.click("Step")
    viewer.stands_at(paused + 1)

    page.get_by_label("Scrubber").fill("777")
    viewer.stands_at(777)
    page.keyboard.press("ArrowRight")
    viewer.stands_at(778)
    viewer.sees("Inside episode 778")
    assert viewer.plot("bonus", "p.data[0].z") != before
    env = make_env("riverswim")
    expected = run(env, agent).cumulative_regret[:778]
    np.testing.assert_allclose(learner(viewer), expected, rtol=1e-5, atol=1e-9)

    viewer.player.get_by_label("Context", exact=True).select_option(label="flood")
    expect(viewer.player).to_have_attribute("data-context", "7")
    sim = Simulation(env, agent)
    for _ in range(777):
        sim.step()
    occupancy = env.mdp(7).occupancy(sim.peek(7).policy).sum(axis=2).T
    np.testing.assert_allclose(viewer.plot("current", "p.data[0].z"), occupancy, atol=1e-6)

    shown = viewer.player.get_attribute("data-run")
    page.get_by_role("slider", name="Bonus for an untried action").press("ArrowRight")
    expect(viewer.player).not_to_have_attribute("data-run", shown)
    viewer.stands_at(778)
    assert learner(viewer)[-1] != pytest.approx(expected.iloc[-1])
    assert viewer.plot("regret", f"{PREVIOUS}.y.at(-1)") == pytest.approx(
        expected.iloc[-1], rel=1e-5
    )

    page.keyboard.press(" ")
    viewer.reaches(790)
    assert page.evaluate("window.missing") == 0


def test_zoom_is_kept_and_every_view_draws(server, visit):
    viewer = visit(server + "?env=traffic&look=heat1")
    page = viewer.page
    viewer.charts(5)
    viewer.page.get_by_label("Scrubber").fill("60")
    viewer.stands_at(60)
    viewer.page.get_by_label("Speed").select_option(label="0.25×")
    viewer.click("Play")
    box = viewer.card("regret").locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 50, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 250, box["y"] + 100, steps=4)
    page.mouse.up()
    viewer.sees("Reset zoom")
    zoom = viewer.plot("regret", "p.layout.xaxis.range")
    viewer.reaches(viewer.episode + 3)
    assert viewer.plot("regret", "p.layout.xaxis.range") == zoom
    viewer.click("Reset zoom")
    assert viewer.plot("regret", "p.layout.xaxis.range[0]") == 0

    viewer.click("Pause")
    for label, chart in (("Show", "current"), ("Action", "bonus"), ("View of regret", "regret")):
        picker, seen = viewer.player.get_by_label(label, exact=True), set()
        options = picker.locator("option").all_inner_texts()
        for option in options:
            picker.select_option(label=option)
            seen.add(viewer.plot(chart, "JSON.stringify([p.data, p.layout.yaxis.type])"))
        assert len(seen) == len(options)


def test_a_bad_link_or_entry_gets_a_message(server, visit):
    viewer = visit(server + "?horizon=0&reward_bonus=nan&agent=uc3rl&seed=5&look=heat1")
    viewer.sees("horizon = '0' is not allowed")
    viewer.sees("reward_bonus = 'nan' is not allowed")
    viewer.reaches(1)
    viewer.click("Pause")
    viewer.enter("Horizon, H", 9)
    expect(viewer.page).to_have_url(re.compile("horizon=9&.*&seed=5"))
    viewer.enter("Horizon, H", 5000)
    viewer.sees("The previous settings stay")
    expect(viewer.field("Horizon, H")).to_have_value("9")
    viewer.page.get_by_text("Paper", exact=True).click()
    viewer.sees("at their caps")
    viewer.page.reload()
    viewer.sees("at their caps")
    viewer.charts(5)
    assert len(viewer.plot("current", "p.data[0].x")) == 9


def test_what_is_offered_follows_the_world(server, visit):
    viewer = visit(server + "?env=random&model=linear-i&agent=linear-ii&episode=1")
    viewer.sees("needs the features of linear-ii")
    viewer.sees("Model I")
    expect(viewer.page.get_by_role("radio", name="Model II")).to_have_count(0)
    viewer.choose("World", "Traffic")
    viewer.page.get_by_role("radio", name="Model II").click()
    expect(viewer.page).to_have_url(re.compile("agent=linear-ii"))
    viewer.page.get_by_text("Paper", exact=True).click()
    expect(viewer.page).to_have_url(re.compile(r"coverage=15\.1"))
    viewer.choose("World", "River swim")
    expect(viewer.page).to_have_url(re.compile("riverswim.*dynamics_bonus=1&.*coverage=1&"))
    viewer.choose("Function class", "Linear class")
    expect(viewer.page).to_have_url(re.compile("oracle=linear&resolution=2&growth=1.1"))


def test_a_run_goes_on_after_a_visit_to_another_page_and_back_works(server, visit):
    viewer = visit(server + "?env=lock&seed=2")
    viewer.reaches(1)
    viewer.page.get_by_label("Scrubber").fill("30")
    viewer.click("Play")
    viewer.go_to("Environments")
    viewer.sees("Open in Live")
    viewer.go_to("Live")
    assert viewer.episode >= 30
    viewer.reaches(viewer.episode + 1)
    expect(viewer.page).to_have_url(re.compile("env=lock.*&seed=2"))

    viewer.click("Pause")
    viewer.enter("Seed", 3)
    expect(viewer.page).to_have_url(re.compile("&seed=3"))
    viewer.page.go_back()
    expect(viewer.field("Seed")).to_have_value("2")
    viewer.page.go_back()
    expect(viewer.page.get_by_role("heading", name="Sailing")).to_be_visible()
    viewer.page.go_back()
    viewer.sees("Each door has its own code")
    expect(viewer.page).to_have_url(re.compile(r"/\?v=3&env=lock.*&seed=2"))


def test_taking_it_away(server, visit, tmp_path):
    viewer = visit(server + "?env=lock&episodes=60&episode=41&context=3&look=heat1")
    page = viewer.page
    viewer.stands_at(41)
    viewer.click("Step")
    viewer.stands_at(42)
    viewer.click("Copy link")
    viewer.sees("Copied")
    other = visit(page.evaluate("navigator.clipboard.readText()"))
    other.stands_at(42)
    other.charts(5)
    assert all(
        other.plot(panel, "p.data.at(-1).z ?? p.data.at(-1).y")
        == viewer.plot(panel, "p.data.at(-1).z ?? p.data.at(-1).y")
        for panel in PANELS
    )
    other.leave()

    assert viewer.save("current", "PNG").startswith(b"\x89PNG")
    assert b"Uniform" in viewer.save("regret", "SVG")
    rows = viewer.rows("regret")
    assert rows["Total regret"].iloc[-1] == pytest.approx(learner(viewer)[-1])
    assert rows.settings[0].startswith("UC³RL on Combination lock: horizon = 8")

    viewer.unfold("Take it away")
    offline = visit(viewer.export(tmp_path / "run.html"))
    offline.reaches(1)
    offline.page.get_by_label("Scrubber").fill("41")
    offline.stands_at(41)
    assert offline.plot("regret", "p.data.at(-1).y") == pytest.approx(learner(viewer)[:41])
    offline.page.get_by_label("Bonus for an untried action").fill("0")
    offline.sees("Its bonus is 0")
    episode = offline.episode
    expected = run(make_env("lock"), "greedy", 60).cumulative_regret[episode - 1]
    assert learner(offline)[-1] == pytest.approx(expected, rel=1e-5)
    offline.page.get_by_label("Panels").select_option(label="Pictures")
    offline.page.get_by_label("Bonus for an untried action").blur()  # a slider keeps its arrows
    offline.page.keyboard.press("ArrowRight")
    offline.stands_at(episode + 1)

    viewer.click("Show the code")
    viewer.sees("from cmdp_core import")


def test_presenting_hiding_the_truth_and_embedding(server, visit, tmp_path):
    viewer = visit(server + "?episode=9&episodes=12&look=heat1")
    page = viewer.page
    viewer.sees("truly worth")
    page.get_by_text("Hide the truth").click()
    expect(viewer.card("optimal").locator(".cl-plot")).to_be_hidden()
    expect(page.get_by_text("truly worth")).to_have_count(0)
    viewer.unfold("Take it away")
    offline = visit(viewer.export(tmp_path / "run.html"))
    offline.sees("Where would the best policy go?")
    offline.page.get_by_label("Hide the truth").click()
    offline.sees("V* = 5.18")
    offline.leave()
    viewer.click("Present")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(viewer.player).to_have_css("font-size", "20px")
    expect(viewer.player.get_by_role("figure")).to_have_count(2)
    viewer.stands_at(9)

    course = tmp_path / "course.html"
    course.write_text(f'<iframe src="{server}?env=lock&embed=true" width=1000 height=620></iframe>')
    frame = visit(course.as_uri()).page.frame_locator("iframe")
    expect(frame.locator(".cl-player[data-mode=embed]").get_by_role("figure")).to_have_count(5)
    expect(frame.get_by_test_id("stSidebar")).to_be_hidden()


def test_a_fresh_server_with_plug_ins_and_a_restart(visit):
    plugins = [f"--plugin={ROOT}/examples/my_{name}.py" for name in ("agent", "env", "oracle")]
    link = "?env=corridor&agent=counting&oracle=nearby&width=0.5&episodes=200"
    with serve(*plugins) as (url, _):
        viewer = visit(url + "environments?env=corridor")  # a deep link, which skips app.py
        viewer.sees("Waiting pays a little")
        expect(viewer.page.get_by_role("link", name="Lessons")).to_be_visible()
        viewer.page.goto(url + link)
        viewer.page.get_by_label("Scrubber").fill("5")
        viewer.sees("Inside episode 5")
        viewer.sees("Its model (nearby samples)")
    with serve(*plugins, port=int(url.split(":")[2].strip("/"))):
        viewer.page.get_by_label("Scrubber").fill("123")
        viewer.stands_at(123)
        found = learner(viewer)[-1]
        viewer.errors.clear()  # the browser rightly complained while the server was down
        viewer.leave()
    agent, env, oracle = (
        runpy.run_path(ROOT / f"examples/my_{file}.py")[name]
        for file, name in (("agent", "Counting"), ("env", "Corridor"), ("oracle", "Nearby"))
    )
    expected = run(env(), agent, 200, oracle=oracle, width=0.5).cumulative_regret[122]
    assert found == pytest.approx(expected, rel=1e-5)


MARKS = """async () => {
  const pixels = async image => {
    const picture = await createImageBitmap(await (await fetch(image.href.baseVal)).blob());
    const pen = new OffscreenCanvas(picture.width, picture.height).getContext('2d');
    pen.drawImage(picture, 0, 0);
    const { data } = pen.getImageData(0, 0, picture.width, picture.height);
    return [...data.filter((_, i) => i % 4 == 3)];
  };
  const images = [...document.querySelectorAll('.cl-player .hm image')].map(pixels);
  const ends = [...document.querySelectorAll('.cl-player .js-line')]
    .map(path => path.getPointAtLength(path.getTotalLength())).map(end => [end.x, end.y]);
  return [ends, await Promise.all(images)];
}"""


def test_marks_painted_during_playback_equal_plotlys(server, visit):
    viewer = visit(server + "?env=random&episode=84&agent=linear-i&look=heat1")
    viewer.stands_at(84)
    viewer.charts(5)
    viewer.click("Step")
    viewer.stands_at(85)
    (ends, images), painted, count = viewer.page.evaluate(
        f"""async () => {{
          const player = cmdpPlayers.live, cards = player.stage.charts;
          cards.forEach(card => card.draw());
          const drawn = await ({MARKS})();
          player.seek(84);
          player.seek(85);
          const count = cards.filter(card => card.painted).length;
          return [drawn, await ({MARKS})(), count];
        }}"""
    )
    assert count >= 3
    for ours, theirs in zip(painted[0], ends, strict=True):
        assert theirs[1] < 0 or ours == pytest.approx(theirs, abs=0.2)  # Plotly clips above
    assert len(images) == 3
    for ours, theirs in zip(painted[1], images, strict=True):
        assert abs(np.subtract(ours, theirs)).mean() < 1


def test_no_change_is_lost_while_the_player_keeps_asking(server, visit):
    viewer = visit(server + "?env=riverswim")
    viewer.reaches(1)
    viewer.page.evaluate("P = cmdpPlayers.live; setInterval(() => { P.told = null; P.sync() }, 20)")
    for preset, bonus in (("Paper", "1"), ("No bonus", "0"), ("Tuned", "0.0001"), ("Paper", "1")):
        viewer.page.get_by_text(preset, exact=True).click()
        expect(viewer.page).to_have_url(re.compile(f"reward_bonus={bonus}&dynamics_bonus={bonus}&"))


def test_a_late_request_does_not_undo_a_change(server, visit):
    """The player asks before the browser has heard that the preset no longer holds."""
    viewer = visit("about:blank")
    line = Line(viewer.page)
    viewer.page.goto(server + "?episode=5")
    viewer.sees("Inside episode 5")
    viewer.unfold("More settings")
    viewer.sees("In episode 1:")
    with line.holding_replies():
        viewer.page.get_by_role("slider", name="Dynamics bonus").press("ArrowRight")
        line.await_reply(b"In episode 1:")
        viewer.page.wait_for_timeout(300)
        viewer.click("Step")
        viewer.page.wait_for_timeout(1000)
    viewer.sees("Inside episode 6")
    expect(viewer.page).to_have_url(re.compile("dynamics_bonus=0.0003&"))


def test_a_run_goes_on_after_a_dropped_connection(server, visit):
    viewer = visit("about:blank")
    line = Line(viewer.page)
    viewer.page.goto(server + "?env=lock&seed=6&episodes=5000&episode=7")
    viewer.sees("Inside episode 7")
    line.drop()
    viewer.page.get_by_label("Scrubber").fill("1234")
    viewer.sees("Inside episode 1,234")
    assert line.connections == 2
    expected = run(make_env("lock"), "uc3rl", 5000, 6).cumulative_regret[1233]
    assert learner(viewer)[-1] == pytest.approx(expected, rel=1e-5)
    viewer.errors.clear()  # Streamlit rightly complained while the line was down


def test_a_student_fails_both_ways_and_mends_each(server, visit):
    viewer = visit(server + "?v=3&env=riverswim&episode=1000")
    page = viewer.page
    viewer.sees("About right")
    page.get_by_text("No bonus", exact=True).click()
    viewer.sees("Too timid")
    viewer.click("Raise the bonus")
    viewer.sees("About right")

    page.get_by_role("button", name="What does this do?").first.click()
    viewer.sees("3 seeds at each value")
    points = page.locator("[class*=st-key-curve-] .point")
    box = points.nth(points.count() - 2).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page).to_have_url(re.compile("reward_bonus=0.001&dynamics_bonus=0.001&"))
    page.keyboard.press("Escape")
    viewer.sees("Too curious")
    viewer.click("Was it luck?")
    viewer.sees("10 other seeds")
    page.get_by_label("Scrubber").fill("1000")
    viewer.stands_at(1000)
    ends = viewer.rows("regret").groupby("series").last()
    river, bonus = make_env("riverswim"), {"reward_bonus": 1e-3, "dynamics_bonus": 1e-3}
    own = run(river, "uc3rl", split=True, **bonus)
    assert ends["Total regret"]["exploring"] == pytest.approx(own.regret_exploring.sum(), rel=1e-4)
    others = [run(river, "uc3rl", seed=seed, **bonus).regret.sum() for seed in range(1, 11)]
    assert ends.most["10 other seeds"] == pytest.approx(max(others))
    viewer.click("Lower the bonus")
    viewer.sees("About right")


def test_choices_on_live_are_kept_and_explained(server, visit):
    viewer = visit(server + "?v=3&env=fishing&resolution=8&episodes=20&episode=5&context=0")
    viewer.sees("Inside episode 5, supposing weather")
    viewer.sees("Paint the fish")
    viewer.page.get_by_text("Hide the truth").click()
    expect(viewer.page.get_by_role("button", name="Paint the fish")).to_be_hidden()
    viewer.choose("Function class", "Table per context")
    expect(viewer.field("Resolution")).to_have_count(0)
    viewer.choose("Function class", "Linear class")
    expect(viewer.field("Resolution")).to_have_value("8")
    viewer.choose("Race against", "Greedy")
    viewer.sees(re.compile("UC³RL: It.* Greedy: It"))
    viewer.click("End the race")
    expect(viewer.card("rival-world")).to_be_hidden()


def test_a_heavy_neighbour_does_not_hold_up_a_class(server, visit):
    heavy = visit(server + "?v=3&env=sailing&size=25&resolution=16&agent=uc3rl")
    heavy.sees("Episodes, T")
    viewer = visit(server + "?v=3&env=lock&seed=77")
    viewer.reaches(3)
    assert heavy.episode < 100
