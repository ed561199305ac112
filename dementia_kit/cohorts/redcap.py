"""A REDCap export has a row for each event and repeated form. The order of rows proves nothing."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from dementia_kit.cohorts.cohort import PERSON, YEARS
from dementia_kit.cohorts.reshaping import first_clash, merged, without_blanks
from dementia_kit.cohorts.times import LATER, years_in_label
from dementia_kit.errors import InputError
from dementia_kit.reading.layout import UNNAMED_FIRST, Grid
from dementia_kit.reading.names import fold, match_names, tidy_all, words

ARM = "redcap_arm"  # a column that is made if a setting names it

_EVENT = re.compile(r"(redcap )?event name")
_FORM = re.compile(r"(redcap )?repeat instrument")
_INSTANCE = re.compile(r"(redcap )?repeat instance")
_STATUS = re.compile(r".*_complete|complete\?", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"(redcap )?(event name|repeat instrument|repeat instance|survey identifier)|complete\?"
)
_CHECKBOX = re.compile(r"(.+)(?:___\w+| \(choice=.*\))")
_ARM = r" \(?arm (\d+).*"
_EARLIER = re.compile(r"\b((pre)?screen\w*|enrol\w*|consent|registration|(pre|before) baseline)\b")


def is_redcap(grid: Grid) -> bool:
    """Exports start with the record ID. Their headings are either variable names or labels."""
    names = [fold(name) for name in grid.cells if name != UNNAMED_FIRST]
    is_marked = any(
        _BOOKKEEPING.fullmatch(name) or name.startswith("redcap ") for name in names[1:]
    )
    has_forms = any("___" in name for name in grid.cells) and any(
        map(_STATUS.fullmatch, grid.cells)
    )
    return names[:1] == ["record id"] or is_marked or has_forms


def as_visits(
    grid: Grid, baseline: str | Sequence[str] | None, time: str | None, needed: Collection[str]
) -> None:
    """One baseline row a person, and the later events whose times are known."""
    if (forms := _column(grid, _FORM)) is not None:
        grid.keep(forms == "", "a repeating REDCap form")
    if grid.cells.empty:
        raise InputError("No rows are left once REDCap's repeating forms are set aside.")
    grid.cells = without_blanks(grid.cells)
    _blank_unanswered_checkboxes(grid)
    events, instances = _column(grid, _EVENT), _column(grid, _INSTANCE)
    asked = set(map(fold, [*needed, time]))
    is_data = [
        fold(name) in asked or not (_BOOKKEEPING.fullmatch(fold(name)) or _STATUS.fullmatch(name))
        for name in grid.cells
    ]
    grid.cells = grid.cells.loc[:, is_data]
    if events is None:
        if baseline:
            raise InputError("`baseline_event` is set, but this export has no events.")
        return
    grid.number_twins(needed)
    arms = events.str.extract(_ARM, expand=False).fillna("1")
    if fold(ARM) in asked:
        grid.cells[ARM] = "arm " + arms
    names = events.str.replace(_ARM, "", regex=True)
    years = names.map({name: years_in_label(name) for name in names.unique()}).astype(float)
    is_earlier = (years < 0) | (
        ~(years > 0) & names.map(lambda it: bool(_EARLIER.search(words(it))))
    )
    is_earlier &= (years != 0) & ~names.map(lambda it: bool(LATER.search(words(it))))
    is_baseline = _baseline_rows(events, names, arms, years, baseline, is_timed=bool(time))
    if is_baseline is None:  # the earliest visit by `time_column` is the baseline
        return
    chosen = ", ".join(f"'{name}'" for name in names[is_baseline].unique())
    if instances is not None:  # of an event that repeats, the first
        number = pd.to_numeric(instances.replace("", "0")).where(is_baseline)
        is_baseline &= number == number.groupby([grid.cells[PERSON], names]).transform("min")
    years -= np.nan_to_num(years[is_baseline].min())
    grid.cells[YEARS] = years.where(years > 0).mask(is_baseline, 0.0)
    _merge_baseline(grid, is_baseline, is_earlier & ~is_baseline, time)
    grid.notes.append(
        f"REDCap's baseline is {chosen}. Its empty cells were filled from the same person's "
        "screening or enrolment, and never from a later event."
    )
    if not time:
        why = "a later REDCap event with no time in its name (set `time_column` to use it)"
        grid.keep(grid.cells[YEARS].notna(), why)


def _column(grid: Grid, heading: re.Pattern[str]) -> pd.Series | None:
    found = (cells for name, cells in grid.cells.items() if heading.fullmatch(fold(name)))
    return next((tidy_all(it).astype(object).map(fold).replace("na", "") for it in found), None)


def _baseline_rows(
    events: pd.Series,
    names: pd.Series,
    arms: pd.Series,
    years: pd.Series,
    given: str | Sequence[str] | None,
    is_timed: bool,
) -> pd.Series | None:
    if given:
        wanted = [given] if isinstance(given, str) else given
        found = match_names("REDCap event", wanted, [*names.unique(), *events.unique()])
        is_baseline = names.isin(found) | events.isin(found)
    else:
        is_only = (names.groupby(arms).transform("nunique") == 1) & ~(years > 0)
        # "baseline clinic" and "baseline MRI" are one visit, but "baseline 2" may be another.
        numbers = names.str.replace(r"\D|\b0+\b", "", regex=True).where(years == 0)
        is_baseline = ((years == 0) & (numbers.groupby(arms).transform("nunique") == 1)) | is_only
    lacking = ~is_baseline.groupby(arms).transform("any")
    if not lacking.any() and not (is_timed and not given and not (years == 0).any()):
        return is_baseline
    if is_timed and not given:
        return None
    arm = arms[lacking].iloc[0]
    raise InputError(
        f"The names of REDCap's events do not say which is the baseline of arm {arm}: "
        f"{', '.join(names[arms == arm].unique()[:12])}. Set `baseline_event`, to a list if the "
        "arms differ."
    )


def _merge_baseline(
    grid: Grid, is_baseline: pd.Series, is_earlier: pd.Series, time: str | None
) -> None:
    """A baseline may be split over events, and age and sex are often entered at screening."""
    cells = grid.cells
    measured = [name for name in cells if name != time and not _BOOKKEEPING.fullmatch(fold(name))]
    if clash := first_clash(cells.loc[is_baseline, measured], [PERSON]):
        raise InputError(
            f"Rows {clash[1]} and {clash[2]} could both be one person's baseline, but differ in "
            f"'{clash[0]}'. Set `baseline_event` to the event that you mean."
        )
    has_baseline = cells[PERSON].isin(cells.loc[is_baseline, PERSON])
    first = merged(pd.concat([cells[is_baseline], cells[is_earlier & has_baseline]]), [PERSON])
    grid.keep(has_baseline, "a person with no baseline event")
    grid.cells = pd.concat([first, cells[has_baseline & ~is_baseline & ~is_earlier]]).sort_index()


def _blank_unanswered_checkboxes(grid: Grid) -> None:
    """REDCap exports an unticked box as 0, also on a form that nobody has filled in."""
    fields: dict[str, list[int]] = {}
    n_blanked = 0
    for place, name in enumerate(grid.cells):
        if box := _CHECKBOX.fullmatch(name):
            fields.setdefault(box[1], []).append(place)
        elif _STATUS.fullmatch(name):  # the last column of its form
            is_open = _is_one_of(grid, place, ["", "0", "incomplete"])
            for boxes in fields.values():
                unticked = [_is_one_of(grid, it, ["0", "unchecked"]) for it in boxes]
                is_blank = is_open & np.all(unticked, axis=0)
                grid.cells.iloc[is_blank, boxes] = None
                n_blanked += is_blank.sum()
            fields = {}
    if n_blanked:
        grid.notes.append(
            f"Checkboxes with no tick on an incomplete form were taken as missing ({n_blanked:,})."
        )


def _is_one_of(grid: Grid, place: int, texts: list[str]) -> np.ndarray:
    return tidy_all(grid.cells.iloc[:, place]).str.lower().isin(texts).to_numpy(bool)
