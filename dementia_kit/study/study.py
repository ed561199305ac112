"""A study: its settings, and the people and visits that they describe."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.reading.names import fold, match_names
from dementia_kit.stats.adjustment import Adjustment
from dementia_kit.stats.roles import guess_diagnosis, guess_site
from dementia_kit.study.settings import Settings


@dataclass(frozen=True)
class Study:
    """What `open_study` gives. Each setting is an attribute, as in `study.layers`."""

    settings: Settings = field(repr=False)  # with the source's usual ones filled in
    cohort: Cohort = field(repr=False)
    chosen: dict[str, Any] = field(repr=False)  # what the user set
    folder: Path = field(repr=False)  # from which the settings' files are given
    example: str = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        if name not in Settings.model_fields:
            raise AttributeError(f"A study has no setting or attribute '{name}'.")
        return getattr(self.settings, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *Settings.model_fields]

    @property
    def table(self) -> pd.DataFrame:
        """A row a person, as measured at baseline."""
        return self.cohort.table

    @property
    def visits(self) -> pd.DataFrame | None:
        """A row a visit, indexed by person, with `years` since baseline. None without visits."""
        return self.cohort.visits

    @property
    def is_example(self) -> bool:
        """Whether this is one of the kit's own cohorts, since no data was given."""
        return self.settings.data is None

    @cached_property
    def is_control(self) -> pd.Series | None:
        """True for each control. None if the study names none."""
        wanted, column = self.control_label, self.control_column or self.diagnosis_column
        if wanted in (None, []):
            return None
        if column is None:
            raise InputError("Set `diagnosis_column` or `control_column`, to say who is a control.")
        marks = self.table[column]
        labels = [wanted] if isinstance(wanted, str) else wanted
        return marks.isin(match_names(f"{column} label", labels, marks.dropna().unique()))

    @cached_property
    def diagnosis(self) -> pd.Series | None:
        """The `diagnosis_column`, or else a column so named."""
        return self._labels(self.diagnosis_column or guess_diagnosis(self.table))

    @cached_property
    def site(self) -> pd.Series | None:
        """The `site_column`, or else a column so named."""
        return self._labels(self.site_column or guess_site(self.table))

    def adjustment(self, columns: list[str]) -> Adjustment:
        """An unfitted `Adjustment` of these columns, for `adjust_for` and `site_column`.

        If the study sets neither, it changes nothing.
        """
        return Adjustment(
            columns, self.adjust_for or (), self.site_column, protect=self.diagnosis_column
        )

    def label(self, column: str, *, unit: bool = True) -> str:
        """A column as reports name it: its display name, and its unit in brackets."""
        name, units = (
            {fold(key): text for key, text in (given or {}).items()}.get(fold(column))
            for given in (self.display_names, self.units)
        )
        return f"{name or column} ({units})" if unit and units else name or column

    def changed(self, **settings: Any) -> "Study":
        """The same study with other settings, read again."""
        from dementia_kit.study.opening import open_with

        return open_with(self.chosen | settings, self.folder, self.example)

    def _labels(self, column: str | None) -> pd.Series | None:
        return None if column is None else self.table[column].astype("category")
