"""The other pages, driven as a user would."""

import io
import re
import tomllib

import pandas as pd
import pytest
from playwright.sync_api import expect

from cmdp_core import run_experiment
from cmdp_core.export import site
from cmdp_core.lessons.reader import lessons
from tests.browser.driver import serve
from tests.conftest import ROOT
from tests.helpers import HEADER

LEGEND_FITS = """p => {
  const [plot, items] = [p.getBoundingClientRect(), [...p.querySelectorAll('.legendtext')]];
  const boxes = items.map(item => item.getBoundingClientRect());
  const inside = b => b.left >= plot.left && b.right <= plot.right && b.bottom <= plot.bottom;
  const apart = boxes.every((b, i) => !i || b.top >= boxes[i - 1].bottom - 1);
  const scrolls = Number(p.querySelector('.legend .scrollbar').getAttribute('height')) > 0;
  return boxes.every(inside) && apart && !scrolls ? items.length : 0;
}"""


def test_a_deep_link_on_a_fresh_server_with_plug_ins(visit):
    plugins = [
        part for name in ("agent", "env") for part in ("--plugin", ROOT / f"examples/my_{name}.py")
    ]
    with serve(*plugins) as (url, _):
        viewer = visit(url + "compare?env=corridor&agents=counting,greedy&seeds=2&episodes=30")
        viewer.sees("4 runs finished")
        expect(viewer.page.get_by_role("link", name="Lessons")).to_be_visible()
        viewer.page.goto(url + "environments?env=corridor")
        viewer.sees("Waiting pays a little")
        viewer.page.goto(url + "?env=corridor&agent=counting&episode=5")
        viewer.sees("Inside episode 5")
        viewer.charts(4)


def test_environments(server, visit):
    viewer = visit(server + "environments")
    viewer.charts(3)
    viewer.choose("World", "Traffic")
    viewer.sees("C = 15.1")
    expect(viewer.page.get_by_role("combobox", name="Context", exact=True)).to_have_value("night")
    viewer.choose("Context", "rush hour")
    expect(viewer.page).to_have_url(re.compile("context=7"))
    table = viewer.download(viewer.page.get_by_role("button", name="Download as a table"))
    assert table.decode("utf-8-sig").startswith(HEADER)
    viewer.page.get_by_text("Open in Live").click()
    viewer.reaches(1)
    expect(viewer.player.get_by_label("Context", exact=True)).to_contain_text("rush hour")
    expect(viewer.player).to_have_attribute("data-context", "7")


def test_an_upload_stays_text_and_stays_with_its_visitor(server, visit, tmp_path):
    labels = ("<b>x</b>", "$a$", "=1+1")
    rows = [
        f"{labels[0]},{s},{a},{to},1,{int(s == a)}"
        for s in labels
        for a, to in zip(labels, labels, strict=True)
    ]
    good = "\n".join([HEADER, *rows]).encode()
    viewer = visit(server + "environments")
    page = viewer.page

    def upload(name, content):
        page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": content}
        )

    def labels_are_text(where, chart):
        ticks = where.card(chart).locator(".ytick text")
        expect(ticks).to_have_text(list(labels))
        expect(
            where.page.locator("b, tspan[style*=bold]").filter(has_text=re.compile("^x$"))
        ).to_have_count(0)

    upload("mine.csv", good)
    viewer.sees("Your own CMDP. The linear")
    labels_are_text(viewer, 1)
    upload("bad.csv", f"{HEADER}\n<b>x</b>,$a$ :smile: *z*,www.a.com,s,1.8,0".encode())
    alert = page.get_by_test_id("stAlertContentError")
    expect(alert).to_contain_text("sum to 1.8")
    assert "'<b>x</b>', state '$a$ :smile: *z*', action 'www.a.com'" in alert.inner_text().replace(
        "\u2060", ""
    )
    expect(alert.locator("a, em, .katex")).to_have_count(0)

    page.get_by_text("Open in Live").click()
    viewer.reaches(1)
    viewer.click("Pause")
    viewer.sees("The context is “<b>x</b>”")
    assert viewer.rows("world").state.tolist() == [*labels[:2], "'=1+1"]
    page.get_by_label("Panels").select_option(label="Heatmaps")
    labels_are_text(viewer, "current")
    assert pd.read_csv(io.BytesIO(viewer.save("current", "CSV"))).State.unique().tolist() == [
        *labels[:2],
        "'=1+1",
    ]
    assert b"&lt;b&gt;x&lt;/b&gt;" in viewer.save("current", "SVG").replace(
        b"&#60;", b"&lt;"
    ).replace(b"&#62;", b"&gt;")
    viewer.enter("Episodes, T", 5)
    viewer.sees("of 5")
    viewer.unfold("Take it away")
    offline = visit(viewer.export(tmp_path / "run.html"), offline=True)
    labels_are_text(offline, "current")
    offline.leave()
    stranger = visit(page.url)
    stranger.sees("a link cannot carry")
    stranger.leave()

    for title, done in (
        ("Theory", "Lemma 24"),
        ("Compare", "runs finished"),
        ("Sweep", "runs finished"),
    ):
        viewer.go_to(title)
        expect(page).to_have_url(re.compile(title.lower() + ".*env="))
        viewer.enter("Episodes, T", 20)
        expect(page).to_have_url(re.compile("episodes=20&"))
        viewer.choose("World", "Your table: mine.csv")
        expect(page).to_have_url(re.compile("env=table"))
        viewer.sees(done)


