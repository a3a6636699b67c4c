"""The Live page, driven as a user would."""

import re
import runpy

import numpy as np
import pytest
from playwright.sync_api import expect

from cmdp_core import Simulation, make_env, run
from cmdp_ui.server import opening
from tests.browser.driver import serve
from tests.browser.line import Line
from tests.conftest import ROOT

PANELS = ("Occupancy", "Policy by context", "Regret", "Bonus decay")
CONTROLS = """() => [...document.querySelectorAll(
    'a[href], button, input, select, summary, [role=slider], [role=radio]')].filter(control => {
  const box = control.getBoundingClientRect();
  return control.checkVisibility() && box.width && box.bottom > 0 && box.top < innerHeight;
}).length"""
PIXELS = """() => [...document.querySelectorAll('.cl-stage > :not([hidden]) canvas')]
  .map(canvas => canvas.toDataURL())"""


def totals(viewer, series="UC³RL"):
    """A curve of total regret, as Save gives it."""
    rows = viewer.rows("regret")
    return rows[rows.series == series]["Total regret"].to_numpy()


def test_the_first_screen(server, visit):
    viewer = visit(server, color_scheme="dark")  # and with motion
    page = viewer.page
    viewer.sees("Learner settings")
    viewer.reaches(2)
    before = page.evaluate(PIXELS)
    assert page.evaluate(CONTROLS) <= 36
    expect(page.get_by_role("figure")).to_have_count(4)
    for name in PANELS:
        box = page.get_by_role("figure", name=re.compile(f"^{name}")).bounding_box()
        assert box["width"] >= 300 and box["height"] >= 240
        assert box["x"] + box["width"] <= 1366 and box["y"] + box["height"] <= 768
    viewer.reaches(viewer.episode + 4)
    page.wait_for_function(f"old => ({PIXELS})().every((now, at) => now !== old[at])", arg=before)
    expect(page.get_by_text("After 1,000 episodes")).to_have_count(0)
    viewer.menu("regret").get_by_text("Diagnose the run").click()
    viewer.sees("About right")


def test_play_pause_step_scrub_and_change_a_bonus(server, visit):
    viewer, agent = visit(server + "?env=riverswim&episode=1"), "linear-ii"
    page = viewer.page
    viewer.pick(None, "Speed", "4×")
    page.get_by_text("Model II", exact=True).first.click()
    expect(page).to_have_url(re.compile(f"agent={agent}"))
    viewer.sees("trajectories spent")
    viewer.click("Play")
    viewer.reaches(4)
    viewer.click("Pause")
    paused = viewer.episode
    viewer.rests_at(paused)
    viewer.click("Step")
    viewer.stands_at(paused + 1)

    page.get_by_label("Scrubber").fill("777")
    viewer.stands_at(777)
    page.keyboard.press("ArrowRight")
    viewer.stands_at(778)
    viewer.rests_at(778)
    env = make_env("riverswim")
    expected = run(env, agent)[:778]
    shown = totals(viewer, "Linear Model II")
    np.testing.assert_allclose(shown, expected.cumulative_regret, rtol=1e-5, atol=1e-9)
    bonuses = viewer.rows("bonus").query("series == 'dynamics'").bonus
    np.testing.assert_allclose(bonuses, expected.dynamics_bonus_mean, rtol=1e-5)

    viewer.pick("occupancy", "Context", "flood")
    expect(viewer.player).to_have_attribute("data-context", "7")
    sim = Simulation(env, agent)
    for _ in range(777):
        sim.step()
    occupancy = env.mdp(7).occupancy(sim.peek(7).policy).sum(axis=2)

    def learners(measure):
        return viewer.rows("occupancy").query("policy != 'Optimal'")[measure]

    np.testing.assert_allclose(learners("visits"), occupancy.sum(axis=0), atol=1e-5)
    viewer.menu("occupancy").get_by_label("Step").fill("3")
    np.testing.assert_allclose(learners("probability"), occupancy[2], atol=1e-6)
    viewer.pick("occupancy", "Show", "Occupancy, step by state")
    viewer.sees("at each step")
    np.testing.assert_allclose(learners("probability"), occupancy.T.ravel(), atol=1e-6)

    before = viewer.player.get_attribute("data-run")
    page.get_by_role("slider", name="Bonus").press("ArrowRight")
    expect(viewer.player).not_to_have_attribute("data-run", before)
    viewer.stands_at(778)
    assert totals(viewer, "Linear Model II")[-1] != pytest.approx(shown[-1])
    assert totals(viewer, "previous run")[-1] == pytest.approx(shown[-1], rel=1e-5)
    before = viewer.rows("bonus").query("series == 'previous run'").bonus
    np.testing.assert_allclose(before, bonuses, rtol=1e-6)
    viewer.click("Play")
    viewer.reaches(790)


