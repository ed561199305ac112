"""How often the biomarkers' groups match the clinicians' diagnoses."""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.inter_rater import cohens_kappa

from dementia_kit.dichotomy.accuracy import share
from dementia_kit.dichotomy.quadrants import DIAGNOSES
from dementia_kit.dichotomy.severity import CUT_OFF
from dementia_kit.errors import InputError

FOUR_GROUPS = "four groups"
_BITS = {"VDS": 2, "ADS": 1}  # a diagnosis's position in DIAGNOSES is the sum of its positive axes


def cross_tables(scores: pd.DataFrame, diagnosis: pd.Series) -> dict[str, np.ndarray]:
    """Counts of clinical (rows) by biomarker group, for each axis and for both together.

    `diagnosis` holds LA, AD, SIVD or MX. Anyone with another label, or none, is left out.
    """
    tables = {}
    for name, (clinical, cluster) in _paired(scores, diagnosis).items():
        size, known = 4 if name == FOUR_GROUPS else 2, (clinical >= 0) & (cluster >= 0)
        cells = np.bincount(clinical[known] * size + cluster[known], minlength=size**2)
        tables[name] = cells.reshape(size, size)
    return tables


def agreement_table(scores: pd.DataFrame, diagnosis: pd.Series) -> pd.DataFrame:
    """A row for each axis and one for the four groups, each on everyone who has its scores.

    Parameters
    ----------
    scores : a column for VDS, ADS or both.
    diagnosis : LA, AD, SIVD or MX. Anyone with another label, or none, is left out.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> from dementia_kit import DoubleDichotomy, SeverityScore
    >>> study = open_study(example="unm")
    >>> model = DoubleDichotomy(alzheimer=SeverityScore({"pTau": 1}))
    >>> scores = model.fit(study.table, study.is_control).transform(study.table)
    >>> int(agreement_table(scores, study.diagnosis).loc["ADS", "n"])
    80
    """
    tables = cross_tables(scores, diagnosis)
    return pd.DataFrame([agreement(counts) for counts in tables.values()], index=list(tables))


def agreement(counts: Any) -> dict[str, float]:
    """The share on a square table's diagonal (Wilson interval) and Cohen's kappa, at 95%."""
    counts = np.asarray(counts)
    n, agree = int(counts.sum()), int(np.trace(counts))
    kappa = (np.nan,) * 3
    agreeing = share(agree, n) if n else kappa
    if np.count_nonzero(counts.sum(axis=1)) > 1:  # with one diagnosis, kappa says nothing
        with np.errstate(invalid="ignore", divide="ignore"):
            found = cohens_kappa(counts)
        kappa = (found.kappa, np.nan, np.nan)
        if found.var_kappa > 1e-12:  # the formula gives no width when nobody, or everybody, differs
            kappa = (found.kappa, max(found.kappa_low, -1), min(found.kappa_upp, 1))
    names = ["n", "agree", "share", "low", "high", "kappa", "kappa_low", "kappa_high"]
    return dict(zip(names, [n, agree, *agreeing, *kappa], strict=True))


def confusion_table(scores: pd.DataFrame, diagnosis: pd.Series) -> pd.DataFrame:
    """The paper's Table 4 or, with one axis, its two-by-two counterpart."""
    name, counts = list(cross_tables(scores, diagnosis).items())[-1]
    if name == FOUR_GROUPS:
        return pd.DataFrame(counts, list(DIAGNOSES), [f"c{label}" for label in DIAGNOSES])
    sides = [
        " or ".join(label for code, label in enumerate(DIAGNOSES) if code & _BITS[name] == side)
        for side in (0, _BITS[name])
    ]
    return pd.DataFrame(counts, sides, [f"{name}-", f"{name}+"])


def agrees(scores: pd.DataFrame, diagnosis: pd.Series) -> pd.Series:
    """True for each person whose diagnosis matches their scores on every axis.

    Parameters
    ----------
    scores : a column for VDS, ADS or both.
    diagnosis : LA, AD, SIVD or MX. Anyone with another label, or none, is left out.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> from dementia_kit import DoubleDichotomy, SeverityScore
    >>> study = open_study(example="unm")
    >>> model = DoubleDichotomy(alzheimer=SeverityScore({"pTau": 1}))
    >>> scores = model.fit(study.table, study.is_control).transform(study.table)
    >>> len(agrees(scores, study.diagnosis))
    200
    """
    clinical, cluster = list(_paired(scores, diagnosis).values())[-1]
    return pd.Series((clinical == cluster) & (clinical >= 0), scores.index, name="agrees")


def _paired(scores: pd.DataFrame, diagnosis: pd.Series) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each person's clinical and biomarker group as numbers, -1 where unknown."""
    if not scores.index.equals(diagnosis.index):
        diagnosis = diagnosis.reindex(scores.index)
    clinical = pd.Index(DIAGNOSES).get_indexer(diagnosis.astype(object))
    pairs = {}
    for name in (name for name in _BITS if name in scores):
        values = scores[name].to_numpy(float)
        pairs[name] = (
            np.where(clinical < 0, -1, clinical // _BITS[name] % 2),
            np.where(np.isnan(values), -1, values > CUT_OFF),
        )
    if not pairs:
        raise InputError("Agreement needs a column of scores called VDS or ADS.")
    if len(pairs) == 2:
        vascular, alzheimer = pairs["VDS"][1], pairs["ADS"][1]
        known = (vascular >= 0) & (alzheimer >= 0)
        pairs[FOUR_GROUPS] = clinical, np.where(known, 2 * vascular + alzheimer, -1)
    return pairs
