"""The refined variant: a mixture that is fitted to the cohort, and places people old and new."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from dementia_kit.multilayer.attributes import Attribute
from dementia_kit.multilayer.layers import Layer
from dementia_kit.multilayer.merging import ALONE, label_by_size, without_small
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.joining import join_components
from dementia_kit.multilayer.refined.mixture import Mixture, posterior
from dementia_kit.multilayer.refined.scores import Scale, Scores, read
from dementia_kit.multilayer.refined.search import search_mixture
from dementia_kit.multilayer.refined.version_1 import BinnedScale, upgrade
from dementia_kit.stats.thinning import evenly
from dementia_kit.stats.workers import Workers

MOST_FITTED = 20_000  # people; a subtype of 0.2% has 40 among them
_STRAY_WEIGHT = 0.01
_BLOCK = 4096
_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class MixturePredictor:
    attributes: Sequence[Attribute]
    layer_of: np.ndarray  # by attribute
    fewest_known: int
    scale: Scale | BinnedScale
    mixture: Mixture
    level_shares: np.ndarray
    clusters: np.ndarray  # by component of the mixture: its label, or −1 if it is no cluster

    def place(self, table: pd.DataFrame) -> pd.DataFrame:
        """`strength` is the probability of the likeliest cluster, and a member's is above ½."""
        cluster, strength = self.assign(read(table, self.attributes))
        return pd.DataFrame({"cluster": cluster, "strength": strength}, index=table.index)

    def assign(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cluster, strength = np.full(cells.shape[1], ALONE), np.zeros(cells.shape[1])
        in_cluster = self.clusters == np.arange(len(self.clusters))[:, None]
        mixture = self._with_strays()
        for first in range(0, len(cluster), _BLOCK):
            people = slice(first, first + _BLOCK)
            scores = _score(cells[:, people], self.attributes, self.scale)
            chances = in_cluster @ posterior(mixture.densities(scores).log_joint)[0][:-1]
            # Rounded, since the last digits of a matrix product depend on its other columns.
            cluster[people], strength[people] = chances.argmax(axis=0), chances.max(axis=0).round(6)
        strength[~_is_measured(cells, self.layer_of, self.fewest_known)] = np.nan
        return np.where(strength > 0.5, cluster, ALONE), strength

    def _with_strays(self) -> Mixture:
        """The components compete with strays, whose attributes are independent as if shuffled."""
        strays = {"weights": _STRAY_WEIGHT, "means": 0, "loadings": 0, "noise": 1}
        return replace(
            self.mixture,
            **{
                name: np.insert(getattr(self.mixture, name), len(self.clusters), value, axis=0)
                for name, value in (strays | {"chances": self.level_shares}).items()
            },
        )

    def to_state(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {k: _plain(value) for k, value in pairs})

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state = state if "scale" in state else upgrade(state)
        is_binned = "values" in state["scale"]
        scale = {name: _array(rows, 1 + is_binned) for name, rows in state["scale"].items()}
        mixture = state["mixture"]
        return cls(
            [Attribute(**fields) for fields in state["attributes"]],
            np.array(state["layer_of"], int),
            state["fewest_known"],
            BinnedScale(**scale) if is_binned else Scale(**scale),
            Mixture(
                _array(mixture["weights"], 1),
                _array(mixture["means"], 2),
                _array(mixture["loadings"], 3),
                _array(mixture["noise"], 2),
                _array(mixture["chances"], 2),
                mixture["degrees"],
            ),
            np.array(state["level_shares"], float),
            np.array(state["clusters"], int),
        )


def refine(
    table: pd.DataFrame, order: np.ndarray, layers: Sequence[Layer], workers: Workers
) -> tuple[MixturePredictor, np.ndarray]:
    """A predictor, and the clusters of the table's rows at `order`."""
    homes = {a: k for k, layer in enumerate(layers) for a in layer.attributes}  # each counts once
    attributes = [replace(attribute, cuts=()) for attribute in homes]
    layer_of = np.array(list(homes.values()))
    is_scaled = np.array([attribute.is_scaled for attribute in attributes])
    cells = read(table, attributes).take(order, axis=1)
    well_measured = np.quantile((~np.isnan(cells)).sum(axis=0), 0.9, method="lower")
    fewest_known = int(np.ceil(well_measured / 3))
    measured = np.flatnonzero(_is_measured(cells, layer_of, fewest_known))
    if len(measured) < MIN_CLUSTER:  # too few for a cluster, so the result will be none
        measured = np.arange(len(order))
    fitted = cells.take(measured[evenly(len(measured), MOST_FITTED)], axis=1)

    with _thread_pools().limit(limits=1):  # sums taken in another order could tip a close decision
        scale = Scale.learn(fitted[is_scaled])
        scores = _score(fitted, attributes, scale)
        fit = search_mixture(scores, layer_of[is_scaled], workers)
        groups = join_components(fit.mixture, fit.shares)
        predictor = MixturePredictor(
            attributes, layer_of, fewest_known, scale, fit.mixture, scores.level_shares, groups
        )
        placed = without_small(predictor.assign(cells)[0], MIN_CLUSTER)
    labels = label_by_size(placed)
    label_of = dict(zip(placed.tolist(), labels.tolist(), strict=True))
    return replace(predictor, clusters=np.array([label_of.get(g, ALONE) for g in groups])), labels


def _score(
    cells: np.ndarray, attributes: Sequence[Attribute], scale: Scale | BinnedScale
) -> Scores:
    is_scaled = np.array([attribute.is_scaled for attribute in attributes])
    sizes = np.array([attribute.n_codes for attribute in attributes])[~is_scaled]
    return Scores.of(*scale.apply(cells[is_scaled]), cells[~is_scaled], sizes)


def _is_measured(cells: np.ndarray, layer_of: np.ndarray, fewest_known: int) -> np.ndarray:
    """Who has something in every layer, and enough in all."""
    known = np.array([(~np.isnan(cells))[layer_of == k].sum(axis=0) for k in np.unique(layer_of)])
    return known.all(axis=0) & (known.sum(axis=0) >= fewest_known)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _array(nested: Any, n_dimensions: int) -> np.ndarray:
    """JSON forgets the inner dimensions of an empty array."""
    array = np.array(nested, float)
    return array.reshape(array.shape + (0,) * (n_dimensions - array.ndim))
