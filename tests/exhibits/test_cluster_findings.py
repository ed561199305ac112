import numpy as np
import pandas as pd
import pytest

from dementia_kit.exhibits.clustering import inputs as cluster_inputs
from dementia_kit.exhibits.clustering import tables as cluster_tables
from dementia_kit.exhibits.clustering import text as cluster_text


def evidence(supported, stability=0.9, p_value=0.02):
    fields = {"size": 30, "stability": stability, "p_value": p_value, "supported": supported}
    fields["batch_marks"] = [[]] * len(supported)
    return pd.DataFrame(fields).astype({"supported": bool})


@pytest.mark.parametrize(
    ("clusters", "opening"),
    [
        (evidence([]), "No cluster has five people"),
        (evidence([False], p_value=np.nan), "The clusters were not assessed"),
        (evidence([False], stability=np.nan), "The clusters were not assessed"),
        (evidence([False, False]), "No cluster is supported"),
        (evidence([False, True]), "Cluster 1 is supported"),
        (evidence([True, False, True]), "Clusters 0 and 2 are supported"),
    ],
)
def test_the_verdict_follows_the_evidence(clusters, opening):
    assert cluster_text.verdict(clusters).startswith(opening)


def test_only_supported_clusters_and_good_rules_are_findings():
    rules = pd.DataFrame(
        {"rule": ["a > 1", "b > 1", "c > 1"], "precision": 0.9, "recall": 0.8}
    ).assign(held_out_f1=[0.8, 0.8, 0.2])
    links = pd.DataFrame(
        {"cluster": [1, 2], "column": "age", "variable": "age", "p_value": [0.01, 0.2]}
    ).assign(is_share=False, inside=80.0, outside=70.0)
    overlaps = pd.DataFrame({"A new seed": [0.9, 0.9, 0.5]})
    clusters = evidence([False, True, True])
    good, poor = cluster_text.supported_findings(clusters, rules, links, overlaps)
    assert "“b > 1” covers 80% of them, and 90% of those" in good
    assert good.endswith("age (median 80.0 against 70.0). It survives a new seed.")
    assert poor.endswith("No short rule describes it well. It does not survive even a new seed.")


def test_a_small_supported_cluster_is_shown_before_large_unsupported_ones():
    shown = cluster_tables.clusters_to_show(evidence([False] * 11 + [True]), also=[7])
    assert list(shown.index) == [0, 1, 2, 3, 7, 11]
    assert shown[[7, 11]].tolist() == ["Cluster 7 (not supported)", "Cluster 11 (supported)"]


def test_rare_diagnoses_are_pooled():
    diagnosis = pd.Series(["AD"] * 6 + ["a very rare one", None])
    counts = cluster_tables.diagnosis_table(diagnosis, np.repeat([0, -1], 4), pd.Series({0: "it"}))
    assert counts.loc["Everyone else"].to_dict() == {"AD": 2, "(rare)": 1, "(unknown)": 1}


def test_without_layers_the_diagnosis_and_identifiers_stay_out(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    table = table.assign(clinical_dx=["AD", "CN"] * 20, line=range(40), Site=[1, 1, 2, 3] * 10)
    table["age at diagnosis"] = 60 + np.arange(40) % 25
    table.to_csv(tmp_path / "clinic.csv", index=False)
    cohort, layers, diagnosis = cluster_inputs.read_for_clustering(
        tmp_path / "clinic.csv", None, None
    )
    assert (layers, diagnosis) == ({"all": ["a", "b", "age at diagnosis"]}, "clinical_dx")
    assert cohort.table["Site"].dtype == "category"
