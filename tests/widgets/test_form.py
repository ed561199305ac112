"""The form: driven from Python, and then by a mouse in a real JupyterLab."""

import numpy as np
import pandas as pd
import pytest

from dementia_kit import open_study, workspace
from dementia_kit.widgets.form import StudyForm

PATIENCE = 240_000  # milliseconds; a first run compiles the kernels


@pytest.fixture
def clinic(tmp_path):
    is_ill = np.arange(90) >= 45
    values = np.random.default_rng(0).normal(10 + 3 * is_ill[:, None], size=(90, 3)).round(2)
    table = pd.DataFrame(values, columns=["pTau", "Tau", "WMH"])
    table.insert(0, "Diagnosis", np.where(is_ill, "AD", "Control"))
    table.rename(lambda n: f"MRN{n}").to_excel(tmp_path / "clinic.xlsx", index_label="ID")
    return tmp_path / "clinic.xlsx"


def pick(form, name, title, *choices):
    for choice in choices:
        form.fields[name].pickers[title].menu.value = choice


def test_choices_from_lists_become_a_study(clinic):
    form = StudyForm(clinic.with_name("study.yml"))
    form.file.value = "clinic.xlsx"
    assert "90 people" in form.reading.value
    form.fields["diagnosis_column"].box.value = "Diagnosis"
    pick(form, "control_label", "", "Control")
    pick(form, "alzheimer_markers", "Higher is worse", "pTau", "WMH")
    pick(form, "alzheimer_markers", "Lower is worse", "Tau")
    form.fields["alzheimer_markers"].pickers["Higher is worse"].children[-1].click()
    pick(form, "layers", "clinical", "WMH", "Tau")
    form.save_button.click()
    study = open_study(clinic.parent)
    assert study.alzheimer_markers == {"pTau": 1, "Tau": -1}
    assert study.layers == {"clinical": ["WMH", "Tau"]} and study.is_control.sum() == 45


def test_saving_keeps_all_that_was_in_the_file(clinic, write):
    text = (
        "# Ours\ndata: clinic.xlsx\nlayers:\n  x: ['*Tau']  # both\nmine: 007\nsite_column: WMH\n"
    )
    form = StudyForm(path := write(text, "study.yml"))
    path.write_text(f"{text}seed: 5\n", encoding="utf-8")  # edited while the form is open
    form.fields["site_column"].box.value = None
    form.save_button.click()
    assert path.read_text(encoding="utf-8") == text.replace(" WMH", "") + "seed: 5\n"


def test_a_mistake_is_told_where_it_was_made_and_nothing_is_saved(clinic, write):
    write("not,a\x01table", "broken.csv")
    form = StudyForm(clinic.with_name("study.yml"))
    form.file.value = "broken.csv"
    assert "broken.csv" in form.reading.value and "color" in form.reading.value
    form.file.value = "clinic.xlsx"
    form.fields["seed"].box.value = "three"
    assert "should be a whole number" in form.fields["seed"].children[-1].value
    form.report_button.click()
    assert "Mend `seed`" in form.outcome.value and not clinic.with_name("study.yml").exists()


def test_a_file_with_visits_is_read_once_its_times_are_picked(write):
    rows = [f"P{person},{when},{20 + person}" for person in range(9) for when in (0, 6)]
    form = StudyForm(write("\n".join(["ID,When,MMSE", *rows])).with_name("study.yml"))
    form.file.value = "clinic.csv"
    form.fields["time_column"].box.value = "When"
    form.fields["time_unit"].box.value = "months"
    assert "9 people, 18 visits" in form.reading.value


def test_from_a_spreadsheet_to_a_report_without_typing_python(browser, start_lab, clinic):
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=PATIENCE)
    workspace.set_up(folder := clinic.parent / "study")
    url, token = start_lab(folder)
    tab = browser.new_page(viewport={"width": 1200, "height": 3000})
    tab.set_default_timeout(PATIENCE)

    def choose(menu, command):
        tab.get_by_role("menuitem", name=menu, exact=True).click()
        tab.locator(".lm-Menu").get_by_text(command, exact=True).click()

    tab.goto(f"{url}?token={token}")
    expect(tab.locator("#jp-main-statusbar")).to_contain_text("Idle")
    choose("Run", "Run All Cells")
    with tab.expect_file_chooser() as chooser:
        tab.locator("button.widget-upload").click()
    chooser.value.set_files(clinic)
    expect(tab.get_by_text("clinic.xlsx: 90 people")).to_be_visible()
    expect(tab.locator(".kit-still")).to_be_hidden()
    tab.locator(".kit-diagnosis_column select").select_option("Diagnosis")
    tab.locator(".kit-control_label select").select_option("Control")
    tab.locator(".jupyter-widget-Collapse-header", has_text="The double dichotomy").click()
    for marker in ("pTau", "Tau"):
        tab.locator(".kit-alzheimer_markers select").first.select_option(marker)
        expect(tab.get_by_role("button", name=f"{marker} ✕", exact=True)).to_be_visible()
    tab.get_by_role("button", name="Make the reports").click()
    expect(tab.get_by_role("status").last).to_contain_text("Done.")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Word file").click()
    assert download.value.path().read_bytes().startswith(b"PK")
    tab.get_by_role("link", name="unm_double_dichotomy.html").click()
    page = tab.frame_locator(".jp-HTMLViewer iframe")
    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator("#data")).to_contain_text("clinic.xlsx. 90 people")
    page.locator("nav li a").last.click()
    expect(page.locator("h2:target")).to_be_in_viewport()

    tab.locator(".lm-DockPanel-tabBar").get_by_text("start_here.ipynb").click()
    choose("File", "Save Notebook")
    choose("Kernel", "Shut Down Kernel")
    expect(tab.locator(".jp-mod-dirty")).to_have_count(0)
    tab.reload()
    expect(tab.locator(".kit-still")).to_be_visible()
    expect(tab.get_by_text("model not found")).to_have_count(1)
    expect(tab.get_by_text("model not found")).to_be_hidden()
