"""Read a second file the way a model's own file was read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts import redcap
from dementia_kit.cohorts.adni_tables import missing_codes_of
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.naming import as_list
from dementia_kit.cohorts.opening import open_download, read_download
from dementia_kit.errors import InputError
from dementia_kit.reading.columns import label_key
from dementia_kit.reading.identifiers import quoted
from dementia_kit.reading.layout import Grid
from dementia_kit.reading.names import fits, fold


def read_new_people(
    path: str | Path,
    saved: Mapping[str, Any],
    columns: Sequence[str],
    typed: Mapping[str, Any] | None = None,
) -> Cohort:
    """`saved` comes from `Cohort.options_for`, and `columns` are the ones that the model reads.

    A saved setting holds where the new file allows it, and a `typed` one must hold. The cohort
    has visits only if a setting asks for them.
    """
    path, typed = Path(path).expanduser(), dict(typed or {})
    opened = None
    if saved.get("sheet") and "sheet" not in typed:
        with suppress(InputError):
            opened = open_download(path, columns, typed | {"sheet": saved["sheet"]})
    grid, study = opened or open_download(path, columns, typed)
    reading = _layout(saved, grid) | typed | _kinds(saved, columns, typed)
    cohort = read_download(grid, study, columns, reading)
    visits = cohort.visits if reading.keys() & {"time_column", "waves"} else None
    notes: dict[str, str] = {}
    table = _as_saved(cohort.table, saved, columns, notes)
    visits = None if visits is None else _as_saved(visits, saved, columns, notes)
    return replace(cohort, table=table, visits=visits, notes=(*cohort.notes, *notes.values()))


def _layout(saved: Mapping[str, Any], grid: Grid) -> dict[str, Any]:
    """The saved settings on who and when, if this file has their columns."""
    names = set(map(fold, grid.cells))
    is_wide = bool(saved.get("waves")) and all(
        any(fits(name, pattern) for name in names) for pattern in saved["waves"]
    )
    holds = {
        name: fold(saved.get(name)) in names
        for name in ("id_column", "score_column", "value_column")
    }
    holds["time_column"] = fold(saved.get("time_column")) in names or is_wide
    holds["time_unit"] = holds["time_column"]
    holds["waves"] = is_wide
    holds["baseline_event"] = redcap.is_redcap(grid) and any("event name" in it for it in names)
    return {name: saved[name] for name, is_so in holds.items() if is_so and saved.get(name)}


def _kinds(
    saved: Mapping[str, Any], columns: Sequence[str], typed: Mapping[str, Any]
) -> dict[str, Any]:
    """Each column keeps its kind and its codes, whoever is in this file. Typed ones add to them."""
    used = {fold(name): name for name in ["*", *columns]}
    saved = {**saved, "nominal": [*saved.get("labels", ()), *saved.get("nominal", ())]}
    if saved.get("adni"):  # a model of version 0.1 has this in place of ADNI's codes
        saved["missing_codes"] = {name: missing_codes_of(name) for name in columns}
    kinds: dict[str, Any] = {}
    for setting, key in [("nominal", "nominal"), ("numeric", "numbers")]:
        names = [name for name in saved.get(key, ()) if fold(name) in used]
        kinds[setting] = [*names, *as_list(typed.get(setting) or ())]
    for setting in ("missing_codes", "real_values"):
        own = {used[fold(k)]: list(v) for k, v in saved.get(setting, {}).items() if fold(k) in used}
        for name, values in (typed.get(setting) or {}).items():
            own[name] = [*own.get(name, ()), *as_list(values)]
        kinds[setting] = own
    return kinds


def _as_saved(
    table: pd.DataFrame, saved: Mapping[str, Any], columns: Sequence[str], notes: dict[str, str]
) -> pd.DataFrame:
    """With the labels spelt and ordered as the model knows them."""
    table = table.copy()
    for name, labels in saved.get("labels", {}).items():
        if name in columns:
            usual = {label_key(label): label for label in labels}
            spelt = {it: usual.get(label_key(it), it) for it in table[name].dropna().unique()}
            unseen = sorted(set(spelt.values()) - set(labels))
            is_ranked = name in saved.get("ranked", ())
            if unseen:
                notes[name] = (
                    f"Column '{name}' has labels that the model never saw: "
                    f"{', '.join(map(quoted, unseen[:8]))}. It knows {', '.join(labels[:8])}."
                )
            cells = table[name].astype(object).map(spelt)
            table[name] = pd.Categorical(cells, [*labels, *unseen], is_ranked and not unseen)
    return table
