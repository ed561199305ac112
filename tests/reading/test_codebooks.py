"""What workbooks and statistics files say about their own cells is believed."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata

from dementia_kit import InputError, read_table
from dementia_kit.cohorts.people import read_cohort


@pytest.fixture
def sheet(tmp_path):
    def make(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return make


ROWS = [["id", "mmse"], ["A", 25], ["B", 28]]


def test_a_hidden_row_is_read_and_reported(sheet):
    cohort = read_cohort(sheet(ROWS, lambda it: setattr(it.row_dimensions[3], "hidden", True)))
    assert len(cohort.table) == 2 and "hidden rows: 1" in cohort.notes[0]


@pytest.mark.parametrize("first", [50, "=B2*2"])
def test_a_formula_with_no_stored_result_is_not_a_missing_value(sheet, first):
    path = sheet([["id", "mmse", "twice"], ["A", 25, first], ["B", 28, "=B3*2"]])
    with pytest.raises(InputError, match=r"'twice', row \d is a formula with no stored result"):
        read_table(path)
    assert list(read_table(path, columns=["mmse"])["mmse"]) == [25, 28]


@pytest.mark.parametrize("cell", ["B1048576", "XFD2", "XFD1048576"])
def test_a_stray_space_far_away_changes_nothing(sheet, cell):
    path = sheet(ROWS, lambda it: it.__setitem__(cell, " "))
    assert read_table(path).to_dict() == {"mmse": {"A": 25, "B": 28}}


def test_rows_keep_their_numbers_below_an_empty_margin(sheet):
    with pytest.raises(InputError, match="row 6 holds '2x'"):
        read_table(
            sheet(
                [[], [], [None, "id", "mmse"], [None, "A", 25], [None, "B", 26], [None, "C", "2x"]]
            )
        )


def test_an_archive_whose_timestamps_disagree_opens(sheet):
    path = sheet(ROWS)
    content = bytearray(path.read_bytes())
    for part in zipfile.ZipFile(path).infolist():
        content[part.header_offset + 10] ^= 1
    path.write_bytes(content)
    assert list(read_table(path)["mmse"]) == [25, 28]


def test_labels_and_measurement_levels(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame(
            {
                "age": [70, 99, 95],
                "cdr": [2, 0, 9],
                "site": [1, 4, 2],
                "ward": [3, 1, 2],
                "sum": [0, 1, 1],
            }
        ),
        str(tmp_path / "a.sav"),
        variable_value_labels={
            "age": {99: "Unknown"},
            "cdr": {0: "well", 1: "so-so", 2: "ill", 9: "Not assessed"},
            "site": {1: "North", 2: "East"},
            "sum": {0: "none", 1: "one"},
        },
        variable_measure={
            "age": "scale",
            "cdr": "ordinal",
            "site": "nominal",
            "ward": "nominal",
            "sum": "scale",
        },
    )
    table = read_table(tmp_path / "a.sav")
    np.testing.assert_equal(table[["age", "sum"]].to_numpy().T, [[70, np.nan, 95], [0, 1, 1]])
    assert list(table["cdr"].cat.codes) == [2, 0, -1] and table["cdr"].cat.ordered
    assert list(table["site"]) == ["North", "4", "East"] and table["ward"].dtype == "category"
    assert list(read_table(tmp_path / "a.sav", numeric=["ward"])["ward"]) == [3, 1, 2]


@pytest.mark.parametrize(
    ("name", "save", "shown_as", "count"),
    [
        ("a.dta", pyreadstat.write_dta, "%tdDD/NN/CCYY", 21_915),
        ("a.dta", pyreadstat.write_dta, "%tcHH:MM", 21_915 * 86_400_000),
        ("a.sav", pyreadstat.write_sav, "EDATE10", 13_797_216_000),
        ("a.xpt", pyreadstat.write_xport, "DDMMYYP10.", 21_915),
    ],
)
def test_dates_in_any_display_format_are_dates(tmp_path, name, save, shown_as, count):
    table = pd.DataFrame({"mmse": [25, 28], "seen": [count, count * 1000.0]})
    save(table, str(tmp_path / name), variable_format={"seen": shown_as})
    cohort = read_cohort(tmp_path / name)
    assert cohort.attributes == ["mmse"] and cohort.table["seen"].iloc[0] == "2020-01-01"


def test_sas_transport_files_in_latin_1_or_with_two_data_sets(tmp_path, write):
    pyreadstat.write_xport(
        pd.DataFrame({"PTAU": [21, 0], "UNIT": "ug/L"}),
        str(tmp_path / "a.xpt"),
        file_format_version=5,
    )
    content = (tmp_path / "a.xpt").read_bytes()
    table = read_table(write(content.replace(b"ug/L", b"\xb5g/L"), "a.xpt"))
    assert table.to_numpy().tolist() == [[21, "µg/L"], [0, "µg/L"]]
    with pytest.raises(InputError, match="several data sets"):
        read_table(write(content + content[240:], "a.xpt"))


def test_r_files(tmp_path):
    table = pd.DataFrame(
        {
            "id": pd.Series(["007", "7", "8"], dtype=object),
            "mmse": pd.array([25, None, 30], "Int32"),
            "dx": pd.Categorical(["AD", None, "CN"]),
            "wmh": [1.234, np.nan, 987],
        }
    )
    rdata.write_rds(tmp_path / "a.rds", table)
    rdata.write_rda(tmp_path / "a.RData", {"early": table[:1], "late": table, "n": 3})
    with pytest.raises(InputError, match=r"early, late\. Choose one with `sheet`"):
        read_table(tmp_path / "a.RData")
    for read in read_table(tmp_path / "a.rds"), read_table(tmp_path / "a.RData", sheet="late"):
        assert list(read.index) == ["007", "7", "8"] and list(read["dx"].dropna()) == ["AD", "CN"]
        np.testing.assert_equal(
            read[["mmse", "wmh"]].to_numpy().T, [[25, np.nan, 30], [1.234, np.nan, 987]]
        )


def test_gzipped_text(write):
    packed = gzip.compress(b"id\tmmse\nA\t25\n")
    assert read_table(write(packed, "a.tsv.gz")).loc["A", "mmse"] == 25
    with pytest.raises(InputError, match="damaged"):
        read_table(write(packed[:-10], "a.tsv.gz"))


def test_dates_ordered_factors_and_row_names_of_r(write):
    def text(*words):
        return f"16 {len(words)} " + " ".join(f"262153 {len(word)} {word}" for word in words)

    def attributes(**values):
        pairs = (f"1026 1 262153 {len(name)} {name} {value}" for name, value in values.items())
        return " ".join([*pairs, "254"])

    seen = "782 2 18262 NA " + attributes(**{"class": text("Date")})
    grade = "781 2 2 1 " + attributes(
        levels=text("well", "ill"), **{"class": text("ordered", "factor")}
    )
    frame = {
        "names": text("seen", "grade"),
        "class": text("data.frame"),
        "row.names": text("P1", "P2"),
    }
    stream = f"A 2 263168 131840 787 2 {seen} {grade} {attributes(**frame)} "  # R's text format
    table = read_table(write(stream.replace(" ", "\n"), "a.rds"))
    assert table.loc["P1"].tolist() == ["2020-01-01", "ill"] and pd.isna(table.loc["P2", "seen"])
    assert table["grade"].cat.ordered and list(table["grade"].cat.codes) == [1, 0]
