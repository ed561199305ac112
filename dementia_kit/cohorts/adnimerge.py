"""ADNI's names and codes, and its merged table."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from dementia_kit.cohorts.adni_tables import AdniTable, missing_codes_of, roster_ids, visit_codes
from dementia_kit.cohorts.cohort import YEARS, Cohort
from dementia_kit.cohorts.parts import reading_settings
from dementia_kit.cohorts.people import read_grid
from dementia_kit.cohorts.times import read_times, years_in_label
from dementia_kit.errors import InputError
from dementia_kit.reading.columns import Column
from dementia_kit.reading.file import Entry
from dementia_kit.reading.formats import Source
from dementia_kit.reading.layout import Grid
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
LAYER_COLUMNS = [*ADNI_LAYERS["biological"], *ADNI_LAYERS["clinical"]]
_MEASURES = [*LAYER_COLUMNS, "AGE", "PTEDUCAT", "ABETA", "TAU", "PTAU"]
_LABELS = {
    "DX_bl": ["CN", "SMC", "EMCI", "LMCI", "MCI", "AD"],
    "DX": ["CN", "MCI", "Dementia"],
    "PTGENDER": ["Female", "Male"],
    "ORIGPROT": ["ADNI1", "ADNIGO", "ADNI2", "ADNI3", "ADNI4"],
}
ADNIMERGE = AdniTable(
    "ADNIMERGE",
    keys=["RID", "VISCODE", "ORIGPROT", "DX_bl"],
    others=[*_MEASURES, *_LABELS, "VISCODE2", "EXAMDATE", "Years_bl"],
)
_PAPERS_PHASES = ["ADNIGO", "ADNI2"]


def read_adnimerge(path: Source) -> pd.DataFrame:
    """The baseline visits of people who joined in ADNI-GO or ADNI-2, indexed by RID.

    Parameters
    ----------
    path : ADNIMERGE, or a folder that holds it.

    Examples
    --------
    >>> table = read_adnimerge("ADNIMERGE_20Sep2024.csv")
    """
    return read_adnimerge_cohort(path).table


def read_adnimerge_cohort(path: Source) -> Cohort:
    """As `read_adnimerge`, with who was left out."""
    if isinstance(path, str | Path) and Path(path).expanduser().is_dir():
        path = ADNIMERGE.require(Path(path).expanduser())
    grid = as_visits(ADNIMERGE.open(path))
    phases = [phase for phase in _PAPERS_PHASES if phase in set(grid.cells["ORIGPROT"].dropna())]
    if not phases:
        raise InputError(
            f"'{grid.file.name}' has no baseline visit of anyone whose ORIGPROT is ADNIGO or ADNI2."
        )
    how = reading_settings({"id_column": "RID", "keep": {"ORIGPROT": phases}})
    checked = [name for name in [*LAYER_COLUMNS, "AGE", "PTEDUCAT"] if name in grid.cells]
    return read_grid(grid, how, checked).unless_seen_once()


def as_visits(grid: Grid) -> Grid:
    """A table in ADNIMERGE's layout, with its codebook and each visit's years since baseline."""
    grid.cells["RID"] = roster_ids(grid)
    for name, labels in _LABELS.items():
        if name in grid.cells:
            usual = {fold(label): label for label in labels}
            cells = grid.cells[name].astype(object)
            spelt = {
                it: usual.get(re.sub(r"\W", "", fold(it)), it) for it in cells.dropna().unique()
            }
            grid.cells[name] = cells.map(spelt).astype(object)
    for name in grid.cells:
        column, codes = Column(grid.cells[name]), missing_codes_of(name)
        is_signed = not np.isin(column.values[column.values < 0], codes).all()
        if name in _MEASURES:
            grid.codebook[name] = Entry(level="scale", codes=codes)
        elif name not in grid.codebook:  # an unknown column is signed if it has other negatives
            grid.codebook[name] = Entry(codes=[] if is_signed else codes)

    codes = visit_codes(grid)
    is_baseline = codes == "bl"
    if not is_baseline.any():
        raise InputError(f"'{grid.file.name}' has no baseline visit (VISCODE bl).")
    years = _years(grid, codes, is_baseline)
    grid.cells[YEARS] = years.where(years > 0).mask(is_baseline, 0.0)
    people = grid.cells["RID"]
    grid.keep(people.isin(people[is_baseline]), "a person with no baseline visit")
    grid.keep(grid.cells[YEARS].notna(), "a visit before the baseline, or at no known time")
    keep_fullest(grid, ["RID", YEARS], [name for name in _MEASURES if name in grid.cells])
    grid.cells = grid.cells.sort_values(["RID", YEARS])
    return grid


def keep_fullest(grid: Grid, keys: list[str], values: list[str], rank: object = 0) -> None:
    """Of rows with the same keys: the fullest, then the lowest in rank, then the last."""
    n_unknown = sum(Column(grid.cells[it], missing_codes_of(it)).is_unknown for it in values)
    order = grid.cells[keys].assign(unknown=n_unknown, rank=rank)[::-1]
    is_second = order.sort_values(["unknown", "rank"], kind="stable").duplicated(keys)
    grid.keep(~is_second[grid.cells.index], "a second row for the same visit")


def _years(grid: Grid, codes: pd.Series, is_baseline: pd.Series) -> pd.Series:
    """ADNI's own count of years, or else that of the dates, or else the visit's planned month."""
    years = pd.Series(np.nan, grid.cells.index)
    if "Years_bl" in grid.cells:
        years[:] = Column(grid.cells["Years_bl"]).values
    if "EXAMDATE" in grid.cells and years[~is_baseline].isna().any():
        with suppress(InputError):  # dates that a spreadsheet has made ambiguous
            times = read_times(Column(grid.cells["EXAMDATE"], [-1, -4]).text()).values
            start = times.where(is_baseline).groupby(grid.cells["RID"]).transform("min")
            years = years.fillna(times - start)
    return years.fillna(codes.map({code: years_in_label(code) for code in codes.unique()}))
