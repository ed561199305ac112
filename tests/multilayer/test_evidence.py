from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration_cohorts import Design
from benchmarks.designs import rare_subtype
from dementia_kit import InputError, MultiLayerClustering, assess_clusters, load_model
from dementia_kit.multilayer.evidence import stability, verdict
from dementia_kit.multilayer.evidence.significance import p_values
from dementia_kit.multilayer.evidence.stability import Subsample, bands, summarise
from dementia_kit.multilayer.evidence.verdict import gather_evidence
from dementia_kit.stats.matching import best_matches

QUICK = {"n_subsamples": 5, "n_nulls": 19}
PLANTED = Design(500, (10, 14), shift=3, nominal=True)


def fit(table, layers=None, **settings):
    settings = {"n_rules": 2000, "n_jobs": 1, "show_progress": False} | settings
    return MultiLayerClustering(layers, **settings).fit(table)


@pytest.fixture(scope="module")
def planted():
    table, layers, groups = PLANTED.draw(1)
    table.index = table.index.map("person {}".format)
    model = fit(table, layers)
    return table, model, groups, gather_evidence(model, table, **QUICK)


def test_the_planted_subgroups_are_supported_and_the_ends_of_the_continuum_are_not(planted):
    _, model, groups, found = planted
    matches = best_matches(groups, model.labels_)["match"]
    assert set(found.clusters.index[found.clusters["supported"]]) == set(matches)
    assert (found.clusters.loc[matches, "p_value"] == 1 / 20).all()
    assert found.clusters["supported"].equals(found.clusters["kind"] == "subtype")
    assert "not supported: a stage of severity" in set(found.clusters["verdict"])
    assert "5 reclustered subsamples of 400 people" in found.method
    assert "19 reclustered null cohorts" in found.method


def test_sizes_and_membership_follow_the_labels(planted):
    table, model, groups, found = planted
    sizes = pd.Series(model.labels_).value_counts().drop(-1)
    assert found.clusters["size"].to_dict() == sizes[sizes >= 5].to_dict()
    assert found.membership.index.equals(table.index)
    assert found.membership[~np.isin(model.labels_, found.clusters.index)].isna().all()
    assert found.membership[groups >= 0].mean() > 0.9


def test_neither_row_order_nor_column_order_nor_threads_change_anything(planted):
    table, model, _, found = planted
    mixed = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    layers = {name: columns[::-1] for name, columns in model.layers.items()}
    again = gather_evidence(fit(mixed, layers, n_jobs=3), mixed, **QUICK)
    pd.testing.assert_frame_equal(again.clusters, found.clusters, check_exact=True)
    pd.testing.assert_series_equal(again.membership[table.index], found.membership)


@pytest.mark.parametrize("variant", ["paper", "refined"])
@pytest.mark.parametrize(
    "design", [Design(floors=True, missing=True), Design(nominal=True, copies=True)]
)
def test_a_continuum_has_no_supported_cluster(design, variant):
    table, layers, _ = replace(design, n_people=500).draw(0)
    model = fit(table, layers, variant=variant)
    if variant == "refined":  # which may rightly find none, and so leave nothing to judge
        model.labels_ = pd.qcut(table.select_dtypes(float).rank().mean(axis=1), 3).cat.codes.values
    clusters = assess_clusters(model, table, n_subsamples=1)
    assert len(clusters) >= 3
    assert (clusters["p_value"] > 0.05).all()
    assert not clusters["supported"].any()


def test_large_classes_in_an_array_are_supported_by_the_refined_variant():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(150, 9)) + rng.normal(size=(150, 1))
    points += 4 * np.kron(np.eye(3), np.ones((50, 3)))
    clusters = assess_clusters(fit(points, variant="refined"), points, **QUICK)
    assert clusters.loc[clusters["supported"], "size"].tolist() == pytest.approx([50] * 3, abs=3)


@pytest.mark.parametrize("factor", [1000, -0.5])
def test_a_rescaled_copy_of_a_column_changes_nothing(planted, factor):
    table, model, _, found = planted
    table = table.assign(copy=factor * table["x0"])
    layers = model.layers | {"biological": [*model.layers["biological"], "copy"]}
    again = gather_evidence(fit(table, layers), table, **QUICK)
    pd.testing.assert_frame_equal(again.clusters, found.clusters)


def test_people_with_nearly_nothing_measured_are_set_aside():
    table, layers, groups = Design(300, (6, 6), shift=2).draw(0)
    sparse = pd.concat([table, table[["x11"]][:40], table[layers["clinical"]][:20]])
    found = []
    for people in table, sparse:
        model = fit(people, layers)
        model.labels_ = np.append(groups, np.full(len(people) - 300, -1))
        found.append(gather_evidence(model, people, n_subsamples=0, n_nulls=0))
    assert [evidence.n_set_aside for evidence in found] == [0, 60]
    assert found[1].set_aside.tolist() == [False] * 300 + [True] * 60
    assert "set aside 60 people" in found[1].method
    pd.testing.assert_frame_equal(found[0].clusters, found[1].clusters)


def test_a_rare_subtype_is_tested_among_its_neighbours_and_the_severe_end_is_not(monkeypatch):
    design = rare_subtype(0, 20_000)
    for module in stability, verdict:
        monkeypatch.setattr(module, "MOST_PEOPLE", 1000)
    model = fit(design.table, design.layers, variant="refined")
    is_severe = design.severity.rank(ascending=False) <= 40
    model.labels_ = np.select([design.truth == 0, is_severe], [0, 1], -1)
    found = gather_evidence(model, design.table, n_subsamples=2, n_nulls=19)
    assert found.clusters["supported"].tolist() == [True, False]
    assert found.membership[design.truth == 0].mean() > 0.8


