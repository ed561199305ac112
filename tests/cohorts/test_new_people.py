import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from dementia_kit import InputError
from dementia_kit.cohorts.new_people import read_new_people
from dementia_kit.cohorts.people import read_cohort

COLUMNS = ["sex", "site", "ptau"]


@pytest.fixture
def options(write):
    first = write("code,sex,site,ptau,bmi\nA,Female,1,21.5,24\nB,Male,2,999,-7\n", "first.csv")
    cohort = read_cohort(
        first,
        id_column="code",
        nominal=["site"],
        missing_codes={"ptau": [999], "bmi": [-7], "*": ["n.d."]},
        columns=COLUMNS,
    )
    return json.loads(json.dumps(cohort.options_for(COLUMNS)))


def test_a_second_file_is_read_by_the_first_ones_rules(write, options):
    path = write("PTAU;Site;Code;SEX\n999;2,0;007;MALE\n30,5;n.d.;7;female\n")
    table = read_new_people(path, options, COLUMNS).table
    assert list(table.index) == ["007", "7"]
    assert list(table["sex"]) == ["Male", "Female"]
    assert list(table["site"].dropna()) == ["2"]
    np.testing.assert_equal(table["ptau"].to_numpy(), [np.nan, 30.5])


def test_the_id_column_and_sheet_of_the_first_file_are_not_required(tmp_path, options):
    people = pd.DataFrame({"id": ["Z"], "sex": ["Male"], "site": [1], "ptau": [12.5]})
    people.to_excel(tmp_path / "new.xlsx", sheet_name="May", index=False)
    cohort = read_new_people(tmp_path / "new.xlsx", options | {"sheet": "April"}, COLUMNS)
    assert cohort.table.loc["Z"].tolist() == ["Male", "1", 12.5]


@pytest.mark.parametrize(("cell", "value"), [("075", 75), ("-", np.nan), ("<8", 8)])
def test_one_person_alone_is_read_as_in_a_crowd(write, options, cell, value):
    table = read_new_people(write(f"sex,site,ptau\nMale,1,{cell}\n"), options, COLUMNS).table
    np.testing.assert_equal(table["ptau"].to_numpy(), [value])


@pytest.mark.parametrize("cell", ["pending", "12x"])
def test_a_word_where_the_model_had_numbers_is_an_error(write, options, cell):
    with pytest.raises(InputError, match=f"Column 'ptau', row 2 holds '{cell}'"):
        read_new_people(write(f"sex,site,ptau\nMale,1,{cell}\n"), options, COLUMNS)


def test_a_scale_stays_a_number_when_only_its_labelled_end_occurs(tmp_path):
    labels = {"mood": {0: "low", 10: "high"}}
    for name, moods in [("first.sav", [0, 4, 10]), ("new.sav", [10])]:
        table = pd.DataFrame({"mood": moods})
        pyreadstat.write_sav(table, str(tmp_path / name), variable_value_labels=labels)
    options = read_cohort(tmp_path / "first.sav").options_for(["mood"])
    assert list(read_new_people(tmp_path / "new.sav", options, ["mood"]).table["mood"]) == [10]


def test_labels_that_the_model_never_saw_are_pointed_out(write, options):
    cohort = read_new_people(write("sex,site,ptau\nF,1,20\n"), options, COLUMNS)
    assert (
        "'sex' has labels that the model never saw: 'F'. It knows Female, Male" in cohort.notes[-1]
    )


def test_the_first_files_decimal_mark_is_not_forced_on_the_second(write):
    options = read_cohort(write("fdg;age\n1,234;70\n", "first.csv"), decimal=",").options_for(
        ["fdg"]
    )
    table = read_new_people(write("fdg,age\n1.301,71\n"), options, ["fdg"]).table
    assert list(table["fdg"]) == [1.301]


def test_a_missing_column_is_named(write, options):
    with pytest.raises(InputError, match=r"no column called 'ptau'\. Did you mean 'ptau181'"):
        read_new_people(write("sex,site,ptau181\nMale,1,20\n"), options, COLUMNS)


def test_typed_codes_add_to_the_saved_ones(write, options):
    path = write("sex,site,ptau\nMale,1,999\nMale,1,-1\nMale,1,20\n")
    table = read_new_people(path, options, COLUMNS, {"missing_codes": {"PTAU": [-1]}}).table
    np.testing.assert_equal(table["ptau"].to_numpy(), [np.nan, np.nan, 20])


@pytest.mark.parametrize(
    "typed",
    [{"sheet": "Mai"}, {"id_column": "cod"}, {"missing_codes": {"tau": [1]}}, {"nominal": ["sit"]}],
)
def test_a_misspelt_typed_setting_is_an_error(tmp_path, options, typed):
    people = pd.DataFrame({"code": ["Z"], "sex": ["Male"], "site": [1], "ptau": [12.5]})
    people.to_excel(tmp_path / "new.xlsx", sheet_name="May", index=False)
    with pytest.raises(InputError, match="Did you mean"):
        read_new_people(tmp_path / "new.xlsx", options, COLUMNS, typed)


def test_one_person_keeps_their_rank_on_an_ordered_scale(write):
    saved = read_cohort(write("braak,age\nV,70\n0,71\nII,72\n")).options_for(["braak"])
    labels = read_new_people(write("braak,age\nii,70\n"), saved, ["braak"]).table["braak"]
    assert labels.cat.ordered and list(labels.cat.codes) == [1]
