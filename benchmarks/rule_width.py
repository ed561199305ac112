"""Recovery of known groups by the paper's variant, for each learner and rule width."""

from pathlib import Path

import pandas as pd

from benchmarks.labelled_tables import familiar_tables, simulated_tables
from dementia_kit import MultiLayerClustering
from dementia_kit.stats.matching import best_matches

SETTINGS = {
    "default": {},
    **{f"width {width}": {"rule_width": width} for width in (0.02, 0.04, 0.075, 0.15, 0.3)},
    "forest": {"learner": "forest"},
}


def run(data: Path | None = None) -> pd.DataFrame:
    rows = []
    for labelled in [*simulated_tables(range(3)), *familiar_tables(data)]:
        row = {"table": labelled.name}
        for name, settings in SETTINGS.items():
            model = MultiLayerClustering(labelled.layers, show_progress=False, **settings)
            labels = model.fit_predict(labelled.table)
            row[name] = best_matches(labelled.truth, labels)["f1"].mean()
        rows.append(row)
    results = pd.DataFrame(rows).groupby("table", sort=False).mean()
    results.loc["mean"] = results.mean()
    return results.reset_index()
