"""The user's table and layers, checked and coded."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from dementia_kit.errors import InputError
from dementia_kit.multilayer.attributes import (
    Attribute,
    canonical_order,
    describe_columns,
    encode,
)

MIN_PEOPLE = 10
ONLY_LAYER = "all"


@dataclass(frozen=True)
class Layer:
    attributes: Sequence[Attribute]
    codes: np.ndarray  # a row per person

    def take(self, rows: np.ndarray) -> "Layer":
        return Layer(self.attributes, self.codes[rows])

    def without(self, names: Container[Hashable]) -> "Layer":
        kept = [k for k, attribute in enumerate(self.attributes) if attribute.name not in names]
        return Layer([self.attributes[k] for k in kept], self.codes.take(kept, axis=1))


def as_table(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    return pd.DataFrame(check_array(table, ensure_all_finite="allow-nan"))


def name_layers(
    layers: Mapping[str, Sequence[Hashable]] | None, table: pd.DataFrame
) -> dict[str, list[Any]]:
    if layers is None:
        return {ONLY_LAYER: list(table.columns)}
    is_mapping = isinstance(layers, Mapping) and len(layers) > 0
    if not is_mapping or not all(map(pd.api.types.is_list_like, layers.values())):
        raise InputError(
            "`layers` gives each layer's name and a list of its columns, "
            'as in {"clinical": ["MMSE", "FAQ"]}.'
        )
    return {name: list(dict.fromkeys(columns)) for name, columns in layers.items()}


def code_layers(table: pd.DataFrame, layers: Mapping[str, Sequence[Hashable]]) -> dict[str, Layer]:
    if len(table) < MIN_PEOPLE:
        raise InputError(
            f"Clustering needs at least {MIN_PEOPLE} people, and the table has "
            f"{len(table)} sample{'' if len(table) == 1 else 's'}."
        )
    coded = {}
    for name, columns in layers.items():
        attributes = [a for a in describe_columns(table, columns) if a.n_codes > 1]
        if len(attributes) < 2:
            raise InputError(
                f"Layer '{name}' has {len(attributes)} feature(s) on which people differ, and "
                "needs at least 2: rules look for attributes that go together."
            )
        coded[name] = Layer(attributes, encode(table, attributes))
    return coded


def content_order(table: pd.DataFrame, layers: Mapping[str, Layer]) -> np.ndarray:
    """Row positions in an order that depends only on what the rows hold."""
    ordered = [layers[name] for name in sorted(layers, key=str)]
    codes = np.hstack([layer.codes for layer in ordered])
    order = canonical_order(codes)
    if (codes[order[1:]] != codes[order[:-1]]).any(axis=1).all():
        return order
    # People with the same codes may still differ in their values.
    columns = [attribute.name for layer in ordered for attribute in layer.attributes]
    order = pd.util.hash_pandas_object(table[columns], index=False).to_numpy().argsort()
    return order[canonical_order(codes[order])]
