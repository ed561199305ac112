"""Whether `SubtypeAndStage` finds the true number of routes, and who is on which.

The adjusted Rand index (ARI) is among mid-stage patients, whose true severity is 0.3 to 0.7. It is
of the fit with the number that the model chose, and someone given no subtype counts as a group of
their own kind. The baselines are told the true number. Design used seeds from 1,000 up.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from tqdm import tqdm

from benchmarks.designs import NO_SUBTYPE, ROUTES, Design
from dementia_kit import InputError, SubtypeAndStage

QUICK = {"n_steps": 2000, "n_jobs": 1, "show_progress": False}
USUAL_GAIN = 3  # in held-out log-likelihood, which is commonly taken to show one more subtype


def measure(design: Design, n_routes: int) -> dict[str, Any]:
    table, is_control = design.table, design.is_control
    # A rating on which the controls were selected has no normal range.
    markers = {k: way for k, way in design.directions.items() if table[k][is_control].std() > 0}
    try:
        model = SubtypeAndStage(markers, **QUICK).fit(table, is_control)
    except InputError:
        return {"refused": 1}
    is_gain = model.evidence_["held_out_gain"].diff()[1:] > USUAL_GAIN
    row = {
        "refused": 0,
        "right_number": model.n_subtypes_ == n_routes,
        "too_many": model.n_subtypes_ > n_routes,
        "usual_rule_right": 1 + is_gain.cumprod().sum() == n_routes,
        "stage_spearman": model.score_people(table)["expected_stage"].corr(
            design.severity, method="spearman"
        ),
    }
    if n_routes == 1:
        return row
    paper = SubtypeAndStage(markers, n_routes, variant="paper", n_starts=10, **QUICK)
    z = model.z_scores(table).fillna(0)
    k_means = KMeans(n_routes, n_init=10, random_state=0).fit(z[~is_control])
    found = {
        "ari": model.predict(table).fillna(0),
        "paper_ari": paper.fit(table, is_control).predict(table).fillna(0),
        "k_means_ari": k_means.predict(z),
    }
    is_mid = design.severity.between(0.3, 0.7)
    truth = design.truth[is_mid]
    return row | {k: adjusted_rand_score(truth, np.array(v)[is_mid]) for k, v in found.items()}


def run(n_seeds: int = 15, n_other_seeds: int = 5) -> pd.DataFrame:
    cases = [
        (name, n_routes, make(seed, n_routes=n_routes))
        for n_routes in (3, 1)
        for name, make in ROUTES.items()
        for seed in range(n_seeds)
    ]
    cases += [(k, 1, make(seed)) for k, make in NO_SUBTYPE.items() for seed in range(n_other_seeds)]
    rows = [
        {"design": name, "routes": n_routes} | measure(design, n_routes)
        for name, n_routes, design in tqdm(cases, leave=False)
        if design.is_control is not None
    ]
    groups = pd.DataFrame(rows).set_index(["design", "routes"]).astype(float)
    groups = groups.groupby(level=[0, 1], sort=False)
    return groups.size().to_frame("cohorts").join(groups.mean()).reset_index()
