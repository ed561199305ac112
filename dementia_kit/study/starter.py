"""The starter study file, which lists a table's columns ready to be assigned."""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from dementia_kit.cohorts.adnimerge import is_adnimerge
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.running.page import TEMPLATES

_MOST_LABELS = 8  # a column with more may hold names or identifiers


def starter_study(folder: Path, data: Path | None, reading: dict[str, Any]) -> str:
    """The text of a study file that is to lie in `folder`."""
    is_adni = data is not None and (data.is_dir() or is_adnimerge(data))
    settings, columns, notes = dict(reading), {}, []
    if data is not None:
        whole, home = data.resolve(), folder.resolve()
        path = whole.relative_to(home) if whole.is_relative_to(home) else whole
        settings["data"] = path.as_posix()
    if data is not None and not is_adni:
        cohort = read_cohort(data, columns=[], **reading)
        columns = {_quoted(name): _describe(column) for name, column in cohort.table.items()}
        notes = [" ".join(note.split()) for note in cohort.notes]
        if not isinstance(cohort.table.index, pd.RangeIndex):
            settings.setdefault("id_column", cohort.table.index.name)
    return TEMPLATES.get_template("study.yml.jinja").render(
        set={name: f" {_quoted(value)}" for name, value in settings.items() if value is not None},
        columns=columns,
        notes=notes,
        is_adni=is_adni,
    )


def _quoted(value: Any) -> str:
    """One line of YAML that reads back as `value`, whatever characters it holds."""
    line = yaml.safe_dump(
        value, default_style='"', default_flow_style=True, allow_unicode=True, width=float("inf")
    )
    return line.strip()


def _describe(column: pd.Series) -> str:
    known = column.dropna()
    is_number = pd.api.types.is_numeric_dtype(column)
    kind = "number" if is_number else "labels" if column.dtype == "category" else "text"
    if known.empty:
        return "empty"
    if known.nunique() <= min(_MOST_LABELS, len(known) / 2):
        values = sorted(known.unique())
        kind += ": " + ", ".join(f"{value:g}" if is_number else _quoted(value) for value in values)
    n_missing = len(column) - len(known)
    return f"{kind}; {n_missing:,} missing" if n_missing else kind
