"""How often a subtype replicates in a cohort that has it, and in cohorts that do not."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.designs import CLEAR_SUBTYPES, NO_SUBTYPE, ROUTES, Design
from dementia_kit import (
    Adjusted,
    Adjustment,
    InputError,
    MultiLayerClustering,
    SubtypeAndStage,
    replicate,
)
from dementia_kit.outcomes.replication import LEAST_OVERLAP, groups_of, overlaps

N_PEOPLE = 400
QUIET = {"n_jobs": 1, "show_progress": False}
Cohort = tuple[pd.DataFrame, pd.Series | None]


def part(design: Design, rows: Any) -> Cohort:
    controls = None if design.is_control is None else design.is_control[rows]
    return design.table[rows], controls


def fitted(design: Design, blank: Any, rows: np.ndarray) -> Adjusted:
    columns = [column for layer in design.layers.values() for column in layer]
    site = "site" if "site" in design.table else None
    return Adjusted(Adjustment(columns, site=site), blank).fit(*part(design, rows))


def judged(row: Any) -> dict[str, Any]:
    return {
        "replicated": row.get("replicated", False),
        "overlap_alone": row.get("overlap", 0) >= LEAST_OVERLAP,
        "verdict": row.get("verdict", "no fit"),
    }


def tried(
    design: Design, blank: Any, first: np.ndarray, others: dict[str, Cohort]
) -> Iterator[dict[str, Any]]:
    """A row for each true subtype that the first cohort's model found, in each other cohort."""
    model = fitted(design, blank, first)
    truth = design.truth[first].where(design.truth >= 0)
    shared = overlaps(truth, groups_of(model, design.table[first]))
    found = shared.idxmax(axis=1)[shared.max(axis=1) >= 0.6] if shared.size else pd.Series()
    for case, (table, controls) in others.items() if len(found) else ():
        result = None
        with suppress(InputError):  # no fresh fit is no replication
            table = table if "site" in table else table.assign(site="new")
            result = replicate(model, table, controls)
        for subtype, name in found.items():
            row = {} if result is None else result.loc[name]
            # A study of one route has route 0 of the same seed's three.
            if (case, bool(subtype)) in [("without subtype 0", True), ("one route", False)]:
                continue
            yield {"cohort": case} | judged(row)


def trials(seed: int) -> Iterator[dict[str, Any]]:
    """Each study is drawn three times as large, so that its cohorts share their instruments."""
    first = np.random.default_rng(seed).permutation(3 * N_PEOPLE) < N_PEOPLE
    second = ~first & (np.cumsum(~first) % 2 == 0)
    for place, (name, draw) in enumerate(CLEAR_SUBTYPES.items()):
        design = draw(seed, 3 * N_PEOPLE)
        others = {"with the subtype": part(design, second)}
        others["without subtype 0"] = part(design, ~first & (design.truth != 0))
        continuum = list(NO_SUBTYPE.values())[(seed + place) % len(NO_SUBTYPE)](seed + 1, N_PEOPLE)
        if set(design.directions) <= set(continuum.directions):
            others["one continuum"] = continuum.table, continuum.is_control
        blank = MultiLayerClustering(design.layers, variant="refined", **QUIET)
        for row in tried(design, blank, first, others):
            yield {"model": "clusters", "design": name} | row
    name, draw = list(NO_SUBTYPE.items())[seed % len(NO_SUBTYPE)]
    design = draw(seed, 3 * N_PEOPLE)
    blank = MultiLayerClustering(design.layers, variant="refined", **QUIET)
    with suppress(InputError):  # as when there is no cluster
        result = replicate(fitted(design, blank, first), *part(design, second))
        for _, row in result.iterrows():
            yield {"model": "slices", "design": name, "cohort": "the same continuum"} | judged(row)
    name, draw = list(ROUTES.items())[seed % len(ROUTES)]
    design, single = draw(seed, 3 * N_PEOPLE), draw(seed, N_PEOPLE, n_routes=1)
    others = {"with the subtype": part(design, second)}
    others["without subtype 0"] = part(design, ~first & (design.truth != 0))
    others["one route"] = single.table, single.is_control
    blank = SubtypeAndStage(design.directions, 3, n_steps=2000, **QUIET)
    for row in tried(design, blank, first, others):
        yield {"model": "subtypes", "design": name} | row


def run(n_seeds: int = 9) -> pd.DataFrame:
    rows = pd.DataFrame(row for seed in range(n_seeds) for row in trials(seed))
    return (
        rows.groupby(["model", "cohort", "design"])
        .agg(
            replicated=("replicated", "mean"),
            overlap_alone=("overlap_alone", "mean"),
            tries=("replicated", "size"),
        )
        .reset_index()
    )
