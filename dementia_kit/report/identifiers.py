"""Keep identifiers out of the tables that a notebook shows, also in cells that a user added."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
from IPython import get_ipython

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.reading.names import fold


def private_columns(cohort: Cohort) -> set[Hashable]:
    """The ID, and the columns of names, patient numbers, dates and free text."""
    others = cohort.table.drop(columns=cohort.attributes).select_dtypes(exclude="bool")
    return {cohort.table.index.name, *others.columns[others.notna().any()]} - {None}


def without_identifiers(table: Any, id_columns: set[Hashable]) -> Any:
    """A data frame or series, less any index level or column that is named as an ID column is."""
    if isinstance(table, pd.Series):
        if table.name in id_columns:
            return pd.Series("hidden", index=range(len(table)), name=table.name)
    else:
        table = table.loc[:, [name not in id_columns for name in table.columns]]
        if table.columns.name in id_columns:
            table = table.set_axis(range(table.shape[1]), axis="columns")
    levels = [name for name in table.index.names if name in id_columns]
    return table.reset_index(levels, drop=True) if levels else table


def without_people(settings: dict[str, Any], private: set[Hashable]) -> dict[str, Any]:
    """Settings, less the values that they give for a private column, such as the IDs to keep."""
    folded = {fold(str(name)) for name in private}
    return {
        name: {key: "hidden" if fold(str(key)) in folded else it for key, it in value.items()}
        if isinstance(value, dict)
        else value
        for name, value in settings.items()
    }


def hide_in_outputs(id_columns: set[Hashable]) -> None:
    """From now on, `table.head()` shows row numbers. `id_columns` may be added to later."""
    if (shell := get_ipython()) is None:
        return
    formatters = shell.display_formatter.formatters
    formatters["text/html"].for_type(
        pd.DataFrame, lambda table: without_identifiers(table, id_columns)._repr_html_()
    )
    for kind in (pd.DataFrame, pd.Series):
        formatters["text/plain"].for_type(
            kind, lambda table, out, _: out.text(repr(without_identifiers(table, id_columns)))
        )
