"""How well the clusters of one labelling are found again in another."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics.cluster import contingency_matrix

ALONE = -1  # the label of someone in no group


def best_matches(labels: ArrayLike, other: ArrayLike) -> pd.DataFrame:
    """For each cluster of `labels`: the `match` in `other` that overlaps it best, `jaccard`, `f1`.

    −1 is no cluster on either side; a cluster that meets none has the match −1 and scores 0.
    """
    names, other_names = np.unique(np.asarray(labels)), np.unique(np.asarray(other))
    shared = contingency_matrix(labels, other)
    jaccard = shared / (shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)
    jaccard[:, other_names == ALONE] = 0
    best = jaccard.max(axis=1)
    matches = pd.DataFrame(
        {
            "match": np.where(best > 0, other_names[jaccard.argmax(axis=1)], ALONE),
            "jaccard": best,
            "f1": 2 * best / (1 + best),
        },
        index=pd.Index(names, name="cluster"),
    )
    return matches[names != ALONE]
