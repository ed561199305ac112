"""How well each method finds groups that are known to be there."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from benchmarks.labelled_tables import (
    LabelledTable,
    blind_designs,
    design_tables,
    held_out_tables,
    simulated_tables,
)
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.stats.matching import best_matches

MOST_CLUSTERS = 12
N_REAL_SEEDS = 3


def as_points(labelled: LabelledTable) -> np.ndarray:
    """For the peers: numbers standardised, categories one-hot, and gaps filled from neighbours."""
    table = labelled.table[[column for layer in labelled.layers.values() for column in layer]]
    numbers = table.select_dtypes("number")
    parts = [scale(numbers.to_numpy(float, na_value=np.nan))]
    for _, column in table.drop(columns=numbers.columns).items():
        parts.append(pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0).to_numpy())
    return KNNImputer().fit_transform(np.hstack(parts))


def multilayer(labelled: LabelledTable, seed: int, variant: str) -> np.ndarray:
    model = MultiLayerClustering(labelled.layers, variant=variant, random_state=seed, n_jobs=1)
    return model.set_params(show_progress=False).fit_predict(labelled.table)


def k_means(labelled: LabelledTable, seed: int = 0) -> np.ndarray:
    points = as_points(labelled)
    models = [KMeans(k, n_init=10, random_state=seed) for k in range(2, MOST_CLUSTERS + 1)]
    return max((m.fit_predict(points) for m in models), key=partial(silhouette_score, points))


def gaussian_mixture(labelled: LabelledTable, seed: int = 0) -> np.ndarray:
    """With the default variance floor, BIC would reward components that collapse on tied values."""
    points = as_points(labelled)
    mixture = partial(GaussianMixture, reg_covar=0.01, n_init=2, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [
            mixture(k, covariance_type=shape).fit(points)
            for shape in ("spherical", "diag", "tied", "full")
            for k in range(1, MOST_CLUSTERS + 1)
        ]
    return min(models, key=lambda model: model.bic(points)).predict(points)


METHODS: dict[str, Callable[[LabelledTable, int], np.ndarray]] = {
    "refined": partial(multilayer, variant="refined"),
    "paper": partial(multilayer, variant="paper"),
    "Gaussian mixture": gaussian_mixture,
    "k-means": k_means,
    "one cluster": lambda labelled, _: np.zeros(len(labelled.truth), int),
}


def score_real(labelled: LabelledTable) -> Iterator[dict]:
    """Each seed also leaves out a random tenth, or a method without chance would agree for free."""
    samples, n_rows = [], len(labelled.table)
    for seed in range(N_REAL_SEEDS):
        rows = np.random.default_rng(seed).permutation(n_rows)[n_rows // 10 :]
        table = labelled.table.reset_index(drop=True).iloc[rows]
        samples.append(replace(labelled, table=table, truth=labelled.truth[rows]))
    for method, cluster in METHODS.items():
        found = [pd.Series(cluster(it, seed), it.table.index) for seed, it in enumerate(samples)]
        pairs = [first.align(second, join="inner") for first, second in combinations(found, 2)]
        agreement = np.mean([adjusted_rand_score(*pair) for pair in pairs])
        for sample, labels in zip(samples, found, strict=True):
            yield _row(sample, method, labels.to_numpy()) | {"agreement": agreement}


def score_simulated(labelled: LabelledTable) -> Iterator[dict]:
    return (_row(labelled, method, cluster(labelled, 0)) for method, cluster in METHODS.items())


def _row(labelled: LabelledTable, method: str, labels: np.ndarray) -> dict:
    return {
        "table": labelled.name,
        "method": method,
        "groups": labelled.truth.max() + 1,
        "f1": best_matches(labelled.truth, labels)["f1"].mean(),
        "ari": adjusted_rand_score(labelled.truth, labels),
        "clusters": len(set(labels) - {-1}),
    }


def run(data: Path | None = None) -> pd.DataFrame:
    """A row per table and method, averaged over seeds."""
    kinds = {
        "real, held out": map(score_real, held_out_tables()),
        "blind design": map(score_simulated, blind_designs(range(10))),
        "planted": map(score_simulated, simulated_tables(range(3))),
        "real, used in design": map(score_real, design_tables(data)),
    }
    rows = [{"kind": kind} | row for kind, of in kinds.items() for row in chain.from_iterable(of)]
    return pd.DataFrame(rows).groupby(["kind", "table", "method"], sort=False).mean().reset_index()
