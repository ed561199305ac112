import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from dementia_kit.cohorts.simulated_adni import planted_subgroups, simulate_adni
from dementia_kit.exhibits.clustering import adni

NOTHING_SHOWN = pd.Series(dtype=object)


@pytest.fixture(scope="module")
def table():
    return simulate_adni().table


@pytest.mark.parametrize("fdg_factor", [1, 1 / 5])
def test_clusters_are_matched_by_profile_and_not_by_number(table, fdg_factor):
    labels = planted_subgroups().map({0: 2, 1: 0, 2: 1, -1: -1}).to_numpy()
    measures = adni.in_paper_units(table.assign(FDG=table["FDG"] * fdg_factor))
    matches = adni.match_to_paper(measures, labels)
    assert adni.matched_clusters(matches) == {"A": 2, "B": 0, "C": 1}
    assert (matches["distance"] < 0.1).all()
    shown, overlaps = pd.Series(["Zero", "One", "Two"]), pd.DataFrame(index=range(3))
    first, *_ = adni.match_findings(matches, shown, overlaps)
    assert first.startswith("Two, of 35 people, resembles the paper's cluster A, of 35")


@pytest.mark.parametrize("diagnosis", ["AD", "CN", "nobody"])
def test_a_diagnosis_or_no_cluster_matches_nothing(table, diagnosis):
    labels, measures = np.where(table["DX_bl"] == diagnosis, 0, -1), adni.in_paper_units(table)
    matches = adni.match_to_paper(measures, labels)
    assert adni.match_findings(matches, NOTHING_SHOWN, pd.DataFrame()) == [
        "No cluster has the profile of the paper's A, B or C."
    ]
    compared = adni.beside_paper(measures, labels, NOTHING_SHOWN, matches)
    assert compared.xs("No match here", level="Source").isna().all(axis=None)


def test_the_planted_table_counts_the_shared_people():
    planted = pd.Series([0, 0, 0, 1, 1, 2, 2, -1])
    found = adni.planted_table(planted, np.array([0, 0, -1, -1, -1, 1, 1, 0]), NOTHING_SHOWN)
    assert found["Shared"].tolist() == [2, 0, 2]
    assert found["Jaccard"].tolist() == ["0.50", "0.00", "1.00"]


def test_corrected_volumes_are_residuals_from_the_controls(table):
    fit = smf.ols("Ventricles ~ ICV + PTGENDER", table[table["DX_bl"] == "CN"]).fit()
    corrected = adni.correct_volumes(table)
    expected = table["Ventricles"] - fit.predict(table)
    np.testing.assert_allclose(corrected["Ventricles"], expected, atol=1e-3)
    assert corrected["MMSE"].equals(table["MMSE"])
    assert adni.correct_volumes(table[table["DX_bl"] != "CN"])["Ventricles"].isna().all()
