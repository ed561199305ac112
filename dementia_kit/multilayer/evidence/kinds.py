"""What else a cluster may be than a subtype: a site, a batch, a sex, the diagnosis or a stage."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from dementia_kit.multilayer.evidence.batches import is_made_by_marks, own_ladders
from dementia_kit.multilayer.evidence.known import CONTROL, Known, pooled
from dementia_kit.multilayer.evidence.separation import LEAST_SEPARATION, Space
from dementia_kit.multilayer.evidence.stages import is_stage
from dementia_kit.multilayer.prediction import MIN_CLUSTER

SAME_SPLIT = 0.6  # the share of the variance in membership that a column has to explain
_KEPT_DEPTH = 0.5  # of a valley, once the sites' means are taken out
_UNEVEN = 0.2  # a cluster that is spread over the sites more evenly than this is not their doing
_CONFINED = 0.4  # as when it comes wholly from one of two equal sites
_LEAST_LINK = 0.05  # the share of the main axis that being a control explains, if it is severity
_FEWEST_TO_TELL = 0.2  # of the cohort


def explain(
    space: Space, people: pd.DataFrame, labels: np.ndarray, clusters: pd.Index, known: Known
) -> pd.DataFrame:
    """By cluster: its `separation`, its `batch_marks`, and what it is if it is something else.

    That `reason` is "site", "batch", "diagnosis", "sex", "stage" or "", and the cluster `follows`
    the column so named.
    """
    within = {name: space.within(pooled(codes)) for name, codes in known.site.items()}
    pooled_sites = next(iter(within.values()), space)
    points, main_axis = pooled_sites.points, pooled_sites.points @ pooled_sites.axes[0]
    is_severity = _may_be_severity(main_axis, known.diagnosis.get(CONTROL))
    marks = own_ladders(people, labels, clusters)

    def judge(cluster: int) -> tuple[float, str, Hashable | None]:
        depth, beyond = space.valley(labels, cluster)
        is_apart = depth >= LEAST_SEPARATION
        # Part of a group shares the whole group's valley, so it is judged as the whole would be.
        group = beyond if is_apart else labels == cluster
        for name, codes in known.site.items():
            uneven = _unevenness(group, codes)
            if (
                explained(group, codes) >= SAME_SPLIT
                or uneven >= _CONFINED
                or (
                    is_apart
                    and uneven >= _UNEVEN
                    and within[name].valley(labels, cluster).depth < _KEPT_DEPTH * depth
                )
            ):
                return depth, "site", name
        if is_made_by_marks(people, labels, cluster, marks[cluster]):
            return depth, "batch", None
        for reason, columns in ("diagnosis", known.diagnosis), ("sex", known.sex):
            shares = {name: explained(group, codes) for name, codes in columns.items()}
            if max(shares.values(), default=0) >= SAME_SPLIT:
                return depth, reason, max(shares, key=shares.__getitem__)
        is_slice = is_severity and is_stage(points, main_axis, group, is_apart)
        return depth, "stage" if is_slice else "", None

    found = pd.DataFrame(
        map(judge, clusters), clusters, ["separation", "reason", "follows"], object
    )
    return found.astype({"separation": float}).assign(batch_marks=marks)


def explained(values: np.ndarray, codes: pd.Series) -> float:
    """The share of variance that lies between the levels, less what chance would put there."""
    is_known = codes.to_numpy() >= 0
    values, levels = values[is_known].astype(float), codes.to_numpy()[is_known]
    sizes = np.bincount(levels)
    spare = len(values) - np.count_nonzero(sizes)
    if spare < MIN_CLUSTER or not values.var():
        return 0.0
    residuals = values - (np.bincount(levels, values) / sizes.clip(min=1))[levels]
    return float(1 - residuals @ residuals / spare / values.var(ddof=1))


def _may_be_severity(main_axis: np.ndarray, is_control: pd.Series | None) -> bool:
    """Not if there are enough controls and patients to tell, and they lie alike along it."""
    if is_control is None or not _FEWEST_TO_TELL <= is_control.mean() <= 1 - _FEWEST_TO_TELL:
        return True
    return explained(main_axis, is_control) >= _LEAST_LINK


def _unevenness(group: np.ndarray, codes: pd.Series) -> float:
    """The share of the group that is at the wrong site to be like the cohort, beyond chance."""
    if not group.any():
        return 0.0
    inside, overall = (part.value_counts(normalize=True) for part in (codes[group], codes))
    moved = inside.sub(overall, fill_value=0).abs().sum() / 2
    by_chance = np.minimum(overall, np.sqrt(overall * (1 - overall) / (2 * np.pi * group.sum())))
    return (moved - by_chance.sum()) / max(1 - by_chance.sum(), _CONFINED)
