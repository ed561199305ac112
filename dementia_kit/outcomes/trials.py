"""How large a trial must be to show that a treatment slows decline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from dementia_kit.errors import InputError
from dementia_kit.outcomes.mixed import Lines, fit_mixed
from dementia_kit.outcomes.slopes import first_visits, own_lines
from dementia_kit.outcomes.terms import CannotAnswer
from dementia_kit.stats.columns import column

_FEWEST_PEOPLE = 20  # with a second visit; a variance from fewer is a guess
_SIZES = ["per_arm", "per_arm_low", "per_arm_high", "screened", "screened_low", "screened_high"]


def trial_size(
    slope_variance: float,
    residual_variance: float,
    difference: float,
    times: Sequence[float],
    power: float = 0.8,
    alpha: float = 0.05,
    *,
    dropout: float = 0,
) -> float:
    """The people needed in each of two arms to show a difference in slope. Round it up.

    Parameters
    ----------
    slope_variance, residual_variance : of people's yearly slopes, and of visits about their line.
    difference : the difference in yearly slope to be shown.
    times : the trial's visits, in years.
    power, alpha : the chance of showing it, and the two-sided level of the test.
    dropout : the share who leave each year. Their visits count until they do.

    Examples
    --------
    >>> round(trial_size(24, 10, difference=1.5, times=[0, 0.25, 0.5, 0.75, 1, 1.25, 1.5]), 2)
    207.31
    """
    at = np.sort(np.asarray(times, dtype=float))
    if not (np.isfinite(at).all() and len(np.unique(at)) > 1):
        raise InputError("A trial needs visits at two or more times.")
    if not (0 < alpha < power < 1 and 0 <= dropout < 1):
        raise InputError("Power, alpha and dropout are shares between 0 and 1, such as 0.8.")
    if not (slope_variance >= 0 and residual_variance >= 0 and slope_variance + residual_variance):
        raise InputError("The variances must be positive.")
    if not abs(difference) > 0:
        raise InputError("No trial can show a difference of 0.")
    staying = (1 - dropout) ** (at - at[0])
    last_seen = staying - np.append(staying[1:], 0)
    spread = np.array([(k + 1) * at[: k + 1].var() for k in range(len(at))])
    last_seen, spread = last_seen[spread > 0], spread[spread > 0]
    information = (last_seen / (slope_variance + residual_variance / spread)).sum()
    z = stats.norm.ppf(1 - alpha / 2) + stats.norm.ppf(power)
    return float(2 * z**2 / information / difference**2)


def trials_by_group(
    visits: pd.DataFrame,
    outcome: str,
    by: str,
    times: Sequence[float],
    *,
    slowing: float = 0.25,
    power: float = 0.8,
    dropout: float = 0,
) -> pd.DataFrame:
    """The trial that each group would need, from that group's own decline and variances.

    Decline quickens over the years, so only the visits within `.attrs["years"]` are used: the
    trial's length, or as long as most people took to be seen three times.

    Parameters
    ----------
    visits, outcome, by : as for `decline`.
    times, power, dropout : as for `trial_size`.
    slowing : the share of the decline that treatment prevents.

    Returns
    -------
    A row for everyone and for each group: its `share` of the people, its `slope`, the people
    `per_arm`, and those to be `screened` to fill both arms, each with `_low` and `_high` limits
    of a 95% interval. Where there is no size, `note` says why.

    Examples
    --------
    >>> trials_by_group(visits, "MMSE", "Group", times=[0, 0.5, 1, 1.5, 2])  # doctest: +SKIP
    """
    if not 0 < slowing <= 1:
        raise InputError("The slowing is a share between 0 and 1, such as 0.25.")
    design: dict = {"times": times, "power": power, "dropout": dropout}
    trial_size(1, 1, 1, **design)  # refuses a bad design, even if no group gets a size
    groups, whole = pd.Categorical(column(first_visits(visits), by)), own_lines(visits, outcome)
    worsening = np.sign(whole.slope @ whole.spread)
    years = _horizon(visits.loc[visits[outcome].notna(), "years"], np.ptp(times))
    early = visits[["years"]].assign(value=visits[outcome].where(visits["years"] <= years))
    lines = own_lines(early, "value")
    members = {"Everyone": np.ones(len(groups), bool)} | {g: groups == g for g in groups.categories}
    rows = {}
    for name, is_member in members.items():
        rows[name] = {"share": is_member.mean(), "note": ""}
        try:
            own = lines.take(is_member & (lines.n_visits > 0))
            rows[name] |= _trial(own, is_member, worsening * slowing, design)
        except CannotAnswer as reason:
            rows[name]["note"] = str(reason)
    sizes = pd.DataFrame(
        rows.values(), pd.Index(rows, name=by), ["share", "slope", *_SIZES, "note"]
    )
    sizes.attrs["years"] = years
    return sizes


def _horizon(years: pd.Series, trial_years: float) -> float:
    years = years.sort_values()
    third = years[years.groupby(level=0).cumcount().to_numpy() == 2]
    return float(max(1.25 * trial_years, third.quantile(0.75))) if len(third) else years.max()


def _trial(lines: Lines, is_member: np.ndarray, slowing: float, design: dict) -> dict[str, float]:
    """`slowing` has the sign of a worsening slope."""
    n_followed = (lines.spread > 0).sum()
    if n_followed < _FEWEST_PEOPLE or lines.spare_visits.sum() < _FEWEST_PEOPLE / 2:
        raise CannotAnswer("Too few people were measured three times.")
    fit = fit_mixed(lines, np.ones((len(lines.spread), 1)))
    slope, between, t = fit.slopes[0], fit.between[1, 1], stats.t.ppf(0.975, n_followed - 1)
    slope_error = t * np.sqrt(fit.sandwich[0, 0]) / abs(slope)
    if slope * slowing <= 0 or slope_error >= 1:
        raise CannotAnswer("There is no clear decline to slow.")
    size = trial_size(between, fit.residual, slope * slowing, **design)
    noise = fit.residual / (len(design["times"]) * np.var(design["times"]))
    # Each person's pull on the variance of a slope in the trial, and so on the size.
    seen = lines.take(lines.spread > 0)
    own_noise, spare = fit.residual / seen.spread, seen.spare_visits
    weight = 1 / (between + own_noise) ** 2
    weight /= weight.sum()
    on_residual = (seen.scatter / fit.residual - spare) / spare.sum()
    on_between = weight * ((seen.slope - slope) ** 2 - own_noise - between)
    pull = (on_between + on_residual * (noise - weight @ own_noise)) / (between + noise)
    variance_error = t * np.sqrt(n_followed * pull.var())
    share_error = t * np.sqrt((1 - is_member.mean()) / is_member.sum())
    # Limits of the logarithm, whose parts add in squares on each side.
    by_slope = 2 * np.log([1 + slope_error, 1 / (1 - slope_error)])
    sizes = []
    for people, others in [(size, 0), (2 * size / is_member.mean(), share_error)]:
        low, high = np.exp(np.sqrt(by_slope**2 + variance_error**2 + others**2))
        sizes += [people, people / low, people * high]
    return {"slope": slope} | dict(zip(_SIZES, np.ceil(sizes), strict=True))
