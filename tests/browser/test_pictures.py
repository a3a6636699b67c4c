"""The pictures of Live, driven as a user would."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from cmdp_core import Simulation, make_env, run

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def test_clicks_in_the_pictures_ask_about_a_context_and_a_state(server, visit):
    viewer = visit(server + "?v=4&env=sailing&episode=90")
    page = viewer.page
    viewer.rests_at(90)
    sim = Simulation(make_env("sailing"), "uc3rl")
    for _ in range(89):
        sim.step()

    page.mouse.click(*viewer.point_at("policy", 0.3, 0.4))
    viewer.sees("Suppose: ")
    wind = int(viewer.player.get_attribute("data-context"))
    mdp, plan = sim.env.mdp(wind), sim.peek(wind)
    lost = mdp.solve().value - mdp.evaluate(plan.policy)
    assert viewer.rows("policy").regret[wind] == pytest.approx(lost, abs=1e-5)
    assert "UC³RL on Sailing" in viewer.save("policy", "SVG").decode()

    page.mouse.click(*viewer.point_at("occupancy", 0.22, 0.37))
    expect(viewer.card("why").locator(".cl-note")).to_contain_text("1 north, step")
    bars = viewer.rows("why")
    np.testing.assert_allclose(bars.estimated_value + bars.bonus, plan.q[bars.step[0] - 1, 7], 1e-5)
    viewer.click("Close")
    viewer.pick("policy", "Show", "Its regret")
    expect(page).to_have_url(re.compile(f"context={wind}.*look=loss"))
    viewer.go_to("Environments")
    viewer.sees("Open in Live")
    page.go_back()
    viewer.sees("The regret of one episode in each wind")
    expect(viewer.player).to_have_attribute("data-context", str(wind))


def test_in_a_hostile_race_each_learner_has_its_own_context_and_diagnosis(server, visit):
    link = "?v=3&env=sailing&size=3&order=hostile&race=linear-i&episodes=30&episode=30"
    viewer = visit(server + link)
    viewer.sees("UC³RL, after 30 episodes")
    viewer.sees("Linear Model I, after 30 episodes")
    expect(viewer.card("bonus").locator(".cl-note")).to_contain_text("UC³RL")
    contexts, env = (
        viewer.rows("occupancy").groupby("policy").context.first(),
        make_env("sailing", size=3),
    )
    for title, agent in (("UC³RL", "uc3rl"), ("Linear Model I", "linear-i")):
        wind = env.context_labels[run(env, agent, 30, order="hostile").context.iloc[-1]]
        assert contexts[title] == wind
        viewer.sees(f"{title} meets {wind}")


def test_keys_and_links_follow_what_is_on_the_screen(server, visit):
    viewer = visit(server + "?env=lock&episode=5")
    page = viewer.page
    viewer.stands_at(5)
    page.get_by_text("No bonus", exact=True).click()
    expect(page).to_have_url(re.compile("dynamics_bonus=0"))
    page.keyboard.press("ArrowRight")
    viewer.stands_at(6)
    viewer.click("Back")
    viewer.stands_at(5)
    page.keyboard.press(" ")
    viewer.reaches(7)
    viewer.click("Pause")
    viewer.unfold("Learner settings")
    viewer.field("Seed").fill("9")
    viewer.share("Copy link")
    viewer.sees("Copied")
    assert re.search("&seed=9.*dynamics_bonus=0", page.evaluate("navigator.clipboard.readText()"))

    expect(page.get_by_role("button", name="Copy link")).to_be_visible()
    page.evaluate("navigator.clipboard.writeText = undefined")  # as over plain HTTP
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        viewer.share("Copy link")
    assert "seed=9" in asked.value.default_value
    assert page.get_by_text("Copied").count() == 0


def test_a_race_in_painted_waters(server, visit):
    viewer = visit(server + "?v=2&env=fishing&episodes=50&episode=50")
    page = viewer.page
    viewer.stands_at(50)
    viewer.menu("policy").get_by_text("Paint the fish").click()
    page.mouse.click(*viewer.point_at("policy", 0.13, 0.25))
    expect(page).to_have_url(re.compile("pattern=[0-9a-f]{64}"))
    viewer.unfold("Race")
    viewer.choose("Race against", "Greedy")
    viewer.sees(re.compile("UC³RL: It.*Greedy: It", re.S))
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
    bits = "cmdpPlayers.live.stage.cards.policy.fish"
    viewer.stands_at(5)
    viewer.menu("policy").get_by_text("Paint the fish").click()
    viewer.page.mouse.click(*viewer.point_at("policy", 0.13, 0.25))
    expect(viewer.page).to_have_url(re.compile("pattern=[0-9a-f]{64}"))
    viewer.unfold("World settings")
    expect(viewer.field("Where the fish are")).to_have_value("your own")
    viewer.choose("Where the fish are", "xor")
    xor = make_env("fishing", pattern="xor")
    fish = [bool(xor.mdp(c).rewards[0, 2, 1] > 0.5) for c in range(256)]
    viewer.page.wait_for_function(f"fish => String({bits}) === String(fish)", arg=fish)


def test_on_a_phone_a_swipe_over_a_chart_scrolls(server, visit):
    viewer = visit(server + "?env=lock&episode=9", **PHONE)
    viewer.stands_at(9)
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
    viewer.share("Save as one HTML file")
    viewer.sees("This file would take")
    shown = viewer.page.get_by_role("dialog").locator("code").inner_text()
    assert shown.isascii() and shown.endswith("--out run.html")
