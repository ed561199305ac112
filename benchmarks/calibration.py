"""How often a cluster is supported: in cohorts with no subgroups, and where they are known."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.datasets import load_wine

from benchmarks.calibration_cohorts import PLANTED, WITHOUT_SUBGROUPS
from benchmarks.labelled_tables import dermatology, extreme_subgroups, intermediate_subgroups
from dementia_kit import MultiLayerClustering, assess_clusters
from dementia_kit.multilayer.evidence.separation import LEAST_SEPARATION
from dementia_kit.stats.matching import best_matches

# Fewer rules and refits than a report uses, so that thousands of cohorts take minutes.
N_RULES = 4000
REFITS = {"n_nulls": 19, "n_subsamples": 10}
N_COHORTS = {"paper": (100, 20), "refined": (40, 10)}  # of each design: without and with subgroups
N_SEEDS = 4  # for each table of the recovery benchmark
FIRST_SEED = 7000  # the test was designed on lower ones
SAME_GROUP = 0.5  # Jaccard index


def run(data: Path | None = None) -> pd.DataFrame:
    return pd.DataFrame([row for variant in N_COHORTS for row in measure(variant, data)])


def measure(variant: str, data: Path | None) -> Iterator[dict]:
    n_without, n_with = N_COHORTS[variant]
    for name, design in WITHOUT_SUBGROUPS.items():
        cohorts = list(map(design.draw, _seeds(n_without)))
        wrong = [(labels >= 0).any() for labels in _supported_in_each(variant, cohorts)]
        yield _row(variant, name, "cohorts with a supported cluster", wrong)
    for name, cohorts in _with_groups(n_with, data):
        found, wrong = [], []
        for (*_, groups), labels in zip(cohorts, _supported_in_each(variant, cohorts), strict=True):
            found += list(best_matches(groups, labels)["jaccard"] >= SAME_GROUP)
            # Those outside the subgroups count as a group here, since they too are set apart.
            wrong.append((best_matches(labels, groups + 1)["jaccard"] < SAME_GROUP).any())
        yield _row(variant, name, "groups supported", found)
        yield _row(variant, name, "cohorts with a supported cluster that is no group", wrong)


def supported(variant: str, table: pd.DataFrame, layers: dict | None, seed: int) -> np.ndarray:
    """Each person's cluster if it is supported, or else −1."""
    model = MultiLayerClustering(
        layers, n_rules=N_RULES, variant=variant, random_state=seed, n_jobs=1, show_progress=False
    ).fit(table)
    clusters = assess_clusters(model, table, n_nulls=0, n_subsamples=0)
    if clusters["separation"].max() >= LEAST_SEPARATION:  # or else refits could support nothing
        clusters = assess_clusters(model, table, random_state=seed, **REFITS)
    return np.where(
        np.isin(model.labels_, clusters.index[clusters["supported"]]), model.labels_, -1
    )


def _supported_in_each(variant: str, cohorts: list[tuple]) -> list[np.ndarray]:
    return Parallel(-1)(delayed(supported)(variant, *c[:2], k) for k, c in enumerate(cohorts))


def _seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def _with_groups(n_cohorts: int, data: Path | None) -> Iterator[tuple[str, list[tuple]]]:
    """Each design's tables, layers and groups. A real table comes several times, for the seeds."""
    for name, design in PLANTED.items():
        yield name, list(map(design.draw, _seeds(n_cohorts)))
    wine, cultivars = load_wine(as_frame=True, return_X_y=True)
    yield "wine", [(wine, None, cultivars.to_numpy())] * N_SEEDS
    others = [
        list(map(make, _seeds(N_SEEDS))) for make in (extreme_subgroups, intermediate_subgroups)
    ]
    for tables in others + ([[dermatology(data)] * N_SEEDS] if data else []):
        yield tables[0].name, [(t.table, t.layers, t.truth) for t in tables]


def _row(variant: str, design: str, counted: str, outcomes: list) -> dict:
    count, of = int(sum(outcomes)), len(outcomes)
    low, high = stats.binomtest(count, of).proportion_ci(method="wilson")
    about = {"variant": variant, "design": design, "counted": counted}
    return about | {"count": count, "of": of, "share": count / of, "low": low, "high": high}
