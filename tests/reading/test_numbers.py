from math import nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dementia_kit.reading.numbers import _read_written, read_numbers


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma", "is_censored"),
    [
        ("12", 12, 12, False),
        ("12,5", nan, 12.5, False),
        ("1,234", 1234, 1.234, False),
        ("0,123", nan, 0.123, False),
        ("1.234,5", nan, 1234.5, False),
        ("1\u00a0234,5", nan, 1234.5, False),
        ("1'234.5", 1234.5, nan, False),
        ("−0.5", -0.5, nan, False),
        ("2,680E-04", nan, 0.000268, False),
        ("１２.５", 12.5, nan, False),
        ("< 0,5", nan, 0.5, True),
        ("≥1700", 1700, 1700, True),
        ("12,3x", nan, nan, False),
        ("1_000", nan, nan, False),
        ("1.2.3", nan, nan, False),
        ("1\n2", nan, nan, False),
        ("inf", nan, nan, False),
        ("1e999", nan, nan, False),
        (2.5, 2.5, 2.5, False),
    ],
)
def test_both_readings_of_a_cell(cell, with_point, with_comma, is_censored):
    np.testing.assert_equal(np.ravel(read_numbers([cell])), [with_point, with_comma, is_censored])


nearly_numbers = st.from_regex(r"-?[0-9]{0,4}[.,]?[0-9]{0,4}(e[-+]?[0-9]{1,2})?", fullmatch=True)


@settings(max_examples=200)
@given(st.lists(nearly_numbers | st.text("0123456789.,-e< \nxé", max_size=6), min_size=1))
def test_reading_in_bulk_equals_reading_cell_by_cell(cells):
    np.testing.assert_equal(np.transpose(read_numbers(cells)), [_read_written(c) for c in cells])
