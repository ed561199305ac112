"""Clustering other people as a model clustered its own."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from dementia_kit.errors import InputError
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.layers import code_layers


def recluster(
    blank: MultiLayerClustering, people: pd.DataFrame, rng: np.random.Generator
) -> MultiLayerClustering | None:
    """A fit with fresh rules, or None if these people differ on too little of a layer."""
    known = people.columns[people.notna().any()]
    layers = {name: [c for c in of if c in known] for name, of in (blank.layers or {}).items()}
    try:
        code_layers(people, layers)
    except InputError:
        return None
    return clone(blank).set_params(layers=layers, random_state=int(rng.integers(2**31))).fit(people)
