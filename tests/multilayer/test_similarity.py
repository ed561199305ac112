import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError, example_similarity
from dementia_kit.multilayer.attributes import Attribute, describe_columns, encode
from dementia_kit.multilayer.kernels.growth import coverage_range
from dementia_kit.multilayer.kernels.tally import count_covering
from dementia_kit.multilayer.layers import code_layers
from dementia_kit.multilayer.rules import Rules, boundary_starts
from dementia_kit.multilayer.similarity import RuleLearner, count_shared_rules
from dementia_kit.stats.workers import Workers


def mixed_table(n, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, 5))
    table = pd.DataFrame(values, columns=list("abcde"))
    table["d"] = table["d"].round()
    table["e"] = pd.cut(
        table["e"], [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"], ordered=False
    )
    return table.mask(rng.random(table.shape) < 0.05)


def learn(table, n_rules, width=None, learner="rules"):
    [layer] = code_layers(table, {"all": list(table)}).values()
    return RuleLearner(n_rules, width, learner, 0).learn(layer, Workers()), layer.codes


def slow_cover(rules, table):
    """Rule × person, from the values themselves: a comparison with NaN is false."""
    passes = {}
    for attribute, start in zip(rules.attributes, boundary_starts(rules.attributes), strict=False):
        column, edges = table[attribute.name], [-np.inf, *attribute.cuts, np.inf]
        for low, high in np.unique(rules.tests.reshape(-1, 2), axis=0):
            first, end = low - start, high - start
            if 0 <= first < end <= attribute.n_codes:
                passes[low, high] = np.asarray(
                    column.isin(attribute.levels[first:end])
                    if attribute.levels
                    else (column > edges[first]) & (column <= edges[end])
                )
    return np.array([np.all([passes[a, b] for a, b in r if b], axis=0) for r in rules.tests])


@pytest.mark.parametrize("learner", ["rules", "forest"])
@pytest.mark.parametrize("n", [12, 64, 333, 1100, 2100])
def test_the_est_counts_the_rules_that_cover_both_rows(n, learner):
    table = mixed_table(n)
    cover = slow_cover(learn(table, 700, learner=learner)[0], table).astype(float)
    counts = cover.T @ cover
    est = example_similarity(table, n_rules=700, learner=learner)
    np.testing.assert_allclose(est, counts / max(1, counts.max()))


@given(st.integers(0, 5000), st.integers(1, 1024), st.floats(0, 1), st.integers(0, 2**32))
def test_the_tally_equals_a_plain_sum(n_rules, n_people, density, seed):
    rng = np.random.default_rng(seed)
    bits = rng.random((41, 1024)) < density
    bits[-1] = False
    tile = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)
    lists = rng.integers(40, size=(2, n_rules), dtype=np.int32)
    counts = np.full((2, n_people), 9, np.uint16)
    count_covering(tile, lists, np.array([n_rules, n_rules // 3]), counts, 0)
    expected = [bits[lists[0]].sum(axis=0), bits[lists[1, : n_rules // 3]].sum(axis=0)]
    np.testing.assert_array_equal(counts, np.array(expected)[:, :n_people])


def test_counts_do_not_wrap_past_65535_rules():
    rules = Rules([Attribute("a", (0.5,))], np.tile(np.int32([[0, 1]]), (70_000, 1, 1)))
    counts, _ = count_shared_rules([rules], [np.uint8([[0], [0], [1]])], Workers())
    assert counts[0].tolist() == [[70_000, 70_000, 0], [70_000, 70_000, 0], [0, 0, 0]]


@pytest.mark.parametrize("width", [0.03, 0.1, 0.25])
def test_rules_are_as_many_and_as_wide_as_asked_and_beat_fresh_shuffles(width):
    table = mixed_table(600)
    rules, _ = learn(table, 2000, width)
    cover = slow_cover(rules, table)
    shuffled = pd.DataFrame(
        {name: table[name].sample(frac=1, random_state=k).array for k, name in enumerate(table)}
    )
    assert len(rules) == 2000
    assert (cover.sum(axis=1) >= coverage_range(width, 600)[0]).mean() > 0.95
    assert np.median(cover.mean(axis=1)) == pytest.approx(width, rel=0.35)
    assert (cover.sum(axis=1) > slow_cover(rules, shuffled).sum(axis=1)).mean() > 0.85
    assert cover.any(axis=0).all()


def test_a_person_with_nothing_known_is_like_nobody():
    table = mixed_table(80)
    table.iloc[7] = np.nan
    assert not example_similarity(table, n_rules=500)[7].any()


def test_units_column_order_and_the_spelling_of_labels_change_nothing():
    table = mixed_table(150)
    other = table.assign(
        a=np.exp(table["a"]), b=table["b"] * 1e-9, e=table["e"].astype(object).str[::-1]
    )
    np.testing.assert_array_equal(
        example_similarity(table, n_rules=500), example_similarity(other.iloc[:, ::-1], n_rules=500)
    )


def test_a_rule_reads_as_its_tests():
    table = pd.DataFrame({"age": [60, 70, 80, 80], "sex": ["F", "F", "M", "M"]})
    table = pd.concat([table] * 5)
    attributes = describe_columns(table, ["age", "sex"])
    rules = Rules(attributes, np.int32([[[1, 3], [0, 2], [4, 5], [0, 0]]]))
    assert rules.describe(0) == ["age > 65", "age ≤ 75", "sex is F"]
    assert rules.cover(encode(table[:4], attributes))[0][0, 0] == 0b0010


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.head(9), "at least 10 people"),
        (lambda t: t[["a"]], "at least 2"),
        (lambda t: t[["a"]].assign(b=1), "at least 2"),
        (lambda t: t.assign(c=np.nan), "'c' is empty"),
        (lambda t: t.assign(c=t["c"].mask(t.index == 4, -np.inf)), "'c' has an infinite .* row 5"),
        (lambda t: t.assign(c=pd.Timestamp("2020-01-01")), "'c' holds dates"),
        (lambda t: t.assign(c=t["c"].astype(object).mask(t.index == 4, "1,5")), "'c' .* row 5"),
        (lambda t: t.rename(columns={"b": "a"}), "two columns called 'a'"),
        (lambda t: pd.DataFrame(np.zeros((10**6, 2))), "GiB of memory"),
    ],
)
def test_bad_tables_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        example_similarity(change(mixed_table(50)))


@pytest.mark.parametrize(
    "setting",
    [{"n_rules": 0}, {"n_rules": 10**9}, {"rule_width": 5}, {"random_state": -1}, {"learner": "x"}],
)
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        example_similarity(mixed_table(50), **setting)
