import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration_cohorts import Design
from dementia_kit import MultiLayerClustering, assess_clusters
from dementia_kit.cohorts.bundled import open_csf_cohort
from dementia_kit.multilayer.evidence.batches import _count_rungs, own_ladders
from dementia_kit.multilayer.evidence.verdict import is_batch


def slow_rungs(members, people):
    def stands_out(value, beside):
        inside = there = 0
        for other in beside:
            if there < 10:
                inside, there = inside + members[other], there + people[other]
        counts = [[members[value], people[value] - members[value]], [inside, there - inside]]
        is_likelier = stats.fisher_exact(counts, "greater").pvalue < 0.01
        return is_likelier and members[value] * there >= 2 * inside * people[value]

    values = range(len(people))
    return sum(
        members[v] > 1 and stands_out(v, values[:v][::-1]) and stands_out(v, values[v + 1 :])
        for v in values
    )


@given(st.integers(0, 1000))
def test_rungs_equal_a_slow_twin(seed):
    rng = np.random.default_rng(seed)
    people = rng.integers(1, 15, 20)
    members = rng.binomial(people, rng.beta(0.2, 0.4, 20))
    assert _count_rungs(members[:, None], people).tolist() == [slow_rungs(members, people)]


@given(st.integers(0, 1000), st.sampled_from([100, 1000, 20_000]), st.sampled_from([1, 3, 10]))
def test_a_real_subgroup_on_a_coarse_scale_has_no_ladder(seed, n, steps):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 3, n)
    values = rng.normal(size=(n, 5)) * np.where(labels < 0, 2, 0.4)[:, None] + labels[:, None]
    table = pd.DataFrame((steps * values).round().clip(min=0)).mask(rng.random((n, 5)) < 0.1)
    assert own_ladders(table, labels, pd.Index([0, 1, 2])).tolist() == [[], [], []]


def judge(table, labels, n_subsamples=0, n_nulls=0):
    model = MultiLayerClustering(n_rules=200, n_jobs=1, show_progress=False).fit(table)
    model.labels_ = labels
    return assess_clusters(model, table, n_subsamples=n_subsamples, n_nulls=n_nulls)


def test_plates_are_set_apart_and_still_not_supported():
    rng = np.random.default_rng(0)
    plate = np.arange(210) % 3
    readings = (2 * rng.normal(size=(210, 12)) + 5 * rng.normal(size=(3, 12))[plate]).round()
    shifts = rng.permuted(np.tile([[0], [1], [2]], 6), axis=0)[plate]
    readings[:, :6] = (1.5 * rng.normal(size=(210, 6))).round() + shifts * 4 / 3
    table = pd.DataFrame(readings).add_prefix("x")
    clusters = judge(table, plate, n_subsamples=1, n_nulls=19)
    assert (clusters["separation"] > 1).all()
    assert clusters["verdict"].tolist() == ["not supported: looks like a batch"] * 3
    assert set(clusters["kind"]) == {"site"} and not clusters["supported"].any()
    assert set(clusters["batch_marks"].sum()) == set(table.columns[:6])


def test_marks_on_attributes_that_a_cluster_does_not_depend_on_are_no_veto():
    table, _, groups = Design(600, (6, 6), shift=3).draw(0)
    noise = np.random.default_rng(0).normal(size=(600, 4))
    table[list("abcd")] = (1.5 * noise).round() + (groups == 0)[:, None] / 3
    clusters = judge(table, groups)
    assert len(clusters.loc[0, "batch_marks"]) >= 3
    assert not is_batch(clusters).any()


@pytest.mark.parametrize("decimals", [1, 2, 10])
def test_a_subtype_that_skips_items_is_no_batch(decimals):
    table, _, groups = Design(900, (8, 12), shift=3).draw(0)
    rng, is_member = np.random.default_rng(0), (groups == 0)[:, None]
    for name in "abcdef":
        items = rng.normal(1.5 + 0.5 * is_member + rng.normal(0, 0.5, (900, 1)), 0.8, (900, 4))
        items = pd.DataFrame(items.round().clip(0, 4)).mask(rng.random((900, 4)) < 0.3 * is_member)
        table[name] = items.mean(axis=1).round(decimals)
    assert is_batch(judge(table, groups)).tolist() == [False] * 3


def test_the_open_cohorts_clusters_are_batches_and_its_diagnoses_are_not():
    table = open_csf_cohort().table
    panel = table.iloc[:, :124]
    model = MultiLayerClustering(n_rules=2000, variant="refined").fit(panel)
    clusters = assess_clusters(model, panel, n_subsamples=0, n_nulls=0)
    assert len(clusters) > 1 and is_batch(clusters).all()
    is_impaired = (table["Class"] == "Impaired").to_numpy(int)
    assert own_ladders(panel, is_impaired, pd.Index([0, 1])).map(len).max() < 3


def test_a_biobanks_many_tied_values_make_no_ladder_by_chance():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=300_000)
    table = pd.DataFrame(rng.normal(0, 2000, (len(labels), 4)).round())
    assert own_ladders(table, labels, pd.Index(range(4))).map(len).sum() == 0
