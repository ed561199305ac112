import re

import numpy as np
import pandas as pd
import pytest

from dementia_kit import Report, SubtypeAndStage, load_model, open_study
from dementia_kit.cohorts.simulated_visits import VISITS_SETTINGS, draw_visits
from dementia_kit.exhibits.staging import (
    count_people,
    stage_bands,
    stage_settings,
    summarise_stages,
)

QUICK = {"stage_starts": 4, "stage_steps": 500}
OWN = {
    name: VISITS_SETTINGS[name] for name in ("stage_markers", "diagnosis_column", "control_label")
}


def answer(report):
    [text] = re.findall(r'class="answer">(.*?)</p>', report.html)
    assert len(text.split()) <= 60
    return text


@pytest.fixture
def one_route():
    visits = draw_visits(2, n=300, n_routes=1)[0]
    return visits[visits["years"] == 0].drop(columns="years")


def test_the_example_has_three_subtypes_that_hold_over_visits(make_report):
    report = make_report("subtype_and_stage", **QUICK)
    assert answer(report).startswith("The data support 3 subtypes")
    for exhibit in ("positional variance", "Cluster by subtype", "Quadrant by subtype"):
        assert exhibit in report.text
    assert int(re.search(r"The subtype held in (\d+)%", report.text)[1]) > 85

    people = pd.read_csv(report.folder / "people.csv")
    again = load_model(report.folder / "fitted.model.json").score_people(
        open_study(example="visits").table
    )
    np.testing.assert_allclose(people["expected_stage"], again["expected_stage"])
    assert set(people["verdict"].dropna()) == set(again["verdict"].dropna()) == {"supported"}


def test_one_route_leaves_the_stage_as_the_result(make_report, one_route, write):
    report = make_report("subtype_and_stage", write(one_route.to_csv()), **OWN, **QUICK)
    assert answer(report).startswith("No distinct subtypes were found")
    assert "The median stage is 0 in CN" in report.text
    assert "Subtype 1" not in report.text


def test_subtypes_that_are_asked_for_are_not_called_supported(one_route, write, monkeypatch):
    study, said = open_study(data=write(one_route.to_csv()), **OWN, **QUICK), []
    monkeypatch.setattr(Report, "answer", lambda _, text: said.append(text))
    asked, free = (
        SubtypeAndStage(**stage_settings(study) | change).fit(study.table, study.is_control)
        for change in ({"n_subtypes": 2}, {"max_subtypes": 2})
    )
    summarise_stages(Report(study), asked, asked.score_people(study.table), free.evidence_)
    assert "the data support no distinct subtypes" in said[0]
    assert set(asked.score_people(study.table)["verdict"].dropna()) == {"not supported"}


def test_routes_that_are_sites_are_not_called_subtypes(make_report, write):
    visits, truth = draw_visits(0, n=400, n_routes=2)
    table = visits[visits["years"] == 0].assign(Site=np.where(truth["route"] == "limbic", "A", "B"))
    file = write(table.drop(columns="years").to_csv())
    report = make_report("subtype_and_stage", file, n_subtypes=2, max_subtypes=2, **OWN, **QUICK)
    assert "should not be reported as subtypes" in answer(report)


@pytest.mark.parametrize("last", [2, 5, 7, 31])
def test_every_stage_is_in_the_band_that_names_it(last):
    for stage, band in enumerate(stage_bands(pd.Series(range(last + 1)), last)):
        assert int(band.split("–")[0]) <= stage <= int(band.split("–")[-1])


def test_small_counts_are_withheld():
    counts = count_people(pd.Series(list("a" * 8 + "b" * 6 + "c")), pd.Series([1] * 6 + [2] * 9))
    np.testing.assert_array_equal(counts, [[6, np.nan], [0, 6]])
