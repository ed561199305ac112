import io

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit.report import tables, wording


def cells(markup):
    rows = BeautifulSoup(markup, "html.parser").select("tr")
    return [[cell.get_text() for cell in row.select("th, td")] for row in rows]


def read_back(content):
    return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)


@given(st.text("<>&\"'/ab=$", min_size=1))
def test_a_label_stays_text_in_html(label):
    frame = pd.DataFrame({label: [label]}, index=pd.Index([label], name="group"))
    assert cells(tables.to_html(frame)) == [["group", label], [label, label]]


def test_numbers_are_written_for_reading():
    frame = pd.DataFrame(
        {
            "n": [1200, 3],
            "mean": [-7413.26, 0.48412],
            "p_value": [0.00001, np.nan],
            "ok": [True, False],
        }
    )
    assert cells(tables.to_html(frame))[1:] == [
        ["1,200", "−7,413", "< 0.001", "yes"],
        ["3", "0.484", "–", "no"],
    ]


def test_two_levels_of_columns_get_two_rows():
    frame = pd.DataFrame({("A", "ours"): [1], ("A", "paper"): [2]}, index=["MMSE"])
    assert cells(tables.to_html(frame)) == [["", "A"], ["", "ours", "paper"], ["MMSE", "1", "2"]]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@A1", "=A1&B1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    frame = pd.DataFrame({text: pd.Categorical([text])}, index=pd.Index([text], name="id"))
    written = read_back(tables.to_csv(frame))
    assert [*written.columns, *written.iloc[0]] == ["id", *[f"'{text}"] * 3]


def test_a_csv_keeps_identifiers_and_every_digit():
    frame = pd.DataFrame({"x": [-1 / 3, 2.0, 0.0]}, index=pd.Index(["007", "7", "-7"], name="id"))
    written = read_back(tables.to_csv(frame, simulated=True))
    assert list(written["id"]) == ["007", "7", "-7"]
    assert float(written["x"][0]) == -1 / 3
    assert set(written["SIMULATED"]) == {"True"}


@given(st.floats(1e-12, 1e12), st.sampled_from([1, -1]))
def test_a_written_number_is_right_to_three_digits(size, sign):
    written = wording.number(sign * size).replace("−", "-").replace(",", "")
    assert float(written) == pytest.approx(sign * size, rel=0.0051, abs=0)


def test_lists_and_counts_read_as_english():
    assert [wording.listing("abcd"[:n], most=3) for n in range(5)] == [
        "",
        "a",
        "a and b",
        "a, b and c",
        "a, b and 2 more",
    ]
    assert [wording.count(n, "person", "people") for n in (1, 1200)] == ["1 person", "1,200 people"]
