"""The example similarity table (EST): how many rules cover both of two people."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from dementia_kit.errors import InputError, require_known
from dementia_kit.multilayer.attributes import canonical_order
from dementia_kit.multilayer.forest import forest_rules
from dementia_kit.multilayer.kernels.growth import grow_rules
from dementia_kit.multilayer.kernels.pair_counts import count_pairs
from dementia_kit.multilayer.layers import ONLY_LAYER, Layer, as_table, code_layers, name_layers
from dementia_kit.multilayer.repeats import find_repeats
from dementia_kit.multilayer.rules import Rules
from dementia_kit.stats.memory import available_bytes
from dementia_kit.stats.workers import Workers

MAX_RULES = 1_000_000
DEFAULT_WIDTH = 0.075
_DEFAULT_PEOPLE_PER_RULE = 60
_WIDEST_DEFAULT = 0.2
_GIB = 2**30


def default_width(n_people: int) -> float:
    """Wider in a small cohort, where the usual share would be a handful of people."""
    return float(np.clip(_DEFAULT_PEOPLE_PER_RULE / n_people, DEFAULT_WIDTH, _WIDEST_DEFAULT))


@dataclass(frozen=True)
class RuleLearner:
    n_rules: int
    width: float | None
    learner: str
    seed: int

    def __post_init__(self) -> None:
        require_known("learner", [self.learner], ["rules", "forest"])
        if not (isinstance(self.n_rules, Integral) and 1 <= int(self.n_rules) <= MAX_RULES):
            raise InputError(f"`n_rules` must be a whole number from 1 to {MAX_RULES:,}.")
        if not (self.width is None or (isinstance(self.width, Real) and 0 < self.width <= 0.5)):
            raise InputError("`rule_width` is a share of the people: above 0, and at most 0.5.")
        if not (isinstance(self.seed, Integral) and int(self.seed) >= 0):
            raise InputError("The seed (`random_state`) must be a whole number, 0 or more.")

    def learn(self, layer: Layer, workers: Workers) -> Rules:
        learn = grow_rules if self.learner == "rules" else forest_rules
        codes = layer.codes[canonical_order(layer.codes)]
        width = self.width or default_width(len(codes))
        return learn(layer.attributes, codes, self.n_rules, width, self.seed, workers)


def example_similarity(
    frame: Any,
    *,
    n_rules: int = 50_000,
    rule_width: float | None = None,
    learner: str = "rules",
    random_state: int = 0,
) -> np.ndarray:
    """The EST of one layer: the rules that cover each pair of rows, over the largest such count.

    Parameters
    ----------
    frame : data frame or array
        A row for each person, and the layer's columns. Values may be missing.
    n_rules, rule_width, learner, random_state
        As for `MultiLayerClustering`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> example_similarity(load_wine().data, n_rules=1000).shape
    (178, 178)
    """
    settings = RuleLearner(n_rules, rule_width, learner, random_state)
    table = as_table(frame)
    require_memory(len(table), 1, n_rules, extra_bytes_per_pair=8)
    layers = code_layers(table, name_layers(None, table))
    layer = layers[ONLY_LAYER].without(find_repeats(table, layers))
    rules = settings.learn(layer, Workers())
    counts, scale = count_shared_rules([rules], [layer.codes], Workers())
    return counts[0] * scale[0]


def count_shared_rules(
    rules: Sequence[Rules], codes: Sequence[np.ndarray], workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """A stack of counts, a layer each, and the factors that turn them into ESTs."""
    n = len(codes[0])
    counts = np.empty((len(rules), n, n), _count_type(max(map(len, rules))))
    for position, layer_rules in enumerate(rules):
        count_pairs(layer_rules.cover(codes[position]), counts[position], workers)
    return counts, 1 / counts.diagonal(axis1=1, axis2=2).max(axis=1).clip(min=1)


def require_memory(
    n_people: int, n_layers: int, n_rules: int, extra_bytes_per_pair: int = 0
) -> None:
    per_pair = n_layers * _count_type(n_rules).itemsize + extra_bytes_per_pair
    needed = per_pair * n_people**2 + n_people * n_rules / 8 + n_layers * n_rules * 500
    free = available_bytes()
    if needed > 0.9 * free:
        raise InputError(
            f"Comparing every pair of {n_people:,} people needs about {needed / _GIB:.1f} GiB of "
            f"memory, and {free / _GIB:.1f} GiB is free. Use the refined variant or a larger "
            "machine, or cluster a random part of the cohort and score the others with its model."
        )


def _count_type(n_rules: int) -> np.dtype:
    return np.dtype(np.uint16 if n_rules < 2**16 else np.uint32)
