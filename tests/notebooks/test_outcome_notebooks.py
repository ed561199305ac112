import re
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from benchmarks.designs import CLEAR_SUBTYPES, FOLLOW_UP, NO_SUBTYPE
from dementia_kit import InputError, open_study
from dementia_kit.exhibits.outcomes.endpoints import study_endpoint
from dementia_kit.resources import NOTEBOOKS

QUICK = {"n_nulls": 19, "n_subsamples": 5, "stage_steps": 500, "stage_starts": 5, "n_subtypes": 3}
VISITS = {"id_column": "person", "time_column": "years", "outcomes": ["composite"]}
DEMENTIA = {"diagnosis_column": "diagnosis", "event_label": "Dementia"}


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run a notebook's cells here, without drawing. Gives its variables, `.text` and `.answer`."""
    shown = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dementia_kit.report.images.draw", lambda *_, **__: ({}, ""))
    monkeypatch.setattr("dementia_kit.report.report.display", lambda it, **_: shown.append(it))

    def run(name, table=None, **settings):
        if table is not None:
            table.to_csv(tmp_path / "cohort.csv")
            settings["data"] = str(tmp_path / "cohort.csv")
        shown.clear()
        found = {"study_file": "study.yml", "output_dir": None} | settings
        for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4).cells:
            if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", []):
                exec(cell.source, found)
        page = BeautifulSoup("".join(it["text/html"] for it in shown), "html.parser")
        [answer] = page.select(".answer")
        assert len(answer.text.split()) <= 60
        assert not re.search(r"\b(nan|None(?! of)|inf)\b", page.get_text(" "))
        return SimpleNamespace(**found, text=page.get_text(" "), answer=answer.text)

    return run


@pytest.fixture(scope="module")
def visits():
    design = FOLLOW_UP["annual_cohort"](0, 250)
    people = design.table.assign(slice=design.truth, died=design.table["died"] * 1)
    return design.visits.join(people.drop(columns=design.visits.columns, errors="ignore"))


def test_the_example_subtypes_predict_decline(run):
    done = run("follow_up", **QUICK)
    assert done.answer.startswith("Yes. The subtypes predict change in MMSE")
    assert "death as a competing risk" in done.text and "Trial size" in done.text


def test_paquid_goes_from_a_study_file_to_rs_numbers(make_report, outside_data):
    settings = {
        "id_column": "ID",
        "time_column": "age",
        "outcomes": ["MMSE"],
        "entry_column": "age",
    }
    settings |= {"group_column": "CEP", "event_column": "dem", "event_time_column": "agedem"}
    done = make_report("follow_up", outside_data / "paquid_visits.csv", **settings)
    change = pd.read_csv(done.folder / "change_in_mmse.csv", index_col=0)
    assert change.loc["CEP 1", ["difference_estimate", "difference_se_model"]].tolist() == (
        pytest.approx([0.014829, 0.072062], abs=2e-6)
    )
    assert "125 events" in done.text and "No deaths are recorded" in done.text


def test_one_row_a_person_with_a_code_for_death(run, outside_data):
    table = pd.read_csv(outside_data / "paquid_competing.csv").eval("low = (MMSE <= 26) * 1")
    settings = {"event_column": "status", "event_time_column": "time", "group_column": "low"}
    with pytest.raises(InputError, match="`death_label` if one means death"):
        run("follow_up", table.rename_axis("ID"), **settings)
    done = run("follow_up", table.rename_axis("ID"), **settings, death_label=2)
    assert "23% (21% to 26%)" in done.text and "Hazard of death" in done.text


def test_a_slice_is_no_predictor(run, visits):
    done = run("follow_up", visits, **VISITS, **DEMENTIA, group_column="slice")
    assert done.answer.startswith("Not clearly.") and done.declines["composite"].p_val < 0.001
    assert done.plan.covariates == ["age", "sex"]


def test_without_subtypes_strata_are_followed_and_called_strata(run, visits):
    layers = {"scan": ["hippocampus_mm3", "temporal_ml"], "tests": ["adas13", "faq"]}
    done = run("follow_up", visits, **VISITS, **QUICK, layers=layers)
    assert done.answer.startswith("No subtype is supported, so people were followed in severity")
    slopes = done.declines["composite"].slopes["estimate"]
    assert slopes["Stratum 3 (worst)"] < slopes["Stratum 1 (mildest)"]
    assert not done.gains


def test_an_outcome_that_formed_the_groups_is_no_witness(run, visits):
    low = visits["composite"].groupby("person").transform("first") < -0.5
    settings = VISITS | {"outcomes": ["composite", "mmse"], "group_column": "mine"}
    done = run("follow_up", visits.assign(mine=np.where(low, "low", "high")), **settings)
    assert "composite helped to form" in done.text
    assert list(done.gains) == ["change in mmse"]
    assert done.declines["composite"].n_visits == (visits["years"] > 0).sum()


