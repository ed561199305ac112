"""Props for the lessons: invented cohorts, and two steps too fiddly to teach anything."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import chdtri

from dementia_kit.multilayer.attributes import encode
from dementia_kit.multilayer.rules import Rules

_SIZES = {"Healthy": 60, "Alzheimer's": 30, "Vascular": 30}
# The mean of each kind of person, in the order above, and then the spread within a kind.
_MEASURES = {
    "Hippocampus": (7500, 5200, 7000, 450),  # mm³
    "Lesions": (8, 10, 24, 2.5),  # mL
    "Amyloid": (1.05, 1.5, 1.1, 0.08),  # a PET ratio
    "Memory": (52, 28, 44, 4),  # this and the next two are T-scores
    "Speed": (52, 46, 30, 4),
    "Naming": (52, 35, 47, 4),
}


def toy_clinic(seed: int = 0) -> pd.DataFrame:
    """120 simulated people of three kinds, far better separated than real people ever are."""
    rng = np.random.default_rng(seed)
    kind = np.repeat(np.arange(len(_SIZES)), list(_SIZES.values()))
    columns = {
        name: rng.normal(np.take(means, kind), spread).round(2)
        for name, (*means, spread) in _MEASURES.items()
    }
    return pd.DataFrame({"Kind": np.take(list(_SIZES), kind), **columns})


def toy_routes(routes: Mapping[str, Sequence[str]], seed: int = 0, n: int = 300) -> pd.DataFrame:
    """Simulated people, dealt in turn to routes, each of which is an order of the same markers.

    A marker's Z-score climbs from 0 to 4 when `Progress` reaches its turn. Noise has an SD of 1.
    """
    rng = np.random.default_rng(seed)
    turns = pd.DataFrame([pd.Series(range(len(order)), order) for order in routes.values()])
    route, progress = np.arange(n) % len(routes), rng.uniform(0, turns.shape[1], n)
    z = 4 * turns.iloc[route].reset_index(drop=True).rsub(progress, axis=0).clip(0, 1)
    about = pd.DataFrame({"Route": np.take(list(routes), route), "Progress": progress})
    return about.join(z + rng.standard_normal(z.shape))


def covered_by(rules: Rules, table: pd.DataFrame) -> np.ndarray:
    """A row for each person and a column for each rule, with 1 where the rule covers them."""
    words = np.hstack(rules.cover(encode(table, rules.attributes)))[: len(rules)]
    return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").T[: len(table)] * 1.0


def draw_ellipse(axes: Axes, centre: np.ndarray, covariance: np.ndarray, **style: Any) -> None:
    """The ellipse that holds 95% of a normal distribution."""
    angles = np.linspace(0, 2 * np.pi, 200)
    root = np.linalg.cholesky(covariance * chdtri(2, 0.05))
    axes.plot(*(centre[:, None] + root @ [np.cos(angles), np.sin(angles)]), **style)
