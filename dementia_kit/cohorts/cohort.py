"""A table of people, with the account of how it was read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from dementia_kit.reading.identifiers import identifying_columns

# Columns that travel with the rows until the cohort is made.
PERSON = "<person>"
TIME = "<time>"  # in years from any origin
YEARS = "<years>"  # since the baseline, where the file itself says which visit that is


@dataclass(frozen=True)
class Cohort:
    """Only `table` and `visits` hold identifiers; every other field may be shown in a report."""

    table: pd.DataFrame = field(repr=False)  # a row per person, indexed by ID
    name: str  # the file's name without its folders, or the title of bundled data
    sha256: str
    simulated: bool = False
    credit: str = ""  # citation and licence of bundled data
    left_out: dict[str, int] = field(default_factory=dict)  # rows, by reason
    censored: dict[str, int] = field(default_factory=dict)  # cells such as "<8", by column
    notes: tuple[str, ...] = ()  # what the reader decided or doubts, a sentence each
    options: dict[str, Any] = field(default_factory=dict)  # to read a second file the same way
    visits: pd.DataFrame | None = field(default=None, repr=False)  # a row per visit, with `years`
    study: str = ""  # the known study that the files are from, such as "ADNI"
    usual: dict[str, Any] = field(default_factory=dict)  # settings that suit such data

    @cached_property
    def attributes(self) -> list[str]:
        """The columns that could be analysed: not empty, and not identifiers, dates or notes."""
        typed = self.table.select_dtypes(["number", "category"])
        private = identifying_columns(typed).keys() - set(self.options.get("numbers", ()))
        return [name for name in typed.columns[typed.notna().any()] if name not in private]

    def unless_seen_once(self) -> "Cohort":
        """Without `visits`, if nobody has a second one."""
        is_followed = self.visits is not None and len(self.visits) > len(self.table)
        return self if is_followed else replace(self, visits=None)

    def options_for(self, columns: Iterable[str]) -> dict[str, Any]:
        """What a model of `columns` keeps in order to read new people's files: plain JSON."""
        used = self.table.filter(list(columns))
        nominal = used.select_dtypes("category")
        labels = {name: list(column.cat.categories) for name, column in nominal.items()}
        return self.options | {
            "labels": labels,
            "ranked": [name for name, column in nominal.items() if column.cat.ordered],
            "numbers": list(used.select_dtypes("number")),
        }
