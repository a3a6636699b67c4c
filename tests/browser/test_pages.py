"""The other pages, driven as a user would."""

import re
import xml.etree.ElementTree as ET

import pytest
from playwright.sync_api import expect

from cmdp_core import Simulation, load_env
from tests.conftest import ROOT
from tests.helpers import HEADER


def test_environments(server, visit):
    viewer = visit(server + "environments")
    viewer.charts(2)
    viewer.choose("World", "Traffic")
    viewer.sees("C = 15.1")
    expect(viewer.page.get_by_role("combobox", name="Context", exact=True)).to_have_value("night")
    viewer.choose("Context", "rush hour")
    expect(viewer.page).to_have_url(re.compile("context=7"))
    table = viewer.download(viewer.page.get_by_role("button", name="Download as a table"))
    assert table.decode("utf-8-sig").startswith(HEADER)
    viewer.page.get_by_text("Open in Live").click()
    viewer.reaches(1)
    viewer.sees("Rush hour")
    expect(viewer.player).to_have_attribute("data-context", "7")


def test_an_upload_stays_text_and_stays_with_its_visitor(server, visit, tmp_path):
    labels = ("<b>x</b>", "$a$", "=1+1")
    rows = [
        f"{labels[0]},{s},{a},{to},1,{int(s == a)}"
        for s in labels
        for a, to in zip(labels, labels, strict=True)
    ]
    good = "\n".join([HEADER, *rows]).encode()
    viewer = visit(server + "environments?env=lock&horizon=3&candidates=5")
    page = viewer.page

    def states_are_text(where):
        assert where.rows("occupancy").state.unique().tolist() == [*labels[:2], "'=1+1"]
        assert set(labels[1:]) <= set(ET.fromstring(where.save("occupancy", "SVG")).itertext())
        expect(where.page.locator("b").filter(has_text=re.compile("^x$"))).to_have_count(0)

    viewer.upload("mine.csv", good)
    viewer.sees("Your own CMDP. Learners")
    expect(page).to_have_url(re.compile("env=table"))
    expect(viewer.card(0).locator(".ytick text")).to_have_text(list(reversed(labels)))
    viewer.upload("bad.csv", f"{HEADER}\n<b>x</b>,$a$ :smile: *z*,www.a.com,s,1.8,0".encode())
    alert = page.get_by_test_id("stAlertContentError")
    expect(alert).to_contain_text("sum to 1.8")
    assert "'<b>x</b>', state '$a$ :smile: *z*', action 'www.a.com'" in alert.inner_text()
    expect(alert.locator("a, em, .katex")).to_have_count(0)

    viewer.choose("Transitions to draw", "those of the optimal policy")
    viewer.choose("At step", "2")
    expect(page).to_have_url(re.compile("step=2"))
    expect(alert).to_be_visible()
    page.get_by_text("Open in Live").click()
    viewer.reaches(1)
    viewer.click("Pause")
    viewer.click("Line by line")
    page.get_by_text("Observe the context").click()
    viewer.sees("The context is “<b>x</b>”")
    viewer.go_to("Live")
    states_are_text(viewer)
    viewer.unfold("Learner settings")
    viewer.enter("Episodes, T", 5)
    viewer.sees("of 5")
    offline = visit(viewer.export(tmp_path / "run.html"))
    states_are_text(offline)
    offline.leave()
    stranger = visit(page.url)
    stranger.sees("a link cannot carry")
    stranger.leave()

    viewer.go_to("Theory")
    viewer.choose("World", "Your table: mine.csv")
    viewer.sees("the class 'linear' is fitted")


def test_a_table_of_costs_is_shown_in_its_units(server, visit):
    viewer, file = visit(server + "environments?env=lock"), ROOT / "examples/costs.csv"
    viewer.upload("costs.csv", file.read_bytes())
    viewer.sees("V* = -3.76")
    viewer.page.get_by_text("Open in Live").click()
    viewer.sees("Values are in your units")
    viewer.reaches(1)
    viewer.page.get_by_label("Scrubber").fill("40")
    viewer.rests_at(40)
    viewer.page.mouse.click(*viewer.point_at("occupancy", 0.25, 0.5))
    sim = Simulation(load_env(file), "uc3rl")
    episodes, bars = [sim.step() for _ in range(40)], viewer.rows("why")
    step, note = bars.step[0] - 1, viewer.card("why").locator(".cl-note").inner_text()
    (state,) = (at for at, name in enumerate(sim.env.states) if f"{name}, step" in note)
    optimistic = sim.env.original_value(episodes[-1].plan.q[step, state], sim.env.horizon - step)
    assert (bars.estimated_value + bars.bonus).tolist() == pytest.approx(optimistic, abs=1e-3)
    lost = viewer.rows("regret").query("series == 'UC³RL'")["Total regret (your units)"].iloc[-1]
    assert lost == pytest.approx(20 * sum(episode.regret for episode in episodes), rel=1e-5)


def test_theory(server, visit):
    viewer = visit(server + "theory?env=traffic&horizon=12&episodes=30")
    viewer.sees("Holds: 17, violated: 0, not applicable: 0")
    viewer.page.get_by_text("The symbols, and what the theorems assume").click()
    viewer.sees("Eluder dimension")
    viewer.charts(10)
    expect(viewer.page.locator(".katex-error")).to_have_count(0)
    for tab, words in (
        ("Bounds", "with this run's ridge"),
        ("Calculator", "Measured in the sidebar's world"),
        ("Slips in the papers", "Our reading"),
    ):
        viewer.page.get_by_text(tab, exact=True).click()
        viewer.sees(words)


def test_a_second_table_brings_its_own_horizon(server, visit):
    viewer = visit(server + "environments?env=lock")
    for horizon in (3, 5):
        viewer.upload(f"{horizon}.csv", f"{HEADER},horizon\nc,s,a,s,1,1,{horizon}".encode())
        viewer.sees(f"V* = {horizon}")
        viewer.page.get_by_role(
            "link", name="Live" if horizon == 5 else "Open in Live"
        ).first.click()
        slider = viewer.page.get_by_role("slider", name="Horizon, H")
        expect(slider).to_have_attribute("aria-valuetext", str(horizon))
        viewer.go_to("Environments")
        viewer.sees("Open in Live")
