"""The paper's other learner: a random forest, each of whose leaves is a rule."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from dementia_kit.multilayer.attributes import UNKNOWN, Attribute
from dementia_kit.multilayer.kernels.growth import coverage_range
from dementia_kit.multilayer.rules import MAX_TESTS, Rules, boundary_starts
from dementia_kit.stats.workers import Workers

RULES_PER_TREE = 100
_ROWS_PER_TREE = 2048
Box = dict[int, tuple[int, int]]  # a range of codes, by attribute


def forest_rules(
    attributes: Sequence[Attribute],
    codes: np.ndarray,
    n_rules: int,
    width: float,
    seed: int,
    workers: Workers,
) -> Rules:
    """The leaves that hold more real rows than shuffled ones. A tree stands for 100 rules."""
    real = np.where(codes == UNKNOWN, np.nan, codes).astype(np.float32)
    rng = np.random.default_rng(seed)
    n_drawn = min(2 * len(real), _ROWS_PER_TREE)
    forest = RandomForestClassifier(
        n_estimators=-(-n_rules // RULES_PER_TREE),
        max_depth=MAX_TESTS,
        min_samples_leaf=coverage_range(width, n_drawn // 2)[0],
        max_samples=n_drawn,
        random_state=int(rng.integers(2**32)),
        n_jobs=workers.n_jobs,
    ).fit(np.vstack([rng.permuted(real, axis=0), real]), np.repeat([0, 1], len(real)))

    starts = boundary_starts(attributes)
    boxes = [box for tree in forest for box in _leaves(tree.tree_, 0, {}, attributes) if box]
    tests = np.zeros((len(boxes), MAX_TESTS, 2), np.int32)
    for rule, box in enumerate(boxes):
        tests[rule, : len(box)] = starts[list(box), None] + np.array(list(box.values()))
    return Rules(attributes, tests)


def _leaves(tree: Any, node: int, box: Box, attributes: Sequence[Attribute]) -> Iterator[Box]:
    if tree.children_left[node] < 0:
        if tree.value[node, 0, 1] > 0.5:
            yield box
        return
    attribute = tree.feature[node]
    first, end = box.get(attribute, (0, attributes[attribute].n_codes))
    cut = int(min(tree.threshold[node] + 1, end))  # infinite where known is split from unknown
    sides = {tree.children_left[node]: (first, cut), tree.children_right[node]: (cut, end)}
    for child, (low, high) in sides.items():
        if low < high:
            yield from _leaves(tree, child, box | {attribute: (low, high)}, attributes)
