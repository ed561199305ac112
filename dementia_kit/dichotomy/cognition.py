"""Severity scores against cognition, with covariates taken out of the cognitive score only."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from dementia_kit.dichotomy.preparation import times
from dementia_kit.errors import InputError
from dementia_kit.stats.columns import coded, is_known, learn_coding, numbers
from dementia_kit.stats.regression import fit_lines

SPARE_PEOPLE = 5  # beyond one for each term that is fitted
MOST_TERMS = 200
_Z = stats.norm.ppf(0.975)


class NotEstimableError(InputError):
    """Too few people have the columns, or one of them does not vary."""


class Sample(NamedTuple):
    """The people who have every column of one analysis."""

    rows: np.ndarray  # their mask in the table
    values: np.ndarray  # a column for each score and outcome
    terms: pd.DataFrame  # coded covariates, none of which follows from the others
    dropped: list[str]

    @classmethod
    def take(cls, table: pd.DataFrame, names: list[str], covariates: Sequence[str]) -> "Sample":
        covariates = [covariates] if isinstance(covariates, str) else list(covariates)
        if both := [name for name in names if name in covariates]:
            raise InputError(f"'{both[0]}' is being analysed, so it cannot also be a covariate.")
        rows = is_known(table, [*names, *covariates])
        people = table.loc[rows, list(dict.fromkeys([*names, *covariates]))]
        coding = learn_coding(people, covariates)
        for name, levels in coding.items():
            if levels and len(levels) > min(MOST_TERMS, max(len(people) / 2, SPARE_PEOPLE)):
                raise InputError(
                    f"The covariate '{name}' is text with {len(levels):,} different values, too "
                    "many to adjust for. Give it as numbers or as a few categories."
                )
        terms = pd.DataFrame(coded(people, coding), index=range(len(people)))
        if len(people) < (fewest := terms.shape[1] + SPARE_PEOPLE):
            raise NotEstimableError(
                f"At least {fewest} people must have {', '.join(map(str, people))}; "
                f"{len(people)} do."
            )
        dropped = [name for name, levels in coding.items() if levels and len(levels) == 1]
        for name in list(terms):
            if _follows(terms[name].to_numpy(), terms.iloc[:, : terms.columns.get_loc(name)]):
                dropped.append(str(terms.pop(name).name))
        values = numbers(people, names)
        for name, column in zip(names, values.T, strict=True):
            if _follows(column, terms):
                raise NotEstimableError(
                    f"'{name}' does not vary among these people, or follows from the covariates."
                )
        return cls(rows, values, terms, dropped)


def residuals(table: pd.DataFrame, outcome: str, covariates: Sequence[str] = ()) -> pd.Series:
    """The outcome minus what the covariates predict, missing for anyone who lacks one of them."""
    sample = Sample.take(table, [outcome], covariates)
    left = np.full(len(table), np.nan)
    left[sample.rows] = without(sample.values[:, 0], sample.terms)
    return pd.Series(left, table.index, name=outcome)


def adjusted_correlation(
    table: pd.DataFrame, score: str, outcome: str, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Pearson and Spearman of the raw score with the outcome's residual, with 95% intervals.

    `dropped` names any covariate that is constant here, or follows from the others.

    Parameters
    ----------
    table : a row a patient. Anyone who lacks one of the columns is left out.
    score, outcome : two of its columns.
    covariates : columns to allow for, of numbers or labels.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> table = open_study(example="unm").table
    >>> list(adjusted_correlation(table, "pTau", "Memory", ["Age", "Sex"]).index)
    ['pearson', 'spearman']
    """
    sample = Sample.take(table, [score, outcome], covariates)
    scores, left = sample.values[:, 0], without(sample.values[:, 1], sample.terms)
    rows = {}
    for method, correlate in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        r, p = correlate(scores, left)
        low, high = _interval(r, len(scores), method)
        rows[method] = {"n": len(scores), "r": r, "p_val": p, "ci_low": low, "ci_high": high}
    return pd.DataFrame.from_dict(rows, orient="index").assign(dropped=", ".join(sample.dropped))


