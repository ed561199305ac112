import numpy as np
import pandas as pd
import pytest

from dementia_kit.cohorts.adnimerge import ADNI_LAYERS
from dementia_kit.cohorts.bundled import ADNI_VOLUMES, open_csf_cohort
from dementia_kit.cohorts.simulated_adni import (
    planted_subgroups,
    simulate_adni,
    simulate_adnimerge,
)
from dementia_kit.resources import DATA


@pytest.fixture(scope="module")
def cohort():
    return simulate_adni()


def test_counts_are_the_papers(cohort):
    table = cohort.table
    assert cohort.simulated
    assert table["DX_bl"].value_counts().to_dict() == {
        "CN": 187, "SMC": 106, "EMCI": 311, "LMCI": 164, "AD": 148,
    }  # fmt: skip
    table_2 = pd.crosstab(planted_subgroups(), table["DX_bl"]).loc[0:, ["AD", "LMCI", "EMCI"]]
    assert table_2.to_numpy().tolist() == [[30, 4, 1], [10, 9, 2], [30, 10, 2]]


@pytest.mark.parametrize("seed", range(6))
def test_every_sample_has_the_means_that_the_paper_prints(seed):
    table, planted = simulate_adnimerge(seed), planted_subgroups(seed).to_numpy()
    table[ADNI_VOLUMES] /= 1000
    groups = {name: table[planted == label] for label, name in enumerate("ABC")}
    groups |= {name: table[table["DX_bl"] == name] for name in ("AD", "CN")}
    printed = pd.read_csv(DATA / "published" / "gamberger_means.csv", index_col=0, dtype=str)
    for (measure, group), text in printed.drop("percent_male").stack().dropna().items():
        decimals = len(text.partition(".")[2])
        assert f"{groups[group][measure].mean():.{decimals}f}" == text, (measure, group)
    # The nearest whole people to "about" 35%, 40% and 85%.
    assert [(groups[name]["PTGENDER"] == "Male").sum() for name in "ABC"] == [12, 8, 36]
    assert table.loc[planted >= 0, "ADAS13"].min() > 20


@pytest.mark.parametrize("n_people", [10, 37])
def test_a_tiny_cohort_keeps_to_the_scales(n_people):
    table = simulate_adnimerge(n_people=n_people)
    assert table["MMSE"].isin(range(31)).all()
    assert table["CDRSB"].isin(np.arange(0, 18.5, 0.5)).all()


def test_it_carries_the_papers_settings(cohort):
    assert cohort.usual["layers"] == ADNI_LAYERS
    assert cohort.usual["diagnosis_column"] == "DX_bl"


def test_scores_keep_to_their_ranges_with_floors_and_gaps(cohort):
    table = cohort.table
    ranges = {"Ecog": (1, 4), "ADAS13": (0, 85), "CDRSB": (0, 18), "MMSE|MOCA|FAQ": (0, 30)}
    for pattern, (low, high) in ranges.items():
        scores = table.filter(regex=pattern)
        assert low <= scores.min(axis=None) <= scores.max(axis=None) <= high
    assert table["RAVLT_perc_forgetting"].max() == 100
    assert (table["RAVLT_forgetting"] == -1).any()
    assert (table.loc[table["DX_bl"] == "CN", "FAQ"] == 0).mean() > 0.7
    assert 0.05 < table[ADNI_LAYERS["biological"]].isna().mean(axis=None) < 0.15
    assert cohort.censored["ABETA"] > 0


def test_no_attribute_separates_a_subgroup_from_the_other_patients(cohort):
    planted = planted_subgroups()
    values = cohort.table[[*ADNI_LAYERS["biological"], *ADNI_LAYERS["clinical"]]]
    others = values[(planted < 0) & (cohort.table["DX_bl"] == "AD")]
    for label in range(3):
        members = values[planted == label]
        assert (others.ge(members.min()) & others.le(members.max())).mean().min() > 0.3


def test_seed_size_and_subgroups_can_be_chosen():
    first = simulate_adnimerge(3, n_people=200)
    pd.testing.assert_frame_equal(first, simulate_adnimerge(3, n_people=200))
    assert not first["ICV"].equals(simulate_adnimerge(4, n_people=200)["ICV"])

    planted = planted_subgroups(3, n_people=1832).to_numpy()
    assert np.bincount(planted[planted >= 0]).tolist() == [70, 42, 84]
    plain = simulate_adnimerge(3, n_people=1832, subgroups=False)
    assert plain.loc[planted == 2, "ICV"].mean() == pytest.approx(1509e3, rel=0.04)


def test_the_open_cohort_is_the_one_described_by_its_authors():
    cohort = open_csf_cohort()
    assert not cohort.simulated
    assert cohort.table.shape == (333, 131)
    assert cohort.table["Class"].value_counts().to_dict() == {"Control": 242, "Impaired": 91}
