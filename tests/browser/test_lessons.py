"""The lessons, in the app and as a site."""

import re

from playwright.sync_api import expect

from cmdp_core.export import site
from cmdp_core.lessons.reader import lessons
from cmdp_core.player.description import run_id
from tests.browser.conftest import MARKUP


def test_a_lesson_from_the_helm_to_its_evidence(server, visit):
    viewer = visit(f"{server}lessons?lesson=0")
    page, lesson = viewer.page, lessons()[0]
    viewer.sees("Steps left: 10")
    for _ in range(10):
        page.keyboard.press("ArrowUp")
    viewer.sees("You earned 0.0. The optimal policy averages")
    page.get_by_text(lesson.choices[lesson.answer], exact=True).click()
    viewer.click("Run it")
    viewer.reaches(1)
    shown = viewer.player.get_attribute("data-run")
    viewer.click("Present")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    panels = viewer.player.locator("[role=figure]:visible .cl-title")
    expect(panels).to_have_text(["Occupancy", "Policy by context"])
    page.get_by_text("ignores the wind").click()
    expect(viewer.player).not_to_have_attribute("data-run", shown)
    viewer.click("Explain it")
    viewer.sees("You were right")
    viewer.sees("Measured just now")
    viewer.click("Next lesson")
    expect(page.get_by_role("heading", name=lessons()[1].heading)).to_be_visible()
    expect(page).to_have_url(re.compile("lesson=1&view=present"))


def test_lessons_with_three_controls_with_a_look_and_with_factors(server, visit):
    viewer = visit(f"{server}lessons?lesson=2&stage=watch&first=1")  # a link of format 1
    page = viewer.page
    viewer.reaches(1)
    assert "Greedy" in set(viewer.rows("occupancy").policy)
    for lesson in (lessons()[number] for number in (1, 6, 10)):
        page.get_by_test_id("stSidebar").get_by_text(lesson.heading).click()
        expect(page.get_by_role("heading", name=lesson.heading)).to_be_visible()
        viewer.click("Run it")
        viewer.sees(lesson.watch.replace("*", "")[:40])
        viewer.reaches(1)
    viewer.sees("Model I: μ, to be learned")


def test_the_lessons_as_a_site(visit, tmp_path):
    short = [lesson.model_copy(deep=True) for lesson in (lessons()[0], lessons()[10])]
    for lesson in short:
        lesson.link["episodes"] = 12
    short[0].evidence.clear()
    (index, _), *_ = site.write_site(tmp_path / "course" / "week 1", short, jobs=1)
    viewer = visit(index.as_uri(), offline=True)
    viewer.go_to(short[0].heading)
    viewer.click("↑ north")
    viewer.sees("Steps left: 9")
    viewer.page.get_by_text("Watch", exact=True).click()
    viewer.reaches(1)
    shown = viewer.player.get_attribute("data-run")
    viewer.page.get_by_label("The learner").fill("1")
    expect(viewer.player).not_to_have_attribute("data-run", shown)
    viewer.go_to("All lessons")
    viewer.go_to(short[1].heading)
    viewer.page.get_by_text("Watch", exact=True).click()
    viewer.sees("Model I: μ, to be learned")
    viewer.page.get_by_label("Learner", exact=True).fill("1")
    viewer.sees("Model II: μ, to be learned")
    viewer.page.get_by_text("Explain", exact=True).click()
    viewer.sees("Both learn it: greedy has")
    viewer.charts(5)


def test_a_sites_lesson_has_every_seed_of_the_app_and_names_a_lost_file(visit, tmp_path):
    lesson = lessons()[1].model_copy(deep=True)
    lesson.link["episodes"] = 5
    lesson.controls[:] = [lesson.controls[1]]
    lesson.evidence.clear()
    _, (page, _) = site.write_site(tmp_path, [lesson], jobs=1)
    (tmp_path / "lesson-1" / "7.js").unlink()
    viewer = visit(page.as_uri(), offline=True)
    viewer.page.get_by_text("Watch", exact=True).click()
    for seed in (15, 0, 3):
        viewer.page.get_by_label("Seed", exact=True).fill(str(seed))
        expect(viewer.player).to_have_attribute("data-run", run_id(lesson.runs([seed])[0]))
        viewer.reaches(2)
    viewer.page.get_by_label("Seed", exact=True).fill("7")
    viewer.sees("Cannot load lesson-1/7.js")
    assert "ERR_FILE_NOT_FOUND" in viewer.errors.pop()


def test_a_lecturers_own_lesson_keeps_its_text_and_reports_a_false_claim(server, visit):
    viewer = visit(f"{server}lessons")
    expect(viewer.page.get_by_role("heading", name=MARKUP)).to_be_visible()
    viewer.click("Run it")
    viewer.reaches(1)
    viewer.click("Explain it")
    viewer.sees(f"{MARKUP} what is untried")
    explanation = viewer.page.get_by_text("- With luck").inner_text().splitlines()
    assert [line[:6] for line in explanation] == ["Once s", "- With", "- With", "", MARKUP[:6]]
    viewer.sees("and at_least = 900")


def test_on_a_phone_the_sea_and_the_wheel_are_in_view_together(server, visit):
    viewer = visit(f"{server}lessons?lesson=0", viewport={"width": 390, "height": 780})
    for part in (viewer.card("world"), viewer.page.get_by_role("button", name="↓ south")):
        expect(part).to_be_in_viewport(ratio=1)
