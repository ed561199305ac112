"""What cells and rows mean: identifiers, labels, limits, slips, missing codes, REDCap."""

import numpy as np
import pandas as pd
import pytest

from dementia_kit import InputError, read_table
from dementia_kit.cohorts.people import read_cohort


@pytest.fixture
def column(write):
    """A file whose column `x` holds the given cells. The first is in row 2."""

    def make(*cells, separator="\t"):
        rows = [("id", "x"), *((f"P{n}", cell) for n, cell in enumerate(cells))]
        return write("".join(f"{person}{separator}{cell}\n" for person, cell in rows))

    return make


@pytest.mark.parametrize("ids", [["007", "7"], ["1.0", "1"], ["1e3", "1000"], ["None", "a", "A"]])
def test_identifiers_stay_as_typed(write, ids):
    path = write("Patient ID,age\n" + "".join(f"{person},70\n" for person in ids))
    assert list(read_table(path).index) == ids


def test_codes_with_leading_zeros_stay_apart_in_any_column(column):
    assert list(read_table(column("007", "7"))["x"]) == ["007", "7"]


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (["Ann", "Bo", "Ann "], "Rows 2 and 4 have the same ID"),
        (["Ann", "", "Bo"], "blank in row 3"),
        (["Ann", "#N/A", "Bo"], "blank in row 3"),
    ],
)
def test_repeated_or_blank_ids_are_refused_without_being_shown(write, ids, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_table(write("id,age\n" + "".join(f"{person},70\n" for person in ids)))
    assert "Ann" not in str(refusal.value)


def test_visits_do_not_count_as_people_under_a_looser_id_heading(write):
    visits = "".join(f"S{n // 2},{n % 2},70\n" for n in range(16))
    with pytest.raises(InputError, match="same ID in column 'Subject'"):
        read_table(write(f"Subject,visit,age\n{visits}"))


def test_a_yes_or_no_column_called_patient_is_no_id(write):
    cohort = read_cohort(write("patient,age\nyes,70\nno,71\nyes,72\n"))
    assert list(cohort.table.index) == [1, 2, 3]
    assert "each row counts as a person" in cohort.notes[0]


@pytest.mark.parametrize("label", ["None", "none", "null", "-", "<unknown>", "=1+1", "SD"])
def test_odd_labels_stay_labels(column, label):
    assert list(read_table(column("AD", label, "AD"))["x"]) == ["AD", label, "AD"]


def test_spellings_of_a_label_are_joined_under_the_commonest(column):
    cohort = read_cohort(column("female ", "Female", "Female", "FEMALE", "Male"))
    assert cohort.table["x"].value_counts().to_dict() == {"Female": 4, "Male": 1}
    assert any("joined" in note for note in cohort.notes)


@pytest.mark.parametrize("bands", [["<65", ">=65"], ["<60", "60-70", ">70"], ["3/3", "3/4"]])
def test_bands_and_genotypes_are_labels(column, bands):
    assert list(read_table(column(*bands))["x"]) == bands


def test_numbers_become_labels_on_request(column):
    table = read_table(column("1", "1,0", "0,5", "0.5", "2"), nominal="x")
    assert list(table["x"]) == ["1", "1", "0.5", "0.5", "2"]


@pytest.mark.parametrize("cells", [("21.5", "<8", ">120"), ("21,5", "< 8,0", "≥120")])
def test_censored_values_are_kept_at_their_limit_and_counted(column, cells):
    cohort = read_cohort(column(*cells))
    assert list(cohort.table["x"]) == [21.5, 8, 120]
    assert cohort.censored == {"x": 2}


@pytest.mark.parametrize("slip", ["12,3x", "1O", "12..3", "not done", "inf", "12-May", "3 4"])
def test_a_slip_among_numbers_is_named_by_column_row_and_value(column, slip):
    with pytest.raises(InputError, match=f"Column 'x', row 3 holds '{slip}'"):
        read_table(column("10.5", slip, "11"))


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", *["not done"] * 30],
        ["0.5", "1.5", *(f"({n}.5)" for n in range(8))],
        ["0.5", "1.5", *(f"{n}.5-" for n in range(8))],
        [f"{n % 15} {'mg' if n % 2 else 'g'}" for n in range(90)],
        [f"{15 + n % 15}/30" for n in range(90)],
    ],
)
def test_numbers_do_not_become_labels_even_when_most_cells_are_faulty(column, cells):
    with pytest.raises(InputError, match="not a number"):
        read_table(column(*cells))


