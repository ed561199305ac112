"""CPU seconds for a refined fit with its whole default verdict, on one thread.

Every table holds a subtype, so that no refit is skipped. The yardstick is one scikit-learn mixture
search (1-12 components, four covariance types) for each of the 60 fits.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.designs import rare_subtype
from benchmarks.labelled_tables import LabelledTable, extreme_subgroups
from benchmarks.recovery import gaussian_mixture
from dementia_kit import MultiLayerClustering, assess_clusters, assess_cohort
from dementia_kit.stats.matching import best_matches

N_FITS = 60
SEED = 7000


def run() -> pd.DataFrame:
    usual, biobank = [extreme_subgroups(SEED + k) for k in range(2)], rare_subtype(SEED, 500_000)
    with threadpool_limits(1):
        _model(usual[0]).fit(usual[0].table)  # compiles
        rows = [
            _measure(labelled) | {"searches_s": N_FITS * _timed(gaussian_mixture, labelled)[1]}
            for labelled in usual
        ]
        rare = LabelledTable("0.2% subtype", biobank.table, biobank.layers, biobank.truth.values)
        found = pd.DataFrame([*rows, _measure(proteome(SEED)), _measure(rare)])
    return found.assign(ratio=found["searches_s"] / (found["fit_s"] + found["verdict_s"]))


def proteome(seed: int) -> LabelledTable:
    """A quarter of 200 people are 1.5 SD higher on a tenth of 800 proteins."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(200, 1)) * rng.random(800) + rng.normal(size=(200, 800))
    values[:50, :80] += 1.5
    table = pd.DataFrame(values).add_prefix("protein ")
    return LabelledTable("proteome", table, {"all": list(table)}, np.repeat([0, -1], [50, 150]))


def _model(labelled: LabelledTable) -> MultiLayerClustering:
    return MultiLayerClustering(labelled.layers, variant="refined", n_jobs=1, show_progress=False)


def _measure(labelled: LabelledTable) -> dict:
    table, columns = labelled.table, [name for of in labelled.layers.values() for name in of]
    model, fit_s = _timed(_model(labelled).fit, table)
    clusters, verdict_s = _timed(assess_clusters, model, table)
    kept = np.where(
        np.isin(model.labels_, clusters.index[clusters["supported"]]), model.labels_, -1
    )
    return {
        "table": labelled.name,
        "people": len(table),
        "attributes": len(columns),
        "subtypes": labelled.truth.max() + 1,
        "supported": (best_matches(labelled.truth, kept)["jaccard"] >= 0.5).sum(),
        "fit_s": fit_s,
        "verdict_s": verdict_s,
        "assess_cohort_s": _timed(assess_cohort, table, columns)[1],
    }


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start