def test_zoom_is_kept_and_every_view_draws(server, visit):
    viewer = visit(server + "?env=traffic&episodes=100&episode=60")
    page = viewer.page
    viewer.rests_at(60)
    page.mouse.move(*viewer.point_at("regret", 0.2, 0.2))
    page.mouse.down()
    page.mouse.move(*viewer.point_at("regret", 0.4, 0.6), steps=2)
    page.mouse.up()
    viewer.click("Step")
    viewer.stands_at(61)
    assert b">0</text>" not in viewer.save("regret", "SVG")
    viewer.click("Reset zoom")
    assert b">0</text>" in viewer.save("regret", "SVG")

    for chart, label in (
        ("bonus", "Map of"),
        *((one, "Show") for one in ("regret", "policy", "occupancy")),
    ):
        picker, seen = viewer.menu(chart).get_by_label(label, exact=True), []
        for option in picker.locator("option").all_inner_texts():
            picker.select_option(label=option)
            drawn = page.wait_for_function(
                "([c, seen]) => !seen.includes(c.toDataURL()) && c.toDataURL()",
                arg=[viewer.card(chart).locator("canvas").element_handle(), seen],
            )
            seen.append(drawn.json_value())
        page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("look=actions-estimate-error-dynamicsbonus"))


def test_a_bad_link_or_entry_gets_a_message(server, visit):
    viewer = visit(server + "?horizon=0&reward_bonus=nan&agent=uc3rl&seed=5&episode=1")
    page = viewer.page
    viewer.sees("horizon = '0' is not allowed")
    viewer.sees("reward_bonus = 'nan' is not allowed")
    page.get_by_role("slider", name="Horizon, H").press("ArrowLeft")
    expect(page).to_have_url(re.compile("horizon=11.*&seed=5"))
    viewer.unfold("World settings")
    viewer.enter("Any horizon", 5000)
    viewer.sees("The previous settings stay")
    expect(viewer.field("Any horizon")).to_have_value("11")
    page.get_by_text("Paper", exact=True).click()
    viewer.sees("at their caps")
    page.reload()
    viewer.reaches(1)
    viewer.click("Pause")
    viewer.sees("at their caps")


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
    expect(viewer.page).to_have_url(re.compile(r"riverswim.*dynamics_bonus=1&.*coverage=1\b"))
    viewer.unfold("Learner settings")
    viewer.choose("Function class", "Linear class")
    expect(viewer.page).to_have_url(re.compile("oracle=linear"))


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
    viewer.unfold("Learner settings")
    viewer.enter("Seed", 3)
    expect(viewer.page).to_have_url(re.compile("&seed=3"))
    viewer.page.go_back()
    expect(viewer.field("Seed")).to_have_value("2")
    viewer.page.go_back()
    expect(viewer.page.get_by_role("heading", name="Sailing")).to_be_visible()
    viewer.page.go_back()
    viewer.sees("each has its own code")
    expect(viewer.page).to_have_url(re.compile(r"/\?v=\d&env=lock.*&seed=2"))


def test_sharing(server, visit, tmp_path):
    viewer = visit(server + "?v=3&env=lock&episodes=60&episode=41&context=3&look=heat1")
    page = viewer.page
    viewer.stands_at(41)
    viewer.click("Step")
    viewer.stands_at(42)
    occupancy, shown = viewer.rows("occupancy"), totals(viewer)
    assert occupancy.settings[0].startswith("UC³RL on Combination lock: horizon = 8")
    assert viewer.save("occupancy", "PNG").startswith(b"\x89PNG")
    viewer.share("Copy link")
    viewer.sees("Copied")
    other = visit(page.evaluate("navigator.clipboard.readText()"))
    other.stands_at(42)
    assert other.rows("occupancy").equals(occupancy)
    other.leave()

    offline = visit(viewer.export(tmp_path / "run.html"))
    offline.reaches(1)
    offline.pick("occupancy", "Show", "Occupancy in the world")
    offline.page.get_by_label("Scrubber").fill("41")
    offline.stands_at(41)
    assert totals(offline) == pytest.approx(shown[:41])
    slider = offline.page.get_by_label("Bonus", exact=True)
    slider.fill("0")
    assert b"The bonus is 0" in offline.save("bonus", "SVG")
    expected = run(make_env("lock"), "greedy", 60).cumulative_regret[40]
    assert totals(offline)[-1] == pytest.approx(expected, rel=1e-5)
    offline.page.keyboard.press("ArrowRight")
    offline.stands_at(42)

    viewer.share("Show the code")
    viewer.sees("from cmdp_core import")


