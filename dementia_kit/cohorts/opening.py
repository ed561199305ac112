"""Any file or folder to a cohort. Only here is one study's download told from another's."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts import nacc
from dementia_kit.cohorts.adni_folder import assemble, is_package
from dementia_kit.cohorts.adnimerge import ADNI_LAYERS, ADNIMERGE, LAYER_COLUMNS, as_visits
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.naming import as_list
from dementia_kit.cohorts.parts import open_grid, reading_settings
from dementia_kit.cohorts.people import read_grid
from dementia_kit.errors import InputError
from dementia_kit.reading.formats import first_lines
from dementia_kit.reading.layout import Grid
from dementia_kit.reading.names import fits, fold

# ADNI has no PSMD, and measured Aβ40 for only some baselines, so Aβ42 stands in for the ratio.
_ADNI_USUAL: dict[str, Any] = {
    "layers": ADNI_LAYERS,
    "diagnosis_column": "DX_bl",
    "control_label": "CN",
    "covariates": ["AGE", "PTGENDER", "PTEDUCAT"],
    "display_names": {"AGE": "age", "PTGENDER": "sex", "PTEDUCAT": "education"},
    "vascular_markers": {"TOTAL_WMH": 1},
    "alzheimer_markers": {"PTAU": 1, "ABETA42": -1, "ABETA": -1},
    "log_markers": ["TOTAL_WMH"],
    "head_size_column": "CEREBRUM_TCV",
    "head_size_markers": ["TOTAL_WMH"],
    "units": {"TOTAL_WMH": "mL", "PTAU": "pg/mL", "ABETA42": "pg/mL", "ABETA": "pg/mL"},
    "memory_column": "ADNI_MEM",
    "executive_column": "ADNI_EF",
    "stage_markers": {
        **dict.fromkeys(["Hippocampus", "Entorhinal", "Fusiform", "MidTemp", "FDG"], -1),
        **dict.fromkeys(["Ventricles", "AV45"], 1),
    },
    "outcomes": ["MMSE", "ADAS13", "CDRSB"],
    "event_column": "DX",
    "event_label": "Dementia",
}
_KNOWN = {"ADNI": ({"id_column": "RID"}, _ADNI_USUAL), "NACC": (nacc.SETTINGS, nacc.USUAL)}
_NEEDS_VISITS = ("outcomes", "event_column", "event_label", "death_column")
_FEWEST_VALUES = 5  # a usual column with fewer counts as empty


def open_cohort(
    path: Path,
    *,
    columns: Sequence[str],
    folder: Path = Path(),
    dates: Sequence[str] = (),
    **reading: Any,
) -> Cohort:
    """`columns` are analysed, and may be patterns. Other files are named from `folder`."""
    grid, study = open_download(path, columns, reading)
    return read_download(grid, study, columns, reading, dates, folder)


def open_download(
    path: Path, columns: Sequence[str], reading: Mapping[str, Any]
) -> tuple[Grid, str]:
    """The cells with a known study's codebook, and that study's name or ''."""
    if path.is_dir() or is_package(path):
        for name in reading.keys() & {"sheet", "header_row", "encoding", "decimal"}:
            raise InputError(f"`{name}` is for one file, and does not apply to ADNI's download.")
        codes = {fold(k): as_list(v) for k, v in reading.get("missing_codes", {}).items()}
        return assemble(path, codes), "ADNI"
    grid = open_grid(
        path, reading_settings(reading), columns, _nacc_columns(path, columns, reading)
    )
    if ADNIMERGE.fits(grid.cells):
        return as_visits(ADNIMERGE.respell(grid)), "ADNI"
    if {name.upper() for name in grid.cells} >= nacc.KEYS:
        return nacc.with_codebook(grid), "NACC"
    return grid, ""


def read_download(
    grid: Grid,
    study: str,
    columns: Sequence[str],
    reading: Mapping[str, Any],
    dates: Sequence[str] = (),
    folder: Path = Path(),
) -> Cohort:
    defaults, usual = _KNOWN.get(study, ({}, {}))
    if "time_column" in reading:
        defaults = {name: it for name, it in defaults.items() if name == "id_column"}
    named = set(map(fold, columns))
    layers = [name for layer in usual.get("layers", {}).values() for name in layer]
    checked = [name for name in layers if name in grid.cells and fold(name) not in named]
    how = reading_settings({**defaults, **reading})
    cohort = read_grid(grid, how, [*columns, *checked], dates, folder).unless_seen_once()
    return as_known(cohort, study) if study else cohort


def as_known(cohort: Cohort, study: str) -> Cohort:
    """With those of the study's usual settings that its columns allow."""
    counts = cohort.table.select_dtypes(["number", "category"]).count()
    enough = min(_FEWEST_VALUES, len(cohort.table))
    # NACC changed its tests in 2015, and a layer of both sets would sort people by their era.
    enough = max(enough, len(cohort.table) * 2 // 3 if study == "NACC" else 0)
    measured = {fold(name) for name, count in counts.items() if count >= enough}
    measured -= {"abeta"} if "abeta42" in measured else set()  # never two assays of one thing
    usual = {name: _pruned(value, measured) for name, value in _KNOWN[study][1].items()}
    usual |= {
        "control_label": _label(cohort.table, usual, study, "diagnosis_column", "control_label")
    }
    usual |= {"event_label": _label(cohort.visits, usual, study, "event_column", "event_label")}
    unusable = [*(_NEEDS_VISITS if cohort.visits is None else ())]
    unusable += [] if usual["event_label"] else ["event_column", "death_column"]
    unusable += (
        [] if usual["control_label"] else ["vascular_markers", "alzheimer_markers", "stage_markers"]
    )
    unusable += ["stage_markers"] if len(usual.get("stage_markers") or ()) < 3 else []
    notes = []
    if study == "ADNI" and (absent := [it for it in LAYER_COLUMNS if fold(it) not in measured]):
        notes.append(
            f"Of the first paper's {len(LAYER_COLUMNS)} attributes, these are not in the download "
            f"or could not be rebuilt from it: {', '.join(absent)}."
        )
    usual = {name: value for name, value in usual.items() if value and name not in unusable}
    return replace(cohort, study=study, usual=usual, notes=(*cohort.notes, *notes))


def _pruned(value: Any, measured: set[str]) -> Any:
    """A setting without the columns that are not `measured`."""
    if isinstance(value, str):
        return value if fold(value) in measured else None
    if isinstance(value, list):
        return [name for name in value if fold(name) in measured]
    if all(isinstance(layer, list) for layer in value.values()):
        return {name: kept for name, layer in value.items() if (kept := _pruned(layer, measured))}
    return {name: item for name, item in value.items() if fold(name) in measured}


def _label(
    table: pd.DataFrame | None, usual: Mapping[str, Any], study: str, column: str, setting: str
) -> str | None:
    """The usual label, if somebody has it."""
    label = _KNOWN[study][1][setting]
    names = [] if table is None else [it for it in table if fold(it) == fold(usual[column])]
    return label if table is not None and (table[names] == label).any(axis=None) else None


def _nacc_columns(
    path: Path, columns: Sequence[str], reading: Mapping[str, Any]
) -> Callable[[str], bool] | None:
    """NACC's file has over a thousand columns, so only the known and the named ones are read."""
    heading = "".join(first_lines(path)[:1]).upper()
    if not set(re.split(r'[,;|\t"]', heading)) >= nacc.KEYS:
        return None
    named = list(columns)
    for value in reading.values():
        named += [it for it in as_list(value) if isinstance(it, str) and it != "*"]
    return lambda name: nacc.is_known(name) or any(fits(name, it) for it in named)
