"""Repeat visits, in every shape of file, and the joining of several files."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError, open_study, read_table, read_visits
from dementia_kit.cohorts.cohort import PERSON, TIME
from dementia_kit.cohorts.joining import _nearest
from dementia_kit.cohorts.new_people import read_new_people
from dementia_kit.cohorts.people import read_cohort


def long_file(heading, first, later):
    return f"id;{heading};mmse\nAnn;{later};20\nBo;{first};28\nAnn;{first};\n"


@pytest.mark.parametrize(
    ("heading", "first", "later", "settings"),
    [
        ("seen", "2019-03-01", "2021-03-01", {}),
        ("seen", "2019-03-01 10:30", "2021-03-01T09:00:00", {}),
        ("seen", "25.03.2019", "25.03.2021", {}),
        ("seen", "3/25/19", "3/25/21", {}),
        ("seen", "01MAR2019", "1 March 2021", {}),
        ("seen", "20190301", "20210301", {}),
        ("seen", "01/03/2019", "01/03/2021", {"date_order": "dmy"}),
        ("age", "70,5", "72,5", {}),
        ("AgeMonths", 840, 864, {}),
        ("days_since_entry", -30, 700, {}),
        ("Visit date", 43525, 44256, {}),
        ("years", 3, 5, {}),
        ("t", 0, 24, {"time_unit": "months"}),
        ("visit", "bl", "m24", {}),
        ("visit", "6 months", "30 months", {}),
        ("visit", "Baseline", "Year 2", {}),
    ],
)
def test_every_kind_of_time(write, heading, first, later, settings):
    path = write(long_file(heading, first, later))
    visits = read_visits(path, time_column=heading, **settings)
    assert list(visits.index) == ["Ann", "Ann", "Bo"]
    assert list(visits["years"]) == pytest.approx([0, 2, 0], abs=0.005)
    table = read_table(path, time_column=heading, **settings)
    np.testing.assert_equal(table["mmse"].to_numpy(), [np.nan, 28])


@pytest.mark.parametrize(
    ("heading", "first", "later"), [("visit", 1, 2), ("age", 25_000, 26_000), ("wave", "W2", "W10")]
)
def test_an_unknown_unit_gives_a_baseline_but_no_years(write, heading, first, later):
    path = write(long_file(heading, first, later))
    assert read_table(path, time_column=heading)["mmse"].isna().tolist() == [True, False]
    with pytest.raises(InputError, match="`time_unit`"):
        read_visits(path, time_column=heading)


@pytest.mark.parametrize(
    ("heading", "first", "later", "cause"),
    [
        ("seen", "01/03/2019", "02/01/2019", "row 2 .* could be swapped"),
        ("seen", "25/03/2019", "03/25/2021", "not a date in the form of the others"),
        ("seen", "2019-03-01", "", "row 2 has no time"),
        ("visit", "entry", "exit", "row 2 does not say when"),
        ("years", 0, 730, "`time_unit`"),
        ("months", -999, 12, "holds -999"),
    ],
)
def test_a_doubtful_time_is_named_by_its_row(write, heading, first, later, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_table(write(long_file(heading, first, later)), time_column=heading)
    assert "Ann" not in str(refusal.value) and "2019" not in str(refusal.value)


def test_visits_with_no_time_can_be_left_out(write):
    cohort = read_cohort(
        write(long_file("age", 70, "")), time_column="age", keep_visits={"age": "known"}
    )
    assert len(cohort.visits) == 2 and sum(cohort.left_out.values()) == 1


def test_two_rows_at_one_time_are_one_visit_unless_they_disagree(write):
    text = "id,age,mmse,faq\nA,70,25,\nA,70,,3\nA,71,22,5\n"
    cohort = read_cohort(write(text), time_column="age")
    assert cohort.table.loc["A"].tolist() == [70, 25, 3] and len(cohort.visits) == 2
    assert any(note.startswith("Row 3 has the same person") for note in cohort.notes)
    with pytest.raises(InputError, match=r"Rows 2 and 3 .* differ in 'mmse'"):
        read_cohort(write(text.replace("70,,", "70,24,")), time_column="age")


def test_paquid_from_a_study_file(outside_data, write):
    path = outside_data / "paquid_visits.csv"
    study = open_study(write(f"data: {path}\nid_column: ID\ntime_column: age\n", "study.yml"))
    raw = pd.read_csv(path)
    np.testing.assert_allclose(study.table, raw.drop_duplicates("ID").drop(columns="ID"))
    np.testing.assert_allclose(
        study.visits["years"], raw["age"] - raw.groupby("ID")["age"].transform("min")
    )


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("id,sex,mmse_bl,mmse_fu\nA,F,28,25\nB,M,NA,22\n", {"waves": {"*_bl": 0, "*_fu": 2}}),
        (
            "id,sex,mmse,mmse24\nA,F,28,25\nB,M,,22\n",
            {"waves": {"*": 0, "*24": 24}, "time_unit": "months"},
        ),
        (
            "id,sex,w1_age,w1_mmse,w2_age,w2_mmse\nA,F,70,28,72,25\nB,M,,,81,22\n",
            {"waves": {"w1_*": 1, "w2_*": 2}, "time_column": "age"},
        ),
        (
            "id,sex,age,test,result,unit\nA,F,72,mmse,25,pt\nA,F,70,faq,1,x\nA,F,70,MMSE,28,pt\nB,M,81,mmse,22,pt\n",
            {"time_column": "age", "score_column": "test", "value_column": "result"},
        ),
        (
            "record_id,redcap_event_name,sex,mmse\nA,year_2_arm_1,,25\nA,baseline_arm_1,F,28\nB,baseline_arm_1,M,22\n",
            {},
        ),
    ],
    ids=["wide", "wide, first wave bare", "wide with ages", "a row a score", "REDCap"],
)
def test_every_shape_gives_the_same_visits(write, text, settings):
    visits = read_visits(write(text), **settings)
    assert list(visits.index) == ["A", "A", "B"]
    assert visits[["years", "mmse"]].to_numpy().tolist() == [[0, 28], [2, 25], [0, 22]]
    assert list(read_table(write(text), **settings)["sex"]) == ["F", "M"]


def test_two_values_of_one_score_are_never_averaged(write):
    path = write("id,test,result\nA,mmse,28\nA,mmse,25\n")
    with pytest.raises(InputError, match=r"Rows 2 and 3 .* `time_column`"):
        read_table(path, score_column="test", value_column="result")


CLINIC = "id,date,mmse\nA,2020-01-15,28\nA,2021-01-15,25\nB,2020-06-01,22\nC,2020-06-01,29\n"
SCANS = """\
Subject ID;scanned;wmh;mmse
A;20.12.2019;3,5;1
A;01.04.2020;9,9;2
A;01.02.2021;<4,5;3
B;15.06.2022;7;4
B;;8;5
Z;15.06.2020;1;6
"""


@pytest.fixture
def joined(write):
    write(CLINIC)
    write(SCANS, "mri.csv")
    write("ID,apoe\nA,1\nC,-9\n", "genes.csv")

    def make(more="missing_codes: {apoe: [-9]}", scans="{file: mri.csv, time_column: scanned}"):
        text = f"data: clinic.csv\ntime_column: date\njoin: [{scans}, genes.csv]\n{more}\n"
        return open_study(write(text, "study.yml"))

    return make


def test_files_are_joined_by_person_and_nearest_date(joined):
    study = joined()
    np.testing.assert_equal(
        study.visits[["mmse", "wmh", "mmse (mri)", "apoe"]].to_numpy(),
        [
            [28, 3.5, 1, 1],
            [25, 4.5, 3, 1],
            [22, np.nan, np.nan, np.nan],
            [29, np.nan, np.nan, np.nan],
        ],
    )
    assert (
        "'mri.csv' was joined by person and nearest time within 180 days. Of 3 people, 1 have its "
        "values at baseline, 1 are in it but not at baseline, and 1 are not in it. Its unused "
        "rows: 1 of people who are not in the first file; 1 with no time, the first in row 6; 2 "
        "too far from a visit, or not the nearest."
    ) in study.cohort.notes
    assert joined("window_days: 20").visits["wmh"].count() == 1
    assert list(joined("keep: {apoe: 1}").table.index) == ["A"]


@pytest.mark.parametrize(
    ("scans", "cause"),
    [
        ("mri.csv", "In 'mri.csv': Rows 2 and 3 have the same ID"),
        ("{file: mri.csv, time_column: mmse, time_unit: days}", "of one kind"),
        ("{file: mri.csv, id_column: mmse, time_column: scanned}", "None of its IDs"),
        ("{file: mri.csv, time_colum: scanned}", "Did you mean 'time_column'"),
    ],
)
def test_a_join_that_would_go_wrong_is_refused(joined, scans, cause):
    with pytest.raises(InputError, match=cause):
        joined(scans=scans)


moments = st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 12)), unique=True, min_size=1)


@given(moments, moments, st.integers(0, 5))
def test_the_nearest_join_equals_taking_the_closest_pair_again_and_again(visits, rows, window):
    pairs = [
        (abs(when - other), when, other, visit, row)
        for visit, (person, when) in enumerate(visits)
        for row, (theirs, other) in enumerate(rows)
        if person == theirs and abs(when - other) <= window
    ]
    expected = [-1] * len(visits)
    for *_, visit, row in sorted(pairs):
        if expected[visit] < 0 and row not in expected:
            expected[visit] = row
    tables = (pd.DataFrame(it, columns=[PERSON, TIME]) for it in (visits, rows))
    assert list(_nearest(*tables, window)) == expected


def test_new_people_may_come_with_visits_or_without(write):
    saved = read_cohort(write(CLINIC), time_column="date").options_for(["mmse"])
    assert len(read_new_people(write(CLINIC), saved, ["mmse"]).visits) == 4
    assert read_new_people(write("id,mmse\nA,20\n"), saved, ["mmse"]).visits is None


def repeated(ids, is_alike=True, **more):
    random = np.random.default_rng(0)
    values = random.normal(size=(len(ids), 1, 4)) * is_alike + 0.3 * random.normal(
        size=(len(ids), 3, 4)
    )
    table = pd.DataFrame(values.reshape(-1, 4).round(2)).add_prefix("v")
    return table.assign(Who=np.repeat(ids, 3), **more)


def as_file(table):
    file = io.BytesIO(table.to_csv(index=False).encode())
    file.name = "clinic.csv"
    return file


CODES = [f"K-{number}" for number in range(40)]


@pytest.mark.parametrize(
    "table",
    [
        repeated(CODES),
        repeated(CODES).sample(frac=1, random_state=0),
        repeated([f"Name{letter} Smith" for letter in "ABCDEFGHIJ"]),
        repeated(range(1, 41)),
        repeated(range(410_000, 450_000, 1000)).sample(frac=1, random_state=0),
        repeated(range(40), is_alike=False, Wave=[1, 2, 3] * 40).sample(frac=1, random_state=0),
        repeated(CODES, is_alike=False).iloc[:, ::-1],
        repeated(range(20), is_alike=False).iloc[np.argsort([0, 1, 2] * 20), ::-1],
        repeated(CODES[:4]).iloc[:, ::-1],
        repeated(CODES, ID=range(120)),
    ],
)
def test_visits_never_count_as_people_whatever_the_id_is_called(table):
    with pytest.raises(InputError, match=r"Column 'Who' looks like people .* `time_column`"):
        read_table(as_file(table))
    assert len(read_table(as_file(table), id_column="row number")) == len(table)


def test_sites_ages_and_scores_that_repeat_are_not_people():
    random = np.random.default_rng(0)
    severity = random.normal(size=300)
    table = pd.DataFrame(
        {"age": np.sort(random.integers(55, 90, 300)), "MMSE": (22 + 3 * severity).round()}
    )
    table = table.join(
        pd.DataFrame(severity[:, None] + 0.2 * random.normal(size=(300, 4))).add_prefix("v")
    )
    table = table.assign(site=np.repeat(CODES[:20], 15), job=random.choice(CODES, 300), visit=1)
    assert len(read_table(as_file(table))) == 300


def test_a_measurement_that_repeats_evenly_beside_an_id_is_not_people():
    table = pd.DataFrame({"ID": CODES, "education": [*range(10, 30)] * 2, "x": np.arange(40) / 2})
    assert len(read_table(as_file(table))) == 40


def test_shuffled_visits_are_noticed_under_a_number_in_the_last_column(tmp_path):
    random = np.random.default_rng(0)
    who = random.permutation(np.repeat(np.arange(60), 3))[:150]
    values = random.normal(size=(60, 6))[who] + random.normal(0, 0.2, (150, 6))
    table = pd.DataFrame(values, columns=list("abcdef"))
    table.assign(Kod=1000 + 37 * who).to_csv(tmp_path / "visits.csv", index=False)
    with pytest.raises(InputError, match="'Kod' looks like people"):
        read_table(tmp_path / "visits.csv")

    parts = random.normal(size=(150, 1)) + random.normal(0, 0.5, (150, 6))
    people = pd.DataFrame(parts, columns=list("abcdef"))
    people.assign(Total=(200 + 3 * parts.sum(1)).round()).to_csv(tmp_path / "one.csv", index=False)
    assert len(read_table(tmp_path / "one.csv")) == 150
