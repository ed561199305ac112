"""Dates, however they are written. Whether the day or the month comes first is never guessed."""

import re

import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.names import tidy

_MONTH = r"[^\W\d_]{3,9}\.?"
_TIME = r"(?:[ T:]\d\d?:\d\d.*)?"
_DATE = re.compile(
    rf"(?:\d{{4,5}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d\d(?:\d\d)?|(?:19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[-/ ]?{_MONTH}[-/ ]?\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
)
_PLAIN_FORMS = ["%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %m"]
_ORDERED_FORMS = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
}
_DIGITS_ONLY = {8: ["%Y%m%d", "%d%m%Y", "%m%d%Y"], 6: ["%y%m%d", "%d%m%y", "%m%d%y"]}


def holds_dates(column: pd.Series) -> bool:
    """Whether most cells are dates, be they text or numbers such as 19361024."""
    if column.dtype.kind in "mM":
        return True
    cells = pd.Series([tidy(cell) for cell in first_known(column, 200).unique()[:40]], dtype=object)
    if 2 * sum(bool(_DATE.fullmatch(cell)) for cell in cells) > len(cells):
        return True
    # One large number in thirty is a date by chance, so nearly all must be.
    for width, forms in _DIGITS_ONLY.items():
        if len(cells) > 9 - width and cells.str.len().isin([width - 1, width]).all():
            digits = cells.str.zfill(width)
            if digits.str.isdecimal().all():
                return any(_parse(digits, [form]).notna().mean() > 0.9 for form in forms)
    return False


def first_known(column: pd.Series, n_cells: int) -> pd.Series:
    """A sample from the top, or from further down if the top is nearly empty."""
    top = column.array[:n_cells]
    known = pd.Series(top[~top.isna()], name=column.name)
    return known if 4 * len(known) > n_cells else column.dropna().iloc[:n_cells]


def read_dates(column: pd.Series, order: str | None = None) -> pd.Series:
    """`column` is indexed by row number. Messages show no date, since one may identify a person."""
    if order not in (None, *_ORDERED_FORMS):
        raise InputError(f"`date_order` must be dmy, mdy or ymd, not '{order}'.")
    codes, cells = pd.factorize(column)
    parts = pd.Series([_parts(cell) for cell in cells], dtype=object)
    plain = _parse(parts, _PLAIN_FORMS)
    orders = [order] if order else ["dmy", "mdy"]
    readings = [plain.fillna(_parse(parts[plain.isna()], _ORDERED_FORMS[it])) for it in orders]
    best, other = sorted(readings, key=pd.Series.count)[-1], min(readings, key=pd.Series.count)

    def first_row(is_faulty: pd.Series) -> str:
        return f"Column '{column.name}', row {column.index[codes == is_faulty.idxmax()][0]}"

    if best.isna().any():
        raise InputError(
            f"{first_row(best.isna())} is not a date in the form of the others. Correct it, list "
            "it under `missing_codes` if it means unknown, or check `date_order`."
        )
    if other.notna().all() and (best != other).any():
        raise InputError(
            f"{first_row(best != other)} holds a date whose day and month could be swapped. Set "
            "`date_order` to dmy if the day comes first, or to mdy if the month does."
        )
    return best.reindex(codes).set_axis(column.index).rename(column.name)


def _parts(cell: object) -> str:
    """'05JAN2020:10:30' is '05 JAN 2020'."""
    day = re.sub(r"(?<=\d)[ T:]\d\d?:\d\d.*", "", tidy(cell))
    return " ".join(
        part if part.isdecimal() else part[:3] for part in re.findall(r"\d+|[^\W\d_]+", day)
    )


def _parse(parts: pd.Series, forms: list[str]) -> pd.Series:
    dates = pd.Series(pd.NaT, parts.index, "datetime64[s]")
    for form in forms:
        found = pd.to_datetime(parts[dates.isna()], format=form, errors="coerce")
        dates = dates.fillna(found[found.dt.year.between(1880, 2100)].astype(dates.dtype))
    return dates
