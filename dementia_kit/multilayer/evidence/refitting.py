"""Clustering other people as a model clustered its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from dementia_kit.errors import InputError
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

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
