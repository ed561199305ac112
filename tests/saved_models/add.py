"""Keep a model of each kind in today's format, with new people and their results.

    python tests/saved_models/add.py

Every later release must open these files and give these results, so none is ever replaced.
All the people are simulated.
"""

from pathlib import Path

import pandas as pd
from sklearn.base import clone

from dementia_kit import (
    Adjusted,
    Adjustment,
    DoubleDichotomy,
    MultiLayerClustering,
    SeverityScore,
    SubtypeAndStage,
)
from dementia_kit.cohorts.simulated_unm import draw_unm_table, simulate_unm
from dementia_kit.scoring import score_file
from dementia_kit.storage import FORMAT_VERSION

FOLDER = Path(__file__).parent


def fit_each_kind(table):
    """Between them, these use every field of the format."""
    layers = {"markers": ["WMH", "PSMD", "pTau"], "clinical": ["Memory", "Executive", "Sex"]}
    distinct = {"markers": ["WMH", "PSMD"], "clinical": ["Memory", "Executive", "Diagnosis"]}
    vascular = SeverityScore({"WMH": 1, "PSMD": 1}, log=["WMH"], head_size={"WMH": "ICV"})
    alzheimer = SeverityScore({"pTau": 1, "Amyloid ratio": -1}, n_resamples=5)
    adjusted = SeverityScore(
        {"PSMD": 1}, mapping="uniform", covariates=["Age"], site="Sex", variant="paper"
    )
    is_control = table["Diagnosis"] == "HC"
    stages = SubtypeAndStage(
        {"WMH": 1, "PSMD": 1, "Memory": -1}, n_subtypes=2, n_starts=3, n_steps=500
    )
    scans = Adjustment(["WMH", "PSMD"], ["Age"], site="Sex")
    with_verdicts = Adjusted(clone(scans), MultiLayerClustering(distinct, variant="refined"))
    with_verdicts.fit(table, is_control).keep_verdicts(pd.Series({0: "a stage", 1: "a subtype"}))
    return {
        "stages": stages.fit(table, is_control),
        "adjustment": scans.fit(table, is_control),
        "adjusted": with_verdicts,
        "clustering": MultiLayerClustering(layers, n_rules=300).fit(table),
        "refined": MultiLayerClustering(distinct, n_rules=300, variant="refined").fit(table),
        "severity": adjusted.fit(table, is_control),
        "dichotomy": DoubleDichotomy(vascular, alzheimer).fit(table, is_control),
    }


def main():
    cohort, people = simulate_unm(scale=3), FOLDER / "people.csv"
    if not people.exists():
        draw_unm_table(1).iloc[::5].assign(SIMULATED=1).to_csv(people)
    for name, model in fit_each_kind(cohort.table).items():
        path = FOLDER / f"v{FORMAT_VERSION}-{name}.model.json"
        if not path.exists():
            model.save(path, reading=cohort.options_for(model.input_columns()), simulated=True)
            score_file(path, people, path.with_suffix(".csv"), {})


if __name__ == "__main__":
    main()
