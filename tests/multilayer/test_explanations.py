import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dementia_kit import InputError, MultiLayerClustering
from dementia_kit.multilayer.columns import unusable_columns
from dementia_kit.multilayer.copies import copies_outside, near_copies
from dementia_kit.multilayer.descriptions import describe_clusters
from dementia_kit.multilayer.explanations import effect_sizes, outside_links, survival


def noise(seed, n=300, names="abcd"):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names)), rng


def test_effect_sizes_are_differences_of_z_scores():
    table, _ = noise(2)
    table["sex"] = np.where(table["b"] > 0, "M", "F")
    table.loc[::7, ["a", "sex"]] = np.nan
    is_member = (table["b"] + table["c"] > 1).to_numpy()
    effects = effect_sizes(table, is_member - 1, [0], {"one": ["a"], "two": ["sex"]})[0]
    for key, column in {
        ("one", "a"): table["a"],
        ("two", "sex is M"): table["sex"].map({"M": 1.0, "F": 0.0}),
    }.items():
        z = stats.zscore(column.to_numpy(float), ddof=1, nan_policy="omit")
        assert effects[key] == pytest.approx(np.nanmean(z[is_member]) - np.nanmean(z[~is_member]))
    assert len(effects) == 2


def test_links_are_corrected_for_every_test_made():
    table, _ = noise(3, 90, "ab")
    labels = np.repeat([0, 1, -1], 30)
    table["a"] += labels == 0
    table["sex"] = ["M"] * 25 + ["F"] * 45 + ["M"] * 20
    links = outside_links(table, labels, [0, 1], list(table)).set_index(["cluster", "variable"])
    assert len(links) == 6
    expected = stats.mannwhitneyu(table["a"][:30], table["a"][30:]).pvalue
    assert links.loc[(0, "a"), "p_value"] == pytest.approx(6 * expected)
    expected = stats.fisher_exact([[25, 5], [20, 40]]).pvalue
    assert links.loc[(0, "sex is M"), "p_value"] == pytest.approx(6 * expected)


def test_the_widest_gap_goes_first_when_p_values_underflow():
    diagnosis = np.repeat(["AD", "MCI", "CN"], [5000, 6000, 9000])
    links = outside_links(pd.DataFrame({"dx": diagnosis}), (diagnosis == "AD") - 1, [0], ["dx"])
    assert links["variable"][0] == "dx is AD"


def test_identifiers_dates_and_free_text_are_never_printed():
    table, rng = noise(4, 100, "a")
    labels = np.repeat([0, -1], 50)
    private = {
        "label": [f"P{i // 2}" for i in range(100)],
        "seen": np.repeat(["2020-01-05", "3 March 2021"], 50),
        "when": pd.to_datetime(np.repeat(["2020-01-05", "2021-03-03"], 50)),
        "LastName": np.repeat(["first family", "second family"], 50),
        "Client": np.repeat([f"Person {i}" for i in range(10)], 10),
        "story": np.repeat(["a long sentence " * 5, "another"], 50),
        "Nr.": rng.choice(10**5, 100, replace=False),
        "row": np.arange(100),
        "hospital_number": np.sort(rng.choice(10**7, 100, replace=False)),
    }
    harmless = {
        "WholeBrain": rng.choice(300_000, 100, replace=False) + 900_000,
        "id_score": rng.integers(0, 4, 100),
        "site": ["rare"] * 3 + ["north", "south"] * 48 + ["north"],
    }
    table = table.assign(**private, **harmless)
    assert unusable_columns(table).keys() == private.keys()
    assert set(outside_links(table, labels, [0], list(table))["variable"]) == {
        "a", "WholeBrain", "id_score", "site is north", "site is south",
    }  # fmt: skip
    assert describe_clusters(table, labels, [0], list(private)).loc[0, "rule"] == "none found"


@given(st.integers(0, 10_000), st.permutations(["a", "b", "c", "d", "e", "total"]))
def test_a_total_is_named_and_its_parts_are_not(seed, order):
    table, rng = noise(seed, 150, "abcde")
    table = table.add(rng.normal(size=150), axis=0) * [1, 1.5, 1, 1000, 1]
    table["total"] = table["a"] + table["b"] + 2 * table["c"]
    copies = near_copies(table.mask(rng.random(table.shape) < 0.05), order)
    assert list(copies.index) == ["total"]
    assert sorted(copies.loc["total", "repeats"]) == ["a", "b", "c"]


def test_copies_are_found_through_a_transform_or_a_recoding():
    table, rng = noise(5)
    table["exp_a"] = -np.exp(3 * table["a"])
    table["near_b"] = table["b"] + 0.3 * rng.normal(size=300)
    table["site"] = rng.choice(["x", "y", "z"], 300)
    table["town"] = table["site"].map({"x": "C", "y": "A", "z": "B"})
    copies = near_copies(table, list(table))
    assert copies["repeats"].to_dict() == {"exp_a": ["a"], "town": ["site"], "near_b": ["b"]}
    expected = stats.spearmanr(table["b"], table["near_b"]).statistic
    assert copies.loc["near_b", "correlation"] == pytest.approx(expected)


@pytest.mark.parametrize("n_people", [10, 25, 60])
def test_a_wide_table_of_noise_has_no_copies(n_people):
    table, _ = noise(6, n_people, range(150))
    assert near_copies(table, list(table)).empty


def test_a_cluster_survives_only_while_its_attributes_do():
    table, _ = noise(7, 200, "abcdefghij")
    table.loc[:24, list("abcde")] = 4 + 0.2 * table.loc[:24, list("abcde")]
    model = MultiLayerClustering(n_rules=3000).fit(table)
    planted = np.bincount(model.labels_[:25] + 1).argmax() - 1
    assert survival(model, table, random_state=1)[planted] > 0.7
    assert survival(model, table, without=list("abcde"))[planted] < 0.3
    assert survival(model, table, without=list(table)).isna().all()
    with pytest.raises(InputError, match="refnied"):
        survival(model, table, variant="refnied")
    with pytest.raises(InputError, match="aa"):
        survival(model, table, without=["aa"])
    with pytest.raises(InputError, match="'a'"):
        survival(model, table.drop(columns="a"))


def test_a_diagnosis_or_a_site_is_no_copy_however_much_it_repeats():
    table, _ = noise(8)
    table["row"] = table.index
    table["site"] = table["ward"] = (table.index // 50).map(str)
    table["DX"] = table["stage"] = table["grade"] = pd.qcut(table["a"], 5, labels=False)
    others = ["row", "site", "ward", "DX", "stage", "grade"]
    assert copies_outside(table, list("abcd"), others, keep=["stage"]) == ["grade"]


def test_ordered_labels_count_as_their_ranks():
    table, _ = noise(9)
    table["braak"] = pd.qcut(table["a"], 6, labels=["0", "I", "II", "III", "IV", "V"])
    labels, ranks = (table["a"] > 0).to_numpy() - 1, table["braak"].cat.codes
    [p_value] = outside_links(table, labels, [0], ["braak"])["p_value"]
    assert p_value / stats.mannwhitneyu(ranks[labels == 0], ranks[labels < 0]).pvalue == 1
    assert near_copies(table, list(table))["repeats"].to_dict() == {"braak": ["a"]}