def test_groups_formed_on_rates_of_change_are_only_described(run, visits):
    is_fast = visits.index < 70
    fast = visits.eval("composite = composite - 2 * years * @is_fast")
    fast = fast.assign(mmse=fast["mmse"] / 2 + 15 - 3 * fast["years"] * is_fast)
    done = run("follow_up", fast, **VISITS, **QUICK, change_layer=["composite", "mmse"])
    assert done.study.layers == {"change": ["composite per year", "mmse per year"]}
    assert not done.gains and not done.answer.startswith("Yes")
    done = run("follow_up", fast.assign(mine=is_fast), **VISITS, group_column="mine")
    assert "formed from the follow-up" in done.answer and not done.gains


@pytest.mark.parametrize(("kind", "most"), [("quadrants", 4), ("eight_groups", 8), ("stage", 3)])
def test_other_groupings(run, kind, most):
    axes = {"vascular_markers": {"WMH": 1}, "alzheimer_markers": {"pTau": 1, "Amyloid": -1}}
    done = run("follow_up", **QUICK, **axes, cognitive_markers={"Memory": -1}, group_by=kind)
    assert most / 2 < len(done.declines["MMSE"].slopes) <= most
    assert kind != "stage" or not done.answer.startswith("Yes")


def test_one_visit_each_gets_sentences_and_no_numbers(run, visits):
    done = run("follow_up", visits[visits["years"] == 0], **VISITS, **DEMENTIA, group_column="sex")
    assert done.answer.startswith("These data cannot say.")
    assert "Decline cannot be estimated" in done.text and "Hazard" not in done.text


def test_events_and_deaths_are_read_from_the_visits(write):
    rows = {
        "converts": [(0, "MCI"), (1, "MCI"), (2, "Dementia"), (3, "Dementia")],
        "prevalent": [(0, "Dementia"), (1, "Dementia")],
        "never seen well": [(0, ""), (1, "Dementia")],
        "stays": [(0, "CN"), (1, "CN"), (2, "")],
        "dies": [(0, "MCI"), (1, "MCI")],
        "dies much later": [(0, "MCI"), (1, "MCI")],
    }
    deaths = {"converts": 3.5, "dies": 1.5, "dies much later": 6}
    lines = [f"{p},{t},{dx},{deaths.get(p, '')}" for p, own in rows.items() for t, dx in own]
    file = write("\n".join(["person,years,diagnosis,death", *lines]))
    settings = {"data": file, "id_column": "person", "time_column": "years", **DEMENTIA}
    found = study_endpoint(open_study(**settings, death_time_column="death"))
    assert found.years.tolist() == [2, 0, 0, 1, 1.5, 1]
    assert found.status.tolist() == [1, 1, 1, 0, 2, 0]
    with pytest.raises(InputError, match="Nobody has the `event_label` AD"):
        study_endpoint(open_study(**settings | {"event_label": "AD"}))


def test_times_may_be_dates_but_ages_need_an_entry(write):
    file = write(
        "ID,ill,seen,last,age\n1,yes,2010-01-01,2012-01-01,81\n2,no,2011-01-01,2011-07-02,75"
    )
    settings = {"data": file, "event_column": "ill"}
    found = study_endpoint(open_study(**settings, event_time_column="last", entry_column="seen"))
    assert found.years.tolist() == pytest.approx([2, 0.5], abs=0.01)
    with pytest.raises(InputError, match="set `entry_column`"):
        study_endpoint(open_study(**settings, event_time_column="age"))


def test_the_example_subtypes_show_again_at_most_sites(run):
    done = run("replication", **QUICK, group_by="subtypes")
    assert done.answer.startswith("Yes: 3 of 3 subtypes")
    assert set(done.found["Cohort"]) == {"North", "East", "South", "West"}


def test_a_second_file(run, tmp_path):
    design, other = CLEAR_SUBTYPES["among_cases"](0, 600), tmp_path / "second.csv"
    settings = {"layers": design.layers, "replication_data": str(other), "n_nulls": 19}
    settings |= {"diagnosis_column": "diagnosis", "control_label": "CN", "covariates": ["age"]}
    design.table[300:].drop(columns="age").eval("frontal_ml = frontal_ml + 30").to_csv(other)
    done = run("replication", design.table[:300], **settings, n_subsamples=5)
    frontal = done.models["Cluster"].score_people(design.table)["cluster"][design.truth == 0].mode()
    assert done.found.set_index("Group").loc[f"Cluster {frontal[0]}", "replicated"]

    NO_SUBTYPE["case_control"](1, 300).table.to_csv(other)
    assert run("replication", design.table[:300], **settings, n_subsamples=0).answer[:3] == "No:"
    design.table[200:].to_csv(other)
    with pytest.raises(InputError, match="100 people in `replication_data`"):
        run("replication", design.table[:300], **settings)


def test_the_baseline_diagnosis_may_be_allowed_for_but_a_later_death_may_not(run, visits):
    settings = VISITS | DEMENTIA | {"death_column": "died", "group_column": "sex"}
    assert "diagnosis" in run("follow_up", visits, **settings, covariates=["diagnosis"]).text
    with pytest.raises(InputError, match="'died' is part of the event"):
        run("follow_up", visits, **settings | {"group_column": "died"})