def test_compare_downloads_and_reopens(server, visit):
    viewer = visit(server + "compare?agents=linear-ii,greedy&seeds=3&episodes=50")
    page = viewer.page
    viewer.sees("6 runs finished")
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
    saved = download("Results (JSON)")

    viewer.choose("Across", "Trajectories")
    page.wait_for_function("document.querySelector('.cl-plot').data[0].x.at(-1) === 600")
    viewer.choose("Up", "Average gap over contexts")
    expect(viewer.card(0).locator(".cl-title")).to_have_text("Average gap over contexts")
    viewer.unfold("Agent settings")
    viewer.click("Add a variant")
    viewer.sees("9 runs finished")
    viewer.enter("Seeds", 1)
    viewer.sees("One seed gives no band")

    viewer.unfold("Open saved results")
    page.locator("input[type=file]").set_input_files(
        {"name": "results.json", "mimeType": "application/json", "buffer": saved}
    )
    viewer.sees("6 saved runs")
    viewer.sees("Means of 3 seeds")
    viewer.sees("name = riverswim")
    expect(page.get_by_label("Seeds", exact=True)).to_have_count(0)
    expect(page.get_by_role("combobox", name="Up")).to_be_disabled()


def test_long_work_asks_first_and_can_be_stopped(server, visit):
    viewer = visit(server + "compare?agents=uc3rl,greedy&seeds=2500")
    viewer.sees("These 5,000 runs will take about")
    viewer.click("Start")
    viewer.charts(2)
    viewer.click("Stop")
    viewer.sees("Stopped after")
    viewer.enter("Seeds", 9000)
    viewer.sees("cmdp-lab run")


def test_twelve_long_labels_fit_the_legend(server, visit, tmp_path):
    labels = [f"A rather long description of the setting number {n}" for n in range(1, 13)]
    query = "&".join(f"{n}.label={label}" for n, label in enumerate(labels, 1))
    viewer = visit(f"{server}compare?seeds=2&episodes=20&agents={','.join(['uc3rl'] * 12)}&{query}")
    viewer.sees("24 runs finished")
    expect(viewer.card(0).locator(".legendtext")).to_have_count(13)  # and the single policy
    assert viewer.card(0).locator(".cl-plot").evaluate(LEGEND_FITS) == 13
    assert b"number 12" in viewer.save(0, "SVG")

    agents = [{"name": "uc3rl", "label": label} for label in labels]
    run_experiment(
        {"seeds": 2, "episodes": 20, "env": {"name": "lock"}, "agents": agents}, tmp_path
    )
    report = visit((tmp_path / "report.html").as_uri(), offline=True)
    report.charts(2)
    assert report.card(0).locator(".cl-plot").evaluate(LEGEND_FITS) == 12


