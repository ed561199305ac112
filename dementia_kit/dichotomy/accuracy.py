"""How well a score tells patients from controls."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri
from scipy.stats import binomtest, rankdata

from dementia_kit.dichotomy.mcd import FlatDataError
from dementia_kit.dichotomy.preparation import Prepared
from dementia_kit.dichotomy.severity import SeverityScore
from dementia_kit.errors import InputError
from dementia_kit.stats.columns import control_mask
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

_FOLDS = 10
_Z = ndtri(0.975)


def accuracy(
    score: SeverityScore, table: pd.DataFrame, is_control: Any, is_case: Any = None
) -> pd.Series:
    """AUC, sensitivity and specificity, each with the ends of its 95% interval.

    Each control is scored by a refit without them, so the specificity is that of new controls.

    Parameters
    ----------
    score : a fitted `SeverityScore`.
    table, is_control : as it was fitted on.
    is_case : True for those who should be positive. By default, everyone but the controls.

    Examples
    --------
    >>> from dementia_kit import SeverityScore, open_study
    >>> study = open_study(example="unm")
    >>> score = SeverityScore({"pTau": 1}).fit(study.table, study.is_control)
    >>> found = accuracy(score, study.table, study.is_control, study.diagnosis == "AD")
    >>> int(found["cases"]), bool(found["auc_low"] > 0.5)
    (30, True)
    """
    is_control = control_mask(table, is_control)
    is_case = ~is_control if is_case is None else control_mask(table, is_case) & ~is_control
    complete, people = score.preparation_.prepare(table)
    controls, cases = (people.take(rows[complete]) for rows in (is_control, is_case))
    if not len(cases.markers):
        raise InputError("No case has the score's markers, so its accuracy cannot be measured.")
    folds = controls.in_order().argsort() % _FOLDS
    refits = [partial(_held_out, score, controls, folds == fold) for fold in np.unique(folds)]
    of_controls = np.concatenate(run_refits(refits, Workers(1), score.scheduler))
    of_cases = score.fit_.reference.signed_distance(cases) - score.threshold_
    # The AUC needs everyone on one scale: refits would break the ties of a rating at random.
    found = {
        "auc": auc(of_cases, score.fit_.reference.signed_distance(controls) - score.threshold_),
        "sensitivity": share(int(np.sum(of_cases > 1e-9)), len(of_cases)),
        "specificity": share(int(np.sum(of_controls <= 1e-9)), len(of_controls)),
    }
    result = {"cases": float(len(of_cases)), "controls": float(len(of_controls))}
    for name, values in found.items():
        result |= dict(zip([name, f"{name}_low", f"{name}_high"], values, strict=True))
    return pd.Series(result)


def auc(cases: np.ndarray, controls: np.ndarray) -> tuple[float, float, float]:
    """The share of pairs in which the case is higher, with DeLong's interval on the logit scale."""
    ranks = rankdata(np.r_[cases, controls])
    above = (ranks[: len(cases)] - rankdata(cases)) / len(controls)
    below = (ranks[len(cases) :] - rankdata(controls)) / len(cases)
    area, fewer = above.mean(), min(len(cases), len(controls))
    variance = sum(part.var() / max(len(part) - 1, 1) for part in (above, below))
    if not variance or fewer < 2:  # perfect, or all tied: count one pair for each of the fewer
        return area, *share(round(area * fewer), fewer)[1:]
    reach = _Z * np.sqrt(variance) / (area * (1 - area))
    return area, expit(logit(area) - reach), expit(logit(area) + reach)


def share(hits: int, n: int) -> tuple[float, float, float]:
    """With Wilson's interval."""
    low, high = binomtest(hits, n).proportion_ci(method="wilson")
    return hits / n, low, high


def _held_out(score: SeverityScore, controls: Prepared, is_out: np.ndarray) -> np.ndarray:
    """How far past the threshold some controls lie, by a fit to the others."""
    fit, others = score.fit_, controls.take(~is_out)
    with suppress(FlatDataError):  # a rating may vary only among those held out
        fit = score.recipe.fit(others, others, like=fit.reference)
    return fit.reference.signed_distance(controls.take(is_out)) - fit.curve.threshold
