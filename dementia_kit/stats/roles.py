"""Which columns are a diagnosis or a site, going by their names."""

import re

import pandas as pd

from dementia_kit.reading.names import fold

_MOST_CODES = 10
_DIAGNOSIS = re.compile(r".*\b(diagnos[ie]s|diag|dx|class)\b.*|group")
_SITE = re.compile(r".*\b(site|centre|center)( ?id)?")


def diagnoses(table: pd.DataFrame) -> list[str]:
    """Few values are needed too, or "age at diagnosis" would pass for a diagnosis."""
    return [
        name
        for name in _named(table, _DIAGNOSIS)
        if table[name].dtype == "category" or table[name].nunique() <= _MOST_CODES
    ]


def sites(table: pd.DataFrame) -> list[str]:
    return _named(table, _SITE)


def guess_diagnosis(table: pd.DataFrame) -> str | None:
    return next(iter(diagnoses(table)), None)


def guess_site(table: pd.DataFrame) -> str | None:
    return next(iter(sites(table)), None)


def _named(table: pd.DataFrame, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table if pattern.fullmatch(fold(name)) and table[name].nunique() > 1]
