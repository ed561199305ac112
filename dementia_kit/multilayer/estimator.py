"""Multi-layer clustering as a scikit-learn estimator."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from dementia_kit.errors import InputError, require_known
from dementia_kit.multilayer.attributes import encode
from dementia_kit.multilayer.layers import as_table, code_layers, content_order, name_layers
from dementia_kit.multilayer.merging import merge_layers
from dementia_kit.multilayer.prediction import Predictor
from dementia_kit.multilayer.refined.predictor import MixturePredictor, refine
from dementia_kit.multilayer.refined.seeds import choose_width
from dementia_kit.multilayer.similarity import (
    RuleLearner,
    count_shared_rules,
    default_width,
    require_memory,
)
from dementia_kit.stats.workers import Workers
from dementia_kit.storage import Savable


class MultiLayerClustering(Savable, ClusterMixin, BaseEstimator):
    """Clusters of people who are alike in every layer (Gamberger et al. 2016).

    `layers` maps a name to its columns; without it, all columns form one layer. `rule_width` is
    about the share of people that a rule covers. `learner` is "rules" or "forest".

    After `fit`, `labels_` has 0 for the largest cluster and −1 for people who stay alone, and
    `merges_` has a row per merge, naming clusters by the position of one of their rows.

    `variant="refined"` chooses the width, and treats the merged clusters as seeds of a mixture
    model, which gives `labels_`.
    """

    def __init__(
        self,
        layers: Mapping[str, Sequence[Hashable]] | None = None,
        *,
        n_rules: int = 50_000,
        rule_width: float | None = None,
        learner: str = "rules",
        variant: str = "paper",
        random_state: int = 0,
        n_jobs: int | None = -1,
        show_progress: bool = True,
    ) -> None:
        self.layers = layers
        self.n_rules = n_rules
        self.rule_width = rule_width
        self.learner = learner
        self.variant = variant
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of the table `X`. `y` is ignored."""
        require_known("variant", [self.variant], ["paper", "refined"])
        learner = RuleLearner(self.n_rules, self.rule_width, self.learner, self.random_state)
        table, workers = as_table(X), self._workers()
        columns = name_layers(self.layers, table)
        require_memory(len(table), len(columns), self.n_rules)
        layers = code_layers(table, columns)
        order = content_order(table, layers)
        codes = [layer.codes[order] for layer in layers.values()]
        ordered = [layers[name].take(order) for name in sorted(layers, key=str)]
        if self.variant == "refined" and learner.width is None:
            learner = replace(learner, width=choose_width(learner, ordered, workers))

        rules = [learner.learn(layer, workers) for layer in layers.values()]
        counts, scales = count_shared_rules(rules, codes, workers)
        merging = merge_layers(counts, scales, workers)
        predictor: Predictor | MixturePredictor
        if self.variant == "refined":
            predictor, labels = refine(ordered, counts, merging.labels, workers)
        else:
            predictor, labels = Predictor.learn(rules, codes, merging.labels), merging.labels

        self.n_features_in_ = table.shape[1]
        self.layers_ = columns
        self.order_ = order
        self.rule_width_ = learner.width or default_width(len(table))
        self.rules_ = dict(zip(columns, rules, strict=True))
        self.scales_ = dict(zip(columns, scales, strict=True))
        self.labels_ = labels[order.argsort()]
        merges = merging.merges
        self.merges_ = merges.assign(first=order[merges["first"]], second=order[merges["second"]])
        self.predictor_ = predictor
        return self

    def similarity(self, table: Any, rows: ArrayLike | None = None) -> dict[str, np.ndarray]:
        """Each layer's EST, for the whole table or for the given row positions in their order."""
        check_is_fitted(self)
        if not hasattr(self, "rules_"):
            raise InputError("A saved model keeps only what `predict` needs. Fit it again.")
        people = as_table(table) if rows is None else as_table(table).iloc[np.asarray(rows)]
        rules = list(self.rules_.values())
        require_memory(len(people), len(rules), self.n_rules, extra_bytes_per_pair=8 * len(rules))
        codes = [encode(people, layer.attributes) for layer in rules]
        counts, _ = count_shared_rules(rules, codes, self._workers())
        return {name: counts[k] * scale for k, (name, scale) in enumerate(self.scales_.items())}

    def predict(self, X: Any) -> np.ndarray:
        """Each person's cluster, or −1 for none. Clusters of under five take no new people."""
        return self._place(X)["cluster"].to_numpy(copy=True)

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        """`cluster` or "none", and `strength`: 1 is as alike as the cluster's median member.

        In the refined variant, `strength` is the probability of the likeliest cluster.
        """
        placed = self._place(table)
        return placed.assign(cluster=placed["cluster"].astype(str).replace("-1", "none"))

    def input_columns(self) -> list[str]:
        return list(dict.fromkeys(attribute.name for attribute in self.predictor_.attributes))

    def _place(self, people: Any) -> pd.DataFrame:
        check_is_fitted(self)
        table = as_table(people)
        if table is not people:  # an array's columns have only their positions to go by
            validate_data(self, table, reset=False, skip_check_array=True)
        return self.predictor_.place(table)

    def _workers(self) -> Workers:
        return Workers(self.n_jobs or 1, self.show_progress)

    def _to_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        return {
            "layers": self.layers_,
            "n_rules": int(self.n_rules),
            "rule_width": float(self.rule_width_),
            "learner": self.learner,
            "variant": self.variant,
            "random_state": int(self.random_state),
            "predictor": self.predictor_.to_state(),
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**{name: value for name, value in state.items() if name != "predictor"})
        model.layers_, model.rule_width_ = state["layers"], state["rule_width"]
        kind = MixturePredictor if state["variant"] == "refined" else Predictor
        model.predictor_ = kind.from_state(state["predictor"])
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