@pytest.mark.parametrize("counts", [(0, 0), (2, 0), (0, 19)])
def test_without_both_checks_nothing_is_supported(planted, counts):
    table, model, _, _ = planted
    clusters = assess_clusters(model, table, n_subsamples=counts[0], n_nulls=counts[1])
    assert set(clusters["verdict"]) == {"not assessed"}
    assert not clusters["supported"].any()


def test_a_large_cohort_is_refitted_in_part_and_everyone_gets_a_share(planted, monkeypatch):
    table, model, groups, whole = planted
    sizes, real_fit = set(), MultiLayerClustering.fit
    for module in stability, verdict:
        monkeypatch.setattr(module, "MOST_PEOPLE", 240)
    monkeypatch.setattr(
        MultiLayerClustering, "fit", lambda m, x: sizes.add(len(x)) or real_fit(m, x)
    )
    found = gather_evidence(model, table, n_subsamples=2, n_nulls=19)
    assert sizes == {240}
    assert found.membership[np.isin(model.labels_, found.clusters.index)].notna().all()
    assert (found.clusters["p_value"] <= 0.05).equals(whole.clusters["supported"].rename("p_value"))
    assert found.membership[groups >= 0].mean() > 0.7
    assert "at most 240 people" in found.method


def test_columns_that_a_subsample_empties_do_not_stop_it():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5))).add_prefix("x")
    table[["x0", "x1"]] += np.repeat([0, 6], 20)[:, None]
    table.loc[1:, "x3"] = table.loc[2:, "x4"] = np.nan
    for layers in {"a": ["x0", "x1", "x3", "x4"]}, {"a": ["x0", "x1"], "b": ["x2", "x4"]}:
        model = fit(table, layers)
        model.labels_ = np.repeat([0, 1], 20)
        assert assess_clusters(model, table)["stability"].between(0, 1).tolist() == [True, True]


def test_no_cluster_is_a_result():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 30)))
    model = fit(table)
    model.labels_[:] = -1
    found = gather_evidence(model, table)
    assert found.clusters.empty
    assert {"size", "stability", "p_value", "supported", "verdict"} <= set(found.clusters)
    assert found.membership.isna().all()
    assert "subsamples" not in found.method


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_nulls": 10}, "19 or more"),
        ({"n_nulls": -1}, "`n_nulls` must be"),
        ({"n_subsamples": 2.5}, "`n_subsamples` must be"),
        ({"random_state": None}, "seed"),
        ({"site": "sight"}, "sight"),
        ({"is_control": [True]}, "is_control"),
    ],
)
def test_bad_settings_are_refused(planted, settings, message):
    with pytest.raises(InputError, match=message):
        assess_clusters(planted[1], planted[0], **settings)


def test_another_table_or_a_model_without_labels_is_refused(planted, tmp_path):
    table, model, _, _ = planted
    with pytest.raises(InputError, match="fitted to 500 people"):
        assess_clusters(model, table[:100])
    with pytest.raises(InputError, match="same order"):
        assess_clusters(model, table[::-1])
    model.save(tmp_path / "model.json")
    for unfitted in MultiLayerClustering(), load_model(tmp_path / "model.json"):
        with pytest.raises(InputError, match="Fit the model"):
            assess_clusters(unfitted, table)


def test_stability_and_shares_on_an_example_worked_by_hand():
    labels = np.array([0, 0, 0, 1, 1, -1])
    first = Subsample(np.array([0, 1, 2, 3, 5]), np.array([4, 4, -1, -1, np.nan, 4]))
    second = Subsample(np.array([0, 1, 3, 4, 5]), np.array([1, 1, np.nan, 0, 0, -1]))
    overlaps, shares = summarise(labels, [first, second])
    assert overlaps.to_dict() == {0: (2 / 4 + 1) / 2, 1: (0 + 1) / 2}
    np.testing.assert_array_equal(shares, [1, 1, 0, 0.5, 1, np.nan])


def test_the_bands_are_hennigs():
    found = bands(pd.Series([0.49, 0.55, 0.6, 0.75, 1.0])).tolist()
    assert found == ["dissolved", "doubtful", "a pattern", "stable", "highly stable"]


def test_a_strong_class_that_lives_on_in_the_nulls_does_not_hide_a_weaker_one():
    by_chance = [pd.Series({0: 3.0, -1: 0.5})] * 18 + [pd.Series({1: 1.6})]
    found = p_values(pd.Series([4.0, 2.0, 1.5, 0.9]), by_chance)
    assert found.tolist() == [1 / 20, 1 / 20, 1 / 20, 1]
    assert p_values(pd.Series([2.5, 2.0]), by_chance).tolist() == [19 / 20, 19 / 20]


depths = st.lists(st.floats(0, 5), min_size=3, max_size=3)


@given(depths, st.lists(depths, min_size=1, max_size=20))
def test_no_p_value_is_below_that_of_the_plain_maximum_test(real, nulls):
    found = p_values(pd.Series(real), [pd.Series(null) for null in nulls])
    plain = (1 + sum(max(null) >= max(real) for null in nulls)) / (1 + len(nulls))
    assert found.min() == (plain if max(real) >= 1 else 1)
    assert found[np.argsort(real)].is_monotonic_decreasing
