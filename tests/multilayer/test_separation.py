import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration_cohorts import Design
from dementia_kit.multilayer.evidence.separation import find_valley, separations
from dementia_kit.stats.normal_scores import score


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_tied_values_share_the_scores_of_their_ranks(values):
    untied = pd.Series(stats.norm.ppf((stats.rankdata(values, "ordinal") - 0.5) / len(values)))
    mean, variance = score(np.array(values))
    assert mean == pytest.approx(untied.groupby(np.array(values)).transform("mean"))
    assert variance == pytest.approx(
        untied.groupby(np.array(values)).transform("var", ddof=0), abs=1e-12
    )


def test_an_empty_valley_is_as_deep_as_the_formula_says():
    bell = stats.norm.ppf((np.arange(400) + 0.5) / 400)
    position, is_member = np.r_[bell, bell + 14], np.arange(800) >= 400
    peak = 400 * 0.4 / np.hypot(1, 0.4)  # a normal density under a window 0.4 as wide
    expected = np.sqrt(0.75 * (peak + 0.5)) - np.sqrt(0.5)
    assert find_valley(position, np.zeros(800), is_member).depth == pytest.approx(
        expected, rel=0.01
    )


@given(st.sampled_from([stats.norm(), stats.expon(), stats.uniform()]), st.integers(20, 600))
def test_no_cut_of_a_single_hump_has_a_valley(shape, size):
    position = shape.ppf((np.arange(900) + 0.5) / 900)
    assert find_valley(position, np.zeros(900), np.arange(900) >= 900 - size).depth == 0


def test_units_and_logarithms_change_nothing():
    table, _, groups = Design(shift=2, missing=True).draw(0)
    found = separations(table, groups)
    assert (found > 2).all()
    pd.testing.assert_series_equal(separations(np.exp(table) * 1000, groups), found)


def test_half_of_a_subgroup_cannot_be_told_from_the_other_half_and_a_chance_group_from_nobody():
    table, _, groups = Design(shift=2.5).draw(0)
    labels = np.where(groups == 2, -1, groups)
    labels[np.flatnonzero(groups == 2)[:12]] = 2
    labels[-40:] = 3
    assert (separations(table, labels) >= 1).tolist() == [True, True, False, False]


def test_a_random_group_among_many_attributes_has_no_valley():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 1000)))
    assert separations(table, np.repeat([0, 1], 50)).max() < 1


def test_a_yes_or_no_column_or_a_genotype_with_its_allele_count_is_no_valley():
    table = Design(layer_sizes=(3, 4), nominal=True).draw(0)[0]
    for is_member in table["smoker"], table["e4_alleles"] > 0:
        assert separations(table, is_member.to_numpy(int)).max() < 1


def test_a_cluster_of_everyone_is_set_apart_from_nobody():
    table = Design(50).draw(0)[0]
    assert separations(table, np.zeros(50, int)).tolist() == [0]
