import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from dementia_kit import (
    InputError,
    MultiLayerClustering,
    example_similarity,
    load_model,
    merge_clusters,
)
from dementia_kit.multilayer.merging import labels_after
from dementia_kit.stats.matching import best_matches

LAYERS = {"body": [f"b{k}" for k in range(8)], "mind": [*(f"m{k}" for k in range(11)), "type"]}


def planted(seed, n=916):
    """A severity continuum, and three tight subgroups of about 4% that stand off from it."""
    rng = np.random.default_rng(seed)
    groups = np.where(np.arange(n) < 0.13 * n, np.arange(n) % 3, -1)
    values = 0.6 * rng.normal(size=(n, 1)) + 0.8 * rng.normal(size=(n, 20))
    centres = np.random.default_rng(0).choice([-1.5, 1.5], size=(3, 20))
    values[groups >= 0] = centres[groups[groups >= 0]] + 0.5 * values[groups >= 0]
    table = pd.DataFrame(values, [f"id-{k}" for k in range(n)], [*LAYERS["body"], *LAYERS["mind"]])
    table["type"] = np.where(table["type"] > 0, "high", "low")
    return table.mask(rng.random(table.shape) < 0.03), groups


@pytest.fixture(scope="module")
def fitted():
    table, groups = planted(1)
    return MultiLayerClustering(LAYERS, n_rules=10_000).fit(table), table, groups


def test_planted_subgroups_are_found(fitted):
    model, table, groups = fitted
    forest = MultiLayerClustering(LAYERS, n_rules=10_000, learner="forest").fit(table)
    assert best_matches(groups, model.labels_)["f1"].min() > 0.85
    assert best_matches(groups, forest.labels_)["f1"].min() > 0.75


def test_the_model_is_the_public_steps_in_sequence(fitted):
    model, table, _ = fitted
    ests = [example_similarity(table[columns], n_rules=10_000) for columns in LAYERS.values()]
    merging = merge_clusters(ests)
    np.testing.assert_array_equal(list(model.similarity(table).values()), ests)
    np.testing.assert_allclose(model.merges_["diff"], merging.merges["diff"])
    assert best_matches(model.labels_, merging.labels)["f1"].eq(1).all()
    assert best_matches(model.labels_, labels_after(model.merges_, len(table)))["f1"].eq(1).all()
    assert (np.diff(np.bincount(model.labels_ + 1)[1:]) <= 0).all()


def test_part_of_the_est_equals_that_part_of_the_whole(fitted):
    model, table, _ = fitted
    rows = [700, 3, 50]
    whole = model.similarity(table)["mind"]
    np.testing.assert_array_equal(model.similarity(table, rows)["mind"], whole[np.ix_(rows, rows)])


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from([40, 300, 1300]), st.integers(1, 4), st.booleans())
def test_row_order_and_threads_change_nothing(seed, n, n_jobs, has_ties):
    table = planted(seed, n)[0]
    if has_ties:
        table = (table.drop(columns="type") > 0).assign(type=table["type"])
    order = np.random.default_rng(seed).permutation(n)
    model = MultiLayerClustering(LAYERS, n_rules=5000, random_state=seed, n_jobs=1)
    again = clone(model).set_params(n_jobs=n_jobs).fit(table.iloc[order])
    np.testing.assert_array_equal(again.labels_, model.fit(table).labels_[order])
    assert again.score_people(table).equals(model.score_people(table))


def test_finding_no_cluster_is_a_result(tmp_path):
    table = pd.DataFrame({"a": [*range(10), *[None] * 10], "b": [*[None] * 10, *range(10)]})
    model = MultiLayerClustering({"x": ["a", "b"]}, n_rules=50, rule_width=0.5).fit(table)
    model.save(tmp_path / "none.json")
    assert (model.labels_ == -1).all()
    assert model.merges_.empty
    assert load_model(tmp_path / "none.json").score_people(table)["cluster"].eq("none").all()


def test_new_people_join_their_planted_subgroup(fitted):
    model, _, groups = fitted
    new, new_groups = planted(2)
    matches = best_matches(new_groups, model.predict(new))
    assert matches["match"].equals(best_matches(groups, model.labels_)["match"])
    assert matches["f1"].min() > 0.85


def test_a_result_does_not_depend_on_who_else_is_scored(fitted):
    new = planted(3, 2500)[0]
    together = fitted[0].score_people(new)
    for rows in ([0], [2400], [1500, 2, 1024], []):
        part = fitted[0].score_people(new.iloc[rows, ::-1])
        assert part.to_numpy().tolist() == together.iloc[rows].to_numpy().tolist()


def test_a_person_without_a_whole_layer_has_no_strength(fitted):
    model, table, _ = fitted
    scored = model.score_people(table.head(1).assign(**dict.fromkeys(LAYERS["body"], np.nan)))
    assert scored["cluster"].item() == "none"
    assert np.isnan(scored["strength"].item())


def test_a_saved_model_scores_alike_and_holds_no_person(fitted, tmp_path):
    model, table, _ = fitted
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").score_people(table).equals(model.score_people(table))
    numbers = []
    text = (tmp_path / "model.json").read_text()
    json.loads(text, parse_float=lambda number: numbers.append(float(number)))
    assert "id-" not in text
    assert not table.isin(numbers).to_numpy().any()


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"body": ["b0", "B1 "]}, "Did you mean 'b1'"),
        ({"body": []}, "Layer 'body'"),
        ({"body": "b0"}, "list of its columns"),
        (["b0", "b1"], "list of its columns"),
        ({}, "list of its columns"),
    ],
)
def test_bad_layers_are_refused(fitted, layers, message):
    with pytest.raises(InputError, match=message):
        MultiLayerClustering(layers).fit(fitted[1])


def test_it_works_in_a_pipeline(fitted):
    table = fitted[1][LAYERS["body"]]
    model = MultiLayerClustering(n_rules=2000)
    piped = make_pipeline(StandardScaler(), clone(model)).fit(table)
    np.testing.assert_array_equal(piped.predict(table), model.fit(table).predict(table))


def test_it_passes_scikit_learns_checks():
    results = check_estimator(MultiLayerClustering(n_rules=1000), on_skip=None, on_fail=None)
    assert len(results) > 30
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_subgroups_are_found_in_columns_of_many_rare_labels():
    labels = np.random.default_rng(0).integers(40, size=(900, 10))
    groups = np.where(np.arange(900) < 60, np.arange(900) % 2, -1)
    labels[:60, :7] = groups[:60, None]
    model = MultiLayerClustering(n_rules=3000).fit(pd.DataFrame(labels).astype(str))
    assert best_matches(groups, model.labels_)["f1"].min() > 0.85


def test_someone_unlike_everyone_is_in_no_cluster_even_if_all_others_are():
    table = pd.DataFrame(np.repeat(["x", "y"], 30)[:, None].repeat(4, axis=1), columns=list("abcd"))
    model = MultiLayerClustering(n_rules=500).fit(table)
    assert set(model.labels_) == {0, 1}
    np.testing.assert_array_equal(model.predict(table), model.labels_)
    assert model.predict(table.head(1).replace("x", "z")).tolist() == [-1]
