from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError, new_figure, open_study
from dementia_kit.exhibits.clustering import ClusterExhibits, text, with_layers
from dementia_kit.multilayer.evidence.verdict import Evidence

KINDS = ["subtype", "stage", "diagnosis", "site", "none"]


@pytest.fixture(scope="module")
def study():
    return open_study(example="csf")


def verdicts(kinds, verdict="some words"):
    clusters = pd.DataFrame({"kind": pd.Series(kinds, dtype=str), "size": 30, "verdict": verdict})
    follows = clusters["kind"].map({"site": "Centre", "diagnosis": "Dx"})
    return clusters.assign(follows=follows, supported=clusters["kind"] == "subtype")


def exhibits(study, kinds, labels, also=(), aside=False, copies=None):
    index = study.table.index
    evidence = Evidence(verdicts(kinds), pd.Series(1.0, index), "", pd.Series(aside, index))
    model = SimpleNamespace(labels_=np.asarray(labels), copies_=copies or {})
    return ClusterExhibits(SimpleNamespace(study=study), model, study.table, evidence, also)


@pytest.mark.parametrize(
    ("kinds", "cohort_p", "words"),
    [
        ([], 1, "No subtype was found among these 300 people. The method found no cluster."),
        (["diagnosis"] * 2, 1, "Both clusters are the diagnosis again."),
        (["stage", "none", "stage"], 1, "2 are stages of severity and 1 could be chance"),
        (["stage"], 0.01, "hints at groups that overlap"),
        (["site", "stage"], 0.01, "No subtype was found"),
        (["stage", "subtype"], 1, "Yes. Among these 300 people, 1 group stands apart"),
    ],
)
def test_the_answer_follows_the_evidence(kinds, cohort_p, words):
    assert words in text.answer(verdicts(kinds), "these 300 people", cohort_p)


@given(st.lists(st.sampled_from(KINDS), max_size=30), st.sampled_from([0.01, 1, np.nan]))
def test_an_answer_is_short_says_yes_only_of_a_subtype_and_leads_on(study, kinds, cohort_p):
    answer = text.answer(verdicts(kinds), "these 500,000 simulated people", cohort_p)
    assert len(answer.split()) <= 60 - 9  # the ADNI report adds a sentence
    assert answer.startswith("Yes") == ("subtype" in kinds)
    assert text.next_steps(verdicts(kinds), study, cohort_p)


def test_untested_clusters_get_no_kind():
    clusters = verdicts(["stage", "none"], "not assessed")
    assert text.answer(clusters, "them", np.nan).startswith("Not tested.")
    assert set(text.kinds(clusters)) == {"not assessed"}


def test_a_small_subtype_is_described_before_larger_clusters(study):
    show = exhibits(study, ["none"] * 11 + ["subtype"], np.arange(333) % 12, also=[7])
    assert list(show.names.index) == [0, 1, 2, 3, 7, 11]
    assert show.groups.iloc[[11, 5]].tolist() == ["Cluster 11 (subtype)", "Everyone else"]


def test_the_findings_name_the_rule_who_was_set_aside_and_the_copies(study):
    aside = np.arange(333) < 16
    show = exhibits(study, ["subtype"] * 2, np.arange(333) % 2, (), aside, {"tau2": "tau"})
    rules = pd.DataFrame(
        {"rule": "b > 1", "precision": 0.9, "recall": 0.8, "held_out_f1": [1, 0.2]}
    )
    links = pd.DataFrame({"cluster": [0, 1], "column": "age", "p_value": [0.01, 0.2]})
    links = links.assign(variable="age", is_share=False, inside=80.0, outside=70.0)
    overlaps = pd.DataFrame({"A new seed": [0.9, 0.5]})
    profiles = pd.DataFrame({"cluster": 0, "column": list("abcd"), "effect": [1, -3, 0.1, 2]})
    _, widest, good, poor, _, set_aside, copies = show.findings(1, profiles, rules, links, overlaps)
    assert widest == "The clusters differ most in a, b and d."
    assert "“b > 1” covers 80% of them, and 90% of those" in good
    assert good.endswith("“age” (higher). It survives a new seed.")
    assert poor.endswith("No short rule describes it well. It does not survive a new seed.")
    assert "set aside 16 people" in set_aside
    assert copies == "Copies were counted once: tau2 repeats tau."


def test_the_scatter_counts_whoever_it_leaves_out(study):
    show = exhibits(study, ["stage"] * 2, np.repeat([0, 1, -1], 111))
    x = study.table["tau"].mask(np.arange(333) < 120)
    x.iloc[:4] = 1.0  # too few of a cluster to be drawn
    _, axes = new_figure()
    said = show.scatter(axes, x, study.table["p_tau"])
    assert "120 of 333. Cluster 0 (stage): 111; Cluster 1 (stage): 9." in said
    assert sum(len(marks.get_offsets()) for marks in axes.collections) == 213 + 1  # and one mean


@pytest.fixture
def clinic(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 3)), columns=["a", "b", "head"])
    table = table.assign(clinical_dx=["AD", "CN"] * 20, line=range(40), Site=[1, 1, 2, 3] * 10)
    table["age at diagnosis"] = 60 + np.arange(40) % 25
    table["Geburtsdatum"] = 19400101 + 10_000 * (np.arange(40) % 30) + np.arange(40) % 28
    table.assign(ID=rng.permutation(40) + 100).to_csv(tmp_path / "clinic.csv", index=False)
    return tmp_path / "clinic.csv"


def test_the_default_layer_holds_only_measurements(clinic):
    study = with_layers(open_study(data=clinic, id_column="ID", adjust_for=["head"]))
    assert study.layers == {"all": ["a", "b", "age at diagnosis"]}
    assert "Site (a site)" in study.cohort.notes[-1]


def test_a_birth_date_in_a_layer_is_refused(clinic):
    with pytest.raises(InputError, match="Geburtsdatum"):
        with_layers(open_study(data=clinic, id_column="ID", layers={"x": ["a", "Geburtsdatum"]}))