def test_presenting(server, visit, tmp_path):
    viewer = visit(server + "?v=3&env=sailing&size=3&episode=9&episodes=12")
    page = viewer.page
    viewer.sees("overlap with optimal")
    viewer.unfold("World settings")
    page.get_by_text("Hide the truth").click()
    expect(page.get_by_text("overlap with optimal")).to_have_count(0)
    for chart in ("occupancy", "policy"):
        assert set(viewer.rows(chart).policy) == {"UC³RL"}
    offline = visit(viewer.export(tmp_path / "run.html"))
    offline.reaches(1)
    assert set(offline.rows("policy").policy) == {"UC³RL"}
    offline.page.get_by_label("Hide the truth").click()
    offline.sees("overlap with optimal")
    offline.leave()

    viewer.click("Present")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    viewer.stands_at(9)
    for name in PANELS[:3]:
        viewer.click(name)
    expect(page.get_by_role("figure")).to_have_accessible_name(re.compile("^Bonus decay"))
    page.get_by_role("radio", name="Model I", exact=True).click()
    viewer.sees("it tends to 1/√n")
    page.get_by_role("slider", name="Bonus").press("ArrowRight")
    expect(page).to_have_url(re.compile("reward_bonus=.*look=bonus"))
    page.get_by_role("slider", name="Horizon, H").press("Home")
    viewer.sees("With a horizon of 1, no reward can be reached")
    box = viewer.card("bonus").bounding_box()
    assert box["y"] + box["height"] <= 768


# A plug-in that holds the compiler up until the test lets it go on.
HELD_COMPILER = """
import pathlib, time
from numba.core import event
from cmdp_core import UC3RL

class Held(UC3RL):
    name = "held"

class Hold(event.Listener):
    def on_start(self, _):
        pass

    def on_end(self, _):
        while not pathlib.Path({signal!r}).exists():
            time.sleep(0.05)

event.register("numba:compile", Hold())
"""


def test_the_very_first_start_plays_while_it_compiles_and_then_goes_on(visit, tmp_path):
    plugin, go_on = tmp_path / "held.py", tmp_path / "go-on"
    plugin.write_text(HELD_COMPILER.format(signal=str(go_on)))
    with serve("--plugin", plugin, env={"NUMBA_CACHE_DIR": str(tmp_path)}) as (url, _):
        viewer = visit(url)
        viewer.reaches(2)
        viewer.sees("The very first start compiles")
        expect(viewer.page.get_by_role("slider", name="Bonus")).to_be_visible()
        go_on.touch()
        past_the_recording = opening.EPISODES + 40
        viewer.page.get_by_label("Scrubber").fill(str(past_the_recording))
        viewer.rests_at(past_the_recording)
        expect(viewer.page.get_by_text("The very first start compiles")).to_be_hidden()
        viewer.leave()


def test_a_fresh_server_with_plug_ins_and_a_restart(visit):
    plugins = [f"--plugin={ROOT}/examples/my_{name}.py" for name in ("agent", "env", "oracle")]
    link = "?env=corridor&agent=counting&oracle=nearby&width=0.5&episodes=200"
    with serve(*plugins) as (url, _):
        viewer = visit(url + "environments?env=corridor")  # a deep link, which skips app.py
        viewer.sees("Waiting earns a little")
        expect(viewer.page.get_by_role("link", name="Lessons")).to_be_visible()
        viewer.page.goto(url + link)
        viewer.page.get_by_label("Scrubber").fill("5")
        viewer.rests_at(5)
        viewer.click("Line by line")
        viewer.page.get_by_text("Estimate the rewards.").click()
        viewer.sees("Its model (nearby samples)")
        viewer.go_to("Live")
        viewer.rests_at(5)
        # After a run of the whole page, Streamlit does not run it again when it reconnects.
        viewer.page.wait_for_function("!cmdpPlayers.live.pending")
        viewer.click("Present")
        viewer.sees("Leave")
    with serve(*plugins, port=int(url.split(":")[2].strip("/"))):
        viewer.page.get_by_label("Scrubber").fill("123")
        viewer.stands_at(123)
        found = viewer.rows("regret")["Total regret"].iloc[-1]
        viewer.errors.clear()  # the browser rightly complained while the server was down
        viewer.leave()
    agent, env, oracle = (
        runpy.run_path(ROOT / f"examples/my_{file}.py")[name]
        for file, name in (("agent", "Counting"), ("env", "Corridor"), ("oracle", "Nearby"))
    )
    expected = run(env(), agent, 200, oracle=oracle, width=0.5).cumulative_regret[122]
    assert found == pytest.approx(expected, rel=1e-5)


