"""What a follow-up report compares, and which of its outcomes can vouch for the groups."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.exhibits.outcomes.endpoints import Endpoint, study_endpoint
from dementia_kit.exhibits.outcomes.groups import (
    STRATA,
    Groups,
    baseline_columns,
    baseline_severity,
    study_groups,
)
from dementia_kit.outcomes.events import DEATH
from dementia_kit.outcomes.slopes import yearly_rates
from dementia_kit.reading.names import fold
from dementia_kit.report.wording import listing
from dementia_kit.study.change_layer import rate_name
from dementia_kit.study.study import Study

GROUP, TIME, STATUS, SEVERITY = "grouping", "years followed", "ending", "baseline severity"
_AGE_AND_SEX = (r"age( (at )?(bl|baseline|entry|visit|years))?", r"sex|gender|male|female")


@dataclass(frozen=True, repr=False)
class FollowUp:
    """What `plan_follow_up` gives."""

    study: Study
    groups: Groups
    endpoint: Endpoint | None
    people: pd.DataFrame
    visits: pd.DataFrame
    outcomes: list[str]
    covariates: list[str]
    severity: list[str]
    circular: list[str]  # the outcomes that helped to form the groups
    saw_the_future: bool  # whether the groups were formed from the follow-up itself

    @property
    def columns(self) -> list[str]:
        """Those of the study that are analysed."""
        own = [*self.covariates, *self.outcomes, *self.severity, *self.groups.formed_by]
        return [name for name in dict.fromkeys(own) if name != self.study.group_column]

    @property
    def event(self) -> str:
        return self.endpoint.name if self.endpoint else ""

    @property
    def has_deaths(self) -> bool:
        return self.endpoint is not None and bool((self.endpoint.status == DEATH).any())

    @property
    def can_be_tested(self) -> bool:
        return self.groups.noun != STRATA and not self.saw_the_future

    @property
    def fair_outcomes(self) -> list[str]:
        """Those on which the groups can prove their worth."""
        return [name for name in self.outcomes if self.can_be_tested and name not in self.circular]

    @property
    def trial_times(self) -> np.ndarray:
        years, yearly = self.study.trial_years, self.study.trial_visits_per_year
        if not (0 < years <= 30 and 0 < yearly <= 365):
            raise InputError("Set `trial_years` up to 30, and `trial_visits_per_year` up to 365.")
        return np.linspace(0, years, max(1, round(years * yearly)) + 1)

    def visits_for(self, outcome: str) -> pd.DataFrame:
        """Groups formed on a test's baseline drift back to its mean, so that visit is left out."""
        is_left_out = outcome in self.circular and not self.saw_the_future
        values = self.visits[outcome].mask(is_left_out & (self.visits["years"] == 0))
        return self.visits.assign(**{outcome: values})

    def name(self, column: str) -> str:
        return self.study.label(column, unit=False)

    def allowing_for(self, *more: str) -> str:
        return listing([*map(self.name, self.covariates), *more], 6)


def plan_follow_up(study: Study) -> FollowUp:
    """Form the study's groups, find each person's event, and lay both out for the models.

    Parameters
    ----------
    study : from `open_study`. Without `covariates`, columns named like age and sex are used.

    Returns
    -------
    `.people` has a row a person, with "grouping", "baseline severity" and, if there is an
    `.endpoint`, "years followed" and "ending". `.visits` has the `.outcomes` too. `.covariates`
    and `.severity` name columns, and `.fair_outcomes` those that did not help to form the groups.

    Examples
    --------
    >>> plan = plan_follow_up(open_study(example="visits", group_column="Sex"))
    >>> list(plan.people["grouping"].cat.categories)
    ['Female', 'Male']
    """
    if study.covariates is None and (guessed := _age_and_sex(study)):
        study = study.changed(covariates=guessed)
    endpoint = study_endpoint(study)
    groups, table = study_groups(study, endpoint), study.table
    outcomes = study.outcomes or []
    covariates = [name for name in study.covariates or () if name != study.group_column]
    formed = groups.formed_by.filter(baseline_columns(study))
    markers = formed[[]] if study.group_column in formed else formed.select_dtypes("number")
    severity = list(dict.fromkeys([*outcomes, *(study.severity_columns or ()), *markers]))
    if endpoint and (leaks := {*severity, *covariates, *formed} & set(endpoint.columns)):
        raise InputError(f"'{min(leaks)}' is part of the event, so it cannot help to predict it.")

    people = table[list(dict.fromkeys([*covariates, *severity]))].copy()
    adjusted = markers.columns.difference([*outcomes, *covariates])
    people[adjusted], people[GROUP] = markers[adjusted], groups.labels
    if severity:
        people[SEVERITY] = baseline_severity(study, people[severity], endpoint)
    visits = table[outcomes].assign(years=0.0) if study.visits is None else study.visits
    visits = visits[["years", *outcomes]].join(people.drop(columns=outcomes))
    rates = yearly_rates(visits, outcomes).reindex(table.index)
    circular = [
        name
        for name in outcomes
        if {name, rate_name(name)} & {*groups.formed_by} or _is_cut(groups, table[name])
    ]
    saw_the_future = formed.shape != groups.formed_by.shape
    saw_the_future |= any(_is_cut(groups, rate) for _, rate in rates.items())
    people = people.join(rates.dropna(axis=1, how="all").rename(columns=rate_name))
    if endpoint:
        people[TIME], people[STATUS] = endpoint.years, endpoint.status

    return FollowUp(
        study,
        groups,
        endpoint,
        people,
        visits,
        outcomes,
        covariates,
        severity,
        circular,
        saw_the_future,
    )


def _age_and_sex(study: Study) -> list[str]:
    names = study.cohort.attributes
    found = [next((n for n in names if re.fullmatch(p, fold(n))), None) for p in _AGE_AND_SEX]
    return list(dict.fromkeys(filter(None, [*found, *(study.adjust_for or ())])))


def _is_cut(groups: Groups, values: pd.Series) -> bool:
    """Whether the groups are ranges of these values, as when a user has cut a score in two."""
    ranges = values.groupby(groups.labels, observed=True).quantile([0.02, 0.98]).unstack().dropna()
    ranges = ranges.to_numpy()[np.argsort(ranges.mean(axis=1))]
    return len(ranges) > 1 and bool((ranges[1:, 0] > ranges[:-1, 1]).all())
