import numpy as np
import pandas as pd
import pingouin as pg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import Report, open_study
from dementia_kit.report.table_one import as_printed, describe_groups


def test_the_csv_holds_means_in_real_units_and_cohens_d(tmp_path, write):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dx": [*"AB" * 20, "Rare"], "tau": rng.normal(300, 50, 41)})
    table.loc[:3, "tau"] = np.nan
    data = write(table.to_csv(index_label="id"))
    study = open_study(data=data, output_dir=tmp_path / "out", units={"tau": "pg/mL"})
    Report(study).table_one(study.diagnosis, ["tau"])
    written = pd.read_csv(tmp_path / "out" / "table_1.csv", index_col="group")
    a, b = (table.loc[table["dx"] == name, "tau"].dropna() for name in "AB")
    assert list(written.index) == ["A", "B"] and set(written["variable"]) == {"tau (pg/mL)"}
    assert list(written.loc["A", ["mean", "sd", "missing"]]) == pytest.approx(
        [a.mean(), a.std(), 2]
    )
    assert list(written["standardised_difference"]) == pytest.approx(
        [abs(pg.compute_effsize(a, b))] * 2
    )


def test_counts_that_would_point_to_a_few_people_are_only_bounded():
    groups = pd.Series(["A"] * 20 + ["B"] * 20)
    table = pd.DataFrame({"sex": ["F"] * 2 + ["M"] * 18 + ["F"] * 15 + ["M"] * 5})
    table["pet"] = [1.0, 2, 3, *[np.nan] * 17, *range(20)]
    printed = as_printed(describe_groups(table, groups))
    assert list(printed["A (n\xa0=\xa020)"]) == ["< 5", "≥ 16", "–"]
    assert list(printed["B (n\xa0=\xa020)"]) == ["15 (75%)", "5 (25%)", "9.5 (5.9)"]
    assert list(printed["Missing"]) == ["0", "0", "17"]


@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([0, 0.5, 1]))
def test_no_small_count_is_given_or_follows_from_the_rest(seed, n_groups, missing):
    rng = np.random.default_rng(seed)
    labels = pd.Series(rng.choice(list("xyz"), 60, p=[0.7, 0.2, 0.1])).mask(
        rng.random(60) < missing
    )
    summary = describe_groups(labels.to_frame("label"), pd.Series(rng.integers(n_groups, size=60)))
    assert not summary["count"].between(1, 4).any() and len(as_printed(summary))
    for _, rows in summary.groupby("group"):
        if rows["count"].isna().sum() == 1 and rows["count"].notna().any():
            assert rows["measured"].iloc[0] - rows["count"].sum() >= 5
