"""Join the ADNI tables that the double dichotomy needs, at each person's baseline."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts.adni_tables import AdniTable, keep_visits, one_row_each, roster_ids
from dementia_kit.cohorts.adnimerge import ADNIMERGE, DEMOGRAPHICS, read_baseline
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.reading.layout import Grid

# The parameters of the two dichotomy notebooks that suit `read_adni_folder`. ADNI has no PSMD,
# and measured Aβ40 for only some baselines, so Aβ42 stands in for the ratio, for everyone.
ADNI_SETTINGS: dict[str, Any] = {
    "vascular_markers": {"TOTAL_WMH": 1},
    "alzheimer_markers": {"PTAU": 1, "ABETA42": -1},
    "control_column": "DX_bl",
    "control_label": "CN",
    "log_markers": ["TOTAL_WMH"],
    "head_size_column": "CEREBRUM_TCV",
    "head_size_markers": ["TOTAL_WMH"],
    "units": {"TOTAL_WMH": "mL", "PTAU": "pg/mL", "ABETA42": "pg/mL"},
    "memory_column": "ADNI_MEM",
    "executive_column": "ADNI_EF",
    "covariates": ["AGE", "PTGENDER", "PTEDUCAT"],
}

_VISIT = ["RID", "VISCODE2"]
_BASELINE = ["bl", "m0", "scmri", "sc"]  # the baseline MRI is filed under screening
_WMH = AdniTable("UCD_WMH", [*_VISIT, "TOTAL_WMH", "CEREBRUM_TCV"], ["STATUS"])
_CSF = AdniTable("UPENNBIOMK_ROCHE_ELECSYS", [*_VISIT, "ABETA42", "PTAU"], ["ABETA40", "COMMENT"])
_COGNITION = AdniTable("UWNPSYCHSUM", [*_VISIT, "ADNI_MEM", "ADNI_EF"])


def find_adni_tables(folder: str | Path) -> dict[str, Path]:
    """Those of the four tables that `folder` holds, recognised by their columns."""
    kinds = {"adnimerge": ADNIMERGE, "wmh": _WMH, "csf": _CSF, "cognition": _COGNITION}
    return {name: path for name, kind in kinds.items() if (path := kind.find(folder))}


def read_adni_folder(folder: str | Path) -> Cohort:
    """Everyone in ADNIMERGE who has a baseline WMH volume or CSF result, indexed by RID."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"'{folder.name}' is not a folder. Give the folder of ADNI's tables.")
    base = read_baseline(folder, DEMOGRAPHICS)
    table = base.table.filter(DEMOGRAPHICS)
    sources = [base]
    notes = [f"{base.name} gave the baseline of {len(table):,} people, from every phase of ADNI."]
    for kind, values in [
        (_WMH, ["TOTAL_WMH", "CEREBRUM_TCV"]),
        (_CSF, ["PTAU", "ABETA42", "ABETA40"]),
        (_COGNITION, ["ADNI_MEM", "ADNI_EF"]),
    ]:
        if path := kind.find(folder):
            part, account = _read_part(kind.open(path), values, base.table.index)
            table = table.join(part.table.reindex(columns=values))
            sources.append(part)
            notes.append(account)
        elif kind is _COGNITION:
            notes.append(f"The folder has no {kind.name} table, so there are no cognitive scores.")
        else:
            raise InputError(
                f"The folder holds no {kind.name} table: no CSV file in it has the columns "
                f"{', '.join(kind.keys)}. Download it from ADNI into the same folder."
            )

    table["ABETA_RATIO"] = table["ABETA42"] / table["ABETA40"].where(table["ABETA40"] > 0)
    notes.append(
        f"ABETA_RATIO, which is Aβ42 over Aβ40, is known for {table['ABETA_RATIO'].count():,} of "
        f"the {table['ABETA42'].count():,} people with ABETA42. Neither fills a gap in the other."
    )
    has_marker = table[["TOTAL_WMH", "PTAU", "ABETA42"]].notna().any(axis=1)
    lost = Counter({"neither WMH nor CSF at baseline": int((~has_marker).sum())})
    return Cohort(
        table[has_marker],
        name="ADNI baseline tables",
        sha256=hashlib.sha256("".join(part.sha256 for part in sources).encode()).hexdigest(),
        simulated=any(part.simulated for part in sources),
        left_out=dict(Counter(base.left_out) + lost),
        censored={name: n for part in sources[1:] for name, n in part.censored.items()},
        notes=tuple(notes),
        options={"adni": "folder"},
    )


def _read_part(grid: Grid, values: Sequence[str], people: pd.Index) -> tuple[Cohort, str]:
    """One table's baseline values for `people`, and a note on who was lost in the join."""
    keep_visits(grid, "VISCODE2", _BASELINE)
    if "STATUS" in grid.cells:
        grid.keep(~grid.text("STATUS").str.contains("bad|fail", case=False), "a failed scan")
    if "COMMENT" in grid.cells:
        _fill_limits(grid, values)
    grid.keep(roster_ids(grid).isin(people), "no baseline in ADNIMERGE")
    if grid.cells.empty:
        raise InputError(f"'{grid.file.name}' has no usable baseline row of anyone in ADNIMERGE.")
    grid.cells = grid.cells.filter([*_VISIT, *values, "SIMULATED"])
    part = one_row_each(grid, "VISCODE2", _BASELINE, values, numbers=values)
    n_joined = int(part.table.filter(values).notna().any(axis=1).sum())
    reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in part.left_out.items())
    return part, (
        f"{part.name} has baseline values for {n_joined:,} of them and none for "
        f"{len(people) - n_joined:,}." + (f" Its rows left out: {reasons}." if reasons else "")
    )


def _fill_limits(grid: Grid, values: Sequence[str]) -> None:
    """A result beyond the assay's range may be left empty, with 'PTau<8' as the comment."""
    for name in grid.cells.filter(values):
        pattern = rf"\b{name} ?([<>] ?\d+(?:\.\d+)?)"
        limits = grid.text("COMMENT").str.extract(pattern, re.IGNORECASE, expand=False)
        is_hidden = limits.notna() & grid.text(name).isin(["", "NA", "-4", "-1"])
        grid.cells.loc[is_hidden, name] = limits[is_hidden]