def test_a_sweep_and_a_click_on_its_point(server, visit):
    viewer = visit(server + "sweep?seeds=2&episodes=40")
    page = viewer.page
    viewer.sees("20 runs finished")
    viewer.choose("And also", "Horizon, H")
    viewer.sees("100 runs finished")
    viewer.sees("Theorem's exponent")
    assert viewer.plot(0, "p.data[0].type") == "heatmap"
    viewer.choose("And also", "nothing else")
    viewer.sees("20 runs finished")
    points = viewer.card(0).locator(".scatterlayer .trace .point")
    expect(points).to_have_count(12)
    box = points.nth(7).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    viewer.reaches(2)
    expect(page).to_have_url(re.compile(r"episodes=40.*reward_bonus=0\.01&dynamics_bonus=0\.01"))
    page.go_back()
    viewer.sees("20 runs finished")

    page.get_by_text("Greedy", exact=True).click()
    viewer.sees("40 runs finished")
    page.get_by_test_id("stSidebar").get_by_text("UC³RL", exact=True).first.click()
    expect(page).to_have_url(re.compile("agents=greedy&sweep.episodes="))
    expect(page.get_by_label("Episodes, T", exact=True)).to_be_disabled()
    viewer.choose("Sweep", "Horizon, H")
    viewer.sees("10 runs finished")
    viewer.choose("World", "Traffic")
    expect(page).to_have_url(re.compile("env=traffic.*sweep.env.horizon=6"))


def test_theory(server, visit):
    viewer = visit(server + "theory")
    viewer.sees("Holds: 10, violated: 0, not applicable: 0")
    viewer.choose("World", "River swim")
    viewer.sees("Holds: 9, violated: 0, not applicable: 1")
    viewer.sees("p_min = 0")
    viewer.charts(10)
    expect(viewer.page.locator(".katex-error")).to_have_count(0)
    for tab, words in (
        ("Bounds", "Vacuous until"),
        ("Calculator", "Each figure solves"),
        ("Slips in the papers", "Our reading"),
    ):
        viewer.page.get_by_text(tab, exact=True).click()
        viewer.sees(words)


def test_a_lesson_from_the_helm_to_its_evidence(server, visit):
    viewer = visit(f"{server}lessons")
    page, lesson = viewer.page, lessons()[0]
    viewer.sees("Steps left: 10")
    for _ in range(10):
        page.keyboard.press("ArrowUp")
    viewer.sees("You earned 0.0. The best policy averages")
    page.get_by_text(lesson.choices[lesson.answer], exact=True).click()
    viewer.click("Run it")
    viewer.reaches(1)
    shown = viewer.player.get_attribute("data-run")
    viewer.click("Present")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    page.get_by_text("ignores the wind").click()
    expect(viewer.player).not_to_have_attribute("data-run", shown)
    viewer.click("Explain it")
    viewer.sees("You were right")
    viewer.sees("Measured just now")
    viewer.click("Next lesson")
    expect(page.get_by_role("heading", name=lessons()[1].heading)).to_be_visible()
    expect(page).to_have_url(re.compile("lesson=1&view=present"))


def test_every_lesson_plays(server, visit):
    viewer = visit(f"{server}lessons?lesson=2&stage=watch&first=1")  # a link of format 1
    page = viewer.page
    expect(viewer.card("regret").locator(".cl-legend")).to_contain_text("Greedy")
    for lesson in (lessons()[1], *lessons()[3:]):
        page.get_by_test_id("stSidebar").get_by_text(lesson.heading).click()
        expect(page.get_by_role("heading", name=lesson.heading)).to_be_visible()
        viewer.click("Run it")
        viewer.sees(lesson.watch)
        viewer.reaches(1)
    viewer.sees("Model I: μ, to be learned")


def test_the_lessons_as_a_site(visit, tmp_path, monkeypatch):
    short = [lesson.model_copy(deep=True) for lesson in (lessons()[0], lessons()[10])]
    for lesson in short:
        lesson.link["episodes"] = 12
    short[0].evidence.clear()
    monkeypatch.setattr(site, "lessons", lambda: short)
    index, *_ = site.write_site(tmp_path, lambda share: None)
    viewer = visit(index.as_uri(), offline=True)
    viewer.go_to(short[0].heading)
    viewer.click("↑ north")
    viewer.sees("Steps left: 9")
    viewer.page.get_by_text("Watch", exact=True).click()
    viewer.charts(2)
    shown = viewer.player.get_attribute("data-run")
    viewer.page.get_by_label("The learner").fill("1")
    expect(viewer.player).not_to_have_attribute("data-run", shown)
    viewer.go_to("All lessons")
    viewer.go_to(short[1].heading)
    viewer.page.get_by_text("Explain", exact=True).click()
    viewer.sees("Both learn it: greedy loses")
    viewer.charts(8)
