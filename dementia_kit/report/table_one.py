"""Who is in each group: the first table of a manuscript."""

import numpy as np
import pandas as pd

from dementia_kit.report import wording
from dementia_kit.report.privacy import SMALLEST_GROUP, pool_rare

_FIELDS = ["measured", "missing", "mean", "sd", "count", "share", "standardised_difference"]


def describe_groups(table: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """A row for each column, level and group. What too few people share is left blank.

    `at_least` bounds a count that is blank only because it would give a small one away.
    """
    parts: dict[tuple, pd.DataFrame] = {}
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
            levels = {"": _means(column.astype(float), groups)}
        else:
            levels = _counts(pool_rare(column), groups) or {"": pd.DataFrame()}
        by_group = column.notna().groupby(groups, observed=True)
        known = pd.DataFrame({"measured": by_group.sum(), "missing": by_group.size()})
        known["missing"] -= known["measured"]
        parts |= {(name, level): known.join(rows) for level, rows in levels.items()}
    summary = pd.concat(parts, names=["variable", "level", "group"])
    return summary.reindex(columns=[*_FIELDS, "at_least"])


def as_printed(summary: pd.DataFrame) -> pd.DataFrame:
    """A column for each group, with mean (SD) or count (%)."""
    rows = {}
    for (name, level), part in summary.groupby(level=["variable", "level"], sort=False):
        part = part.droplevel(["variable", "level"])
        sizes, spread = part["measured"] + part["missing"], part["sd"].min()
        cells = {
            f"{group} (n\xa0=\xa0{sizes[group]:,})": _cell(row, spread, is_level=level != "")
            for group, row in part.iterrows()
        }
        cells["Missing"] = f"{part['missing'].sum():,}"
        if len(part) > 1:
            difference = part["standardised_difference"].iloc[0]
            cells["Std. diff."] = (
                f"{difference:.2f}" if np.isfinite(difference) else wording.number(difference)
            )
        rows[f"{name}: {level}" if level else name] = cells
    return pd.DataFrame.from_dict(rows, orient="index")


def _means(column: pd.Series, groups: pd.Series) -> pd.DataFrame:
    by_group = column.groupby(groups, observed=True)
    rows = pd.DataFrame({"mean": by_group.mean(), "sd": by_group.std()})
    rows.loc[by_group.count() < SMALLEST_GROUP] = np.nan
    return rows.assign(standardised_difference=_largest_difference(rows["mean"], rows["sd"] ** 2))


def _counts(labels: pd.Series, groups: pd.Series) -> dict[str, pd.DataFrame]:
    counts = labels.groupby(groups, observed=True).value_counts().unstack().astype(float)
    if counts.empty:
        return {}
    totals = counts.sum(axis=1)
    is_small = (counts > 0) & (counts < SMALLEST_GROUP)
    # The total would give a lone small count away, so the largest is given only as a bound.
    is_largest = counts.rank(axis=1, method="first", ascending=False) == 1
    is_telling = is_largest.mul(is_small.sum(axis=1) == 1, axis=0) & ~is_small
    both = counts.add(counts.where(is_small, 0).sum(axis=1), axis=0)
    shown = counts.mask(is_small | is_telling)
    shown.loc[totals < SMALLEST_GROUP] = np.nan
    middle = SMALLEST_GROUP / 2  # stands for any small count in the standardised difference
    blurred = counts.mask(is_small, middle).mask(is_telling, both - middle)
    shares = blurred.div(totals.where(totals >= SMALLEST_GROUP), axis=0)
    return {
        f"{level:g}" if isinstance(level, float) else str(level): pd.DataFrame(
            {
                "count": shown[level],
                "share": shown[level] / totals,
                "at_least": (both[level] - SMALLEST_GROUP + 1).where(is_telling[level]),
                "standardised_difference": _largest_difference(share, share * (1 - share)),
            }
        )
        for level, share in shares.items()
    }


def _largest_difference(means: pd.Series, variances: pd.Series) -> float:
    """Over all pairs of groups: the gap between means, in the root of their mean variance."""
    first, second = np.triu_indices(len(means), 1)
    gaps = pd.Series(np.abs(means.to_numpy()[first] - means.to_numpy()[second]))
    return (gaps / np.sqrt((variances.to_numpy()[first] + variances.to_numpy()[second]) / 2)).max()


def _cell(row: pd.Series, spread: float, *, is_level: bool) -> str:
    """Means are rounded alike along a row, to two digits of its least `spread`."""
    if row["measured"] < SMALLEST_GROUP or (not is_level and np.isnan(row["mean"])):
        return wording.MISSING
    if not is_level:
        decimals = max(0, 1 - int(np.floor(np.log10(spread)))) if spread > 0 else 2
        return f"{row['mean']:z,.{decimals}f} ({row['sd']:,.{decimals}f})".replace("-", "−")
    if not np.isnan(row["count"]):
        return f"{row['count']:,.0f} ({wording.percent(row['share'])})"
    return f"< {SMALLEST_GROUP}" if np.isnan(row["at_least"]) else f"≥ {row['at_least']:,.0f}"
