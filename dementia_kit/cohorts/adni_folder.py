"""Assemble ADNI's visits from a download: CSV tables, or the R package ADNIMERGE2."""

import hashlib
import io
import re
import tarfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dementia_kit.cohorts import adni_sources as sources
from dementia_kit.cohorts.adni_sources import Recipe
from dementia_kit.cohorts.adni_tables import missing_codes_of, roster_ids, visit_codes
from dementia_kit.cohorts.adnimerge import ADNIMERGE, as_visits, keep_fullest
from dementia_kit.cohorts.cohort import YEARS, Cohort
from dementia_kit.cohorts.joining import blaming
from dementia_kit.cohorts.parts import reading_settings
from dementia_kit.cohorts.people import read_grid
from dementia_kit.cohorts.times import years_in_label
from dementia_kit.errors import InputError
from dementia_kit.reading.columns import Column
from dementia_kit.reading.file import MAX_MEGABYTES, Entry, File, refuse_above
from dementia_kit.reading.formats import Source, open_file
from dementia_kit.reading.layout import Grid, find_table
from dementia_kit.reading.names import fold, tidy_all

Codes = dict[str, list[object]]  # the user's missing codes, by folded name

_VISIT = ["RID", "visit"]
_AS_BASELINE = ["bl", "scmri", "sc"]  # the baseline MRI, MMSE and CDR are filed under screening
_FIRST_RIDS = {"ADNI1": 0, "ADNIGO": 2000, "ADNI2": 3000, "ADNI3": 6000, "ADNI4": 10_000}
_DIAGNOSES = {"1": "CN", "2": "MCI", "3": "Dementia"}
_SEXES = {"1": "Male", "2": "Female"}


