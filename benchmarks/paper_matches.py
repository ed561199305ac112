"""How often a simulated cohort has a match for the paper's A, B and C, with and without them."""

import pandas as pd

from dementia_kit.cohorts.adnimerge import ADNI_LAYERS
from dementia_kit.cohorts.simulated_adni import simulate_adni
from dementia_kit.exhibits.clustering.adni import RECORDED_MATCHES, PaperComparison
from dementia_kit.multilayer.estimator import MultiLayerClustering


def run(n_cohorts: int = 40) -> pd.DataFrame:
    rows = []
    for subgroups in (True, False):
        matched = pd.DataFrame([_matched(seed, subgroups) for seed in range(n_cohorts)])
        rows.append({"subgroups": subgroups, "cohorts": n_cohorts, **matched.sum()})
    results = pd.DataFrame(rows)
    results.to_csv(RECORDED_MATCHES, index=False)  # the ADNI report quotes these
    return results


def _matched(seed: int, subgroups: bool) -> pd.Series:
    table = simulate_adni(seed, subgroups=subgroups).table
    labels = MultiLayerClustering(ADNI_LAYERS, show_progress=False).fit(table).labels_
    return PaperComparison(table, labels).matches["is_match"]