def test_a_unit_in_every_cell_is_dropped(column):
    cohort = read_cohort(column(*(f"{n},5 mL" for n in range(12)), ""))
    np.testing.assert_equal(cohort.table["x"].to_numpy(), [*np.arange(12) + 0.5, np.nan])
    assert any("'mL'" in note for note in cohort.notes)


def test_a_slip_outside_the_analysis_is_no_error(write):
    cohort = read_cohort(write("id,age,bmi\nA,70,24\nB,71,2x\n"), columns=["age"])
    assert cohort.attributes == ["age"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [(["2024-01-31", "31.01.2024"], "dates"), ([f"remark {n}" for n in range(20)], "text")],
)
def test_dates_and_free_text_are_kept_but_cannot_be_analysed(column, cells, kind):
    cohort = read_cohort(column(*cells))
    assert list(cohort.table["x"]) == cells and not cohort.attributes
    with pytest.raises(InputError, match=f"Column 'x' holds {kind}"):
        read_table(column(*cells), columns=["x"])


def test_a_mark_that_could_be_decimal_or_thousands_is_never_guessed(column):
    path = column("1,234", "5,678", separator=";")
    with pytest.raises(InputError, match=r"row 2 holds '1,234'.*Set `decimal`"):
        read_table(path)
    assert list(read_table(path, decimal=",")["x"]) == [1.234, 5.678]
    assert list(read_table(path, decimal=".")["x"]) == [1234, 5678]


def test_other_cells_settle_the_mark(write):
    table = read_table(write("fdg;volume;ptau\n1,234;7.100;21,5\n1,301;950;9\n"))
    assert table.to_numpy().tolist() == [[1.234, 7100, 21.5], [1.301, 950, 9]]


@pytest.fixture
def nacc(write):
    ages, scores = [*range(60, 88, 2), 88, 99], [*range(17, 31), 88, 99]
    return write(pd.DataFrame({"AGE": ages, "MMSE": scores}).to_csv(index=False))


def test_missing_codes_go_by_column(nacc):
    table = read_table(nacc, missing_codes={"mmse": [88, "99"]}, columns=["AGE", "MMSE"])
    np.testing.assert_equal(table[-2:].to_numpy(), [[88, np.nan], [99, np.nan]])


def test_an_undeclared_code_stops_an_analysis_until_it_is_explained(nacc):
    with pytest.raises(InputError, match="'MMSE' holds 88, 99, far from"):
        read_table(nacc, columns=["AGE", "MMSE"])
    assert read_table(nacc, columns=["MMSE"], missing_codes={"MMSE": []})["MMSE"].max() == 99
    assert "'MMSE' holds 88, 99" in read_cohort(nacc).notes[-1]


@pytest.mark.parametrize(
    ("values", "code"),
    [([0, 1] * 9, 9), (range(10, 31), -4), (range(10, 31), -1), (range(-9, 9), -999)],
)
def test_other_usual_codes_are_noticed(column, values, code):
    with pytest.raises(InputError, match=f"holds {code}, far"):
        read_table(column(*values, code), columns=["x"])


@pytest.mark.parametrize("values", [range(-4, 12), range(-1, 12), [-1, 1] * 12, range(85, 131)])
def test_real_values_that_look_like_codes_are_left_alone(column, values):
    assert list(read_table(column(*values), columns=["x"])["x"]) == list(values)


def test_a_code_is_compared_with_the_value_that_was_meant(write):
    path = write("ratio;volume\n9,999;9.999\n0,5;950\n")
    table = read_table(path, missing_codes={"*": [9999]})
    np.testing.assert_equal(table.to_numpy(), [[9.999, np.nan], [0.5, 950]])


