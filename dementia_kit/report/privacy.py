"""The one smallest group that any table or figure describes."""

import pandas as pd

SMALLEST_GROUP = 5  # a summary or a symbol of fewer people would give them away
OTHER = "Other"


def pool_rare(labels: pd.Series) -> pd.Series:
    """Labels as categories, the rare ones pooled as "Other", or missing if those are still few."""
    labels = labels.astype("category")
    sizes = labels.value_counts(sort=False)
    common, rare = sizes.index[sizes >= SMALLEST_GROUP], sizes[sizes < SMALLEST_GROUP]
    pooled = labels.cat.set_categories(list(common))
    if rare.sum() < SMALLEST_GROUP:
        return pooled
    pooled = pooled.cat.set_categories(list(dict.fromkeys([*common, OTHER])))
    return pooled.mask(labels.isin(rare.index), OTHER)