def regression(
    table: pd.DataFrame, score: str, outcome: str, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """The outcome on the score and the covariates: a row for each term but the intercept.

    Parameters
    ----------
    table : a row a patient. Anyone who lacks one of the columns is left out.
    score, outcome : two of its columns.
    covariates : columns to allow for, of numbers or labels.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> table = open_study(example="unm").table
    >>> list(regression(table, "pTau", "Memory", ["Age", "Sex"]).index)
    ['pTau', 'Age', 'Sex: Male']
    """
    import pingouin  # slow to load, and only needed here

    sample = Sample.take(table, [score, outcome], covariates)
    terms = sample.terms.copy()
    terms.insert(0, score, sample.values[:, 0])
    # Standardised for the fit, because pingouin's errors lose all precision in very unequal units.
    scale = terms.std().to_numpy()
    fit = pingouin.linear_regression(((terms - terms.mean()) / scale).values, sample.values[:, 1])
    fit = fit.iloc[1:].set_axis(pd.Index(terms.columns, name="term"))
    result = fit[["coef", "se", *fit.columns[-2:]]].div(scale, axis=0)
    result.columns = ["coef", "se", "ci_low", "ci_high"]
    return result.assign(
        p_val=fit["pval"], n=len(terms), r2=fit["r2"], dropped=", ".join(sample.dropped)
    )


def domain_contrast(
    table: pd.DataFrame, score: str, own: str, other: str, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Is the score more strongly related to `own` than to `other`, in the same people?

    Strength is |r|, so a test may be scored either way up. `p_val` is Williams's (1959), two-sided,
    and the 95% interval of the difference is Zou's (2007). A more reliable test alone makes such a
    difference, so only `p_specific` tests for specificity: it asks, one-sided, whether the link
    with `other` is weaker than its overlap with `own` would give even were `own` free of error.

    Parameters
    ----------
    table : a row a patient. Anyone who lacks one of the columns is left out.
    score, own, other : a score, its own domain's test, and the other test.
    covariates : columns to allow for, of numbers or labels.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> table = open_study(example="unm").table
    >>> int(domain_contrast(table, "pTau", "Memory", "Executive").loc["spearman", "n"])
    80
    """
    sample = Sample.take(table, [score, own, other], covariates)
    values = np.c_[sample.values[:, 0], without(sample.values[:, 1:], sample.terms)]
    n, rows = len(values), {}
    for method, columns in (("pearson", values), ("spearman", stats.rankdata(values, axis=0))):
        r = np.corrcoef(columns.T)
        if abs(r[1, 2]) > 1 - 1e-9:
            raise NotEstimableError(f"'{own}' and '{other}' say exactly the same thing.")
        a, b, c = abs(r[0, 1]), abs(r[0, 2]), r[1, 2] * np.sign(r[0, 1] * r[0, 2])
        spread = 2 * (n - 1) / (n - 3) * np.linalg.det(r) + (a + b) ** 2 / 4 * (1 - c) ** 3
        t = (a - b) * np.sqrt((n - 1) * (1 + c) / spread)
        link = ((c - a * b / 2) * (1 - a * a - b * b - c * c) + c**3) / ((1 - a * a) * (1 - b * b))
        of_a, of_b = np.abs(_interval(a, n, method) - a), np.abs(_interval(b, n, method) - b)[::-1]
        down, up = np.sqrt(of_a**2 + of_b**2 - 2 * link * of_a * of_b)
        partial = (r[0, 2] - r[0, 1] * r[1, 2]) * np.sign(r[0, 1] * r[1, 2])
        partial /= np.sqrt((1 - a * a) * (1 - c * c))
        rows[method] = {
            "n": n,
            "r_own": r[0, 1],
            "r_other": r[0, 2],
            "difference": a - b,
            "ci_low": a - b - down,
            "ci_high": a - b + up,
            "p_val": 2 * stats.t.sf(abs(t), n - 3),
            "p_specific": max(
                stats.t.sf(t, n - 3), stats.norm.cdf(np.arctanh(partial) * np.sqrt(n - 4))
            ),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def dissociation(
    table: pd.DataFrame, scores: Sequence[str], tests: Sequence[str], covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Does each of two scores favour its own test, whatever the tests' reliabilities?

    `estimate` is the product of the two own Spearman correlations, less that of the two crossed
    ones, ignoring signs. It is 0 if both tests measure one thing. The p-value is two-sided.

    Parameters
    ----------
    table : a row a patient.
    scores, tests : two columns of each, with the first score's own test first.
    covariates : columns to take out of the tests.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> table = open_study(example="unm").table
    >>> found = dissociation(table, ["PSMD", "pTau"], ["Executive", "Memory"], ["Age"])
    >>> list(found)
    ['n', 'estimate', 'ci_low', 'ci_high', 'p_val']
    """
    sample = Sample.take(table, [*scores, *tests], covariates)
    values = np.c_[sample.values[:, :2], without(sample.values[:, 2:], sample.terms)]
    z, n = stats.zscore(stats.rankdata(values, axis=0)), len(values)
    of_scores, of_tests = z[:, [0, 1, 0, 1]], z[:, [2, 3, 3, 2]]
    r = (of_scores * of_tests).mean(axis=0)
    # Each person's influence on each |r|, and so on the estimate: the delta method.
    influence = np.sign(r) * (of_scores * of_tests - r * (of_scores**2 + of_tests**2) / 2)
    size = np.abs(r)
    estimate = size[0] * size[1] - size[2] * size[3]
    error = (influence @ (size[[1, 0, 3, 2]] * [1, 1, -1, -1])).std() / np.sqrt(n - 3)
    low, high = estimate + error * stats.t.ppf([0.025, 0.975], n - 3)
    p = 2 * stats.t.sf(abs(estimate) / error, n - 3) if error else 1.0
    row = {"n": n, "estimate": estimate, "ci_low": low, "ci_high": high, "p_val": p}
    return pd.DataFrame(row, ["spearman"])


def without(values: np.ndarray, terms: pd.DataFrame) -> np.ndarray:
    """Least-squares residuals, in which people with equal values stay exactly tied for Spearman."""
    design = terms.to_numpy(float)
    expected = times(np.c_[np.ones(len(design)), design], fit_lines(design, values))
    return values - expected.reshape(values.shape)


def _follows(values: np.ndarray, terms: pd.DataFrame) -> bool:
    return not np.ptp(values) or np.ptp(without(values, terms)) < 1e-9 * np.ptp(values)


def _interval(r: float, n: int, method: str) -> np.ndarray:
    """Fisher's z, with the wider error of Bonett and Wright (2000) for Spearman."""
    error = np.sqrt((1 + r * r / 2 * (method == "spearman")) / (n - 3))
    with np.errstate(divide="ignore"):
        return np.tanh(np.arctanh(r) + np.array([-_Z, _Z]) * error)
