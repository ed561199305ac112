"""Columns that only repeat another in other units, so that each measurement counts once."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.multilayer.attributes import UNKNOWN, as_numbers
from dementia_kit.multilayer.layers import Layer
from dementia_kit.stats.thinning import evenly

_SCREENED_ROWS = 512


def find_repeats(table: pd.DataFrame, layers: Mapping[str, Layer]) -> dict[Hashable, Hashable]:
    """Each column that is a rising or falling function of another, or its labels renamed.

    Of two that say exactly the same, the table's later one is the repeat.
    """
    coded = {
        attribute.name: (attribute, codes)
        for layer in layers.values()
        for attribute, codes in zip(layer.attributes, layer.codes.T, strict=True)
    }
    seen: dict[bytes, Hashable] = {}
    repeats, ranked = {}, {}
    for name in (name for name in table if name in coded):
        attribute, codes = coded[name]
        if attribute.levels is None:
            ranked[name] = as_numbers(table[name])
        elif attribute.is_scaled:
            ranked[name] = np.where(codes == UNKNOWN, np.nan, codes)
        else:
            grouping = np.where(codes == UNKNOWN, -1, pd.factorize(codes)[0]).tobytes()
            if (first := seen.setdefault(grouping, name)) != name:
                repeats[name] = first
    repeats |= _monotone(list(ranked), list(ranked.values())) if ranked else {}
    for layer in layers.values():
        names = [attribute.name for attribute in layer.attributes]
        if sum(name not in repeats for name in names) < 2:  # too few would be left to cluster on
            repeats = {name: first for name, first in repeats.items() if name not in names}
    return repeats


def _monotone(names: list[Any], columns: Sequence[np.ndarray]) -> dict[Hashable, Hashable]:
    rows = evenly(len(columns[0]), _SCREENED_ROWS)
    steps = np.nan_to_num(np.sign(np.diff([column[rows] for column in columns]))).astype(np.float32)
    sources: dict[int, list[int]] = {}
    for part in np.array_split(np.arange(len(steps)), 1 + len(steps) // 1024):
        # Wherever a repeat moves from one row to the next, its source moves in step.
        in_step = np.abs(steps[part] @ steps.T) == np.abs(steps[part]).sum(axis=1, keepdims=True)
        in_step[np.arange(len(part)), part] = False
        for row in np.flatnonzero(in_step.any(axis=1)):
            repeat = part[row]
            sources[repeat] = [
                source
                for source in np.flatnonzero(in_step[row]).tolist()
                if _follows(columns[repeat], columns[source])
                and (source < repeat or not _follows(columns[source], columns[repeat]))
            ]
    return {
        names[repeat]: names[next(source for source in found if not sources.get(source))]
        for repeat, found in sources.items()
        if found
    }


def _follows(repeat: np.ndarray, source: np.ndarray) -> bool:
    is_known = ~np.isnan(repeat)
    order = np.argsort(source[is_known])
    moves, leads = np.diff(repeat[is_known][order]), np.diff(source[is_known][order])
    is_function = not np.isnan(leads).any() and not moves[leads == 0].any()
    return is_function and bool((moves >= 0).all() or (moves <= 0).all())
