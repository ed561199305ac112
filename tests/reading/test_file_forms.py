"""However a table was saved, it reads back as the same table."""

import csv
import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from dementia_kit import InputError, read_table
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.reading import file as files

CLEAN = """\
id,age,group,ptau,psmd
007,71,Démence,21.5,0.00031
7,65,None,,0.00028
=A1,88,Démence,1203.25,0.0004
P4,59,<unknown>,9.1,0.00035
"""
EXPECTED = pd.DataFrame(
    {
        "age": [71, 65, 88, 59],
        "group": pd.Categorical(["Démence", "None", "Démence", "<unknown>"]),
        "ptau": [21.5, np.nan, 1203.25, 9.1],
        "psmd": [0.00031, 0.00028, 0.0004, 0.00035],
    },
    index=pd.Index(["007", "7", "=A1", "P4"], name="id"),
)
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1203", "1.203"),
    "thousands commas": CLEAN.replace("1203.25", '"1,203.25"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "Windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1),
    "title": f"Memory clinic, 2024\n\n{CLEAN}",
    "title with other separators": f"Clinic, ward 3, spring, 2024\nExported;2024-03-01\n{GERMAN}",
    "separator line": f"sep=;\n{GERMAN}",
    "grouped headings": f"Person,,,Markers,\n{CLEAN}",
    "units": f"{HEADER}\n,years,,pg/mL,10^-3 mm2/s\n{BODY}",
    "dashes for units": f"{HEADER}\n,-,,-,-\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n,,,,\n  \n"),
    "a million empty rows": CLEAN + ",,,,\r\n" * 1_048_000,
    "empty column": CLEAN.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "quotes and spaces": CLEAN.replace("None", ' "None" '),
    "repeated header": CLEAN.replace("P4", f"{HEADER}\nP4"),
    "total and footnote": f"{CLEAN}Mean,70.75,,411.3,0.0003\n\n* measured at the first visit\n",
    "spreadsheet error": CLEAN.replace(",,", ",#N/A,"),
    "R's missing": CLEAN.replace(",,", ",NA,"),
    "R's row names": "".join(f"{n or ''},{row}\n" for n, row in enumerate(CLEAN.splitlines())),
}


def assert_same(table, expected=EXPECTED):
    assert_frame_equal(table, expected, check_exact=True, check_index_type=False)


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(write, form):
    assert_same(read_table(write(FORMS[form])))


@pytest.mark.parametrize("label", ["−", "µ", "Aβ42", "痴呆"])
def test_one_rare_character_in_utf8_is_not_taken_for_another_encoding(write, label):
    assert label in list(read_table(write(CLEAN.replace("None", label)))["group"])


def test_a_row_of_words_with_a_remark_beside_it_is_not_taken_for_the_header(write):
    table = read_table(write("id,sex,dx,\nA,F,AD,moved\nB,F,CN,\nC,M,AD,\n"))
    assert list(table) == ["sex", "dx"] and len(table) == 3


def test_names_match_in_any_case_and_spacing(write):
    path = write(CLEAN.replace(HEADER, " ID ,AGE,Group ,P Tau,psmd"))
    table = read_table(path, id_column="id", columns=["age", "group", "p_tau"])
    assert list(table) == ["age", "group", "p_tau", "psmd"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for row in sheet.iter_rows():
            for cell in row:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(path)
    return path


def rows_of(table):
    cells = table.reset_index().astype(object)
    return [list(cells), *cells.where(cells.notna(), None).to_numpy().tolist()]


def test_excel_with_a_title_and_a_sheet_of_notes(tmp_path):
    rows = [["Memory clinic"], [], *([None, *row] for row in rows_of(EXPECTED))]
    cohort = read_cohort(workbook(tmp_path / "a.xlsx", Notes=[["Ask the lab"]], Data=rows))
    assert_same(cohort.table)
    assert "Of 2 sheets, 'Data' was read." in cohort.notes


def test_a_codebook_sheet_is_told_from_the_data_by_the_columns_asked_for(tmp_path):
    codebook = [["variable", "lowest"], ["age", 50], ["ptau", 8]]
    path = workbook(tmp_path / "a.xlsx", Codes=codebook, Data=rows_of(EXPECTED))
    assert_same(read_table(path, columns=["age", "ptau"]))


def test_two_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Early=rows_of(EXPECTED[:3]), Late=rows_of(EXPECTED))
    with pytest.raises(InputError, match=r"'Early', 'Late'.*`sheet`"):
        read_table(path)
    with pytest.raises(InputError, match="Did you mean 'Late'"):
        read_table(path, sheet="Lat")
    assert_same(read_table(path, sheet="late"))


