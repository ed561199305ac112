"""From a study's settings to each person's event, and the time to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dementia_kit.cohorts.times import in_years, read_times
from dementia_kit.errors import InputError
from dementia_kit.outcomes.events import CENSORED, DEATH, EVENT
from dementia_kit.outcomes.terms import names_of
from dementia_kit.reading.dates import holds_dates
from dementia_kit.report.wording import count, listing, number
from dementia_kit.stats.columns import categories, numbers, spelling
from dementia_kit.study.study import Study

_YES, _NO = {"1", "yes", "y", "true", "dead", "died"}, {"0", "no", "n", "false", "alive"}
_LONGEST_YEARS, _LONGEST_WITHOUT_UNIT = 60, 23  # 24 is the shortest usual study in months


@dataclass(frozen=True)
class Endpoint:
    name: str  # as in "the risk of dementia"
    years: pd.Series  # 0 or less for someone who was never at risk
    status: pd.Series
    columns: list[str]  # those it was read from, if even their baseline tells the future
    story: str  # how it was derived, for the methods


def study_endpoint(study: Study) -> Endpoint | None:
    """None if the study describes no event that its data could show."""
    column = study.event_column or getattr(study.diagnosis, "name", None)
    is_timed = study.event_time_column is not None
    if is_timed and study.event_column is None:
        raise InputError("`event_time_column` needs `event_column`, to say who had the event.")
    if not is_timed and (study.visits is None or not (study.event_label or study.event_column)):
        return None
    if column is None:
        raise InputError("`event_label` needs `diagnosis_column` or `event_column`.")
    visits: pd.DataFrame = study.visits
    labels = _at_last(study, column) if is_timed else visits[column]
    death_label = None if study.death_column else study.death_label
    is_dead = _marked(labels, death_label or [], "death_label")
    had_event = _marked(labels.mask(is_dead), study.event_label, "event_label")
    status = pd.Series(np.select([had_event, is_dead], [EVENT, DEATH], CENSORED), labels.index)
    status = status.where(labels.notna())
    words = [word for word in names_of(study.event_label or []) if word.casefold() not in _YES]
    words = [word.lower() if word.istitle() else word for word in words if not word.isdigit()]
    name = " or ".join(words) or study.label(column, unit=False)
    if is_timed:
        years = _years(study, study.event_time_column)
        story = f"The event was read from '{column}', and its time from '{study.event_time_column}'"
        story += f" less '{study.entry_column}'." if study.entry_column else "."
    else:
        years, status = _first_marked(visits["years"], status, study.table.index)
        story = (
            f"The event was dated to the first visit at which '{column}' showed it. Others were "
            "censored at their last visit with that column."
        )
        if (status == EVENT).any() and years[status == EVENT].max() == 0 and study.event_column:
            raise InputError(
                f"Nobody's '{column}' changes to the event after baseline. If it marks who ever "
                "had it, set `event_time_column` too."
            )
    if study.death_column or study.death_time_column:
        years, status, deaths = _with_deaths(study, years, status)
        story += f" {deaths}"
    read = [
        column if is_timed else None,
        study.event_time_column,
        study.death_column,
        study.death_time_column,
    ]
    return Endpoint(name, years, status, list(filter(None, read)), story)


def _marked(labels: pd.Series, wanted: str | list[str] | None, setting: str) -> np.ndarray:
    """Mask of the wanted labels or, if none are named, of those that say yes."""
    codes, found = categories(labels)
    folded = [label.casefold() for label in found]
    chosen = _YES if wanted is None else {spelling(label).casefold() for label in names_of(wanted)}
    holds = f"'{labels.name}' holds {listing(found, 8)}."
    if wanted is None and not set(folded) <= _YES | _NO:
        raise InputError(
            f"{holds} Set `{setting}` to the one that counts"
            + (", and `death_label` if one means death." if setting == "event_label" else ".")
        )
    if wanted and not chosen & set(folded) and not set(folded) <= _NO:
        raise InputError(f"Nobody has the `{setting}` {listing(names_of(wanted))}: {holds}")
    return np.array([*(label in chosen for label in folded), False])[codes]


def _at_last(study: Study, column: str) -> pd.Series:
    """What was last recorded of each person."""
    if study.visits is None or column not in study.visits:
        return study.table[column]
    known = study.visits[column].dropna()
    return known[~known.index.duplicated(keep="last")].reindex(study.table.index)


def _years(study: Study, column: str) -> pd.Series:
    """Since baseline. A time whose name gives no unit is taken as years, if it can be no other."""
    ends = [
        _at_last(study, column),
        *([study.table[study.entry_column]] if study.entry_column else []),
    ]
    is_date = list(map(holds_dates, ends))
    if any(is_date) and is_date != [True, True]:
        raise InputError(f"'{column}' and `entry_column` must both be dates, or both be numbers.")
    unit: str | None
    if any(is_date):
        end, start = (read_times(times, None, study.date_order).values for times in ends)
        years, unit = end - start, "dates"
    else:
        end, *start = numbers(
            pd.DataFrame({times.name: times for times in ends}), [t.name for t in ends]
        ).T
        named = (read_times(pd.Series([0], name=times.name)).unit for times in ends)
        unit = study.event_time_unit or next(filter(None, named), None)
        years = pd.Series(end - sum(start), study.table.index) * in_years(1, unit)
    if years.max() > (_LONGEST_YEARS if unit else _LONGEST_WITHOUT_UNIT):
        raise InputError(
            f"'{column}' would mean follow-up of up to {years.max():,.0f} years. If it is an age, "
            "set `entry_column` to the age at baseline. Otherwise set `event_time_unit`."
        )
    if years.max() <= 0:
        raise InputError(f"No time in '{column}' is after baseline. Check `entry_column`.")
    return years


def _first_marked(years: pd.Series, status: pd.Series, people: pd.Index) -> tuple[pd.Series, ...]:
    """The first visit with an event or death, or else the last with a label."""
    known = pd.DataFrame({"years": years, "status": status}).dropna()
    first = known[~known.index.duplicated()].reindex(people)
    marked = known[known["status"] != CENSORED]
    ends = pd.concat([marked, known.iloc[::-1]])
    ends = ends[~ends.index.duplicated()].reindex(people)
    # Whoever was never seen without the event may have had it from the start.
    return ends["years"].mask(first["status"] == EVENT, 0), ends["status"]


def _with_deaths(study: Study, years: pd.Series, status: pd.Series) -> tuple:
    when = _years(study, study.death_time_column) if study.death_time_column else None
    if when is not None and not study.death_column:
        died = when.notna().to_numpy()
    else:
        died = _marked(_at_last(study, study.death_column), study.death_label, "death_label")
    if when is None:
        story = "The times of death are unknown, so deaths were placed at the last contact."
        return years, status.mask(died & (status == CENSORED), DEATH), story
    if (died & (when < years - 0.5)).sum() > died.sum() / 10:
        raise InputError(
            f"By '{study.death_time_column}', many people died before they were last "
            "seen. Check `event_time_unit` and `entry_column`."
        )
    gaps = study.visits["years"].diff() if study.visits is not None else pd.Series(1.0)
    window = gaps[gaps > 0].quantile(0.9)
    # Long after the last contact, nobody knows whether the event came first.
    is_late = died & (status == CENSORED) & (when > years + window)
    counts = died & (status == CENSORED) & ~is_late
    story = f"A death competed if it came within {number(window, 2)} years of the last contact"
    story += f"; {count(is_late.sum(), 'later one')} did not." if is_late.any() else "."
    return years.mask(counts & (when > years), when), status.mask(counts, DEATH), story
