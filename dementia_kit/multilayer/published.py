"""The paper's steps in sequence: rules, their similarity tables, and the merging of clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.multilayer.layers import Layer
from dementia_kit.multilayer.merging import merge_layers
from dementia_kit.multilayer.rules import Rules
from dementia_kit.multilayer.similarity import RuleLearner, count_shared_rules, require_memory
from dementia_kit.stats.workers import Workers


class Results(NamedTuple):
    rules: dict[str, Rules]
    scales: dict[str, float]  # what turns a layer's counts into its EST
    labels: np.ndarray
    merges: pd.DataFrame


@dataclass
class PublishedSteps:
    """Run when first asked for, since the refined variant finds its clusters without them."""

    layers: Mapping[str, Layer]
    rows: np.ndarray  # where each of the layers' people stands in the user's table
    learner: RuleLearner
    workers: Workers
    _results: Results | None = None

    def results(self) -> Results:
        if self._results is None:
            require_memory(len(self.rows), len(self.layers), self.learner.n_rules)
            rules = [self.learner.learn(layer, self.workers) for layer in self.layers.values()]
            codes = [layer.codes for layer in self.layers.values()]
            counts, scales = count_shared_rules(rules, codes, self.workers)
            merging = merge_layers(counts, scales, self.workers)
            named = {side: self.rows[merging.merges[side]] for side in ("first", "second")}
            self._results = Results(
                dict(zip(self.layers, rules, strict=True)),
                dict(zip(self.layers, scales, strict=True)),
                merging.labels,
                merging.merges.assign(**named),
            )
        return self._results
