from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from dementia_kit import InputError
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.report import report as reporting
from dementia_kit.report import theme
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
