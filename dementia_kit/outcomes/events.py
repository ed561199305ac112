"""Time to an event, such as dementia, with death as a competing risk."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.duration.survfunc import survdiff

from dementia_kit.errors import InputError
from dementia_kit.outcomes.cox import Cox, concordance
from dementia_kit.outcomes.terms import (
    CannotAnswer,
    Terms,
    as_groups,
    complete,
    estimates,
    joint_p_value,
    names_of,
)
from dementia_kit.stats.columns import column, numbers

CENSORED, EVENT, DEATH = 0, 1, 2
FEWEST_EVENTS = 10
EVENTS_A_TERM = 5  # below this, Cox's intervals stop covering (Vittinghoff and McCulloch 2007)
_FEWEST_IN_GROUP = 3
_LARGEST_ERROR = 20  # of a standardised term; beyond it the estimate is running off to infinity


@dataclass(frozen=True)
class TimeToEvent:
    """What `time_to_event` gives."""

    effects: pd.DataFrame
    p_val: float
    coefficients: pd.DataFrame = field(repr=False)
    proportional: pd.Series = field(repr=False)
    reference: object
    concordance: float
    log_rank: tuple[float, float] | None
    n_people: int
    n_events: int
    notes: list[str]


def time_to_event(
    table: pd.DataFrame, time: str, event: str, by: str, covariates: Sequence[str] = ()
) -> TimeToEvent:
    """Fit Cox's model of the hazard of an event, with Efron's handling of ties.

    Parameters
    ----------
    table : a row a person. Those whose time is 0 or less were never at risk, and are left out.
    time : the time from baseline to the event, or else to the end of follow-up.
    event : 1 or True for the event, 0 or False for none, and 2 for death without it. The dead
        leave the risk set, so the hazard is cause-specific.
    by : a column of labels, or a number.
    covariates : columns to allow for.

    Returns
    -------
    `.effects` has a row for each level but the first (`.reference`), or one for a number, with
    `hazard_ratio`, `ci_low`, `ci_high` and `p_val`. `.p_val` tests them all, and `.coefficients`
    has every term. A small p-value in `.proportional` says that a ratio changes with time. A
    group with under three events is left out, and named in `.notes`. `.log_rank` is the
    unadjusted test's χ² and p-value.

    Examples
    --------
    >>> time_to_event(table, "Years", "Dementia", by="Group").effects  # doctest: +SKIP
    """
    covariates = names_of(covariates)
    years, status = follow_up_of(table, time, event)
    is_used = complete(table, event, by, *covariates) & (years > 0)
    require_events((is_used & (status == EVENT)).sum(), 0)
    groups, notes = as_groups(column(table, by)), []
    if groups is not None:
        counts = groups[is_used & (status == EVENT)].value_counts()
        counts = counts[groups[is_used].value_counts() > 0]
        few = counts[counts < _FEWEST_IN_GROUP]
        notes = [
            f"With {'too few' if n else 'no'} events, {name} has no hazard ratio."
            for name, n in few.items()
        ]
        if notes and len(counts) - len(few) < 2:
            raise CannotAnswer(" ".join(notes))
        is_used &= ~groups.isin(few.index)
    years, had_event = years[is_used], status[is_used] == EVENT
    terms = Terms.of(table[is_used], by, covariates)
    require_events(had_event.sum(), len(terms.names))
    cox = Cox(years, had_event, terms.values).fit()
    se = np.sqrt(np.diag(cox.covariance))
    se[se * terms.values.std(axis=0) > _LARGEST_ERROR] = np.nan
    if np.isnan(se[: terms.n_tested]).any():
        raise CannotAnswer(f"The events fall so wholly in order of '{by}' that no ratio is finite.")
    logs = estimates(cox.coefficients + 0 * se, se, pd.Index(terms.names), np.inf)
    ratios = np.exp(logs[["estimate", "ci_low", "ci_high"]]).assign(p_val=logs["p_val"])
    ratios = ratios.rename(columns={"estimate": "hazard_ratio"})
    tested = slice(terms.n_tested)
    sets = {by: list(range(terms.n_tested))}
    sets |= {str(name): [k] for k, name in enumerate(terms.names) if k >= terms.n_tested}
    return TimeToEvent(
        ratios.iloc[: terms.n_tested].rename_axis(by),
        joint_p_value(cox.coefficients[tested], cox.covariance[tested, tested]),
        ratios,
        pd.Series(cox.proportional(list(sets.values())), list(sets), name="p_val"),
        None if terms.groups is None else terms.groups.categories[0],
        concordance(years, had_event, terms.values @ cox.coefficients),
        None if terms.groups is None else survdiff(years, had_event, terms.groups.codes),
        len(years),
        int(had_event.sum()),
        notes,
    )


def risk_curves(table: pd.DataFrame, time: str, event: str, by: str, at: object) -> pd.DataFrame:
    """The share of each group who have had the event by given times (Aalen and Johansen).

    Where nobody dies, this is one minus the Kaplan-Meier curve.

    Parameters
    ----------
    table, time, event, by : as for `time_to_event`.
    at : the times.

    Returns
    -------
    A row for each group and time: `at_risk`, and `risk` with `ci_low` and `ci_high`. These are
    missing once nobody is followed any longer.

    Examples
    --------
    >>> risk_curves(table, "Years", "Dementia", by="Group", at=[5, 10])  # doctest: +SKIP
    """
    years, status = follow_up_of(table, time, event)
    is_used, times = complete(table, event) & (years > 0), np.atleast_1d(np.asarray(at, float))
    groups = pd.Categorical(column(table, by))
    curves = {
        name: _incidence(years[rows], status[rows], times)
        for name in groups.categories
        if (rows := is_used & (groups == name)).any()
    }
    if not curves:
        raise CannotAnswer("Nobody was free of the event at baseline and then followed.")
    return pd.concat(curves, names=[by])


def follow_up_of(table: pd.DataFrame, time: str, event: str) -> tuple[np.ndarray, np.ndarray]:
    years, status = numbers(table, [time, event]).T
    codes = set(np.unique(status[~np.isnan(status)]))
    if not codes <= {CENSORED, EVENT, DEATH} or codes == {EVENT, DEATH}:
        raise InputError(
            f"'{event}' must be 1 for the event, 0 for none, and 2 for death without it, if that "
            f"is recorded. It holds {', '.join(f'{code:g}' for code in sorted(codes)[:6])}."
        )
    return years, status


def require_events(n_events: int, n_terms: int) -> None:
    if n_events < (needed := max(FEWEST_EVENTS, EVENTS_A_TERM * n_terms)):
        raise CannotAnswer(f"There are too few events for this model, which needs {needed}.")


def _incidence(years: np.ndarray, status: np.ndarray, times: np.ndarray) -> pd.DataFrame:
    steps, step = np.unique(years, return_inverse=True)
    at_risk = np.bincount(step)[::-1].cumsum()[::-1].astype(float)
    events, ended = (np.bincount(step, has) for has in (status == EVENT, status != CENSORED))
    before = np.append(1, np.cumprod(1 - ended / at_risk)[:-1])
    risk = np.cumsum(before * events / at_risk)
    # The delta method's variance (Marubini and Valsecchi), with its squares multiplied out.
    lost = ended / (at_risk * np.maximum(at_risk - ended, 1))
    own, shared = before**2 * events * (at_risk - events) / at_risk**3, before * events / at_risk**2
    variance = (
        risk**2 * lost.cumsum()
        - 2 * risk * np.cumsum(risk * lost + shared)
        + np.cumsum(risk**2 * lost + 2 * risk * shared + own)
    )
    last = np.searchsorted(steps, times, "right")
    risk, se = np.append(0, risk)[last].clip(0, 1), np.sqrt(np.append(0, variance)[last].clip(0))
    with np.errstate(all="ignore"):  # no interval at a risk of 0 or 1
        power = np.exp(stats.norm.ppf(0.975) * se / (risk * -np.log(risk)))
    power[(risk == 0) | (risk > 1 - 1e-9)] = np.nan
    n_left = np.append(at_risk, 0)[np.searchsorted(steps, times)].astype(int)
    curve = pd.DataFrame(
        {
            "risk": risk,
            "ci_low": risk**power + 0 * power,
            "ci_high": risk ** (1 / power) + 0 * power,
        },
        pd.Index(times, name="time"),
    )
    return curve.where(pd.Series(n_left > 0, curve.index), axis=0).assign(at_risk=n_left)
