"""How often a cluster is supported: in cohorts with no subtype, and where subtypes are known.

Each cohort's result is kept on disk, so a run that is stopped goes on where it was. A change to
the code starts it afresh. LOKY_MAX_CPU_COUNT limits the number of processes.
"""

from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.datasets import load_wine

from benchmarks.calibration_cohorts import PLANTED, WITHOUT_SUBGROUPS
from benchmarks.designs import CLEAR_SUBTYPES, NO_SUBTYPE
from benchmarks.labelled_tables import dermatology, extreme_subgroups, intermediate_subgroups
from dementia_kit import MultiLayerClustering, assess_clusters
from dementia_kit.stats.matching import best_matches

ROOT = Path(__file__).parents[1]
MEMORY = joblib.Memory(ROOT / "benchmarks" / ".checkpoints", verbose=0)
# Errors are counted at the default settings. A true subtype always needs its refits, so power is
# counted with fewer rules and refits, and some cohorts are run both ways.
DEFAULT, LEAN = ({}, {}), ({"n_rules": 4000}, {"n_nulls": 19, "n_subsamples": 10})
N_STUDIES, N_AWKWARD, N_BOTH_WAYS = 60, 30, 1
N_WITH = {"paper": (10, 4), "refined": (5, 2)}  # cohorts of each design, and of each other table
FIRST_SEED = 7000  # the verdict was designed on lower ones
SAME_GROUP = 0.5  # Jaccard index

Cohort = tuple[pd.DataFrame, dict | None, np.ndarray]


def run(data: Path | None = None) -> pd.DataFrame:
    rows = []
    for variant in "paper", "refined":
        rows += [*errors(variant), *power(variant, data)]
    return pd.DataFrame(rows)


def errors(variant: str) -> Iterator[dict]:
    designs = {name: _studies(make, N_STUDIES) for name, make in NO_SUBTYPE.items()}
    designs |= {name: list(map(d.draw, _seeds(N_AWKWARD))) for name, d in WITHOUT_SUBGROUPS.items()}
    for name, cohorts in designs.items():
        found = _in_each(variant, cohorts, DEFAULT, also_blind=True)
        told, blind = (np.array(found) >= 0).any(axis=2).T
        yield share(variant, name, "cohorts with a false subtype", told)
        if name in NO_SUBTYPE:
            yield share(variant, name, "the same, not told the diagnosis", blind)


def power(variant: str, data: Path | None) -> Iterator[dict]:
    agreements = []
    for name, cohorts in _with_groups(*N_WITH[variant], data):
        found, wrong = [], []
        lean = _in_each(variant, cohorts, LEAN)
        for (*_, groups), [labels] in zip(cohorts, lean, strict=True):
            found.append(_is_found(groups, labels))
            # Those outside the subgroups count as a group here, since they too are set apart.
            wrong.append((best_matches(labels, groups + 1)["jaccard"] < SAME_GROUP).any())
        yield share(variant, name, "groups supported", np.concatenate(found))
        yield share(variant, name, "cohorts with a supported cluster that is no group", wrong)
        if name in CLEAR_SUBTYPES:
            for k, [labels] in enumerate(_in_each(variant, cohorts[:N_BOTH_WAYS], DEFAULT)):
                agreements += list(_is_found(cohorts[k][2], labels) == found[k])
    yield share(variant, "clear subtypes", "groups judged alike at default settings", agreements)


def share(variant: str, design: str, counted: str, outcomes: list | np.ndarray) -> dict:
    count, of = int(sum(outcomes)), len(outcomes)
    low, high = stats.binomtest(count, of).proportion_ci(method="wilson")
    about = {"variant": variant, "design": design, "counted": counted}
    return about | {"count": count, "of": of, "share": count / of, "low": low, "high": high}


@MEMORY.cache
def _supported(
    variant: str, cohort: Cohort, seed: int, settings: tuple, also_blind: bool, code: str
) -> list[np.ndarray]:
    """Each person's cluster if it is supported, or else −1; and the same without the diagnosis."""
    (table, layers, _), (fitting, refits) = cohort, settings
    model = MultiLayerClustering(layers, variant=variant, random_state=seed, **fitting)
    labels = model.set_params(n_jobs=1, show_progress=False).fit(table).labels_

    def judge(told: pd.DataFrame) -> np.ndarray:
        clusters = assess_clusters(model, told, n_nulls=0, n_subsamples=0)
        if ((clusters["separation"] >= 1) & (clusters["kind"] == "none")).any():
            clusters = assess_clusters(model, told, random_state=seed, **refits)
        return np.where(np.isin(labels, clusters.index[clusters["supported"]]), labels, -1)

    found = [judge(table)]
    if also_blind:
        found += [judge(table.drop(columns="diagnosis"))] if "diagnosis" in table else found
    return found


def _in_each(
    variant: str, cohorts: list[Cohort], settings: tuple, also_blind: bool = False
) -> list[list[np.ndarray]]:
    folders = [ROOT / "dementia_kit" / name for name in ("multilayer", "stats")]
    paths = sorted(path for folder in folders for path in folder.rglob("*.py"))
    used = [path for path in paths if variant == "refined" or path.parent.name != "refined"]
    code = joblib.hash([path.read_bytes() for path in used])
    return joblib.Parallel(-1)(
        joblib.delayed(_supported)(variant, cohort, seed, settings, also_blind, code)
        for seed, cohort in enumerate(cohorts)
    )


def _is_found(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return best_matches(groups, labels)["jaccard"].to_numpy() >= SAME_GROUP


def _seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def _studies(make, count: int) -> list[Cohort]:
    return [(d.table, d.layers, d.truth.to_numpy()) for d in map(make, _seeds(count))]


def _with_groups(
    n_cohorts: int, n_seeds: int, data: Path | None
) -> Iterator[tuple[str, list[Cohort]]]:
    """A real table comes several times, for the seeds, and without the column of its classes."""
    for name, make in CLEAR_SUBTYPES.items():
        yield name, _studies(make, n_cohorts)
    for name, design in PLANTED.items():
        yield name, list(map(design.draw, _seeds(n_cohorts)))
    wine, cultivars = load_wine(as_frame=True, return_X_y=True)
    yield "wine", [(wine, None, cultivars.to_numpy())] * n_seeds
    others = [
        list(map(make, _seeds(n_seeds))) for make in (extreme_subgroups, intermediate_subgroups)
    ]
    for tables in others + ([[dermatology(data)] * n_seeds] if data else []):
        blind = [
            (t.table.drop(columns="class", errors="ignore"), t.layers, t.truth) for t in tables
        ]
        yield tables[0].name, blind
