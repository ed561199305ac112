"""Does `predict` place held-out people as a refit on everyone would?

Agreement is the adjusted Rand index among the held-out fifth, with clusters of under five as none.
`fit_and_refit` is among the other four fifths: it shows how far leaving people out moves the
clusters themselves.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from benchmarks.labelled_tables import familiar_tables, simulated_tables
from dementia_kit import MultiLayerClustering
from dementia_kit.multilayer.merging import without_small
from dementia_kit.multilayer.prediction import MIN_CLUSTER


def run(data: Path | None = None, variants: tuple[str, ...] = ("paper", "refined")) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    rows = []
    for labelled in [*simulated_tables(range(3)), *familiar_tables(data)]:
        table = labelled.table
        is_new = rng.permutation(len(table)) < len(table) / 5
        for variant in variants:
            model = MultiLayerClustering(labelled.layers, variant=variant, show_progress=False)
            refit, reseeded = (
                without_small(
                    clone(model).set_params(random_state=seed).fit_predict(table), MIN_CLUSTER
                )
                for seed in (0, 1)
            )
            partial = without_small(model.fit_predict(table[~is_new]), MIN_CLUSTER)
            predicted = model.predict(table[is_new])
            rows.append(
                {
                    "variant": variant,
                    "table": labelled.name,
                    "predicted_and_refit": adjusted_rand_score(refit[is_new], predicted),
                    "fit_and_refit": adjusted_rand_score(refit[~is_new], partial),
                    "two_seeds": adjusted_rand_score(refit[is_new], reseeded[is_new]),
                }
            )
    return pd.DataFrame(rows).groupby(["variant", "table"], sort=False).mean().reset_index()
