"""A study file to fill in, and the manual's page of settings, both from the declarations.

Run as a module, this prints that page.
"""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.opening import open_download
from dementia_kit.errors import InputError
from dementia_kit.files import expanded
from dementia_kit.report.identifiers import private_columns
from dementia_kit.report.privacy import pool_rare
from dementia_kit.running.page import TEMPLATES
from dementia_kit.study.editing import as_yaml
from dementia_kit.study.opening import open_with
from dementia_kit.study.settings import SECTIONS, Reading

_MOST_LABELS = 8
_PRIVATE = "identifiers, dates or text: never analysed or shown"


def starter_study(
    chosen: dict[str, Any], columns: dict[str, str], cohort: Cohort | None = None
) -> str:
    """The text of a study file with every setting, in which `columns` are listed to copy from."""
    return TEMPLATES.get_template("study.yml.jinja").render(
        sections=SECTIONS,
        chosen=chosen,
        columns=columns,
        usual=cohort.usual if cohort else {},
        notes=[" ".join(note.split()) for note in cohort.notes] if cohort else [],
        as_yaml=as_yaml,
    )


def settings_page() -> str:
    return TEMPLATES.get_template("settings.md.jinja").render(sections=SECTIONS, dumps=json.dumps)


def from_folder(data: Path, folder: Path) -> str:
    """A file as a study in `folder` names it."""
    whole, home = data.resolve(), folder.resolve()
    return (whole.relative_to(home) if whole.is_relative_to(home) else whole).as_posix()


def first_look(chosen: dict[str, Any], folder: Path) -> tuple[dict[str, str], Cohort | InputError]:
    """What each column holds, and the cohort. If a setting is needed first, the names and why."""
    data = (folder / expanded(chosen["data"])).absolute()
    reading = {name: value for name, value in chosen.items() if name in Reading.model_fields}
    try:
        cohort = open_with({"data": str(data), **reading}, folder, "").cohort
    except InputError as error:
        try:
            names = open_download(data, [], reading)[0].cells.columns
        except InputError:
            raise error from None
        return dict.fromkeys(names, ""), error
    has_id = not isinstance(cohort.table.index, pd.RangeIndex)
    identifier = {str(cohort.table.index.name): "the ID"} if has_id else {}
    private = private_columns(cohort)
    about = {k: _PRIVATE if k in private else _describe(it) for k, it in cohort.table.items()}
    return identifier | {str(name): text for name, text in about.items()}, cohort


def labels_of(column: pd.Series) -> list[str]:
    """The values of a column that has few. Rare ones are left out, as they point to a person."""
    if column.nunique() > _MOST_LABELS:
        return []
    common = pool_rare(column).cat.categories
    return [f"{it:g}" if isinstance(it, float) else str(it) for it in common[common.isin(column)]]


def _describe(column: pd.Series) -> str:
    if column.isna().all():
        return "empty"
    is_number = pd.api.types.is_numeric_dtype(column)
    kind = "number" if is_number else "labels"
    if labels := labels_of(column):
        kind += ": " + ", ".join(labels if is_number else map(as_yaml, labels))
    n_missing = column.isna().sum()
    return f"{kind}; {n_missing:,} missing" if n_missing else kind


if __name__ == "__main__":
    print(settings_page(), end="")
