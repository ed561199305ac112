"""How well each method finds groups that are known to be there."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from benchmarks.labelled_tables import LabelledTable, familiar_tables
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.stats.matching import best_matches

MOST_CLUSTERS = 12


def as_points(labelled: LabelledTable) -> np.ndarray:
    """For the peers: numbers standardised, categories one-hot, and gaps filled from neighbours."""
    table = labelled.table[[column for layer in labelled.layers.values() for column in layer]]
    numbers = table.select_dtypes("number")
    parts = [scale(numbers.to_numpy(float, na_value=np.nan))]
    for _, column in table.drop(columns=numbers.columns).items():
        parts.append(pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0).to_numpy())
    return KNNImputer().fit_transform(np.hstack(parts))


def multilayer(labelled: LabelledTable, variant: str) -> np.ndarray:
    model = MultiLayerClustering(labelled.layers, variant=variant, show_progress=False)
    return model.fit_predict(labelled.table)


def k_means(labelled: LabelledTable) -> np.ndarray:
    points = as_points(labelled)
    models = [KMeans(k, n_init=10, random_state=0) for k in range(2, MOST_CLUSTERS + 1)]
    return max((m.fit_predict(points) for m in models), key=partial(silhouette_score, points))


def gaussian_mixture(labelled: LabelledTable) -> np.ndarray:
    """With the default variance floor, BIC would reward components that collapse on tied values."""
    points = as_points(labelled)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [
            GaussianMixture(k, covariance_type=shape, reg_covar=0.01, n_init=2, random_state=0).fit(
                points
            )
            for shape in ("spherical", "diag", "tied", "full")
            for k in range(1, MOST_CLUSTERS + 1)
        ]
    return min(models, key=lambda model: model.bic(points)).predict(points)


def hdbscan(labelled: LabelledTable) -> np.ndarray:
    return HDBSCAN(copy=True).fit_predict(as_points(labelled))


def ward(labelled: LabelledTable) -> np.ndarray:
    """People in no group count as one more."""
    return AgglomerativeClustering(len(set(labelled.truth))).fit_predict(as_points(labelled))


METHODS: dict[str, Callable[[LabelledTable], np.ndarray]] = {
    "refined": partial(multilayer, variant="refined"),
    "paper": partial(multilayer, variant="paper"),
    "k-means": k_means,
    "Gaussian mixture": gaussian_mixture,
    "HDBSCAN": hdbscan,
    "Ward, told the number": ward,
}


def score(tables: Iterable[LabelledTable], methods: Iterable[str] = METHODS) -> pd.DataFrame:
    """A row per table and method, averaged over a simulated table's seeds."""
    rows = []
    for labelled in tables:
        for method in methods:
            labels = METHODS[method](labelled)
            rows.append(
                {
                    "table": labelled.name,
                    "method": method,
                    "groups": labelled.truth.max() + 1,
                    "f1": best_matches(labelled.truth, labels)["f1"].mean(),
                    "ari": adjusted_rand_score(labelled.truth, labels),
                    "clusters": len(set(labels) - {-1}),
                }
            )
    return pd.DataFrame(rows).groupby(["table", "method"], sort=False).mean().reset_index()


def run(data: Path | None = None) -> pd.DataFrame:
    return score(familiar_tables(data))
