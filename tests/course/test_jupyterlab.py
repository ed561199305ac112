"""A student's first minutes, in a real JupyterLab."""

import re

import pytest

from dementia_kit.course.editions import write_editions

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE = 180  # seconds; a first run compiles the kernels


@pytest.fixture
def lab(tmp_path, start_lab):
    write_editions(tmp_path)
    return start_lab(tmp_path / "student")


def test_a_student_runs_a_lesson_answers_an_exercise_and_moves_the_widgets(browser, lab):
    url, token = lab
    # Tall enough for the whole lesson, since JupyterLab draws only the cells in view.
    tab, outside = browser.new_page(viewport={"width": 1200, "height": 12_000}), []
    tab.set_default_timeout(PATIENCE * 1000)
    expect.set_options(timeout=PATIENCE * 1000)

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    tab.route(lambda address: url not in address, refuse)
    tab.goto(f"{url}lab/tree/5_distance_from_health.ipynb?token={token}")
    expect(tab.locator("#jp-main-statusbar")).to_contain_text("Idle")
    tab.get_by_role("menuitem", name="Run", exact=True).click()
    tab.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    expect(tab.locator("figcaption", has_text="Who scores above 0.5")).to_be_visible()
    expect(tab.locator(".kit-check strong")).to_have_text(["Your turn."] * 5)
    expect(tab.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)

    sliding = tab.locator(".widget-vbox", has_text="Contamination")
    picture = sliding.locator("img").get_attribute("src")
    expect(sliding).to_contain_text("At a contamination of 10%")
    track = sliding.locator(".noUi-base").bounding_box()
    sliding.locator(".noUi-handle").hover()
    tab.mouse.down()
    tab.mouse.move(track["x"] + track["width"] + 30, track["y"], steps=3)
    tab.mouse.up()
    expect(sliding).to_contain_text("At a contamination of 50%")
    expect(sliding.locator("img")).not_to_have_attribute("src", picture)

    form = tab.locator(".widget-vbox", has_text="One patient")
    expect(form).to_contain_text("so is cLA")
    form.get_by_label("pTau").fill("150")
    expect(form).to_contain_text("so is cAD")

    answer = tab.locator(".cm-content", has_text=re.compile("^prediction")).last
    for letter, verdict in (("b", "Not yet."), ("a", "Right.")):
        answer.fill(f'prediction_5_5 = "{letter}"; check("5.5", prediction_5_5)')
        answer.press("Control+Enter")
        expect(tab.locator(".kit-check strong", has_text=verdict)).to_be_visible()
    assert outside == []
