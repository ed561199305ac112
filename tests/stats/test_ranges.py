import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError
from dementia_kit.stats.ranges import Ranges


def clinic(seed, n=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "Abeta": rng.lognormal(6.8, 0.35, n).round(1),
            "MMSE": (30 - rng.poisson(3, n)).astype(float),
            "lacunes": rng.poisson(0.7, n).astype(float),
            "Z": rng.normal(size=n),
            "WMH": rng.lognormal(8, 1.1, n),
            "age": rng.normal(72, 7, n).round(),
        }
    )


RANGES = Ranges.learn(clinic(0), clinic(0))


@given(st.integers(0, 10_000))
def test_the_fitted_people_and_their_like_are_placed(seed):
    ranges = Ranges.learn(clinic(seed), clinic(seed))
    assert (ranges.check(clinic(seed)) == "").all()
    assert (ranges.check(clinic(seed + 1)) == "").mean() > 0.97


@pytest.mark.parametrize(
    ("column", "value", "said"),
    [
        ("Abeta", 0.9, "other units"),
        ("Abeta", 900_000, "other units"),
        ("Abeta", -999, "missing_codes"),
        ("MMSE", 88, "missing_codes"),
        ("lacunes", -1, "missing_codes"),
        ("lacunes", 99, "missing_codes"),
        ("Z", -99, "missing_codes"),
    ],
)
def test_one_wrong_value_is_named(column, value, said):
    with pytest.raises(InputError, match=f"'{column}' .*{said}"):
        RANGES.check(clinic(1, 1).assign(**{column: value}))


def test_a_skewed_column_in_other_units_shows_in_its_median():
    with pytest.raises(InputError, match=r"'WMH' .*other units"):
        RANGES.check(clinic(1).assign(WMH=clinic(1)["WMH"] / 1000))


def test_someone_far_outside_is_marked_and_a_very_old_person_is_not():
    people = clinic(1, 3).assign(Z=[0, 12, 0], age=[70, 70, 99])
    assert RANGES.check(people).tolist() == ["", "Z", ""]


def test_mixed_units_stop_a_fit_and_a_detection_limit_does_not():
    table, is_odd = clinic(0), np.arange(200) % 4 == 0
    with pytest.raises(InputError, match="'Abeta' seems to mix two units: 50 values"):
        Ranges.learn(table.assign(Abeta=table["Abeta"] / np.where(is_odd, 1000, 1)), table)
    assert Ranges.learn(table.assign(Abeta=table["Abeta"].mask(is_odd, 0.5)), table).by_column


def test_the_outline_is_nobodys_value():
    assert not clinic(0)["WMH"].isin(RANGES.by_column["WMH"].values()).any()