def test_codes_for_every_column_and_codes_that_are_words(write):
    path = write("a,b,c\n-999.0,1,AD\n2,n.d.,-999\n")
    table = read_table(path, missing_codes={"*": [-999], "b": "N.D."})
    assert table.isna().to_numpy().tolist() == [[True, False, False], [False, True, True]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": ["MMSA"]}, "Did you mean 'MMSE'"),
        ({"id_column": "ages"}, "Did you mean 'AGE'"),
        ({"nominal": ["ages"]}, "Did you mean 'AGE'"),
        ({"missing_codes": {"MMS": [88]}}, "Did you mean 'MMSE'"),
        ({"missing_codes": [88]}, "goes by column"),
        ({"decimal": ";"}, "`decimal` must be"),
        ({"id_column": "AGE", "columns": ["AGE"]}, "cannot also be analysed"),
    ],
)
def test_a_faulty_setting_is_explained(nacc, options, cause):
    with pytest.raises(InputError, match=cause):
        read_table(nacc, **options)


def test_a_person_with_no_measurements_is_not_taken_for_units_or_a_footnote(write):
    table = read_table(write("id,sex,apoe,age\nP1,M,E3/E4,\nP2,F,E3/E3,70\nP3,,,\n"))
    assert list(table.index) == ["P1", "P2", "P3"]


def test_rows_left_out_are_counted(write):
    cohort = read_cohort(write("id,age\nA,70\nid,age\nB,72\nMean,71\nSD,1.4\n"))
    assert list(cohort.table.index) == ["A", "B"]
    assert cohort.left_out == {
        "a repeat of the header": 1,
        "a total or footnote below the table": 2,
    }


REDCAP = """\
study_no,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,age,mmse,moca_complete
1,screening_arm_1,,,70,,0
1,baseline_arm_1,,,,28,2
1,baseline_arm_1,medication,1,,,
1,6m_post_baseline_arm_1,,,,25,2
2,baseline_arm_2,,,81,,0
2,6m_post_baseline_arm_2,,,,19,2
"""
REDCAP_THROUGH_R = "".join(f"{n or ''},{row}\n" for n, row in enumerate(REDCAP.splitlines()))
REDCAP_WITH_LABELS = """\
Study number,Event Name,Repeat Instrument,Repeat Instance,age,Complete?,mmse,Complete?
1,Screening (Arm 1: Drug),,,70,Complete,,
1,Baseline (Arm 1: Drug),,,,,28,Complete
1,Baseline (Arm 1: Drug),Medication,1,,,,
1,Month 6 (Arm 1: Drug),,,,,25,Complete
2,Baseline (Arm 2: Placebo),,,81,Complete,,
2,Month 6 (Arm 2: Placebo),,,,,19,Complete
"""


@pytest.mark.parametrize(
    "export", [REDCAP, REDCAP_WITH_LABELS, REDCAP_THROUGH_R], ids=["raw", "labels", "R"]
)
def test_redcap_gives_baseline_rows_that_borrow_from_earlier_events_only(write, export):
    cohort = read_cohort(write(export))
    assert list(cohort.table.index) == ["1", "2"]
    np.testing.assert_equal(cohort.table.to_numpy(), [[70, 28], [81, np.nan]])
    assert cohort.left_out == {"a repeating REDCap form": 1}
    assert list(cohort.visits["years"]) == [0, 0.5, 0, 0.5]


def test_real_tables_read_as_pandas_reads_them(outside_data):
    for name in ["bader2020_csf.csv", "dermatology.csv"]:
        ours = read_table(outside_data / name).select_dtypes("number")
        theirs = pd.read_csv(outside_data / name, na_values="?").select_dtypes("number")
        np.testing.assert_allclose(ours.to_numpy(float), theirs.to_numpy(float), rtol=1e-14)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1, 2, 3] * 5, [8, 9]),
        (range(10, 31), [77, 88, 99]),
        ([*range(31), 55], [99] * 3),
        (range(61), [99] * 3),
        (range(20), [-3, -1]),
        (range(20), [-1] * 3),
        (range(20), [-9, 999]),
        (np.arange(2000) / 100, [999.9]),
        ([25, 28], [99]),
        ([0, 1, 2, 3, 0], [8, 9]),
        ([], [-999]),
    ],
)
def test_codes_are_noticed_beside_others_and_in_a_file_of_any_length(column, values, codes):
    with pytest.raises(InputError, match=f"holds {', '.join(map(str, dict.fromkeys(codes)))}, far"):
        read_table(column(*values, *codes), columns=["x"])


