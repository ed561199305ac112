"""Multi-layer clustering as a scikit-learn estimator."""

from collections.abc import Hashable, Mapping, Sequence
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
from dementia_kit.multilayer.prediction import MIN_CLUSTER, Predictor
from dementia_kit.multilayer.published import PublishedSteps
from dementia_kit.multilayer.refined.predictor import MixturePredictor, refine
from dementia_kit.multilayer.repeats import find_repeats
from dementia_kit.multilayer.rules import Rules
from dementia_kit.multilayer.similarity import (
    RuleLearner,
    count_shared_rules,
    default_width,
    require_memory,
)
from dementia_kit.stats.ranges import Ranges
from dementia_kit.stats.thinning import evenly
from dementia_kit.stats.workers import Workers
from dementia_kit.storage import Savable

_MOST_COMPARED = 3000  # people on whom the refined variant shows the paper's steps


class MultiLayerClustering(Savable, ClusterMixin, BaseEstimator):
    """Clusters of people who are alike in every layer (Gamberger et al. 2016).

    Parameters
    ----------
    layers : dict, optional
        Each layer's name and a list of its columns. Without it, all columns form one layer.
    n_rules : int
        Rules learnt for each layer.
    rule_width : float, optional
        About the share of people that a rule covers.
    learner : "rules" or "forest"
        What learns the rules.
    variant : "paper" or "refined"
        The published method, or a mixture model that sees past severity. The refined variant's
        clusters do not depend on the rules, which it learns only when asked for them.
    random_state : int
        The seed of the rules.
    n_jobs : int
        Threads; −1 is one for each core.
    show_progress : bool
        Whether a long step shows a bar.

    Attributes
    ----------
    labels_ : array
        Each row's cluster: 0 is the largest, and −1 is none.
    copies_ : dict
        Each column that was left out because it only repeats another, and that other.
    layers_ : dict
        The layers without those columns.
    profiles_ : data frame
        Each cluster's mean of each numeric column, in standard deviations of the cohort.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> table = load_wine(as_frame=True).data
    >>> model = MultiLayerClustering(variant="refined").fit(table)
    >>> model.score_people(table).columns.tolist()
    ['cluster', 'strength', 'outside']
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
        layers = code_layers(table, columns)
        copies = find_repeats(table, layers)
        layers = {name: layer.without(copies) for name, layer in layers.items()}
        columns = {name: [c for c in of if c not in copies] for name, of in columns.items()}
        used = list(dict.fromkeys(column for of in columns.values() for column in of))
        ranges = Ranges.learn(table, used)
        order = content_order(table, layers)
        rows = order if self.variant == "paper" else order[evenly(len(order), _MOST_COMPARED)]
        compared = {name: layer.take(rows) for name, layer in layers.items()}
        steps = PublishedSteps(compared, rows, learner, workers)

        predictor: Predictor | MixturePredictor
        if self.variant == "refined":
            by_name = [layers[name] for name in sorted(layers, key=str)]
            predictor, labels = refine(table, order, by_name, workers)
        else:
            rules, _, labels, _ = steps.results()
            codes = [layer.codes for layer in compared.values()]
            predictor = Predictor.learn(list(rules.values()), codes, labels)

        self.n_features_in_ = table.shape[1]
        self.layers_ = columns
        self.copies_ = copies
        self.ranges_ = ranges
        self.order_ = order
        self.rule_width_ = learner.width or default_width(len(rows))
        self.labels_ = labels[order.argsort()]
        self.predictor_ = predictor
        self.profiles_: pd.DataFrame | None = _profiles(table[used], self.labels_)
        self._steps = steps
        return self

    @property
    def rules_(self) -> dict[str, Rules]:
        return self._steps.results().rules

    @property
    def merges_(self) -> pd.DataFrame:
        """A row for each merge of the paper's method, which names clusters by one of their rows."""
        return self._steps.results().merges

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
        scales = self._steps.results().scales
        return {name: counts[k] * scale for k, (name, scale) in enumerate(scales.items())}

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
        profiles = self.profiles_
        return {
            "layers": self.layers_,
            "n_rules": int(self.n_rules),
            "rule_width": float(self.rule_width_),
            "learner": self.learner,
            "variant": self.variant,
            "random_state": int(self.random_state),
            "predictor": self.predictor_.to_state(),
            "copies": list(self.copies_.items()),
            "profiles": None
            if profiles is None
            else profiles.replace({np.nan: None}).to_dict("split"),
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**{name: value for name, value in state.items() if name in cls().get_params()})
        model.copies_ = dict(state.get("copies", []))
        model.profiles_ = (
            pd.DataFrame(**state["profiles"], dtype=float) if state.get("profiles") else None
        )
        model.layers_, model.rule_width_ = state["layers"], state["rule_width"]
        kind = MixturePredictor if state["variant"] == "refined" else Predictor
        model.predictor_ = kind.from_state(state["predictor"])
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _profiles(table: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """They are saved, so none is a mean of only a few values."""
    numeric = table.select_dtypes(["number", "bool"])
    values = np.ma.masked_invalid(numeric.to_numpy(float, na_value=np.nan))
    scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    clusters = np.flatnonzero(np.bincount(labels + 1)[1:] >= MIN_CLUSTER)
    means = np.empty((len(clusters), values.shape[1]))
    for cluster in clusters:
        members = scores[labels == cluster]
        means[cluster] = np.where(
            members.count(axis=0) >= MIN_CLUSTER, members.mean(axis=0), np.nan
        )
    return pd.DataFrame(means.round(3), clusters.astype(str), numeric.columns)
