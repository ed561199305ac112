"""Refined models saved in format 1, which binned each value and had normal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dementia_kit.multilayer.refined.mixture import Mixture

_LEAST_UNIQUENESS = 0.03


@dataclass(frozen=True)
class BinnedScale:
    """A row per attribute with an order, and a column per code."""

    values: np.ndarray
    blur: np.ndarray

    def apply(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = np.arange(len(codes))[:, None], np.nan_to_num(codes).astype(int)
        return np.where(np.isnan(codes), np.nan, self.values[cells]), self.blur[cells]


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    """The same model in today's fields. Its components shared one matrix of correlations."""
    old = {name: np.array(rows, float) for name, rows in state["mixture"].items()}
    loadings, spreads = old.pop("loadings"), old.pop("spreads")
    loadings = loadings if len(loadings) else np.zeros((0, 0))
    uniqueness = (1 - (loadings**2).sum(axis=1)).clip(_LEAST_UNIQUENESS)
    mixture = Mixture(
        loadings=spreads[:, :, None] * loadings, noise=spreads**2 * uniqueness, degrees=None, **old
    )
    scale = {"values": state["values"], "blur": state["blur"]}
    return state | {"mixture": vars(mixture), "scale": scale, "fewest_known": 0}
