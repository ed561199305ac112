"""How fast people change, by group and one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.outcomes.mixed import Lines, fit_mixed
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

FEWEST_FOLLOWED = 10  # people with a second visit: in all, and half as many in a group
_SHORTEST_SPAN = 0.9  # years; a rate over a shorter time is mostly noise


@dataclass(frozen=True)
class Decline:
    """What `decline` gives."""

    effects: pd.DataFrame
    p_val: float
    slopes: pd.DataFrame = field(repr=False)
    coefficients: pd.DataFrame = field(repr=False)
    variances: pd.Series = field(repr=False)
    n_people: int
    n_visits: int
    notes: list[str]


def decline(
    visits: pd.DataFrame,
    outcome: str,
    by: str | None,
    covariates: Sequence[str] = (),
    *,
    robust: bool = False,
) -> Decline:
    """Fit outcome ~ years × (by + covariates), with a random intercept and slope, by REML.

    Parameters
    ----------
    visits : a row a visit, indexed by person, with `years` since baseline.
    outcome : the measurement to follow.
    by : a column of labels, or a number. None gives the whole cohort's slope.
    covariates : columns to allow for. These and `by` are read from each person's first visit.
    robust : give errors that hold even if one group varies more than another. Without it they
        are those of R's lme4, which it keeps as `se_model`.

    Returns
    -------
    `.effects` says how `by` changes the yearly slope: a row for each level but the first, or one
    for a number, with `estimate`, `se`, `ci_low`, `ci_high` and `p_val`. `.p_val` tests them all.
    `.slopes` has each group's own slope and `baseline` at the mean covariates, `.coefficients`
    every term's effect on the slope, and `.variances` those of the model. `.notes` names groups
    too small to fit.

    Examples
    --------
    >>> visits = open_study(example="visits").visits
    >>> decline(visits, "MMSE", by="Sex", covariates=["Age"]).effects  # doctest: +SKIP
    """
    covariates = names_of(covariates)
    people, lines = first_visits(visits), own_lines(visits, outcome)
    is_used = complete(people, by, *covariates) & (lines.n_visits > 0)
    is_followed, notes = is_used & (lines.spread > 0), []
    if is_followed.sum() < FEWEST_FOLLOWED:
        raise CannotAnswer(
            f"Decline cannot be estimated: fewer than {FEWEST_FOLLOWED} people have {outcome} at "
            f"two or more visits{', with every covariate' if covariates else ''}."
        )
    groups = None if by is None else as_groups(column(people, by))
    if groups is not None:
        few = groups.categories[groups[is_followed].value_counts() < FEWEST_FOLLOWED / 2]
        notes = [f"Too few in {name} have repeated {outcome} for a slope." for name in few]
        if notes and len(groups.categories) - len(few) < 2:
            raise CannotAnswer(" ".join(notes))
        is_used &= ~groups.isin(few)
    lines, terms = lines.take(is_used), Terms.of(people[is_used], by, covariates)
    is_followed = lines.spread > 0
    df = is_followed.sum() - len(terms.names) - 1
    if df < FEWEST_FOLLOWED / 2:
        raise CannotAnswer(f"Too few people have repeated {outcome} for so many covariates.")
    fit = fit_mixed(lines, np.column_stack([np.ones(is_used.sum()), terms.values]))
    covariance = fit.sandwich if robust else fit.covariance

    sizes = pd.Series({"Everyone": is_followed.sum()})
    if terms.groups is not None:
        sizes = terms.groups[is_followed].value_counts()
    each = np.eye(len(sizes), len(fit.slopes))
    each[:, 0] = 1
    # A sandwich learns a group's variance from that group alone.
    own_df = np.minimum(df, sizes.to_numpy() - 1) if robust else np.full(len(sizes), df)
    term_df = np.full(len(terms.names), df)
    term_df[: len(sizes) - 1] = np.minimum(own_df[0], own_df[1:])
    se = np.sqrt(np.diag(each @ covariance @ each.T))
    slopes = estimates(each @ fit.slopes, se, pd.Index(list(sizes.index), name=by), own_df)
    coefficients = estimates(
        fit.slopes[1:], np.sqrt(np.diag(covariance))[1:], pd.Index(terms.names), term_df
    )
    if robust:
        coefficients["se_model"] = np.sqrt(np.diag(fit.covariance))[1:]
    tested = slice(1, terms.n_tested + 1)
    (intercept, shared), (_, slope) = fit.between
    return Decline(
        coefficients.iloc[: terms.n_tested].rename_axis(by),
        joint_p_value(fit.slopes[tested], covariance[tested, tested], own_df.min()),
        slopes.assign(baseline=each @ fit.intercepts, followed=sizes.to_numpy()),
        coefficients,
        pd.Series(
            {"intercept": intercept, "slope": slope, "covariance": shared, "residual": fit.residual}
        ),
        len(lines.n_visits),
        int(lines.n_visits.sum()),
        notes,
    )


def yearly_rates(visits: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Each person's own least-squares change a year, if they were measured about a year apart.

    No rate borrows from other people's, so a new person's is found in the same way.
    """
    person, people = pd.factorize(visits.index)
    rates = {}
    for name in columns:
        years = visits["years"].where(column(visits, name).notna()).groupby(person)
        is_long = (years.max() - years.min()).to_numpy() >= _SHORTEST_SPAN
        rates[name] = np.where(is_long, own_lines(visits, name).slope, np.nan)
    return pd.DataFrame(rates, people.rename(visits.index.name))


def first_visits(visits: pd.DataFrame) -> pd.DataFrame:
    """A row a person, in order of appearance."""
    person, years = _people_and_years(visits)
    return visits.iloc[pd.Series(years).fillna(np.inf).groupby(person).idxmin()]


def own_lines(visits: pd.DataFrame, outcome: str, *, after: float = -np.inf) -> Lines:
    """A line a person, in order of appearance, through their visits later than `after`."""
    (person, years), values = _people_and_years(visits), numbers(visits, [outcome])[:, 0]
    rows = ~np.isnan(values) & (years > after)
    return Lines.through(person[rows], years[rows], values[rows], person.max(initial=-1) + 1)


def _people_and_years(visits: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    person = pd.factorize(visits.index)[0] if isinstance(visits, pd.DataFrame) else None
    if person is None or "years" not in visits or (person < 0).any():
        raise InputError(
            "Visits need a row each, indexed by person, with `years` since baseline, as "
            "`read_visits` gives them."
        )
    return person, numbers(visits, ["years"])[:, 0]
