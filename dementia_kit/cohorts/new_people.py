"""Read a second file the way a model's own file was read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts.adni_folder import read_adni_folder
from dementia_kit.cohorts.adni_tables import missing_codes_of
from dementia_kit.cohorts.adnimerge import is_adnimerge, read_baseline
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_grid
from dementia_kit.errors import InputError
from dementia_kit.reading.formats import File, open_file
from dementia_kit.reading.layout import find_table
from dementia_kit.reading.names import fold, match_names, tidy


def read_new_people(path: str | Path, options: Mapping[str, Any], columns: Sequence[str]) -> Cohort:
    """`options` come from `Cohort.options_for`, and `columns` are the ones that the model reads.

    The new file need not have the first one's sheet name, ID column or unused columns.
    """
    if options.get("adni") == "folder" and Path(path).is_dir():
        cohort = read_adni_folder(path)
    elif options.get("adni") and is_adnimerge(path):
        cohort = read_baseline(path, columns)
    else:
        cohort = _read_clinic_file(path, options, columns)
    found = match_names("column", columns, cohort.table)
    table, notes = cohort.table.rename(columns=dict(zip(found, columns, strict=True))), []
    for name, labels in options.get("labels", {}).items():
        if name in columns:
            table[name] = _spell_as(table[name], labels)
            if unseen := sorted(set(table[name].dropna()) - set(labels)):
                notes.append(
                    f"Column '{name}' has labels that the model never saw: "
                    f"{', '.join(unseen[:8])}. It knows {', '.join(labels[:8])}."
                )
    return replace(cohort, table=table, notes=(*cohort.notes, *notes))


def _read_clinic_file(
    path: str | Path, options: Mapping[str, Any], columns: Sequence[str]
) -> Cohort:
    """Each column keeps the kind that it had in the first file, whoever is in this one."""
    grid = find_table(_open_sheet(path, options.get("sheet"), columns))
    id_column = options.get("id_column")
    codes = {fold(name): given for name, given in options.get("missing_codes", {}).items()}
    if options.get("adni"):
        codes = {fold(name): missing_codes_of(name) for name in columns} | codes
    nominal = set(map(fold, [*options.get("labels", ()), *options.get("nominal", ())]))
    return read_grid(
        grid,
        list(columns),
        id_column if fold(id_column) in map(fold, grid.cells) else None,
        {name: codes[fold(name)] for name in ["*", *columns] if fold(name) in codes},
        [name for name in columns if fold(name) in nominal],
        options.get("decimal"),
        set(options.get("numbers", ())),
    )


def _open_sheet(path: str | Path, sheet: str | None, columns: Sequence[str]) -> File:
    if sheet is not None:
        with suppress(InputError):
            return open_file(path, sheet)
    return open_file(path, wanted=columns)


def _spell_as(column: pd.Series, labels: Sequence[str]) -> pd.Series:
    usual = {fold(label): label for label in labels}
    respelt = column.map(lambda label: usual.get(fold(label), tidy(label)), na_action="ignore")
    return respelt.astype("category")
