"""Files of SPSS, Stata, SAS and R, with what they say about their columns."""

import io
import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from dementia_kit.errors import InputError
from dementia_kit.reading.file import Entry, File, check_shape
from dementia_kit.reading.names import match_names, tidy

R_SUFFIXES = (".rda", ".rdata", ".rds")
READERS: dict[str, Any] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
# By reader: the display formats of dates, the day that they count from, and the days in a step.
_SAS_DATES = [
    (r"DATETIME|DATEAMPM|(E|B|IS)8601D[TNZ]", "1960-01-01", 1 / 86_400),
    (r".*DATE|DDMMYY|MMDDYY|YYMM|MMYY|MONYY|YYMON|YYQ|JULIAN|(E|B|IS)8601DA", "1960-01-01", 1),
]
_DATE_FORMATS: dict[Any, list[tuple[str, str, float]]] = {
    pyreadstat.read_sav: [(r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR", "1582-10-14", 1 / 86_400)],
    pyreadstat.read_dta: [
        (rf"%-?{letter}", "1960-01-01", days)
        for letter, days in {
            "t?d": 1,
            "t[cC]": 1 / 86_400_000,
            "tw": 365.25 / 52,
            "tm": 365.25 / 12,
            "tq": 365.25 / 4,
            "th": 365.25 / 2,
        }.items()
    ],
    pyreadstat.read_sas7bdat: _SAS_DATES,
    pyreadstat.read_xport: _SAS_DATES,
}


def read_statistics(file: File, content: bytes, suffix: str, encoding: str | None) -> None:
    read = READERS[suffix]
    if suffix == ".xpt" and len(re.findall(rb"RECORD\*{7}MEMB(?:ER|V8) ", content)) > 1:
        raise InputError(f"'{file.name}' holds several data sets. Export each to its own file.")
    options = {"encoding": encoding, "disable_datetime_conversion": True}
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, **options)
        check_shape(file.name, (about.number_rows or 0) + 1, about.number_columns)
        table, about = read(io.BytesIO(content), **options)  # declared missing values come as NaN
    except UnicodeDecodeError as error:  # older files do not state their encoding
        if encoding:
            raise InputError(f"'{file.name}' is not in the `encoding` {encoding}.") from error
        return read_statistics(file, content, suffix, "windows-1252")
    except (pyreadstat.PyreadstatError, pyreadstat.ReadstatError) as error:
        raise OSError from error
    columns = {}
    for name, cells in table.items():
        if about.readstat_variable_types[name] == "float":  # or 21.3 would be 21.299999237
            cells = cells.astype(np.float32).astype(str).astype(float)
        shown_as = about.original_variable_types[name] or ""
        counts = [it[1:] for it in _DATE_FORMATS[read] if re.match(it[0], shown_as)]
        level = about.variable_measure[name].replace("unknown", "")
        entry = Entry(dict(sorted(about.variable_value_labels.get(name, {}).items())), level)
        columns[name] = (_dates(cells, *counts[0]), Entry()) if counts else (cells, entry)
    return _fill(file, columns)


def read_r(file: File, content: bytes, name: str | None, encoding: str | None) -> None:
    import rdata  # slow to import

    def factor(codes: Any, attributes: Any, level: str = "nominal") -> tuple[Any, Entry]:
        levels = list(attributes["levels"])
        cells = pd.Categorical.from_codes(np.ma.filled(codes, 0) - 1, levels).astype(object)
        return cells, Entry(
            {tidy(it): tidy(it) for it in levels} if level == "ordinal" else {}, level
        )

    def labelled(cells: Any, attributes: Any) -> tuple[Any, Entry]:
        named = attributes.get("labels")
        labels = named.to_series().sort_values().items() if hasattr(named, "to_series") else ()
        return cells, Entry({value: str(label) for label, value in labels})

    constructors: dict[Any, Any] = {
        "data.frame": lambda columns, attributes: _Frame(columns, attributes["row.names"]),
        "factor": lambda codes, attributes: factor(codes, attributes, ""),
        "ordered": lambda codes, attributes: factor(codes, attributes, "ordinal"),
        "haven_labelled": labelled,
        "Date": lambda days, _: _dates(pd.Series(days), "1970-01-01", 1),
        "POSIXct": lambda seconds, _: _dates(pd.Series(seconds), "1970-01-01", 1 / 86_400),
    }
    try:
        with warnings.catch_warnings(action="ignore"):  # of classes, such as tibbles, that it skips
            parsed = rdata.parser.parse_data(content)
            found = rdata.conversion.convert(
                parsed, constructors, default_encoding=encoding or "utf8"
            )
    except Exception as error:  # rdata has no error class of its own
        raise OSError from error
    objects = found if type(found) is dict else {file.name: found}
    tables = {str(key): value for key, value in objects.items() if isinstance(value, _Frame)}
    names = list(tables) if name is None else match_names("table", [name], tables)
    if len(names) != 1:
        choice = f": {', '.join(names)}. Choose one with `sheet`" if names else ""
        raise InputError(f"'{file.name}' holds {len(names)} data frames{choice}.")
    _fill(file, tables[names[0]])


class _Frame(dict[str, tuple[Any, Entry]]):
    """An R data frame's plain columns, with its row names if they are text."""

    def __init__(self, columns: Mapping[str, Any], row_names: np.ndarray) -> None:
        named = {"": row_names} if row_names.dtype.kind in "UO" else {}
        for name, column in (named | dict(columns)).items():
            cells, entry = column if isinstance(column, tuple) else (column, Entry())
            if not isinstance(cells, list | dict) and np.ndim(cells) == 1:
                self[str(name)] = cells, entry


def _dates(counts: pd.Series, origin: str, days_a_step: float) -> pd.Series:
    days = np.floor((counts.dropna().astype(float) * days_a_step).round(6)).clip(-1e7, 1e7)
    dates = np.datetime64(origin) + days.to_numpy().astype("timedelta64[D]")
    return pd.Series(dates.astype(str), days.index, object).reindex(counts.index)


def _fill(file: File, columns: Mapping[str, tuple[Any, Entry]]) -> None:
    file.cells = pd.DataFrame({name: _cells(cells) for name, (cells, _) in columns.items()})
    file.cells.index = pd.RangeIndex(1, len(file.cells) + 1)
    file.codebook = {name: entry for name, (_, entry) in columns.items()}
    check_shape(file.name, len(file.cells) + 1, len(columns))


def _cells(values: Any) -> pd.Series:
    cells = pd.Series(values)
    if cells.dtype.kind in "fiu":
        return cells.astype(float)
    known = cells.dropna().astype(object)
    plain = [float(it) if type(it) in (int, float) else str(it) or None for it in known]
    return pd.Series(plain, known.index, object).reindex(cells.index)
