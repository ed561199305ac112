"""Whether groups foretell anything that covariates and baseline severity do not.

Severity is measured with error, so even a mere slice of it says something more about the true
severity, and so about the future. Groups must therefore predict better in held-out people, and
also differ by more than that error could explain. Decline that bends with severity defeats that
correction, so groups that are plainly steps of severity never pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from dementia_kit.errors import InputError
from dementia_kit.outcomes.cox import Cox
from dementia_kit.outcomes.events import EVENT, follow_up_of, require_events
from dementia_kit.outcomes.mixed import Lines, fit_mixed
from dementia_kit.outcomes.severity import severity_index
from dementia_kit.outcomes.slopes import first_visits, own_lines
from dementia_kit.outcomes.terms import CannotAnswer, Terms, complete, names_of
from dementia_kit.stats.columns import numbers
from dementia_kit.stats.regression import fit_lines, residuals
from dementia_kit.stats.workers import Workers

N_FOLDS = 10
LEAST_GAIN = 0.01  # in a biobank, any flaw of the severity model would pass a test alone
_SHARED_NOISE, _OWN_NOISE = 0.3, 0.35  # of severity's variance; only the second averages out
MOSTLY_SEVERITY, _LEAST_STEP = 0.5, 0.5  # a share of its variance, and SDs within groups
_LEAST_STRAIGHTNESS = 0.1  # the gentler of two groups' slopes, as a share of the steeper
_FEWEST_PEOPLE = 50
_RIDGE = 1.0


@dataclass(frozen=True)
class AddedValue:
    """What `added_value` gives."""

    adds: bool
    without: float
    gain: float
    ci_low: float
    ci_high: float
    noise: float
    p_val: float
    severity_share: float
    are_steps: bool
    n_people: int


def added_value(
    data: pd.DataFrame,
    outcome: str,
    by: str,
    severity: Sequence[str] = (),
    covariates: Sequence[str] = (),
    *,
    event: str | None = None,
    random_state: int = 0,
) -> AddedValue:
    """Do groups predict more than covariates and baseline severity, in people left out of the fit?

    Parameters
    ----------
    data : the visits, to predict each person's slope after baseline; or, with `event`, a row a
        person, to predict the time to it.
    outcome : the measurement to follow; with `event`, the time.
    by, covariates : as for `decline`.
    severity : baseline measures of how ill people are, the main one first. Name those that formed
        the groups. For a slope, the outcome's own baseline is the main one, and need not be named.
    event : as for `time_to_event`.
    random_state : deals people into ten folds.

    Returns
    -------
    `.without` is the share of the outcome explained without the groups, and `.gain` what they
    add, from `.ci_low` to `.ci_high`. `.p_val` tests them against a slice of severity, of whose
    variance a share of up to `.noise` is error. `.severity_share` is how much of severity the
    groups explain, and `.are_steps` whether they merely follow it in turn.
    `.adds` is true if they do not, the interval lies above 0, the gain is at least 0.01, and
    p < 0.05.

    Examples
    --------
    >>> added_value(visits, "MMSE", "Group", ["CDRSB"], ["Age", "Sex"]).adds  # doctest: +SKIP
    """
    covariates, severity = names_of(covariates), names_of(severity)
    if event is None:
        # Without the baseline, whose error would be in both the severity and the slope.
        people, lines = first_visits(data), own_lines(data, outcome, after=0)
        severity, is_used = names_of([outcome, *severity]), lines.spread > 0
    elif severity:
        people, (years, status) = data, follow_up_of(data, outcome, event)
        is_used = (years > 0) & complete(data, event)
    else:
        raise InputError("Name at least one baseline measure of `severity`.")
    is_used &= complete(people, by, *covariates) & people[severity[0]].notna().to_numpy()
    if is_used.sum() < _FEWEST_PEOPLE:
        need = "were at risk and followed" if event else f"have {outcome} at three visits"
        raise CannotAnswer(
            f"Prediction cannot be tested: fewer than {_FEWEST_PEOPLE} people {need}."
        )
    # From everyone: among the few who are tested, the main factor may be the subtypes themselves.
    people, index = people[is_used], severity_index(people, severity)[is_used]
    terms = Terms.of(people, by, covariates)
    target = (
        _Slopes(lines.take(is_used), terms)
        if event is None
        else _Events(years[is_used], status[is_used] == EVENT, terms)
    )
    curves, noise = _severity_terms(people, severity, index, target.n_observed)
    full = np.column_stack([terms.values, curves])
    folds = np.random.default_rng(random_state).permutation(len(people)) % N_FOLDS
    models = [full[:, :0], full[:, terms.n_tested :], full]
    nothing, without, grouped = Workers(1).map("Predicting", partial(target.loss, folds), models)

    reach = stats.norm.ppf(0.975) * np.sqrt(len(people) * (without - grouped).var())
    base = target.explained(without.sum(), nothing.sum())
    gain, low, high = (
        target.explained(grouped.sum() + shift, nothing.sum()) - base
        for shift in (0, reach, -reach)
    )
    estimate, covariance = target.fit(full)
    p_val = _against_a_slice(terms, curves, estimate, covariance, noise)
    share, are_steps = _along_severity(terms, index, curves @ estimate[len(terms.names) :])
    adds = bool(low > 0 and gain >= LEAST_GAIN and p_val < 0.05 and not are_steps)
    return AddedValue(adds, base, gain, low, high, noise, p_val, share, are_steps, len(people))


def _along_severity(terms: Terms, index: np.ndarray, effect: np.ndarray) -> tuple[float, bool]:
    """The share of severity that the groups explain, and whether they climb it step by step.

    Any two groups make a ladder, so two count as steps only if severity's `effect` bends.
    """
    within = residuals(terms.values, index).var()
    share = float(1 - within / residuals(terms.values[:, terms.n_tested :], index).var())
    levels = np.append(0, fit_lines(terms.values, index)[1 : terms.n_tested + 1, 0])
    # The smallest step would miss a ladder of many rungs, two of which happen to lie close.
    step = np.quantile(np.diff(np.sort(levels)), 0.25, method="lower") / np.sqrt(within)
    is_ladder = len(levels) > 2 or _bends(index, effect, terms.values[:, 0])
    return share, bool(is_ladder and share >= MOSTLY_SEVERITY and step >= _LEAST_STEP)


def _bends(index: np.ndarray, effect: np.ndarray, group: np.ndarray) -> bool:
    """Whether severity's effect in one group is absent or reversed in the other."""
    is_upper = group > group.mean()
    slopes = [fit_lines(index[rows, None], effect[rows])[1, 0] for rows in (is_upper, ~is_upper)]
    gentle, steep = sorted(slopes, key=abs)
    return bool(gentle * steep < _LEAST_STRAIGHTNESS * steep**2)


