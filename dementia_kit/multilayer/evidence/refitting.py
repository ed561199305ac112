"""Clustering other people as a model clustered its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from dementia_kit.errors import InputError
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

LEVEL = 0.05
_FEWEST_NULLS = round(1 / LEVEL) - 1
_MOST_REFITS = 10_000
MOST_PEOPLE = 3000  # in any one refit, so that the cost of resampling stops growing


@dataclass(frozen=True)
class Refitter:
    blank: MultiLayerClustering
    workers: Workers
    scheduler: str | None

    @classmethod
    def like(cls, model: MultiLayerClustering, scheduler: str | None) -> Self:
        blank = clone(model).set_params(layers=model.layers_, n_jobs=1, show_progress=False)
        return cls(blank, Workers(model.n_jobs or 1, model.show_progress), scheduler)

    def run(self, refits: Sequence[Callable[[], Any]], task: str) -> list[Any]:
        return run_refits(refits, self.workers, self.scheduler, task)

    def recluster(
        self, people: pd.DataFrame, rng: np.random.Generator
    ) -> MultiLayerClustering | None:
        """A fit with fresh rules, or None if these people differ on too little of a layer."""
        known = set(people.columns[people.notna().any()])
        named = self.blank.layers or {}
        layers = {name: [c for c in columns if c in known] for name, columns in named.items()}
        model = clone(self.blank).set_params(layers=layers, random_state=int(rng.integers(2**31)))
        try:
            return model.fit(people)
        except InputError:
            return None


def require_settings(seed: int, **counts: int) -> None:
    for name, n_refits in counts.items():
        if not (isinstance(n_refits, Integral) and 0 <= n_refits <= _MOST_REFITS):
            raise InputError(f"`{name}` must be a whole number from 0 to {_MOST_REFITS:,}.")
    if 0 < (n_nulls := counts["n_nulls"]) < _FEWEST_NULLS:
        raise InputError(
            f"With {n_nulls} null cohorts no p-value can reach {LEVEL}. Set `n_nulls` to "
            f"{_FEWEST_NULLS} or more, or to 0 to leave the test out."
        )
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError("The seed (`random_state`) must be a whole number, 0 or more.")