def read_adni_folder(folder: str | Path) -> Cohort:
    """Everyone who has a baseline WMH volume or CSF result, indexed by RID.

    Parameters
    ----------
    folder : ADNI's download.

    Examples
    --------
    >>> read_adni_folder("adni-download").table
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"'{folder.name}' is not a folder. Give the folder of ADNI's tables.")
    for recipe in (sources.WMH, sources.CSF) if not _package_in(folder) else ():
        recipe.table.require(folder)
    cohort = read_grid(assemble(folder, {}), reading_settings({"id_column": "RID"}), [])
    table = cohort.table.dropna(
        how="all", subset=cohort.table.filter(["TOTAL_WMH", "PTAU", "ABETA42"]).columns
    )
    lost = Counter({"neither WMH nor CSF at baseline": len(cohort.table) - len(table)})
    visits = None if cohort.visits is None else cohort.visits.loc[table.index]
    return replace(
        cohort, table=table, visits=visits, left_out=dict(Counter(cohort.left_out) + lost)
    )


def is_package(path: Path) -> bool:
    return path.name.lower().endswith((".tar.gz", ".tgz", ".tar"))


def assemble(path: Path, codes: Codes) -> Grid:
    """The visits in ADNIMERGE's layout, from a folder or from the package's archive."""
    merged = ADNIMERGE.find(path) if path.is_dir() else None
    found = _find(
        path, [*([] if merged else sources.IN_PLACE_OF_ADNIMERGE), *sources.BESIDE_ADNIMERGE]
    )
    opened = {name: find_table(open_file(source)) for name, (_, source) in found.items()}
    grids = {
        name: found[name][0].table.respell(grid)
        for name, grid in opened.items()
        if found[name][0].table.fits(grid.cells)
    }
    if not merged and sources.DIAGNOSIS.name not in grids:
        raise InputError(
            f"'{path.name}' holds neither ADNIMERGE nor ADNI's DXSUM table. Unzip ADNI's download "
            "into it, or for another study give the data file itself."
        )
    versions = [it.name for it in sources.VOLUMES if it.name in grids]
    for name in sorted(versions, key=lambda it: -grids[it].cells["RID"].nunique())[1:]:
        del grids[name]
    grid = as_visits(ADNIMERGE.open(merged)) if merged else _roster(grids)
    files = [grid.file, *(it.file for it in grids.values())]
    cells = grid.cells.assign(visit=visit_codes(grid))
    people = cells["RID"].unique()
    grid.notes.append(
        f"{grid.file.name} gave the baseline of {len(people):,} people, from every phase."
    )
    for name, part in grids.items():
        with blaming(part.file.name):
            values = _values(part, found[name][0], people, codes)
        keys = [key for key in _VISIT if key in values]
        cells = cells.drop(columns=values.columns.difference(keys), errors="ignore")
        cells = cells.join(values.set_index(keys), on=keys)
        grid.notes.append(_account(part, values, len(people)))
        for column in values.columns.drop(keys):
            grid.codebook[column] = Entry(codes=missing_codes_of(column))
        if "SIMULATED" in part.cells:
            cells["SIMULATED"] = 1.0
    grid.cells = cells.drop(columns="visit")
    sha256 = hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()
    grid.file = File("ADNI's tables", sha256, separator=",")
    return grid if merged else _with_demographics(grid)


def _package_in(folder: Path) -> Path | None:
    return max((it for it in folder.glob("ADNIMERGE2*") if is_package(it)), default=None)


def _find(path: Path, recipes: list[Recipe]) -> dict[str, tuple[Recipe, Source]]:
    """A table in the folder goes before that of a package beside it."""
    found: dict[str, tuple[Recipe, Source]] = {}
    if package := _package_in(path) if path.is_dir() else path:
        try:
            with tarfile.open(package) as archive:
                for member in archive:
                    name = Path(member.name).name
                    for recipe in (it for it in recipes if it.table.is_in_package(name)):
                        refuse_above(name, member.size / 1e6, MAX_MEGABYTES, "MB")
                        if member.isfile() and (file := archive.extractfile(member)):
                            buffer = io.BytesIO(file.read())
                            buffer.name, found[recipe.name] = name, (recipe, buffer)
        except (tarfile.TarError, EOFError, OSError) as error:
            raise InputError(f"'{package.name}' cannot be opened. Download it again.") from error
    if path.is_dir():
        found |= {it.name: (it, table) for it in recipes if (table := it.table.find(path))}
    return {recipe.name: found[recipe.name] for recipe in recipes if recipe.name in found}


def _roster(grids: dict[str, Grid]) -> Grid:
    """Every visit in any table, of the people who were diagnosed and came to a baseline visit."""
    seen = []
    for grid in grids.values():
        dates = [
            Column(grid.cells[it], [-1, -4]).text() for it in sources.DATES if it in grid.cells
        ]
        when = dates[0].astype(object) if dates else None
        seen.append(
            pd.DataFrame({"RID": roster_ids(grid), "VISCODE": visit_codes(grid), "EXAMDATE": when})
        )
    visits = pd.concat(seen).groupby(["RID", "VISCODE"], as_index=False).first()
    planned = [code for code in visits["VISCODE"].unique() if years_in_label(code) >= 0]
    visits = visits[visits["VISCODE"].isin(planned) & visits["RID"].isin(seen[0]["RID"])]
    grid = Grid(grids[sources.DIAGNOSIS.name].file, visits)
    unseen = seen[0]["RID"].nunique() - visits["RID"].nunique()
    grid.left_out["a person with no baseline visit"] += unseen
    return as_visits(grid)


def _values(grid: Grid, recipe: Recipe, people: np.ndarray, codes: Codes) -> pd.DataFrame:
    """The recipe's columns, with a row a visit, or a row a person if they do not change."""
    visits = visit_codes(grid)
    rank = visits.map({code: place for place, code in enumerate(_AS_BASELINE)})
    grid.cells = grid.cells.assign(RID=roster_ids(grid), visit=visits.mask(rank.notna(), "bl"))
    for name in filter(grid.cells.__contains__, sources.QUALITY):
        grid.keep(~grid.text(name).str.contains("bad|fail", case=False), "a failed scan")
    for name, pattern in recipe.only.items():
        grid.keep(grid.text(name).str.fullmatch(pattern, case=False), f"another {name}")
    grid.keep(grid.cells["RID"].isin(people), "a person with no baseline visit")
    copied = {new: own for new, own in recipe.copied.items() if own in grid.cells}
    if "COMMENT" in grid.cells:
        _fill_limits(grid, list(copied.values()))

    def column(own: str, new: str = "") -> Column:
        listed = [code for name in ("*", own, new) for code in codes.get(fold(name), ())]
        return Column(grid.cells[own], [*missing_codes_of(own), *listed])

    if recipe in (sources.DEMOGRAPHICS, sources.GENOTYPE):
        cells = pd.DataFrame({new: column(own).text() for new, own in copied.items()})
        return cells.groupby(grid.cells["RID"]).first().reset_index()
    keys = [*_VISIT, "ROINAME"] if recipe is sources.FDG else _VISIT
    measured = [
        name for name in dict.fromkeys([*copied.values(), *recipe.inputs]) if name in grid.cells
    ]
    keep_fullest(grid, keys, measured, rank[grid.cells.index])
    if recipe is sources.DIAGNOSIS:
        return grid.cells[_VISIT].assign(DX=column("DIAGNOSIS").text().replace(_DIAGNOSES))
    names = {own: new for new, own in copied.items()}
    numbers = {it: column(it, names.get(it, "")).numbers(None, {"."}) for it in measured}
    table = pd.DataFrame(numbers, grid.cells.index).reindex(columns=[*{*measured, *recipe.inputs}])
    if recipe is sources.FDG:
        regions = grid.text("ROINAME").str.lower()
        means = (
            table["MEAN"].groupby([*(grid.cells[it] for it in _VISIT), regions]).first().unstack()
        )
        means = means.reindex(columns=["metaroi", "top50ponsvermis"])
        return (means["metaroi"] / means["top50ponsvermis"]).rename("FDG").reset_index()
    computed = {name: formula(table) for name, formula in recipe.computed.items()}
    # Cells are copied as written, so that those beyond an assay's range are still counted.
    cells = {new: grid.cells[own].mask(table[own].isna()) for new, own in copied.items()}
    return grid.cells[_VISIT].assign(**cells, **computed)


