"""The paper's Table 2: who is in the cohort, by group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dementia_kit.cohorts.bundled import published
from dementia_kit.cohorts.simulated_unm import UNM_SETTINGS
from dementia_kit.dichotomy.severity import SeverityScore
from dementia_kit.exhibits.dichotomy.inputs import CONTROLS, FEWEST_SHOWN, Study
from dementia_kit.reading.names import fold
from dementia_kit.report.wording import MISSING, number

ALL_PATIENTS = "All patients"
_MOST_CATEGORIES = 4
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

Row = tuple[str, pd.Series]  # a unit, and a cell for each group


def cohort_rows(study: Study, scores: Mapping[str, SeverityScore]) -> dict[str, Row]:
    settings, table = study.settings, study.table
    groups = {name: study.label == name for name in study.label.cat.categories}
    if len(groups) > 2:
        groups[ALL_PATIENTS] = ~study.is_control

    def by_group(values: pd.Series) -> dict[str, pd.Series]:
        return {name: values[rows].dropna() for name, rows in groups.items()}

    rows: dict[str, Row] = {}
    for name, score in scores.items():
        scored = by_group(pd.Series(score.score_samples(table), table.index))
        rows[f"People with {name}"] = "", pd.Series({k: f"{len(v):,}" for k, v in scored.items()})
    for name in (name for name in settings.columns if name not in settings.label_columns):
        if not pd.api.types.is_numeric_dtype(table[name]):
            rows[name] = _counted(by_group(table[name]))
            continue
        rows[name] = _measured(by_group(table[name]), settings.unit(name))
        if any(name in score.log for score in scores.values()):
            rows[f"log10 {name}"] = _measured(
                by_group(np.log10(table[name].replace(0, np.nan))), ""
            )
    return rows


def published_rows() -> dict[str, Row]:
    names = {"HC": CONTROLS, "Patients": ALL_PATIENTS}
    counts = published("caprihan_counts").set_index("group").rename(names).astype(str)
    means = published("caprihan_means").set_index("group").rename(names)
    rows = {
        "People with VDS": ("", counts["mri"]),
        "People with ADS": ("", counts["csf"]),
        "Sex": ("Female : Male", counts["women"] + " : " + counts["men"]),
    }
    for name, part in means.groupby("measure", sort=False):
        scale, unit = _scale(part["mean"], UNM_SETTINGS["units"].get(name, ""))
        cells = part["mean"].combine(part["sd"], lambda m, s, k=scale: f"{m / k:g} ({s / k:g})")
        rows[str(name)] = unit, cells
    rows["WMH"][1][["SIVD", "MX"]] += " †"
    return rows


def cohort_table(rows: Mapping[str, Row], paper: Mapping[str, Row] | None = None) -> pd.DataFrame:
    """A column for each group. Each row of `paper` goes under our row of the same name."""
    theirs = {fold(name): row for name, row in (paper or {}).items()}
    titled = []
    for name, (unit, cells) in rows.items():
        titled.append(cells.rename(_title(name, unit)))
        if fold(name) in theirs:
            their_unit, cells = theirs.pop(fold(name))
            titled.append(cells.rename(_title("↳ paper", their_unit * (their_unit != unit))))
    for name, (unit, cells) in (paper or {}).items():
        if fold(name) in theirs:
            titled.append(cells.rename(_title(f"{name}, paper", unit)))
    return pd.DataFrame(titled).rename_axis(index="Measure", columns=None)


def _title(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _measured(groups: Mapping[str, pd.Series], unit: str) -> Row:
    shown = {name: values for name, values in groups.items() if len(values) >= FEWEST_SHOWN}
    scale, unit = _scale(pd.Series([values.abs().mean() for values in shown.values()]), unit)
    cells = dict.fromkeys(groups, MISSING)
    for name, values in shown.items():
        mean, sd = values.mean() / scale, values.std() / scale
        size = max(abs(mean), sd)
        decimals = len(number(size, 2 if size < 1 else 3).partition(".")[2])
        cells[name] = f"{mean:z,.{decimals}f} ({sd:,.{decimals}f})".replace("-", "−")
    return unit, pd.Series(cells)


def _counted(groups: Mapping[str, pd.Series]) -> Row:
    sizes = pd.DataFrame({name: v.astype(str).value_counts() for name, v in groups.items()})
    sizes = sizes.fillna(0).astype(int).sort_index()
    if len(sizes) > _MOST_CATEGORIES:
        return "categories", (sizes > 0).sum().astype(str)
    cells = {name: " : ".join(f"{n:,}" for n in column) for name, column in sizes.items()}
    return " : ".join(sizes.index), pd.Series(cells)


def _scale(sizes: pd.Series, unit: str) -> tuple[float, str]:
    """A power of a thousand that keeps very large or small values short, and the unit with it."""
    largest = sizes.max()
    if not largest > 0 or 0.01 <= largest < 10_000:
        return 1.0, unit
    power = 3 * int(np.log10(largest) // 3)
    return 10.0**power, f"10{str(power).translate(_RAISED)} {unit}".strip()