def test_merged_cells_hold_for_each_of_their_rows(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=[["site", "age"], ["Ulm", 70], [None, 71]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert list(read_table(path)["site"]) == ["Ulm", "Ulm"]


def test_the_content_decides_between_text_and_workbook(write, tmp_path):
    assert_same(read_table(write(FORMS["UTF-16"], "export.xls")))
    assert_same(read_table(workbook(tmp_path / "export.csv", Data=rows_of(EXPECTED))))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.sav", pyreadstat.write_sav),
        ("a.dta", pyreadstat.write_dta),
        ("a.xpt", pyreadstat.write_xport),
    ],
)
def test_statistics_files(tmp_path, name, save):
    save(EXPECTED.astype({"group": object}).reset_index(), str(tmp_path / name))
    assert_same(read_table(tmp_path / name))


def test_spss_labels_and_declared_missing_values(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, 1], "mood": [0, 4, 10], "mmse": [28, 99, 21]}),
        str(tmp_path / "a.sav"),
        variable_value_labels={"sex": {1: "Male", 2: "Female"}, "mood": {0: "low", 10: "high"}},
        missing_ranges={"mmse": [99]},
    )
    table = read_table(tmp_path / "a.sav")
    assert list(table["sex"]) == ["Male", "Female", "Male"]
    np.testing.assert_equal(table[["mood", "mmse"]].to_numpy(), [[0, 28], [4, np.nan], [10, 21]])


