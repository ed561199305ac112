"""From a study file, or settings typed elsewhere, to a `Study`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.examples import open_example
from dementia_kit.cohorts.opening import open_cohort
from dementia_kit.errors import InputError, require_known
from dementia_kit.files import STUDY_FILE, expanded
from dementia_kit.reading.names import fits, is_pattern, match_names
from dementia_kit.report.wording import count
from dementia_kit.study.change_layer import with_change_layer
from dementia_kit.study.parameters import checked, read_study
from dementia_kit.study.settings import Reading, Settings
from dementia_kit.study.study import Study

_SHEETLESS = ("", ".csv", ".tsv", ".txt", ".sav", ".dta", ".sas7bdat", ".xpt")


def open_study(
    path: str | Path | None = None,
    variables: Mapping[str, Any] | None = None,
    *,
    example: str = "csf",
    **settings: Any,
) -> Study:
    """Read a study's settings and its data.

    Parameters
    ----------
    path : the study file, or its folder. With `variables`, an absent "study.yml" is no error.
    variables : a notebook's `globals()`. Those named like a setting override the file, which is
        how papermill's parameters arrive.
    example : the cohort to use if no `data` is set: "csf", "adni", "unm" or "visits".
    settings : any setting of a study file. These override both.

    Examples
    --------
    >>> study = open_study("my-study/study.yml")
    >>> study.table[study.is_control].describe()
    """
    fields = Settings.model_fields
    require_known("setting", settings, fields)
    typed = {k: v for k, v in (variables or {}).items() if k in fields and v is not None} | settings
    if typed.get("data") is not None:  # from here, where a study file's is from its own folder
        typed["data"] = str(expanded(typed["data"]).absolute())
    if path is None or (variables is not None and path == STUDY_FILE and not Path(path).exists()):
        return open_with(typed, Path(), example)
    file = expanded(path) / STUDY_FILE if expanded(path).is_dir() else expanded(path)
    if not file.is_file():
        raise InputError(f"There is no study file '{file.name}'.")
    written = read_study(file)
    require_known("setting", written, [*fields, *(variables or ())])
    stored = {k: v.as_type(k, fields[k].annotation) for k, v in written.items() if k in fields}
    return open_with(stored | typed, file.parent, example)


def open_with(chosen: dict[str, Any], folder: Path, example: str) -> Study:
    fields = Settings.model_fields
    chosen = {k: checked(k, v, fields[k].annotation) for k, v in chosen.items() if v is not None}
    settings = Settings(**chosen)
    reading = {name: value for name, value in chosen.items() if name in Reading.model_fields}
    if settings.data is None:
        if reading:
            raise InputError(f"`{next(iter(reading))}` is for reading a file, but `data` is unset.")
        cohort = open_example(example, settings.seed)
    else:
        reading["nominal"] = [*reading.get("nominal", ()), *settings.columns("labels")]
        data = folder / expanded(settings.data)
        # Stored study files may name a sheet beside a file that has none, and must still open.
        is_idle = data.suffix.lower() in _SHEETLESS and reading.pop("sheet", None)
        times = [settings.event_time_column, settings.death_time_column, settings.entry_column]
        cohort = open_cohort(
            data,
            columns=settings.columns(),
            folder=folder,
            dates=list(filter(None, times)),
            **reading,
        )
        if is_idle:
            cohort = replace(
                cohort, notes=(*cohort.notes, "The file has no sheets to choose from.")
            )
    settings, cohort = _with_columns_found(Settings(**(cohort.usual | chosen)), cohort)
    match_names("column", [*(settings.units or ()), *(settings.display_names or ())], cohort.table)
    return Study(*with_change_layer(settings, cohort), chosen, folder, example)


def _with_columns_found(settings: Settings, cohort: Cohort) -> tuple[Settings, Cohort]:
    """Each column as the table spells it, and each pattern as the columns that it stands for."""
    table, notes = cohort.table, []
    patterns = [name for name in settings.columns() if is_pattern(name, table.columns)]
    plain = [name for name in settings.columns() if name not in patterns]
    found = {a: [b] for a, b in zip(plain, match_names("column", plain, table), strict=True)}
    for pattern in patterns:
        matches = [name for name in cohort.attributes if fits(name, pattern)]
        is_measured = table[matches].isna().mean() <= settings.max_missing
        found[pattern] = list(is_measured.index[is_measured])
        if not found[pattern]:
            raise InputError(
                f"No column fits the pattern '{pattern}'"
                + (" and is measured often enough for `max_missing`." if matches else ".")
            )
        notes.append(f"'{pattern}' stands for {count(len(found[pattern]), 'column')}.")
        if n_sparse := len(matches) - len(found[pattern]):
            notes[-1] += f" {n_sparse:,} more lack over {settings.max_missing:.0%} of their values."
    named = {k: _replaced(v, found) for k, v in settings.naming("measures", "labels").items()}
    return settings.model_copy(update=named), replace(cohort, notes=(*cohort.notes, *notes))


def _replaced(value: Any, found: dict[str, list[str]]) -> Any:
    if isinstance(value, str):
        return found[value][0]
    if isinstance(value, list):
        return list(dict.fromkeys(column for name in value for column in found[name]))
    if all(isinstance(item, list) for item in value.values()):
        return {layer: _replaced(names, found) for layer, names in value.items()}
    return {column: item for name, item in value.items() for column in found[name]}
