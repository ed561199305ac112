"""Where a report's data came from, and what is needed to make the report again."""

import json
import platform
from collections.abc import Iterable
from datetime import date
from html import escape
from importlib.metadata import version
from typing import Any

import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.report import tables
from dementia_kit.report.wording import count, listing
from dementia_kit.study.parameters import FILE_SETTINGS, with_files

_PRIVATE_SETTINGS = ("data", "output_dir", "scheduler")  # they name folders and machines
_LIBRARIES = "dementia-kit numpy pandas scipy scikit-learn numba pingouin statsmodels"


def what_was_read(cohort: Cohort, columns: Iterable[str] | None) -> str:
    table = cohort.table if columns is None else cohort.table[list(dict.fromkeys(columns))]
    kinds = table.dtypes.map(_kind)
    by_column = pd.DataFrame(
        {
            "Read as": kinds,
            "Missing": table.isna().sum(),
            "Censored": [cohort.censored.get(name, 0) for name in table.columns],
        }
    ).rename_axis("Column")
    left_out = [f"{reason} ({rows:,})" for reason, rows in cohort.left_out.items() if rows]
    sentences = [
        f"{count(len(table), 'person', 'people')} and {count(table.shape[1], 'column')} are used.",
        f"Rows left out: {'; '.join(left_out)}." if left_out else "No row was left out.",
        f"Cells missing: {by_column['Missing'].sum():,} of {table.size:,}.",
    ]
    if censored := by_column["Censored"].sum():
        sentences.append(f"Cells censored, and kept at their limit: {censored:,}.")
    labelled = {kind: listing(table.columns[kinds == kind]) for kind in ("nominal", "ordered")}
    taken = [f"Taken as {kind}: {names}." for kind, names in labelled.items() if names]
    sentences += taken or ["All were read as numbers."]
    notes = "".join(f"<li>{escape(note)}</li>" for note in cohort.notes)
    return (
        f"<p><strong>{escape(cohort.name)}.</strong> {escape(' '.join(sentences))}</p>"
        + (f"<ul>{notes}</ul>" if notes else "")
        + (f"<p>{escape(cohort.credit)}</p>" if cohort.credit else "")
        + "<details><summary>Missing and censored cells by column</summary>"
        + f"{tables.to_html(by_column)}</details>"
    )


def _kind(dtype: Any) -> str:
    if pd.api.types.is_numeric_dtype(dtype):
        return "number"
    return "ordered" if getattr(dtype, "ordered", False) else "nominal"


def provenance(given: dict[str, Any], defaults: dict[str, Any], cohorts: list[Cohort]) -> str:
    rows = _as_text(given)
    if defaults:
        rows["Left at their defaults"] = ", ".join(map(" ".join, _as_text(defaults).items()))
    rows |= {f"SHA-256 of {cohort.name}": cohort.sha256 for cohort in cohorts}
    versions = [f"{library} {version(library)}" for library in _LIBRARIES.split()]
    rows["Versions"] = ", ".join([*versions, f"Python {platform.python_version()}"])
    rows["Date"] = date.today().isoformat()
    terms = "".join(f"<dt>{escape(k)}</dt><dd>{escape(v)}</dd>" for k, v in rows.items())
    return f"<dl>{terms}</dl>"


def _as_text(settings: dict[str, Any]) -> dict[str, str]:
    return {
        name: json.dumps(
            with_files(value, lambda path: path.name) if name in FILE_SETTINGS else value,
            ensure_ascii=False,
            default=str,
        )
        for name, value in settings.items()
        if name not in _PRIVATE_SETTINGS
    }
