import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dementia_kit.multilayer.descriptions import describe_clusters, profile_clusters


def noise(seed, n, names="abcd"):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names)), rng


def read_rule(rule, table):
    """The rule as a reader would apply it, from its words alone."""
    covered = pd.Series(True, table.index)
    for name, relation, value in re.findall(r"(\w+) (≤|>|is) (\S+)", rule):
        if relation == "is":
            covered &= table[name] == value
        else:
            limit = float(value.replace("−", "-").replace(",", ""))
            covered &= table[name] <= limit if relation == "≤" else table[name] > limit
    return covered.to_numpy()


@given(st.integers(0, 10_000), st.sampled_from([1e-5, 1, 1e6]))
def test_the_printed_rule_has_the_printed_precision_and_recall(seed, unit):
    table, rng = noise(seed, 120)
    table["site"] = rng.choice(["x", "y", "z"], len(table))
    is_member = (table["a"] - table["b"] + (table["site"] == "y") > 1).to_numpy()
    table["a"] *= unit
    table = table.mask(rng.random(table.shape) < 0.1)
    found = describe_clusters(table, is_member - 1, [0], list(table)).loc[0]
    covered = read_rule(found.rule, table)
    assert found.precision == pytest.approx(is_member[covered].mean())
    assert found.recall == pytest.approx(covered[is_member].mean())


def test_a_planted_rule_is_found():
    table, rng = noise(0, 600)
    table["score"], table["sex"] = rng.integers(0, 10, 600), rng.choice(["F", "M"], 600)
    is_member = table["score"].between(3, 5) & (table["sex"] == "M")
    found = describe_clusters(table, is_member.to_numpy() - 1, [0], list(table)).loc[0]
    assert set(found.rule.split(" and ")) == {"score > 2", "score ≤ 5", "sex is M"}
    assert found.precision == found.recall == found.held_out_f1 == 1


def test_a_rule_for_noise_fails_on_held_out_people():
    table, _ = noise(1, 200, [f"v{i}" for i in range(40)])
    found = describe_clusters(table, np.where(table.index < 15, 0, -1), [0], list(table)).loc[0]
    assert stats.hmean([found.precision, found.recall]) > 0.4
    assert found.held_out_f1 < 0.25


@given(st.integers(0, 10_000))
def test_no_rule_repeats_a_test_or_depends_on_row_order(seed):
    table, rng = noise(seed, 80, "ab")
    labels = (table["a"] + 0.3 * table["b"] + 0.7 * rng.normal(size=80) > 0.5).to_numpy() - 1
    found = describe_clusters(table, labels, [0], list(table))
    tests = [test.split()[:2] for test in found.loc[0, "rule"].split(" and ")]
    assert all(tests.count(test) == 1 for test in tests)
    backwards = describe_clusters(table[::-1], labels[::-1], [0], list(table))
    assert backwards.loc[0, "rule"] == found.loc[0, "rule"]


def test_ordered_labels_are_cut_in_their_order_and_printed_by_name():
    stages = ["none", "sparse", "moderate", "frequent"]
    table = pd.DataFrame({"cerad": pd.Categorical([*stages, None] * 20, stages, ordered=True)})
    labels = table["cerad"].isin(["moderate", "frequent"]).to_numpy() - 1
    found = describe_clusters(table, labels, [0], ["cerad"], name_of=str.upper).loc[0]
    assert (found.rule, found.precision, found.recall) == ("CERAD > sparse", 1, 1)


def test_names_patient_numbers_and_dates_are_never_tested():
    private = pd.DataFrame(
        {
            "Client": np.repeat([f"Forename{n} Surname{n}" for n in range(50)], 2),
            "seen": pd.to_datetime(np.repeat(["2020-01-05", "2021-03-03"], 50)),
            "hospital_number": 10**7 + 977 * np.arange(100),
        }
    )
    found = describe_clusters(private, np.repeat([0, -1], 50), [0], list(private))
    assert found.loc[0, "rule"] == "none found"


def test_a_profile_has_welchs_interval_in_standard_deviations():
    table, _ = noise(2, 90, "ab")
    table.loc[::7, "a"], table.loc[3:, "b"] = np.nan, np.nan
    labels = np.repeat([0, 1, -1], 30)
    profiles = profile_clusters(table, labels, [1], {"one": ["a", "b"]})
    z = table["a"] / table["a"].std()
    test = stats.ttest_ind(z[labels == 1].dropna(), z[labels != 1].dropna(), equal_var=False)
    assert profiles[["cluster", "variable"]].to_numpy().tolist() == [[1, "a"]]
    assert profiles.loc[0, ["low", "high"]].tolist() == pytest.approx(test.confidence_interval())


def test_a_rare_cluster_of_a_large_cohort_is_scored_on_everyone():
    table, rng = noise(0, 200_000, "ab")
    is_member = (table["a"] + 0.2 * rng.normal(size=len(table)) > 2.5).to_numpy()
    found = describe_clusters(table, is_member - 1, [0], list(table)).loc[0]
    assert found.precision == pytest.approx(is_member[read_rule(found.rule, table)].mean())
    assert found.held_out_f1 == pytest.approx(
        stats.hmean([found.precision, found.recall]), abs=0.05
    )
