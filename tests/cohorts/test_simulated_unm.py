import numpy as np
import pandas as pd
import pytest

from dementia_kit.cohorts.bundled import published
from dementia_kit.cohorts.simulated_unm import draw_unm_table, simulate_unm

COUNTS = published("caprihan_counts").set_index("group").drop("Patients")
MOMENTS = published("caprihan_means").set_index(["group", "measure"]).sort_index()


def test_has_the_papers_counts_and_separate_controls():
    cohort = simulate_unm(3)
    table = cohort.table
    men = table["WMH"].notna() & (table["Sex"] == "Male")
    found = pd.DataFrame({"mri": table["WMH"].notna(), "csf": table["pTau"].notna(), "men": men})
    assert (
        found.groupby(table["Diagnosis"].astype(str)).sum().to_dict() == COUNTS[[*found]].to_dict()
    )
    assert table.query("Diagnosis == 'HC'").dropna(subset=["WMH", "pTau"]).empty
    assert cohort.simulated
    assert cohort.sha256 == simulate_unm(3).sha256 != simulate_unm(4).sha256


@pytest.mark.parametrize(("seed", "scale"), [*((seed, 1) for seed in range(12)), (0, 20)])
def test_every_sample_has_table_2(seed, scale):
    table = draw_unm_table(seed, scale=scale).drop(columns="Sex")
    table["log10 WMH"] = np.log10(table["WMH"])
    ages = table.groupby("Diagnosis")["Age"].agg(youngest="min", oldest="max")
    assert ages.to_dict() == COUNTS[["youngest", "oldest"]].to_dict()
    patients = table.query("Diagnosis != 'HC'").assign(Diagnosis="Patients")
    long = pd.concat([table, patients]).melt("Diagnosis").groupby(["Diagnosis", "variable"])
    found = long["value"].agg(mean="mean", sd="std").loc[MOMENTS.index]
    gaps = (found - MOMENTS).abs().div(MOMENTS["sd"], axis=0).max(axis=1)
    assert gaps.pop(("HC", "WMH")) < 0.07  # its four figures cannot all be met
    assert gaps.drop("Patients").max() < 0.012
    assert gaps["Patients"].max() < 0.05  # they follow from groups whose figures are rounded
