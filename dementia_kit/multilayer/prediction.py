"""Placing new people in fitted clusters, from rules alone: no member's row is kept.

A person's mean similarity to a cluster is proportional to the chance that a rule covers them, when
rules are drawn in proportion to the members that they cover. So each cluster keeps such a draw.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from dementia_kit.multilayer.attributes import UNKNOWN, Attribute, encode
from dementia_kit.multilayer.kernels.bitsets import TILE
from dementia_kit.multilayer.kernels.tally import count_covering
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.multilayer.rules import MAX_TESTS, Rules

MIN_CLUSTER = 5  # rules drawn for fewer people would all but describe those people
_POOL = 8192
_DRAWS = 1000
_ROW_WEIGHT = 30  # weakens the penalty, whose own parameter differs between scikit-learn versions


@dataclass(frozen=True)
class LayerDraws:
    rules: Rules
    draws: np.ndarray  # cluster × draw: positions in `rules`
    typical: np.ndarray  # by cluster: how many of its draws cover its median member

    def closeness(self, codes: np.ndarray) -> np.ndarray:
        """Person × cluster, where 1 is as close as the median member."""
        return _covering(self.rules.cover(codes), self.draws, len(codes)) / self.typical


class Predictor:
    """A logistic regression of the labels on closeness to each cluster in the least alike layer."""

    def __init__(self, layers: Sequence[LayerDraws], floors: np.ndarray) -> None:
        self.layers = layers
        self.floors = floors  # by cluster: nobody less close is placed in it
        self._examples: tuple[np.ndarray, np.ndarray]

    @property
    def attributes(self) -> Sequence[Attribute]:
        return [attribute for layer in self.layers for attribute in layer.rules.attributes]

    @classmethod
    def learn(cls, rules: Sequence[Rules], codes: Sequence[np.ndarray], labels: np.ndarray) -> Self:
        n_clusters = int((np.bincount(labels[labels != ALONE]) >= MIN_CLUSTER).sum())
        is_member = labels == np.arange(n_clusters)[:, None]
        drawn = [_draw(*layer, is_member) for layer in zip(rules, codes, strict=True)]
        closeness = np.min([closeness for _, closeness in drawn], axis=0)
        weakest = np.where(is_member.T, closeness, np.inf).min(axis=0)
        predictor = cls([layer for layer, _ in drawn], (weakest / 2).clip(min=1 / _DRAWS))
        predictor._examples = closeness, np.where(labels < n_clusters, labels, ALONE)
        return predictor

    @cached_property
    def weights(self) -> np.ndarray:
        """A column for no cluster, then one for each; the last row is the intercept.

        Fitted on first use, as most fits are resamples that never predict.
        """
        closeness, labels = self._examples
        if len(self.floors) == 0:
            return np.zeros((1, 1))
        # Someone close to no cluster is alone, even if nobody in the cohort was.
        closeness, labels = np.pad(closeness, ((0, 1), (0, 0))), np.append(labels, ALONE)
        with catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(max_iter=300).fit(closeness, labels, _ROW_WEIGHT)
        weights = np.vstack([fitted.coef_.T, fitted.intercept_]).round(4)
        return weights if len(self.floors) > 1 else np.pad(weights, ((0, 0), (1, 0)))

    def place(self, table: pd.DataFrame) -> pd.DataFrame:
        """`strength` is closeness to the person's cluster or, for someone in none, the nearest."""
        codes = [encode(table, layer.rules.attributes) for layer in self.layers]
        cluster, strength = np.full(len(table), ALONE), np.zeros(len(table))
        for first in range(0, len(table) if len(self.floors) else 0, TILE):
            rows = slice(first, first + TILE)
            by_layer = [a.closeness(b[rows]) for a, b in zip(self.layers, codes, strict=True)]
            closeness = np.min(by_layer, axis=0)
            choice = (closeness @ self.weights[:-1] + self.weights[-1]).argmax(axis=1) - 1
            chosen = closeness[np.arange(len(choice)), choice]
            is_placed = (choice != ALONE) & (chosen >= self.floors[choice])
            cluster[rows] = np.where(is_placed, choice, ALONE)
            strength[rows] = np.where(is_placed, chosen, closeness.max(axis=1))
        for layer_codes in codes:
            strength[(layer_codes == UNKNOWN).all(axis=1)] = np.nan
        return pd.DataFrame({"cluster": cluster, "strength": strength}, index=table.index)

    def to_state(self) -> dict[str, Any]:
        layers = [
            {
                "attributes": [asdict(attribute) for attribute in layer.rules.attributes],
                "rules": [rule[rule[:, 1] > 0].tolist() for rule in layer.rules.tests],
                "draws": layer.draws.tolist(),
                "typical": layer.typical.tolist(),
            }
            for layer in self.layers
        ]
        return {"layers": layers, "floors": self.floors.tolist(), "weights": self.weights.tolist()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        layers = []
        for layer in state["layers"]:
            tests = np.zeros((len(layer["rules"]), MAX_TESTS, 2), np.int32)
            for padded, rule in zip(tests, layer["rules"], strict=True):
                padded[: len(rule)] = rule
            rules = Rules([Attribute(**fields) for fields in layer["attributes"]], tests)
            draws = np.array(layer["draws"], np.int32)
            layers.append(LayerDraws(rules, draws, np.array(layer["typical"])))
        predictor = cls(layers, np.array(state["floors"]))
        predictor.weights = np.array(state["weights"])
        return predictor


def _draw(rules: Rules, codes: np.ndarray, is_member: np.ndarray) -> tuple[LayerDraws, np.ndarray]:
    """One layer's draws, and everyone's closeness with their own part in the draws taken out."""
    pool = rules.take(np.arange(len(rules))[:: max(1, len(rules) // _POOL)])
    tiles = pool.cover(codes)
    n_covered = np.zeros((len(is_member), len(pool) + 1), np.int64)
    for tile, first in zip(tiles, range(0, len(codes), TILE), strict=True):
        for cluster, members in enumerate(is_member[:, first : first + TILE]):
            mask = np.packbits(np.pad(members, (0, TILE - len(members))), bitorder="little")
            words = mask.view(np.uint64)
            used = np.flatnonzero(words)
            n_covered[cluster] += np.bitwise_count(tile.T[used] & words[used, None]).sum(0, int)
    totals = n_covered.sum(axis=1).clip(min=1)
    draws = np.zeros((len(is_member), _DRAWS), np.int32)
    for cluster, total in enumerate(totals):
        steps = (np.arange(_DRAWS) + 0.5) * total / _DRAWS
        draws[cluster] = np.searchsorted(n_covered[cluster].cumsum(), steps).clip(max=len(pool) - 1)

    everything = np.arange(len(pool), dtype=np.int32)[None]
    own_part = is_member.T * _covering(tiles, everything, len(codes)) / totals
    covering = (_covering(tiles, draws, len(codes)) - _DRAWS * own_part) / (1 - own_part).clip(0.01)
    typical = np.array([max(1.0, np.median(covering[m, c])) for c, m in enumerate(is_member)])
    kept, positions = np.unique(draws, return_inverse=True)
    positions = positions.reshape(draws.shape).astype(np.int32)
    return LayerDraws(pool.take(kept), positions, typical), covering / typical


def _covering(tiles: list[np.ndarray], draws: np.ndarray, n_people: int) -> np.ndarray:
    counts = np.zeros((len(draws), n_people), np.uint16)
    for tile, first in zip(tiles, range(0, n_people, TILE), strict=True):
        count_covering(tile, draws, np.full(len(draws), draws.shape[1]), counts, first)
    return counts.T
