import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.designs import NO_SUBTYPE
from dementia_kit import InputError, assess_cohort
from dementia_kit.multilayer.evidence.cohort import _log_densities, _log_odds


def overlapping(seed, shift=0.8):
    """Three in ten are shifted, up or down, on the first half of the attributes."""
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(400, 1)) + rng.normal(size=(400, 16))) / np.sqrt(2)
    is_member = np.arange(400) < 120
    values[is_member, :8] += shift * np.resize([1, -1], 8)
    return pd.DataFrame(values).add_prefix("x"), is_member


def test_overlapping_groups_are_found_with_their_attributes_and_their_people():
    assert sum(assess_cohort(overlapping(k)[0], n_nulls=39).p_value <= 0.05 for k in range(10)) >= 8
    table, is_member = overlapping(0)
    found = assess_cohort(table, list(table))
    assert set(found.weights.index[:8]) == set(table.columns[:8])
    assert found.position.corr(pd.Series(is_member)) > 0.7
    assert "199 simulated cohorts" in found.method


def test_a_small_clear_group_is_found_too():
    table = overlapping(0, shift=0)[0]
    table.iloc[:40, :8] += 1.5 * np.resize([1, -1], 8)
    assert assess_cohort(table, n_nulls=39).p_value <= 0.05


def test_studies_without_subtypes_raise_few_alarms():
    designs = [make(seed) for make in NO_SUBTYPE.values() for seed in range(5)]
    found = [assess_cohort(d.table, list(d.directions), n_nulls=39).p_value for d in designs]
    assert (np.array(found) <= 0.05).mean() <= 0.05


def test_a_block_that_many_lack_is_no_group():
    design = NO_SUBTYPE["half_measured"](0, 3000)
    found = assess_cohort(design.table, list(design.directions))
    assert found.p_value > 0.05
    assert found.position.isna().sum() == found.n_set_aside


@pytest.mark.parametrize("name", ["site", "sex", "diagnosis"])
def test_groups_that_a_known_column_makes_are_no_subtypes(name):
    table, is_member = overlapping(0, 1.5)
    found = assess_cohort(table.assign(**{name: is_member}), list(table))
    assert found.p_value > 0.05 and f"'{name}'" in found.method


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_order_units_and_copies_change_nothing(seed):
    table = overlapping(seed)[0].round(1)
    found = assess_cohort(table, n_nulls=19)
    mixed = (10 * table).assign(z=table["x3"]).sample(frac=1, random_state=seed)
    again = assess_cohort(mixed, list(mixed)[::-1], n_nulls=19)
    assert again.p_value == found.p_value
    pd.testing.assert_series_equal(again.position.sort_index(), found.position)


def test_the_odds_equal_a_slow_twin():
    points = np.random.default_rng(0).integers(-40, 40, (50, 1)) / 20
    logs = _log_densities()[(20 * points[:, 0]).round().astype(int) + 120].sum(axis=0)
    expected = np.log(np.exp(logs[:8]) @ np.repeat([0.16, 0.02], [6, 2])) - logs[8:].max()
    assert _log_odds(points, np.ones((1, 250))) == pytest.approx(expected)
    grid = np.linspace(-6, 6, 241)
    for chances in np.exp(_log_densities()).T / 20:
        assert [chances @ grid**k for k in range(3)] == pytest.approx([1, 0, 1], abs=0.01)
    assert _log_densities()[:, 10] == pytest.approx(stats.norm.logpdf(grid))


def test_too_little_to_test_is_said_and_bad_input_is_refused():
    table = overlapping(0)[0]
    for little in table[:30], table.iloc[:, :2], table > 0:
        found = assess_cohort(little)
        assert np.isnan(found.p_value) and "not made" in found.method
    assert np.isnan(assess_cohort(table, n_nulls=0).p_value)
    with pytest.raises(InputError, match="x99"):
        assess_cohort(table, ["x0", "x1", "x99"])
