from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from dementia_kit import InputError, open_study
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.report import report as reporting
from dementia_kit.report import theme
from dementia_kit.report.narrow import narrow_copy
from dementia_kit.report.report import Report

TABLE = pd.DataFrame(
    {"tau": [8, np.nan, 30], "sex": pd.Categorical(list("FMF"))},
    index=pd.Index(["MRN1", "MRN2", "MRN3"], name="id"),
)


@pytest.fixture
def shown(monkeypatch):
    outputs = []

    def display(data, **_):
        outputs.append(BeautifulSoup(data["text/html"], "html.parser"))

    monkeypatch.setattr(reporting, "display", display)
    return outputs


def test_the_source_says_what_was_read(shown):
    Report().source(Cohort(TABLE, "a.csv", "", left_out={"later visits": 4}, censored={"tau": 1}))
    assert shown[0].p.text == (
        "a.csv. 3 people and 2 columns are used. Rows left out: later visits (4). Cells missing: "
        "1 of 6. Cells censored, and kept at their limit: 1. Taken as nominal: sex."
    )


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_data_is_marked_wherever_it_goes(shown, tmp_path, simulated):
    report = Report(tmp_path)
    report.source(Cohort(TABLE, "a.csv", "", simulated=simulated))
    report.table(TABLE.describe(), "Table 1", "")
    report.findings(["One."])
    report.figure(theme.new_figure()[0], "Figure 1", "", alt="Axes")
    texts = [shown[0].text, *(output.text for output in shown[-3:])]
    texts += [(tmp_path / name).read_text("utf-8") for name in ("table_1.csv", "figure_1.svg")]
    assert {"simulated" in text.lower() for text in texts} == {simulated}


def test_a_table_of_people_loses_its_identifiers(shown, tmp_path):
    report = Report(tmp_path)
    report.source(Cohort(TABLE, "a.csv", ""))
    report.table(TABLE, "Everyone", "")
    assert "30" in shown[-1].text
    assert "MRN" not in shown[-1].text + (tmp_path / "everyone.csv").read_text("utf-8")


def test_a_result_never_replaces_the_data(shown, tmp_path):
    TABLE.to_csv(tmp_path / "cohort.csv")
    report = Report(tmp_path)
    report.source(read_cohort(tmp_path / "cohort.csv"))
    with pytest.raises(InputError, match="overwrite your data"):
        report.table(TABLE.describe(), "Cohort", "")
    assert b"MRN1" in (tmp_path / "cohort.csv").read_bytes()


def test_a_scatter_plot_of_a_registry_stays_small(shown):
    figure, axes = theme.new_figure()
    axes.scatter(*np.random.default_rng(0).normal(size=(2, 20_000)), s=4)
    Report().figure(figure, "People", "", alt="Dots")
    assert len(b64decode(shown[0].img["src"].partition(",")[2])) < 400_000


def test_the_simulated_mark_outlasts_a_real_second_source(shown, tmp_path):
    report = Report(open_study(example="unm", output_dir=str(tmp_path)))
    report.source(Cohort(TABLE, "real.csv", ""))
    report.people(TABLE)
    assert pd.read_csv(tmp_path / "people.csv")["SIMULATED"].all()


def test_like_labels_keep_their_own_files_and_a_cell_run_again_its_old_one(shown, tmp_path):
    report = Report(tmp_path)
    labels = ["Amyloid+", "Amyloid-", "Amyloid", "amyloid", "People", "?", "!"]
    for value, label in [*enumerate(labels)] * 2:
        report.table(pd.DataFrame({"value": [value]}), label, "")
    report.people(pd.DataFrame({"value": [99]}))
    values = {path.stem: pd.read_csv(path)["value"].item() for path in tmp_path.glob("*.csv")}
    assert sorted(values.values()) == [*range(len(labels)), 99]
    assert (values["amyloid_plus"], values["amyloid_minus"], values["people"]) == (0, 1, 99)


def test_a_folder_of_results_is_not_taken_over_by_other_data(shown, tmp_path):
    Report(tmp_path).source(Cohort(TABLE, "a.csv", "aaaa"))
    Report(tmp_path).source(Cohort(TABLE, "a.csv", "aaaa"))
    with pytest.raises(InputError, match="results from other data"):
        Report(open_study(output_dir=str(tmp_path)))


def test_names_and_dates_are_left_out_of_a_table(shown):
    table = TABLE.assign(name=["Ada", "Bo", "Cy"], born=pd.Timestamp("1950-02-03"))
    table["Hospital number"] = [4711001, 4711950, 4712333]
    report = Report()
    report.source(Cohort(table, "a.csv", ""))
    report.table(table, "Everyone", "")
    assert [cell.text for cell in shown[-1]("th")] == ["tau", "sex"]


def test_provenance_gives_the_settings_and_no_folder(shown, write):
    data = write("id,a\n1,2\n2,3\n", "ward 7/clinic.csv")
    Report(open_study(data=data, replication_data=data, seed=4)).provenance()
    terms = {term.text: term.next_sibling.text for term in shown[-1]("dt")}
    assert (terms["seed"], terms["replication_data"]) == ("4", '"clinic.csv"')
    assert "n_nulls" in terms["Left at their defaults"] and "ward" not in shown[-1].text


def test_for_a_phone_panels_are_stacked_and_the_figure_is_left_alone():
    figure, panels = theme.new_figure(1, 2, sharey=True)
    panels[0].set_ylabel("Tau")
    panels[0].plot([0, 1], label="Controls")
    legend = figure.legend(loc="outside right")
    figure.get_layout_engine().execute(figure)
    upper, lower = narrow_copy(figure).axes
    assert upper.get_position().y0 > lower.get_position().y1 and lower.get_ylabel() == "Tau"
    assert figure.get_figwidth() == 7.5 and panels[1].get_ylabel() == ""
    assert figure.legends == [legend]


def test_a_figure_whose_text_would_clash_on_a_phone_scrolls(shown, tmp_path):
    figure, axes = theme.new_figure()
    axes.bar([f"Marker{n}" for n in range(8)], range(8))
    Report(tmp_path).figure(figure, "Figure 1", "", alt="Bars")
    assert shown[0].source is None and "min-width:570px" in shown[0].img["style"]


def test_a_mistake_has_no_traceback_in_a_notebook(capsys):
    from IPython.core.interactiveshell import InteractiveShell

    InteractiveShell(user_ns={"InputError": InputError}).run_cell("raise InputError('Set `x`.')")
    assert capsys.readouterr().out.strip() == "Set `x`."


def test_ordered_labels_are_not_called_nominal(shown):
    table = TABLE.assign(braak=pd.Categorical(["I", "II", "I"], ordered=True))
    Report().source(Cohort(table, "a.csv", ""))
    assert shown[0].p.text.endswith("Taken as nominal: sex. Taken as ordered: braak.")


def test_a_private_column_in_table_one_names_the_setting_that_frees_it(shown):
    report = Report()
    report.source(Cohort(TABLE.assign(name=["Ann Lee", "Bo Kim", "Cy Roe"]), "a.csv", ""))
    with pytest.raises(InputError, match="under `numeric`"):
        report.table_one(TABLE["sex"], ["name"])