def _severity_terms(
    people: pd.DataFrame, severity: list[str], index: np.ndarray, n: int
) -> tuple[np.ndarray, float]:
    """Curves of the measures' shared factor and of the main one, and the error to allow for."""
    values = pd.DataFrame(numbers(people, severity))
    values = values.loc[:, values.std() > 0]
    if 0 not in values:
        raise CannotAnswer(f"Prediction cannot be tested: all began with the same {severity[0]}.")
    is_related = values.corrwith(pd.Series(index)).abs() >= 0.4
    n_measures = max(1, values.notna().mean()[is_related].sum())
    main = values[0].to_numpy()
    measures = [main, index][: values.shape[1]]
    n_knots = 3 + int(np.digitize(n, [100, 2000, 20_000]))
    curves = np.hstack([_spline((x - x.mean()) / x.std(), n_knots) for x in measures])
    return curves, float(_SHARED_NOISE + _OWN_NOISE / n_measures)


def _spline(x: np.ndarray, n_knots: int) -> np.ndarray:
    """A natural cubic spline, with knots at the quantiles."""
    knots = np.unique(np.quantile(x, np.linspace(0.05, 0.95, n_knots)))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    steps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([x, steps[:, :-1] - steps[:, -1:]])


def _against_a_slice(
    terms: Terms, curves: np.ndarray, estimate: np.ndarray, covariance: np.ndarray, noise: float
) -> float:
    """The largest p-value of the groups' effects, over every amount of error up to `noise`.

    A share e of error flattens the effect of severity within groups by 1 − e. The groups are then
    credited with the part that was lost: e / (1 − e) times the gap in severity's effect.
    """
    k, first = terms.n_tested, len(terms.names)
    gaps, effect = fit_lines(terms.values, curves)[1 : k + 1], curves @ estimate[first:]
    gap_variance = np.linalg.inv(np.atleast_2d(np.cov(terms.values.T)))[:k, :k] / len(effect)
    gap_variance *= residuals(terms.values, effect).var()
    chi2 = []
    for lost in np.linspace(0, noise / (1 - noise), 41):
        contrast = np.hstack([np.eye(k, first), -lost * gaps])
        left = contrast @ estimate
        variance = contrast @ covariance @ contrast.T + lost**2 * gap_variance
        chi2.append(left @ np.linalg.pinv(variance) @ left)
    return float(stats.chi2.sf(min(chi2), k))


