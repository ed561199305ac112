"""The refined variant: seeds from the ESTs grow into a mixture, which places people old and new."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from dementia_kit.multilayer.attributes import UNKNOWN, Attribute, encode
from dementia_kit.multilayer.kernels.bitsets import TILE
from dementia_kit.multilayer.layers import Layer
from dementia_kit.multilayer.merging import ALONE, label_by_size
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.joining import join_components
from dementia_kit.multilayer.refined.mixture import Mixture
from dementia_kit.multilayer.refined.scores import Scale, is_scaled
from dementia_kit.multilayer.refined.search import search_mixture
from dementia_kit.multilayer.refined.seeds import principal_seeds, without_small
from dementia_kit.stats.workers import Workers

_STRAY_WEIGHT = 0.01


@dataclass(frozen=True)
class MixturePredictor:
    scale: Scale
    layer_of: np.ndarray  # by attribute
    mixture: Mixture
    level_shares: np.ndarray
    clusters: np.ndarray  # by component of the mixture: its label, or −1 if it is no cluster

    @property
    def attributes(self) -> Sequence[Attribute]:
        return self.scale.attributes

    def place(self, table: pd.DataFrame) -> pd.DataFrame:
        """`strength` is the probability of the likeliest cluster, and a member's is above ½."""
        cluster, strength = self.assign(encode(table, self.attributes))
        return pd.DataFrame({"cluster": cluster, "strength": strength}, index=table.index)

    def assign(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cluster, strength = np.full(len(codes), ALONE), np.zeros(len(codes))
        in_cluster = self.clusters[:, None] == np.arange(len(self.clusters))
        for first in range(0, len(codes), TILE):
            rows = slice(first, first + TILE)
            chances = self._probabilities(codes[rows]) @ in_cluster
            # Rounded, since the last digits of a matrix product depend on its other rows.
            cluster[rows], strength[rows] = chances.argmax(axis=1), chances.max(axis=1).round(6)
        for layer in np.unique(self.layer_of):
            strength[(codes[:, self.layer_of == layer] == UNKNOWN).all(axis=1)] = np.nan
        return np.where(strength > 0.5, cluster, ALONE), strength

    def _probabilities(self, codes: np.ndarray) -> np.ndarray:
        """The components compete with strays, whose attributes are independent as if shuffled."""
        scores = self.scale.score(codes)
        stray = scores.levels @ np.log(self.level_shares) - scores.squares.sum(axis=1) / 2
        log_joint = np.column_stack([self.mixture.log_joint(scores), stray + np.log(_STRAY_WEIGHT)])
        return softmax(log_joint, axis=1)[:, :-1]

    def to_state(self) -> dict[str, Any]:
        return {
            "attributes": [asdict(attribute) for attribute in self.attributes],
            "layer_of": self.layer_of.tolist(),
            "values": self.scale.values.tolist(),
            "blur": self.scale.blur.tolist(),
            "mixture": {name: array.tolist() for name, array in asdict(self.mixture).items()},
            "level_shares": self.level_shares.tolist(),
            "clusters": self.clusters.tolist(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        attributes = [Attribute(**fields) for fields in state["attributes"]]
        arrays = {name: _matrix(rows) for name, rows in state["mixture"].items()}
        return cls(
            Scale(attributes, _matrix(state["values"]), _matrix(state["blur"])),
            np.array(state["layer_of"], int),
            Mixture(**arrays),
            np.array(state["level_shares"], float),
            np.array(state["clusters"], int),
        )


def refine(layers: Sequence[Layer], workers: Workers) -> tuple[MixturePredictor, np.ndarray]:
    """A predictor and everyone's cluster."""
    attributes = [attribute for layer in layers for attribute in layer.attributes]
    codes = np.hstack([layer.codes for layer in layers])
    layer_of = np.repeat(np.arange(len(layers)), [len(layer.attributes) for layer in layers])
    is_numeric = np.array([is_scaled(attribute) for attribute in attributes])
    with threadpool_limits(1):  # sums taken in another order could tip a close decision
        scale = Scale.learn(attributes, codes)
        scores = scale.score(codes)
        fit = search_mixture(scores, layer_of[is_numeric], principal_seeds(scores.values), workers)
        groups = join_components(fit.mixture, fit.shares)
        predictor = MixturePredictor(scale, layer_of, fit.mixture, scores.level_shares, groups)
        placed = without_small(predictor.assign(codes)[0], MIN_CLUSTER)
    labels = label_by_size(placed)
    label_of = dict(zip(placed, labels, strict=True))
    return replace(predictor, clusters=np.array([label_of.get(g, ALONE) for g in groups])), labels


def _matrix(rows: list[Any]) -> np.ndarray:
    """With no numeric attribute a table has no rows, and JSON forgets that it was a table."""
    return np.array(rows, float) if rows else np.zeros((0, 0))
