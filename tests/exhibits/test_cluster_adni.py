from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dementia_kit.cohorts.simulated_adni import planted_subgroups, simulate_adni
from dementia_kit.exhibits.clustering import PaperComparison
from dementia_kit.exhibits.clustering.adni import RECORDED_MATCHES


@pytest.fixture(scope="module")
def table():
    return simulate_adni().table


@pytest.mark.parametrize("fdg_factor", [1, 1 / 5])
def test_clusters_are_matched_by_profile_and_not_by_number(table, fdg_factor):
    labels = planted_subgroups().map({0: 2, 1: 0, 2: 1, -1: -1}).to_numpy()
    paper = PaperComparison(table.assign(FDG=table["FDG"] * fdg_factor), labels)
    assert paper.matches.query("is_match")["cluster"].to_dict() == {"A": 2, "B": 0, "C": 1}
    assert (paper.matches["distance"] < 0.01).all()
    first, *_ = paper.findings(pd.Series(["Zero", "One", "Two"]), pd.DataFrame(index=range(3)))
    assert first.startswith("The paper's A is matched by Two, of 35 people")


@pytest.mark.parametrize("diagnosis", ["AD", "CN"])
def test_a_diagnosis_matches_nothing_but_is_shown_as_the_nearest(table, diagnosis):
    paper = PaperComparison(table, np.where(table["DX_bl"] == diagnosis, 0, -1))
    assert paper.answer() == "No cluster resembles the paper's A, B or C."
    assert set(paper.matches["most_like"]) == {diagnosis}
    ours = paper.means().xs("Cluster 0", level="Source")
    assert ours["MMSE"].tolist() == [table.loc[table["DX_bl"] == diagnosis, "MMSE"].mean()] * 3


def test_with_no_cluster_the_papers_rows_stand_alone(table):
    numbers, _ = PaperComparison(table, np.full(len(table), -1)).members()
    assert numbers["People"].tolist() == [35, 21, 42]


def test_small_counts_of_ours_are_hidden(table):
    labels = planted_subgroups().to_numpy()  # B has 10, 9 and 2
    numbers, shown = PaperComparison(table, labels).members()
    row = shown.loc[("B", "Cluster 1"), ["People", "AD", "LMCI", "EMCI", "CN", "Men"]]
    assert row.tolist() == ["21", "≥ 8", "9", "< 5", "0", "38%"]
    assert numbers.loc[("B", "Cluster 1"), ["AD", "EMCI"]].isna().all()


def test_a_download_with_plain_mci_and_fewer_measures_is_counted_as_it_is(table):
    plain = table["DX_bl"].astype(str).replace({"EMCI": "MCI", "LMCI": "MCI"})
    paper = PaperComparison(
        table.assign(DX_bl=plain).drop(columns="FDG"), planted_subgroups().values
    )
    assert paper.diagnoses().loc["This cohort", ["EMCI", "MCI"]].tolist() == [0, 475]
    assert paper.members()[1].loc[("C", "Cluster 2"), ["MCI", "LMCI"]].tolist() == ["12", "0"]
    assert paper.n_measures == 20


def test_the_report_quotes_the_benchmark_as_last_run():
    results = Path(__file__).parents[2] / "benchmarks" / "results" / "paper_matches.csv"
    assert RECORDED_MATCHES.read_text() == results.read_text()
