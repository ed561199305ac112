"""Fewer rows, where a figure or a search cannot use them all."""

import numpy as np


def evenly(n_rows: int, most: int) -> np.ndarray:
    """The positions of at most `most` rows, evenly spread."""
    return np.linspace(0, n_rows - 1, min(n_rows, most)).round().astype(int)
