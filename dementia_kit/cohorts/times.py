"""When each visit was. The unit comes from a setting, a heading or a label, never a guess."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from dementia_kit.errors import InputError, require_known
from dementia_kit.reading.dates import holds_dates, read_dates
from dementia_kit.reading.names import words

DAYS_A_YEAR = 365.25
_A_YEAR = {"years": 1, "months": 12, "weeks": DAYS_A_YEAR / 7, "days": DAYS_A_YEAR}
_UNIT_WORDS = {
    "years": r"years?|yrs?|jahre?",
    "months": r"months?|mos?|mths?|monate?",
    "weeks": r"weeks?|wks?|wochen?",
    "days": r"days?|dys?|tage?",
}
_BASELINE = re.compile(r"\b(baseline|bl|base line)\b")
LATER = re.compile(
    r"\b(post\w*|after|since|from|follow\w*|fu|re|repeat\w*|second|exit|end|final|extension)\b"
)
_NOT_AT_BASELINE = re.compile(rf"\b(pre|before) (baseline|bl)\b|{LATER.pattern}")
_AGE = r"\b(age|alter|naccage)\b"
_LONGEST_LIFE = 125  # years


class Times(NamedTuple):
    values: pd.Series  # in years from any origin, unless the unit is unknown
    unit: str | None  # "dates" or a key of _A_YEAR. With None, the values give only the order

    @property
    def kind(self) -> str:
        """Times can be compared only if they are of one kind."""
        if self.unit in ("dates", None):
            return self.unit or "visit numbers"
        return "ages" if re.search(_AGE, words(self.values.name)) else "times since a start"


def read_times(column: pd.Series, unit: str | None = None, date_order: str | None = None) -> Times:
    if holds_dates(column) and (unit is None or not is_numeric_dtype(column)):
        if unit:
            raise InputError(f"'{column.name}' holds dates, so `time_unit` does not apply.")
        days = (read_dates(column, date_order) - pd.Timestamp(0)).dt.days
        return Times(days / DAYS_A_YEAR, "dates")
    if not is_numeric_dtype(column):
        return _read_labels(column, unit)
    heading = words(column.name)
    named = [name for name, word in _UNIT_WORDS.items() if re.search(rf"\b({word})\b", heading)]
    if not named and re.search(_AGE, heading) and column.max() <= _LONGEST_LIFE:
        named = ["years"]
    if not named and "date" in heading.split() and column.dropna().between(1e4, 1e5).all():
        named = ["days"]  # a spreadsheet's date that has lost its format
    unit = unit or (named[0] if len(named) == 1 else None)
    years = column * in_years(1, unit)
    if unit and years.max() - years.min() > _LONGEST_LIFE:
        raise InputError(
            f"Read as {unit}, '{column.name}' spans over {_LONGEST_LIFE} years. Set `time_unit`, "
            "or list any code for an unknown time under `missing_codes`."
        )
    return Times(years, unit)


def in_years(amount: float, unit: str | None) -> float:
    require_known("time_unit", [unit] if unit else [], _A_YEAR)
    return amount / _A_YEAR[unit or "years"]


def years_in_label(label: object) -> float:
    """0 for 'Baseline', and 0.5 for 'm06' or '6 months post baseline'. NaN if it does not say."""
    text = words(re.sub(r"(?<=\d)[.,](?=\d)", "", str(label)))
    amounts = re.findall(r"\d+(?:[.,]\d+)?", str(label))
    for unit, word in _UNIT_WORDS.items():
        either = rf"({word}|{unit[0]})"
        if len(amounts) == 1 and re.search(rf"\b{either} \d|\d {either}\b", text):
            is_before = re.search(r"\b(pre|before|minus)\b|\s-\d", f"{text} {label}")
            return float(amounts[0].replace(",", ".")) / _A_YEAR[unit] * (-1 if is_before else 1)
    return 0 if _BASELINE.search(text) and not _NOT_AT_BASELINE.search(text) else np.nan


def _read_labels(column: pd.Series, unit: str | None) -> Times:
    """Labels either state their time, or give an order alone, as 'V1' and 'V2' do."""
    labels = pd.Series(column.dropna().unique()).astype(object)
    years, cells = labels.map(years_in_label).astype(float), column.astype(object)
    numbers = labels.str.extract(r"^(\D*)(\d+)$")
    is_numbered = numbers[1].notna().all() and numbers[0].nunique() == 1
    # W1 and W2 are more often waves than weeks.
    if is_numbered and (unit or years.isna().any() or len(words(numbers[0][0])) == 1):
        order = cells.map(dict(zip(labels, numbers[1].astype(float), strict=True)))
        return Times(order.astype(float) * in_years(1, unit), unit)
    if years.notna().all():
        return Times(cells.map(dict(zip(labels, years, strict=True))).astype(float), "years")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return Times(column.cat.codes.where(column.notna()).rename(column.name), None)
    row = column.index[cells == labels[years.isna()].iloc[0]][0]
    raise InputError(
        f"Column '{column.name}', row {row} does not say when the visit was. `time_column` needs "
        "dates, numbers, or labels such as 'baseline' and 'month 6'. For other labels, give their "
        "order under `ordered`."
    )
