"""Compare and Sweep, driven as a user would."""

import io
import json
import re
import tomllib
import xml.etree.ElementTree as ET

import pandas as pd
import pytest
from playwright.sync_api import expect

from cmdp_core import run_experiment
from cmdp_core.envs.assumptions import coverage
from cmdp_core.experiments.files import from_mapping

LEGEND_FITS = """p => {
  const [plot, items] = [p.getBoundingClientRect(), [...p.querySelectorAll('.legendtext')]];
  const boxes = items.map(item => item.getBoundingClientRect());
  const inside = b => b.left >= plot.left && b.right <= plot.right && b.bottom <= plot.bottom;
  const apart = boxes.every((b, i) => !i || b.top >= boxes[i - 1].bottom - 1);
  const scrolls = Number(p.querySelector('.legend .scrollbar').getAttribute('height')) > 0;
  return boxes.every(inside) && apart && !scrolls ? items.length : 0;
}"""


def test_compare_downloads_and_reopens(server, visit):
    viewer = visit(server + "compare?agents=linear-ii,greedy&seeds=3&episodes=50")
    page = viewer.page
    viewer.sees("6 runs finished")
    viewer.sees("An episode of Linear Model II is H = 12 trajectories")
    viewer.charts(2)

    def download(name):
        return viewer.download(page.get_by_role("button", name=name))

    summary = pd.read_csv(io.BytesIO(download("Summary (CSV)")))
    pd.testing.assert_frame_equal(
        summary, run_experiment(tomllib.loads(download("Config").decode())).summary
    )
    assert viewer.plot(0, "p.data.at(-2).y.at(-1)") == pytest.approx(
        summary.total_regret[3:].mean()
    )
    saved = json.loads(download("Results (JSON)"))
    single = saved.pop("view")["single"]  # which the command line's results lack

    viewer.choose("Horizontal axis", "Trajectories")
    page.wait_for_function("document.querySelector('.cl-plot').data[0].x.at(-1) === 600")
    times = page.locator(".cl-table td:last-child").all_inner_texts()
    viewer.choose("Vertical axis", "Average gap over contexts")
    expect(viewer.card(0).locator(".cl-title")).to_have_text("Average gap over contexts")
    viewer.sees("6 runs finished")
    expect(page.locator(".cl-table td:last-child")).to_have_text(times)
    viewer.choose("Baseline", "Linear Model II")
    viewer.unfold("Agent settings")
    viewer.click("Add a variant")
    viewer.sees("9 runs finished")
    viewer.enter("Ridge, γ", 0.5)
    viewer.sees("ridge=0.5")
    baseline = page.get_by_role("combobox", name="Baseline")
    expect(baseline).to_have_value("Linear Model II")
    page.set_viewport_size({"width": 1100, "height": 768})
    expect(page.get_by_role("button", name="Config (TOML)")).to_be_in_viewport(ratio=1)
    viewer.enter("Seeds", 1)
    viewer.sees("One seed gives no band")

    viewer.unfold("Open saved results")
    viewer.upload("results.json", json.dumps(saved).encode())
    viewer.sees("6 saved runs")
    viewer.sees("Means of 3 seeds")
    viewer.sees("name = riverswim")
    assert viewer.plot(0, "p.data.at(-1).y.at(-1)") == pytest.approx(50 * single)
    expect(viewer.field("Seeds")).to_have_count(0)
    expect(page.get_by_role("combobox", name="Vertical axis")).to_have_count(0)
    viewer.go_to("Lessons")
    viewer.sees("Take the helm")
    page.go_back()
    viewer.sees("6 saved runs")
    viewer.click("Close the saved results")
    viewer.sees("3 runs finished")
    viewer.choose("More worlds", "Combination lock")
    viewer.sees("6 runs finished")
    expect(page.locator(".cl-table th")).to_have_text(["Agent", "riverswim", "lock"])
    expect(baseline).to_have_count(0)


def test_each_world_keeps_its_settings_and_has_its_own_coverage(server, visit):
    link = "compare?env=lock&agents=linear-ii&seeds=1&episodes=5&w2.env=traffic&w2.horizon=4"
    viewer = visit(server + link)
    viewer.sees("2 runs finished")
    viewer.unfold("Agent settings")
    viewer.page.get_by_text("Paper", exact=True).click()
    expect(viewer.page).to_have_url(re.compile("w2.1.coverage"))
    viewer.choose("More worlds", "Random")
    viewer.sees("3 runs finished")
    viewer.page.keyboard.press("Escape")
    config = viewer.download(viewer.page.get_by_role("button", name="Config"))
    parts = from_mapping(tomllib.loads(config.decode())).parts
    assert [part.env.size.horizon for part in parts] == [8, 4, 6]
    own = [coverage(part.env.build()).constant or 1 for part in parts]
    assert [part.agents["linear-ii"].params.coverage for part in parts] == pytest.approx(own)
    assert len(set(own)) == 3
    viewer.page.set_viewport_size({"width": 390, "height": 780})
    viewer.page.wait_for_function(
        "document.querySelector('.cl-table').getBoundingClientRect().right <= 390"
    )


