"""ADNI's merged table, reduced to the cohort of Gamberger et al. 2016."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from dementia_kit.cohorts.adni_tables import AdniTable, keep_visits, one_row_each
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.reading.formats import Source
from dementia_kit.reading.names import fold

_VOLUMES = ["Ventricles", "Hippocampus", "WholeBrain", "Entorhinal", "Fusiform", "MidTemp", "ICV"]
_RAVLT = ["immediate", "learning", "forgetting", "perc_forgetting"]
_ECOG = ["Mem", "Lang", "Visspat", "Plan", "Organ", "Divatt", "Total"]
ADNI_LAYERS = {
    "biological": ["APOE4", "FDG", "AV45", *_VOLUMES],
    "clinical": [
        *["CDRSB", "ADAS13", "MMSE", "FAQ", "MOCA"],
        *[f"RAVLT_{score}" for score in _RAVLT],
        *[f"Ecog{rater}{domain}" for rater in ("Pt", "SP") for domain in _ECOG],
    ],
}
DEMOGRAPHICS = ["DX_bl", "AGE", "PTGENDER", "PTEDUCAT"]
_LAYER_COLUMNS = [*ADNI_LAYERS["biological"], *ADNI_LAYERS["clinical"]]
ADNIMERGE = AdniTable(
    "ADNIMERGE",
    keys=["RID", "VISCODE", "ORIGPROT", "DX_bl"],
    others=[*DEMOGRAPHICS, *_LAYER_COLUMNS, "ABETA", "TAU", "PTAU"],
)
_BASELINE = ["bl", "m0"]
_LABELS = {"DX_bl": ["CN", "SMC", "EMCI", "LMCI", "AD"], "PTGENDER": ["Female", "Male"]}


def read_adnimerge(path: Source) -> pd.DataFrame:
    """The baseline visits of people who joined in ADNI-GO or ADNI-2, indexed by RID."""
    return read_adnimerge_cohort(path).table


def read_adnimerge_cohort(path: Source) -> Cohort:
    """As `read_adnimerge`, with who was left out. `path` may be a folder that holds the file."""
    return read_baseline(path, [*DEMOGRAPHICS, *_LAYER_COLUMNS], phases=["ADNIGO", "ADNI2"])


def is_adnimerge(path: Source) -> bool:
    """Whether `path` is an ADNIMERGE table, or a folder that holds one."""
    if isinstance(path, str | Path) and Path(path).suffix.lower() in (".csv", ".tsv", ".txt"):
        return ADNIMERGE.heads(Path(path).expanduser())
    try:
        ADNIMERGE.open(_locate(path))
    except InputError:
        return False
    return True


def read_baseline(path: Source, needed: Sequence[str], phases: Sequence[str] = ()) -> Cohort:
    """A baseline row for each person who joined in one of the `phases` (by default, in any)."""
    grid = ADNIMERGE.open(_locate(path))
    keep_visits(grid, "VISCODE", _BASELINE)
    if phases:
        joined = grid.text("ORIGPROT").str.upper().str.replace(r"\W", "", regex=True)
        grid.keep(joined.isin(phases), f"joined in a phase other than {' or '.join(phases)}")
    if grid.cells.empty:
        raise InputError(
            f"'{grid.file.name}' has no baseline visit (VISCODE bl)"
            + (f" of anyone whose ORIGPROT is {' or '.join(phases)}." if phases else ".")
        )
    for name, labels in _LABELS.items():
        if name in grid.cells:
            usual = {fold(label): label for label in labels}
            grid.cells[name] = [usual.get(fold(cell), cell) for cell in grid.cells[name]]
    return one_row_each(grid, "VISCODE", _BASELINE, needed, set(ADNIMERGE.others) - set(_LABELS))


def _locate(path: Source) -> Source:
    if not isinstance(path, str | Path) or not Path(path).expanduser().is_dir():
        return path
    found = ADNIMERGE.find(path)
    if found is None:
        raise InputError(
            "The folder holds no ADNIMERGE table: no CSV file in it has the columns "
            f"{', '.join(ADNIMERGE.keys)}. Unzip the download first if it is a ZIP file."
        )
    return found