def test_listing_one_code_does_not_explain_the_others(nacc):
    settings = {"columns": ["MMSE"], "missing_codes": {"MMSE": [99]}}
    with pytest.raises(InputError, match="holds 88, far"):
        read_table(nacc, **settings)
    assert read_table(nacc, real_values={"MMSE": [88]}, **settings)["MMSE"].max() == 88


def test_a_table_that_is_read_without_columns_warns_of_codes(nacc):
    with pytest.warns(UserWarning, match="holds 88, 99"):
        read_table(nacc)


@pytest.mark.parametrize(
    "text",
    [
        "id,age\nA,70\nB,72\n\nMean,71\nSD,1.4\nSEM,1\n",
        "id,age\nA,70\nB,72\n\nAverage,71\nSkewness,0\n",
        "id,age\nA,70\nB,72\nMedian,71\nIQR,1\nStd. Dev.,1.4\n",
        "id,age\nA,70\nB,72\n\nN,2\nMittelwert,71\nStreuung,1\n",
        "id,age\nP1,70\nSubtotal,70\nP2,72\n",
    ],
)
def test_summaries_are_nobody(write, text):
    assert list(read_table(write(text))["age"]) == [70, 72]


@pytest.mark.parametrize("text", ["id\tx\nA\t1.234\nB\t987\n", "id,x,y\nA,1.234,0.5\nB,987,1\n"])
def test_thousands_points_beside_hundreds_are_asked_about(write, text):
    with pytest.raises(InputError, match="Set `decimal`"):
        read_table(write(text))
    assert list(read_table(write(text), decimal=",")["x"]) == [1234, 987]


def test_a_long_column_is_read_as_a_short_one_is(column):
    cells = ["0.5", "1.234", "987", "1e3"]
    assert list(read_table(column(*cells * 200))["x"]) == [0.5, 1.234, 987, 1000] * 200
    with pytest.raises(InputError, match="row 802 holds '1x'"):
        read_table(column(*cells * 200, "1x"))
    assert read_table(column(*range(1, 800), "007"))["x"].iloc[-1] == "007"


def test_the_table_can_be_edited(column):
    table = read_table(column("0.5", "1.5"))
    table.loc["P0", "x"] = 2
    assert list(table["x"]) == [2, 1.5]


def test_genotypes_keep_their_case(column):
    assert list(read_table(column("AA", "Aa", "aa", "AA"))["x"]) == ["AA", "Aa", "aa", "AA"]


def test_a_few_amounts_with_a_unit_are_numbers(column):
    assert list(read_table(column("1 year", "12 years", "12 years"))["x"]) == [1, 12, 12]


@pytest.mark.parametrize(
    ("heading", "order"),
    [
        ("Braak", ["0", "II", "IV", "V"]),
        ("tangles", ["Braak I-II", "Braak III/IV", "Braak V-VI"]),
        ("plaques", ["None", "Sparse", "Moderate", "Frequent"]),
        ("CERAD", ["0", "A", "C"]),
        ("CDR", ["none", "questionable", "mild", "severe"]),
        ("Thal", ["Phase 0", "Phase 2", "Phase 10"]),
    ],
)
def test_known_scales_are_in_order(write, heading, order):
    cells = [*order[::-1], *[order[0]] * 9]
    labels = read_table(write("\n".join([f"{heading},age", *(f"{it},70" for it in cells)])))[
        heading
    ]
    assert labels.cat.ordered and list(labels.cat.categories) == order and list(labels) == cells


def test_the_user_gives_any_other_order(column):
    path = column("Marked", "slight", "marked")
    labels = read_table(path, ordered={"x": ["slight", "clear", "marked"]})["x"]
    assert labels.cat.ordered and list(labels.cat.codes) == [2, 0, 2]
    with pytest.raises(InputError, match="'slight', which `ordered` does not list"):
        read_table(path, ordered={"x": ["clear", "marked"]})
    assert not read_table(column("I", "II", "III"))["x"].cat.ordered