def test_no_change_is_lost_while_the_player_keeps_asking(server, visit):
    viewer = visit(server + "?env=riverswim")
    viewer.reaches(1)
    viewer.page.evaluate("P = cmdpPlayers.live; setInterval(() => { P.told = null; P.sync() }, 20)")
    links = {"Paper": "dynamics_bonus=1", "No bonus": "dynamics_bonus=0", "Tuned": "riverswim$"}
    for preset in (*links, "Paper"):
        viewer.page.get_by_text(preset, exact=True).click()
        expect(viewer.page).to_have_url(re.compile(links[preset]))
    # A click in the same tick as a request travels with it, and so reruns only the player.
    share = viewer.page.get_by_test_id("stPopoverButton").filter(has_text="Share")
    share.evaluate("button => { P.told = P.pending = null; P.sync(); button.click() }")
    viewer.sees("Show the code")


def test_a_late_request_does_not_undo_a_change(server, visit):
    """The player asks before the browser has heard that the preset no longer holds."""
    viewer = visit("about:blank")
    line = Line(viewer.page)
    viewer.page.goto(server + "?episode=5")
    viewer.rests_at(5)
    viewer.unfold("Learner settings")
    viewer.sees("In episode 1:")
    with line.holding_replies():
        viewer.page.get_by_role("slider", name="Dynamics bonus").press("ArrowRight")
        line.await_reply(b"In episode 1:")
        viewer.page.wait_for_timeout(300)
        viewer.click("Step")
        viewer.page.wait_for_timeout(1000)
    viewer.rests_at(6)
    expect(viewer.page).to_have_url(re.compile("dynamics_bonus=0.0003"))


def test_a_run_goes_on_after_a_dropped_connection(server, visit):
    viewer = visit("about:blank")
    line = Line(viewer.page)
    viewer.page.goto(server + "?env=lock&seed=6&episodes=5000&episode=7")
    viewer.rests_at(7)
    line.drop()
    viewer.page.get_by_label("Scrubber").fill("1234")
    viewer.rests_at(1234)
    assert line.connections == 2
    expected = run(make_env("lock"), "uc3rl", 5000, 6).cumulative_regret[1233]
    assert totals(viewer)[-1] == pytest.approx(expected, rel=1e-5)
    viewer.errors.clear()  # Streamlit rightly complained while the line was down


def test_a_student_fails_both_ways_and_mends_each(server, visit):
    viewer = visit(server + "?v=3&env=riverswim&episode=1000")
    page = viewer.page

    def ends_with(words, change):
        before = viewer.player.get_attribute("data-run")
        change()
        expect(viewer.player).not_to_have_attribute("data-run", before)
        page.get_by_label("Scrubber").fill("1000")
        viewer.sees(words)

    viewer.sees("About right")
    ends_with("Too timid", page.get_by_text("No bonus", exact=True).click)
    ends_with("About right", lambda: viewer.click("Raise the bonus"))

    page.get_by_role("button", name="What does this do?").first.click()
    viewer.sees("3 seeds at each value")
    points = page.locator("[class*=st-key-curve-] .point")
    box = points.nth(points.count() - 2).bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    ends_with("Too curious", lambda: page.mouse.click(*middle))
    expect(page).to_have_url(re.compile("reward_bonus=0.001&dynamics_bonus=0.001"))
    page.keyboard.press("Escape")
    viewer.menu("regret").get_by_label("Was it luck?").check()
    page.wait_for_function("cmdpPlayers.live.luck?.name === '10 other seeds'")
    ends = viewer.rows("regret").groupby("series").last()
    river, bonus = make_env("riverswim"), {"reward_bonus": 1e-3, "dynamics_bonus": 1e-3}
    own = run(river, "uc3rl", split=True, **bonus)
    assert ends["Total regret"]["exploring"] == pytest.approx(own.regret_exploring.sum(), rel=1e-4)
    others = [run(river, "uc3rl", seed=seed, **bonus).regret.sum() for seed in range(1, 11)]
    assert ends.most["10 other seeds"] == pytest.approx(max(others))
    ends_with("About right", lambda: viewer.click("Lower the bonus"))


def test_choices_on_live_are_kept_and_explained(server, visit):
    viewer = visit(server + "?v=3&env=fishing&resolution=8&episodes=20&episode=5&context=0")
    viewer.sees("Suppose: weather")
    viewer.unfold("Learner settings")
    viewer.choose("Function class", "Table per context")
    expect(viewer.field("Resolution")).to_have_count(0)
    viewer.choose("Function class", "Linear class")
    expect(viewer.field("Resolution")).to_have_value("8")
    viewer.page.get_by_role("button", name="What does this do?").last.click()
    sheet = viewer.page.get_by_test_id("stPopoverBody")
    expect(sheet.locator(".point").first).to_be_visible()
    expect(sheet).to_be_in_viewport(ratio=1)


def test_a_heavy_neighbour_does_not_hold_up_a_class(server, visit):
    heavy = visit(server + "?v=3&env=sailing&size=25&resolution=16&agent=uc3rl")
    heavy.sees("Learner settings")
    viewer = visit(server + "?v=3&env=lock&seed=77")
    viewer.reaches(3)
    assert heavy.episode < 100
