"""The pictures of Live, driven as a user would."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from cmdp_core import Simulation, make_env, run

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def test_the_home_page_shows_the_sea_and_answers_questions(server, visit):
    viewer = visit(server, color_scheme="dark")  # and with motion
    page = viewer.page
    viewer.charts(2)
    for name in ("World", "Contexts", "Regret", "Bonus", "Why"):
        box = page.get_by_role("figure", name=re.compile(f"^{name}")).bounding_box()
        assert box["y"] + box["height"] <= 768
    page.get_by_label("Scrubber").fill("90")
    viewer.sees("Inside episode 90")

    sim = Simulation(make_env("sailing"), "uc3rl")
    for _ in range(89):
        sim.step()
    page.mouse.click(*viewer.point_at("contexts", 0.55, 0.5))
    viewer.sees("Suppose: ")
    wind = int(viewer.player.get_attribute("data-context"))
    bars, plan = viewer.rows("why"), sim.peek(wind)
    np.testing.assert_allclose(bars.estimated_value + bars.bonus, plan.q[0, 12], rtol=1e-5)
    mdp = sim.env.mdp(wind)
    lost = mdp.solve().value - mdp.evaluate(plan.policy)
    assert viewer.rows("contexts").regret[wind] == pytest.approx(lost, abs=1e-5)
    assert viewer.save("world", "PNG").startswith(b"\x89PNG")
    assert b"UC\xc2\xb3RL on Sailing" in viewer.save("contexts", "SVG")

    page.mouse.click(*viewer.point_at("world", 0.5, 0.3))
    expect(viewer.card("why").locator(".cl-note")).to_contain_text("1 north")
    page.get_by_label("View of the contexts").select_option(label="Regret")
    expect(page).to_have_url(re.compile(f"context={wind}.*look=map1"))
    assert page.locator(".cl-grid .main-svg").count() == 0  # out of view, they would slow each step
    page.get_by_text("Inside episode 90").evaluate("heading => heading.scrollIntoView()")
    viewer.charts(5)
    viewer.go_to("Theory")
    viewer.sees("Slips in the papers")
    page.go_back()
    expect(page.get_by_label("View of the contexts")).to_have_value("1")
    expect(viewer.player).to_have_attribute("data-context", str(wind))


def test_keys_and_links_follow_what_is_on_the_screen(server, visit):
    viewer = visit(server + "?env=lock&episode=5")
    page = viewer.page
    viewer.stands_at(5)
    page.get_by_text("No bonus", exact=True).click()
    expect(page).to_have_url(re.compile("dynamics_bonus=0&"))
    page.keyboard.press("ArrowRight")
    viewer.stands_at(6)
    viewer.click("Back")
    viewer.stands_at(5)
    page.keyboard.press(" ")
    viewer.reaches(7)
    viewer.click("Pause")
    viewer.field("Seed").fill("9")
    viewer.click("Copy link")
    viewer.sees("Copied")
    assert re.search("&seed=9.*dynamics_bonus=0&", page.evaluate("navigator.clipboard.readText()"))

    expect(page.get_by_role("button", name="Copy link")).to_be_visible()
    page.evaluate("navigator.clipboard.writeText = undefined")  # as over plain HTTP
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        viewer.click("Copy link")
    assert "seed=9" in asked.value.default_value
    assert page.get_by_text("Copied").count() == 0


def test_a_race_in_painted_waters(server, visit):
    viewer = visit(server + "?v=2&env=fishing&episodes=50&episode=50")
    page = viewer.page
    viewer.click("Paint the fish")
    page.mouse.click(*viewer.point_at("contexts", 0.2, 0.14))
    expect(page).to_have_url(re.compile("pattern=[0-9a-f]{64}"))
    viewer.choose("Race against", "Greedy")
    viewer.sees("World: Greedy")
    circle = make_env("fishing")
    env = make_env("fishing", pattern=re.search("pattern=(\\w+)", page.url)[1])
    before, after = (
        [one.mdp(c).rewards[0, 2, 1] > 0.5 for c in range(256)] for one in (circle, env)
    )
    added = env.prior.vectors[np.not_equal(before, after)]
    assert len(added) and (added * [-1, 1] > 0).all()  # in the north-west, where the click was
    page.get_by_label("Scrubber").fill("50")
    viewer.stands_at(50)
    totals = viewer.rows("regret").groupby("series")["Total regret"].last()
    for title, agent in (("UC³RL", "uc3rl"), ("Greedy", "greedy")):
        assert totals[title] == pytest.approx(run(env, agent, 50).regret.sum(), rel=1e-5)


def test_painting_starts_from_the_pattern_that_is_shown(server, visit):
    viewer = visit(server + "?v=3&env=fishing&episodes=5&episode=5")
    bits = "cmdpPlayers.live.stage.cards.contexts.bits"
    viewer.click("Paint the fish")
    viewer.page.mouse.click(*viewer.point_at("contexts", 0.2, 0.14))
    expect(viewer.page).to_have_url(re.compile("pattern=[0-9a-f]{64}"))
    expect(viewer.field("Where the fish are")).to_have_value("your own")
    viewer.choose("Where the fish are", "xor")
    xor = make_env("fishing", pattern="xor")
    fish = [bool(xor.mdp(c).rewards[0, 2, 1] > 0.5) for c in range(256)]
    viewer.page.wait_for_function(f"fish => String({bits}) === String(fish)", arg=fish)


def test_on_a_phone_a_swipe_over_a_chart_scrolls(server, visit):
    viewer = visit(server + "?env=lock&episode=9", **PHONE)
    viewer.charts(2)
    chart = viewer.card("regret")
    chart.scroll_into_view_if_needed()
    before = chart.bounding_box()
    assert before["x"] >= 0 and before["x"] + before["width"] <= 390
    touch = viewer.page.context.new_cdp_session(viewer.page)
    for kind, lift in (("Start", 0), ("Move", 30), ("Move", 60), ("Move", 90), ("End", 0)):
        points = [{"x": 200, "y": before["y"] + 170 - lift}] * (kind != "End")
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    viewer.page.wait_for_function(
        "([chart, y]) => chart.getBoundingClientRect().y < y - 40",
        arg=[chart.element_handle(), before["y"]],
    )
    expect(chart.get_by_text("Reset zoom")).to_be_hidden()


def test_an_export_that_would_take_long_shows_its_command(server, visit):
    viewer = visit(server + "?contexts=continuous&episodes=200000&episode=1")
    viewer.unfold("Take it away")
    viewer.click("Save as one HTML file")
    viewer.sees("This file would take")
    shown = viewer.page.get_by_role("dialog").locator("code").inner_text()
    assert shown.isascii() and shown.endswith("--out run.html")