def test_long_work_stays_stopped_and_outlives_a_worker(served, visit):
    url, process = served
    viewer = visit(url + "compare?agents=uc3rl,uniform&seeds=2500")
    viewer.sees("of 5,000 runs")
    viewer.charts(2)
    for child in process.children(recursive=True):
        if child.nice() > process.nice():
            child.kill()
    viewer.sees("A worker process ended unexpectedly")
    viewer.click("Resume")
    viewer.click("Stop")
    viewer.sees(re.compile("Stopped after .* of 2,500 seeds"))
    viewer.enter("Seeds", 2400)
    viewer.sees(re.compile("Stopped after .* of 2,400 seeds"))
    viewer.enter("Seeds", 9000)
    viewer.sees("cmdp-lab run")


def test_twelve_long_labels_fit_the_legend(server, visit, tmp_path):
    labels = [f"A rather long description of the setting number {n}" for n in range(1, 13)]
    query = "&".join(f"{n}.label={label}" for n, label in enumerate(labels, 1))
    viewer = visit(f"{server}compare?seeds=2&episodes=20&agents={','.join(['uc3rl'] * 12)}&{query}")
    viewer.sees("24 runs finished")
    expect(viewer.card(0).locator(".legendtext")).to_have_count(13)  # and the single policy
    assert viewer.card(0).locator(".cl-plot").evaluate(LEGEND_FITS) == 13
    picture = " ".join(ET.fromstring(viewer.save("0", "SVG")).itertext())
    assert " ".join(picture.split()).count("reward_bonus =") == 12  # the whole of a long stamp

    agents = [{"name": "uc3rl", "label": label} for label in labels]
    run_experiment(
        {"seeds": 2, "episodes": 20, "env": {"name": "lock"}, "agents": agents}, tmp_path
    )
    report = visit((tmp_path / "report.html").as_uri(), offline=True)
    report.charts(2)
    assert report.card(0).locator(".cl-plot").evaluate(LEGEND_FITS) == 12


def test_a_sweep_and_a_click_on_its_point(server, visit):
    viewer = visit(server + "sweep?seeds=2&episodes=15")
    page = viewer.page
    viewer.sees("22 runs finished")
    viewer.choose("And also", "Horizon, H")
    viewer.sees("132 runs finished")
    viewer.sees("Theorem's exponent")
    viewer.sees("share of regret from exploring")
    viewer.choose("And also", "nothing else")
    viewer.sees("22 runs finished")
    viewer.enter("Seeds", 150)
    viewer.sees("of 1,650 runs")
    viewer.sees("to go")
    page.wait_for_function("document.querySelectorAll('.scatterlayer .point').length === 13")
    where = "document.querySelectorAll('.scatterlayer .point')[8].getBoundingClientRect()"
    box = page.evaluate(f"{where}.toJSON()")
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    viewer.reaches(1)
    expect(page).to_have_url(re.compile(r"episodes=15.*reward_bonus=0\.01&dynamics_bonus=0\.01"))
    page.go_back()
    expect(viewer.field("Seeds")).to_have_value("150")
    viewer.enter("Seeds", 2)
    viewer.sees("22 runs finished")

    page.get_by_text("Greedy", exact=True).click()
    viewer.sees("44 runs finished")
    page.get_by_test_id("stSidebar").get_by_text("UC³RL", exact=True).first.click()
    expect(page).to_have_url(re.compile("agents=greedy"))
    expect(viewer.field("Episodes, T")).to_have_count(0)
    viewer.sees("8 runs finished")
    viewer.choose("Sweep", "Horizon, H")
    viewer.sees("12 runs finished")
    viewer.choose("World", "Traffic")
    expect(page).to_have_url(re.compile("env=traffic.*sweep.env.horizon=5"))
    viewer.choose("World", "Sailing")
    viewer.choose("Sweep", "Wind strength")
    viewer.choose("Sweep", "Horizon, H")  # at 4, the boat cannot reach an island in time
    expect(page).to_have_url(re.compile("env=sailing.*sweep.env.horizon=6%2C10"))