def test_stata_single_precision_gives_the_numbers_that_were_typed(tmp_path):
    pd.DataFrame({"ptau": np.float32([21.3, 9.1])}).to_stata(tmp_path / "a.dta", write_index=False)
    assert list(read_table(tmp_path / "a.dta")["ptau"]) == [21.3, 9.1]


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("clinic.csv", text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("", "a.xlsx", "is empty"),
        (HEADER, "a.csv", "no rows of data"),
        ("1,70,2.5\n2,71,3.5\n", "a.csv", "no column names"),
        (CLEAN[:-14], "a.csv", "Row 5 .* cut short"),
        (CLEAN.replace("21.5", "21,5"), "a.csv", "Row 2 .* stray ','"),
        (CLEAN.replace("None", '"None'), "a.csv", "Row 3 .* quotation mark"),
        (CLEAN.replace("psmd", "ptau"), "a.csv", "Two columns are called 'ptau'"),
        (CLEAN.encode("utf-16-le"), "a.csv", "not a table in plain text"),
        ("%PDF-1.7\n", "a.pdf", "not a table in plain text"),
        ("<html><table><tr><td>1", "a.xls", "not a table in plain text"),
        (zipped(CLEAN), "a.zip", "zipped"),
        (zipped(CLEAN)[:50], "a.xlsx", "damaged"),
        (CLEAN, "a.sav", "another kind"),
        (CLEAN, "a.sas7bdat", "another kind"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(write, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read_table(write(content, name))


def test_messages_do_not_name_the_users_folders(tmp_path):
    with pytest.raises(InputError, match=r"^The file 'absent.csv' cannot be read") as refusal:
        read_table(tmp_path / "absent.csv")
    assert tmp_path.name not in str(refusal.value)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "sav"])
@pytest.mark.parametrize(
    ("limit", "size", "unit"),
    [("MAX_ROWS", 4, "rows"), ("MAX_COLUMNS", 5, "columns"), ("MAX_CELLS", 25, "cells")],
)
def test_a_file_at_a_limit_is_read_and_one_past_it_is_refused(
    write, tmp_path, monkeypatch, kind, limit, size, unit
):
    write(CLEAN, "a.csv")
    workbook(tmp_path / "a.xlsx", Data=rows_of(EXPECTED))
    pyreadstat.write_sav(EXPECTED.astype({"group": object}).reset_index(), str(tmp_path / "a.sav"))
    monkeypatch.setattr(files, limit, size)
    assert_same(read_table(tmp_path / f"a.{kind}"))
    monkeypatch.setattr(files, limit, size - 1)
    with pytest.raises(InputError, match=f"limit of {size - 1} {unit}"):
        read_table(tmp_path / f"a.{kind}")


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(files.MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(InputError, match="limit of 400 MB"):
        read_table(tmp_path / "a.csv")


@st.composite
def tables(draw):
    n = draw(st.integers(1, 8))

    def column(cells, **options):
        return draw(st.lists(cells, min_size=n, max_size=n, **options))

    decimals = st.builds(
        lambda digits, places: float(f"{digits}e-{places}"),
        st.integers(-(10**7), 10**7),
        st.integers(0, 9),
    )
    labels = st.sampled_from(["None", "Größe", 'said "no"', "a;b", "a, b", "=x", "5€ note", None])
    table = pd.DataFrame(
        {
            "half": np.arange(n) + 0.5,  # shows the file's decimal mark
            "count": column(st.integers(-(10**9), 10**9)),
            "level": column(decimals | st.just(np.nan)),
            "group": pd.Categorical(["Größe", *column(labels)[1:]]),
        },
        index=pd.Index(column(st.text("07Pé", min_size=1, max_size=4), unique=True), name="id"),
    )
    return table[draw(st.permutations(list(table)))]


def assert_same_values(table, expected):
    assert_same(table.astype({"level": float}), expected)


@settings(max_examples=150)
@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    missing=st.sampled_from(["", "NA", "#N/A", " ", "."]),
    title=st.sampled_from(["", "Cohort of 2024\n\n"]),
)
def test_any_table_survives_any_dialect(
    table, separator, decimal, encoding, quoting, missing, title
):
    text = table.to_csv(sep=separator, decimal=decimal, quoting=quoting, na_rep=missing)
    file = io.BytesIO((title + text).encode(encoding))
    file.name = "a.csv"
    assert_same_values(read_table(file, decimal=decimal), table)
    try:
        unaided = read_table(file)
    except InputError as error:
        assert "Set `decimal`" in str(error)
    else:
        assert_same_values(unaided, table)


@given(tables())
def test_any_table_survives_excel_and_spss(table):
    with tempfile.TemporaryDirectory() as name:
        excel, spss = Path(name, "a.xlsx"), Path(name, "a.sav")
        workbook(excel, Data=rows_of(table))
        pyreadstat.write_sav(table.astype({"group": object}).reset_index(), str(spss))
        assert_same_values(read_table(excel), table)
        assert_same_values(read_table(spss), table)


JUMBLE = ["", "id", "a", "1", "2,5", "1.234", "NA", "Total", "-", "<8", '"', "²", "Event Name"]


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from(JUMBLE), min_size=2, max_size=3), max_size=5))
def test_any_jumble_gives_a_table_or_a_message(rows):
    file = io.BytesIO("\n".join(map(";".join, rows)).encode())
    file.name = "a.csv"
    try:
        table = read_table(file)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert len(table) and table.index.is_unique and table.columns.is_unique


def test_one_stray_byte_is_named_by_its_row_and_garbles_nothing(write):
    with pytest.raises(InputError, match=r"Row 6 .* `encoding`"):
        read_table(write(CLEAN.encode() + "P5,70,Démence,1,1\n".encode("cp1252")))


def test_other_encodings_on_request(write):
    path = write("id,sex\nA,muž\n".encode("cp1250"))
    assert read_table(path, encoding="cp1250").loc["A", "sex"] == "muž"
    assert_same(read_table(write(CLEAN.encode("utf-16-le")), encoding="utf-16-le"))


def test_a_header_in_doubt_is_asked_for(write):
    path = write("id,2019,2020\nA,low,high\nB,1,2\n")
    with pytest.raises(InputError, match="`header_row`"):
        read_table(path)
    assert list(read_table(write("Title\nid,2019,2020\nA,1,2\n"), header_row=2)) == ["2019", "2020"]


@pytest.mark.parametrize(
    "setting",
    [
        {"sheet": "Data"},
        {"baseline_event": "entry"},
        {"time_unit": "days"},
        {"score_column": "group"},
        {"window_days": 30},
    ],
)
def test_a_setting_that_does_not_apply_is_refused(write, setting):
    with pytest.raises(InputError, match=f"`{next(iter(setting))}`"):
        read_table(write(CLEAN), **setting)
