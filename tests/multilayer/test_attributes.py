import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dementia_kit import MultiLayerClustering, load_model
from dementia_kit.multilayer.attributes import describe_columns

STAGES = ["none", "sparse", "moderate", "frequent"]


@settings(max_examples=60)
@given(st.integers(0, 1000), st.integers(10, 400), st.integers(-12, 12), st.integers(1, 6))
def test_every_bin_holds_five_people_and_no_cut_is_anyones_value(seed, n, magnitude, digits):
    values = np.random.default_rng(seed).normal(size=n).round(digits) * 10.0**magnitude
    table = pd.DataFrame({"x": values})
    [attribute] = describe_columns(table, ["x"])
    assert 2 <= attribute.n_codes <= 32
    assert np.bincount(attribute.encode(table["x"])).min() >= 5 or attribute.n_codes == 2
    for cut in attribute.cuts:
        low, high = values[values <= cut].max(), values[values > cut].min()
        assert abs(cut - (low + high) / 2) <= (high - low) / 4 * 1.001


def test_cuts_are_round_and_at_the_quantiles():
    ages = np.repeat([61.3, 78.9, 79.0], 5)
    assert describe_columns(pd.DataFrame({"x": ages}), ["x"])[0].cuts == (70, 78.95)
    evenly = pd.DataFrame({"x": np.arange(320)})
    assert describe_columns(evenly, ["x"])[0].cuts == tuple(np.arange(9.5, 310, 10))


@pytest.mark.parametrize("variant", ["paper", "refined"])
def test_a_small_cohorts_saved_model_has_few_cuts_or_none_and_nobodys_value(variant, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1e5, 9e5, (31, 4)).round(), columns=list("abcd"))
    MultiLayerClustering(n_rules=300, variant=variant).fit(table).save(tmp_path / "model.json")
    text, numbers = (tmp_path / "model.json").read_text(), []
    predictor = json.loads(text)["state"]["predictor"]
    json.loads(text, parse_float=lambda number: numbers.append(float(number)))
    assert not table.isin(numbers).to_numpy().any()
    for attribute in predictor.get("layers", [predictor])[0]["attributes"]:
        assert len(attribute["cuts"]) == {"paper": 5, "refined": 0}[variant]


@pytest.mark.parametrize("variant", ["paper", "refined"])
def test_ordered_labels_act_as_their_ranks_also_once_saved(variant, tmp_path):
    rng = np.random.default_rng(0)
    values = 3 * rng.integers(2, size=(200, 1)) + rng.normal(size=(200, 5))
    ranks = pd.DataFrame(np.digitize(values, [0, 1.5, 3]), columns=list("abcde"))
    labelled = ranks.apply(lambda codes: pd.Categorical.from_codes(codes, STAGES, ordered=True))
    by_rank, model = (
        MultiLayerClustering(n_rules=1000, variant=variant).fit(it) for it in (ranks, labelled)
    )
    assert model.labels_.max() > 0
    np.testing.assert_array_equal(model.labels_, by_rank.labels_)
    tests = {test for rule in range(200) for test in model.rules_["all"].describe(rule)}
    assert "a is moderate or frequent" in tests
    model.save(tmp_path / "model.json")
    placed = load_model(tmp_path / "model.json").predict(labelled.astype(str))
    np.testing.assert_array_equal(placed, by_rank.predict(ranks))
