"""What changes when the model is refitted with fewer markers or another contamination."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from dementia_kit.dichotomy.mcd import FlatDataError
from dementia_kit.dichotomy.quadrants import SCORE_NAMES, DoubleDichotomy
from dementia_kit.dichotomy.severity import SeverityScore, checked_contamination
from dementia_kit.stats.columns import control_mask

CONTAMINATIONS = (0.025, 0.05, 0.1, 0.15, 0.2, 0.25)


def single_marker_scores(
    score: SeverityScore, table: pd.DataFrame, is_control: Any
) -> pd.DataFrame:
    """A column of scores from each marker alone, missing if its controls are too tied for that.

    Parameters
    ----------
    score : a `SeverityScore`, whose settings are kept.
    table, is_control : as for its `fit`.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> study, score = open_study(example="unm"), SeverityScore({"WMH": 1, "PSMD": 1})
    >>> list(single_marker_scores(score, study.table, study.is_control))
    ['WMH', 'PSMD']
    """
    scores = pd.DataFrame(index=table.index)
    for name, direction in (score.markers or {}).items():
        alone = clone(score).set_params(
            markers={name: direction},
            log=[name] if name in score.log else [],
            head_size={k: column for k, column in (score.head_size or {}).items() if k == name},
            n_resamples=0,
        )
        try:
            scores[name] = alone.fit(table, is_control).score_samples(table)
        except FlatDataError:
            scores[name] = float("nan")
    return scores


def groups_by_contamination(
    model: DoubleDichotomy,
    table: pd.DataFrame,
    is_control: Any,
    contaminations: Sequence[float] = CONTAMINATIONS,
) -> pd.DataFrame:
    """Each person's group (rows) at each contamination (columns).

    Parameters
    ----------
    model : a `DoubleDichotomy`, whose other settings are kept.
    table, is_control : as for its `fit`.
    contaminations : the shares to try.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> study, model = open_study(example="unm"), DoubleDichotomy(SeverityScore({"PSMD": 1}))
    >>> groups_by_contamination(model, study.table, study.is_control, [0.05, 0.2]).shape
    (200, 2)
    """
    axes = [axis for axis in SCORE_NAMES if getattr(model, axis) is not None]
    fitted = clone(model).set_params(**{f"{axis}__n_resamples": 0 for axis in axes})
    fitted.fit(table, is_control)
    masks = is_control if isinstance(is_control, Mapping) else dict.fromkeys(axes, is_control)
    by_share: dict[float, dict[str, np.ndarray]] = {share: {} for share in contaminations}
    for axis, (name, score) in zip(axes, fitted.axes_.items(), strict=True):
        distance = score.signed_distance(table)  # only the threshold depends on the contamination
        controls = distance[control_mask(table, masks[axis]) & ~np.isnan(distance)]
        for share in contaminations:
            recipe = score.recipe._replace(contamination=checked_contamination(share))
            by_share[share][name] = recipe.curve(score.fit_.reference, controls, controls[:0])(
                distance
            )
    groups = {k: fitted.group(pd.DataFrame(scores, table.index)) for k, scores in by_share.items()}
    return pd.DataFrame(groups).rename_axis(columns="contamination")
