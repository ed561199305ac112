"""An adjustment and the model that follows it, fitted, saved and used as one."""

from inspect import signature
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator

from dementia_kit.stats.ranges import Ranges
from dementia_kit.storage import Savable


class Adjusted(Savable, BaseEstimator):
    """A model that takes people as measured, and adjusts them first.

    Parameters
    ----------
    adjustment : an `Adjustment`.
    model : any estimator of the kit. If both are fitted already, so is this.

    Examples
    --------
    >>> both = Adjusted(Adjustment(columns, ["Age"], "Site"), MultiLayerClustering(layers))
    >>> both.fit(table, is_control).score_people(new_people)
    """

    def __init__(self, adjustment: Any, model: Any) -> None:
        self.adjustment = adjustment
        self.model = model
        self._take_over()

    def fit(self, table: pd.DataFrame, is_control: Any = None) -> Self:
        """Fit both parts, so that resampling refits the adjustment too."""
        adjusted = self.adjustment.fit(table, is_control).transform(table)
        takes_controls = "is_control" in signature(self.model.fit).parameters
        self.model.fit(adjusted, **({"is_control": is_control} if takes_controls else {}))
        self._take_over()
        return self

    def predict(self, table: pd.DataFrame) -> Any:
        return self.model.predict(self.adjustment.transform(table))

    def input_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.model.input_columns(), *self.adjustment.input_columns()]))

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.model._score_people(self.adjustment.transform(table))

    def _take_over(self) -> None:
        """New people are checked as measured, so the adjustment's ranges prevail."""
        ranges = [part.ranges_.by_column for part in (self.model, self.adjustment) if part.ranges_]
        self.ranges_ = Ranges({name: it for part in ranges for name, it in part.items()})
        self.verdicts_ = self.model.verdicts_

    def _to_state(self) -> dict[str, Any]:
        parts = {"adjustment": self.adjustment, "model": self.model}
        return {"parts": {role: [part._kind(), part._to_state()] for role, part in parts.items()}}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state["parts"])