class _Slopes:
    """People's own slopes, each weighted by how exactly it is known."""

    def __init__(self, lines: Lines, terms: Terms) -> None:
        self.n_observed = len(lines.slope)
        fit = fit_mixed(lines, np.column_stack([np.ones(self.n_observed), terms.values]))
        self._root = 1 / np.sqrt(fit.between[1, 1] + fit.residual / lines.spread)
        self._y = lines.slope * self._root

    def fit(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = self._weighted(terms)
        solver = np.linalg.pinv(x, rcond=1e-9)
        estimate, leverage = solver @ self._y, np.einsum("np,pn->n", x, solver)
        influence = solver[1:] * (self._y - x @ estimate) / (1 + 1e-9 - leverage)
        return estimate[1:], influence @ influence.T

    def loss(self, folds: np.ndarray, terms: np.ndarray) -> np.ndarray:
        x, errors = self._weighted(terms), np.empty(self.n_observed)
        gram, target = x.T @ x, x.T @ self._y
        for fold in range(N_FOLDS):
            held, truth = x[folds == fold], self._y[folds == fold]
            line = np.linalg.lstsq(gram - held.T @ held, target - held.T @ truth, rcond=1e-13)[0]
            errors[folds == fold] = truth - held @ line
        return errors**2

    def explained(self, loss: float, of_nothing: float) -> float:
        return float(1 - loss / of_nothing)

    def _weighted(self, terms: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(terms)), terms]) * self._root[:, None]


class _Events:
    def __init__(self, years: np.ndarray, had_event: np.ndarray, terms: Terms) -> None:
        self._years, self._had_event, self.n_observed = years, had_event, int(had_event.sum())
        require_events(self.n_observed, len(terms.names) + 4)

    def fit(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cox = Cox(self._years, self._had_event, terms).fit(_RIDGE)
        return cox.coefficients, cox.covariance

    def loss(self, folds: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Each person's part in −2 × the partial log-likelihood of the held-out forecasts."""
        years, had_event = self._years, self._had_event
        linear, centred, start = np.zeros(len(years)), terms - terms.mean(axis=0), None
        for fold in range(N_FOLDS if terms.shape[1] else 0):
            rest = folds != fold
            start = Cox(years[rest], had_event[rest], terms[rest]).fit(_RIDGE, start).coefficients
            linear[~rest] = centred[~rest] @ start
        step, risk = np.unique(years, return_inverse=True)[1], np.exp(linear)
        total = np.bincount(step, risk)[::-1].cumsum()[::-1]
        # Moving to each person what they add to others' risk sets leaves the sum as it is.
        crowding = risk * (np.bincount(step, had_event) / total).cumsum()[step] - had_event
        return 2 * (crowding - had_event * (linear - np.log(total[step])))

    def explained(self, loss: float, of_nothing: float) -> float:
        """O'Quigley, Xu and Stare's (2005) explained randomness."""
        return float(1 - np.exp((loss - of_nothing) / self.n_observed))