def _fill_limits(grid: Grid, values: list[str]) -> None:
    """A result beyond the assay's range may be left empty, with 'PTau<8' as the comment."""
    for name in values:
        pattern = rf"\b{name} ?([<>] ?\d+(?:\.\d+)?)"
        limits = grid.text("COMMENT").astype(object).str.extract(pattern, re.I, expand=False)
        is_hidden = limits.notna() & Column(grid.cells[name], [-1, -4]).is_unknown
        if is_hidden.any():
            grid.cells[name] = grid.cells[name].astype(object).mask(is_hidden, limits)


def _account(grid: Grid, values: pd.DataFrame, n_people: int) -> str:
    at_baseline = values[values["visit"] == "bl"] if "visit" in values else values
    n_joined = at_baseline.drop(columns=_VISIT, errors="ignore").notna().any(axis=1).sum()
    reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in grid.left_out.items())
    return (
        f"{grid.file.name} has baseline values for {n_joined:,} of them and none for "
        f"{n_people - n_joined:,}." + (f" Its rows left out: {reasons}." if reasons else "")
    )


def _with_demographics(grid: Grid) -> Grid:
    """The columns that ADNIMERGE derives. Dates of birth give the age, and go no further."""
    used = ["PTDOB", "PTDOBYY", "GENOTYPE"]
    text = grid.cells.reindex(columns=[*used, "PTGENDER", "EXAMDATE", "DX"]).apply(tidy_all)
    text, people, is_baseline = text.astype(object), grid.cells["RID"], grid.cells[YEARS] == 0

    def at_baseline(values: pd.Series) -> pd.Series:
        return values.where(is_baseline).groupby(people).transform("first")

    def year(cells: pd.Series, month_pattern: str) -> pd.Series:
        """As a fraction. An unknown month is the middle of the year."""
        month = cells.str.extract(month_pattern, expand=False).astype(float).fillna(6.5)
        return cells.str.extract(r"(\d{4})", expand=False).astype(float) + month / 12

    born = year(text["PTDOB"] + " " + text["PTDOBYY"], r"^(\d\d?)/\d{4}")
    alleles = text["GENOTYPE"].where(text["GENOTYPE"].str.fullmatch(r"\D?[234]\W?\D?[234]"))
    grid.cells = grid.cells.drop(columns=used, errors="ignore").assign(
        ORIGPROT=pd.cut(
            people, [*_FIRST_RIDS.values(), np.inf], right=False, labels=list(_FIRST_RIDS)
        ).astype(object),
        DX_bl=at_baseline(text["DX"].replace({"Dementia": "AD", "": None})),
        AGE=at_baseline(year(text["EXAMDATE"], r"^\d{4}-(\d\d)") - born).round(1),
        PTGENDER=text["PTGENDER"].replace(_SEXES | {"": None}),
        APOE4=alleles.map(lambda pair: pair.count("4"), na_action="ignore").astype(float),
    )
    grid.codebook |= {name: Entry(codes=[]) for name in ("AGE", "APOE4")}
    return grid
