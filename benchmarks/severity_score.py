"""Patients found, and healthy people wrongly positive, by each variant and by a plain cut-off."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.designs import SCORE
from dementia_kit import InputError, SeverityScore

N_SEEDS = 200
CONTROLS_AND_SILENT = [(50, 0.0), (50, 0.25), (100, 0.3), (25, 0.25), (500, 0.25)]


def _calls(
    table: pd.DataFrame, markers: dict[str, int], is_control: pd.Series, log: list[str]
) -> Iterator[tuple[str, np.ndarray]]:
    for variant in ("refined", "paper"):
        try:
            score = SeverityScore(markers, variant=variant, log=log).fit(table, is_control)
            yield variant, score.predict(table)
        except InputError:
            yield variant, np.full(len(table), np.nan)
    worse = table[list(markers)].assign(**np.log(table[log])) * pd.Series(markers)
    z = (worse - worse[is_control].mean()) / worse[is_control].std()
    yield "any marker past 2 SD", (z > 2).any(axis=1).to_numpy()


def _rates(calls: np.ndarray, is_patient: pd.Series, is_healthy: pd.Series) -> dict[str, float]:
    return {
        "patients_found": calls[is_patient].mean(),
        "healthy_positive": calls[is_healthy].mean(),
        "refused": float(np.isnan(calls).all()),
    }


def run(data: Path | None = None) -> pd.DataFrame:
    rows = []
    for name, (n, silent), seed in product(SCORE, CONTROLS_AND_SILENT, range(N_SEEDS)):
        made = SCORE[name](seed, n_controls=n, silent_share=silent)
        markers = {marker: made.directions[marker] for marker in made.layers["biological"]}
        who = [(made.truth == truth) & ~made.is_control for truth in (1, 0)]
        about = {"design": name, "controls": n, "silent": silent}
        for method, calls in _calls(made.table, markers, made.is_control, []):
            rows.append({**about, "method": method, **_rates(calls, *who)})
    if data:
        table = pd.read_csv(data / "bader2020_csf.csv").dropna(subset=["clinical_dx", "ttau"])
        is_control, markers = table["clinical_dx"] == "non-AD", {"ttau": 1, "abeta42": -1}
        is_healthy = is_control & (table["biochemical_class"] == "biochemical control")
        silent = round(1 - is_healthy.sum() / is_control.sum(), 2)
        for name, log in {"Bader, logged": list(markers), "Bader, as measured": []}.items():
            about = {"design": name, "controls": is_control.sum(), "silent": silent}
            for method, calls in _calls(table, markers, is_control, log):
                rows.append({**about, "method": method, **_rates(calls, ~is_control, is_healthy)})
    cases = pd.DataFrame(rows).groupby(["design", "controls", "silent", "method"], sort=False)
    return cases.mean().assign(cohorts=cases.size()).reset_index()
