import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.designs import CLEAR_SUBTYPES
from dementia_kit import MultiLayerClustering, load_model
from dementia_kit.multilayer.layers import code_layers
from dementia_kit.multilayer.repeats import find_repeats


def repeats(table):
    return find_repeats(table, code_layers(table, {"all": list(table)}))


@pytest.mark.parametrize("variant", ["paper", "refined"])
def test_copies_in_any_layer_change_no_cluster_and_are_named(variant, tmp_path):
    design = CLEAR_SUBTYPES["among_cases"](0, 200)
    table, layers = design.table, design.layers
    copied = table.assign(
        a_ml=(table["hippocampus_mm3"] / 1000).round(1),
        errors=30 - table["mmse"],
        log_tau=np.log(table["csf_ptau181"]),
    )
    more = {
        "biological": ["a_ml", "errors", *layers["biological"]],
        "clinical": [*layers["clinical"], "log_tau"],
    }
    plain, model = (
        MultiLayerClustering(of, n_rules=2000, variant=variant).fit(copied) for of in (layers, more)
    )
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    assert model.labels_.max() > 0
    assert model.copies_ == {"a_ml": "hippocampus_mm3", "errors": "mmse", "log_tau": "csf_ptau181"}
    assert model.layers_ == layers
    model.save(tmp_path / "model.json")
    saved = load_model(tmp_path / "model.json")
    assert saved.copies_ == model.copies_
    np.testing.assert_array_equal(saved.predict(table), model.predict(copied))


@settings(max_examples=25)
@given(st.integers(0, 1000), st.sampled_from([40, 700]))
def test_only_a_column_that_adds_nothing_is_a_repeat(seed, n):
    rng = np.random.default_rng(seed)
    x, label = rng.normal(size=n), rng.permutation(np.resize(list("abc"), n))
    table = pd.DataFrame({"gappy": np.where(np.arange(n) % 7, -x, np.nan), "x": x, "label": label})
    table = table.assign(
        cube=x**3,
        near=x + 0.2 * rng.normal(size=n),
        square=x**2,
        renamed=table["label"].map({"a": "z", "b": "y", "c": "x"}),
        is_a=label == "a",
        is_b=label == "b",
    )
    assert repeats(table) == {"gappy": "x", "cube": "x", "renamed": "label"}


def test_a_near_copy_stays_in_and_hardly_moves_the_refined_clusters():
    design = CLEAR_SUBTYPES["under_size_axis"](0)
    volume = design.table["frontal_ml"]
    table = design.table.assign(again=volume + np.random.default_rng(0).normal(0, 0.5, 400))
    layers = design.layers | {"biological": [*design.layers["biological"], "again"]}
    plain, model = (
        MultiLayerClustering(of, variant="refined").fit(table) for of in (design.layers, layers)
    )
    assert model.copies_ == {}
    assert pd.crosstab(plain.labels_, model.labels_).max(axis=1).sum() >= 392
