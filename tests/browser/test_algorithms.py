"""The Algorithms page, reached from Live, and in the static site."""

import re

from playwright.sync_api import expect

from cmdp_core.export import algorithms
from tests.browser.line import Line


def current(viewer):
    return viewer.page.get_by_role("figure", name="Algorithm").locator("[aria-current=step]")


def test_from_a_paused_run_to_its_box_and_the_three_side_by_side(server, visit):
    viewer = visit(server + "?v=4&env=sailing&episode=12&context=3")
    page = viewer.page
    viewer.rests_at(12)
    viewer.click("Line by line")
    viewer.sees("Episode 12 · wind to the south (−0.4, −1)")
    expect(current(viewer)).to_contain_text("Add bonuses")
    page.keyboard.press("ArrowRight")
    viewer.click("Next")
    expect(page).to_have_url(re.compile(r"line=9\b"))
    page.reload()
    expect(current(viewer)).to_contain_text("Plan in it")

    arithmetic = page.locator(".cl-arithmetic")
    before = arithmetic.inner_text()
    page.get_by_role("slider", name="Bonus").press("ArrowRight")
    expect(arithmetic).not_to_have_text(before, use_inner_text=True)
    expect(current(viewer)).to_contain_text("Plan in it")
    viewer.sees("Episode 12 · ")
    page.mouse.click(*viewer.point_at("step", 0.25, 0.33))
    expect(arithmetic).to_contain_text("“1 north” at step")
    assert "Plan in it" in viewer.save("step", "SVG").decode()

    page.get_by_text("Three side by side").click()
    expect(page.get_by_role("figure", name="Bonus over contexts")).to_have_count(3)
    page.mouse.click(*viewer.point_at("model", 0.7, 0.5))
    expect(page).to_have_url(re.compile("served=[01]{121}"))


def test_a_request_of_the_player_does_not_cross_the_way_to_the_box(server, visit):
    viewer = visit("about:blank")
    line = Line(viewer.page)
    viewer.page.goto(server + "?v=4&env=sailing&seed=7&episode=300")
    viewer.rests_at(300)
    with line.holding_replies():  # so that the browser has not heard of the new page
        viewer.page.evaluate("""P = cmdpPlayers.live; P.inspect();
            setTimeout(() => { P.told = P.pending = null; P.sync() }, 60)""")
        viewer.page.wait_for_timeout(500)
    viewer.sees("Episode 300 · ")


def test_both_views_without_a_server(visit, tmp_path):
    (file := tmp_path / "algorithms.html").write_text(algorithms.page(), "utf-8")
    viewer = visit(file.as_uri() + "?agent=linear-ii&line=15")
    expect(current(viewer)).to_contain_text("start anew")
    viewer.page.keyboard.press("ArrowRight")
    expect(viewer.page).to_have_url(re.compile("line=16&step=1"))
    viewer.click("Three side by side")
    viewer.click("All")
    viewer.sees("10 trajectories, 55 steps")
    expect(viewer.page.get_by_text("elsewhere")).to_have_count(0)
