"""Who is in each cluster: a profile, and a short rule such as "ICV > 1,600 and CDRSB > 2.5"."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dementia_kit.multilayer.attributes import UNKNOWN, Attribute, canonical_order
from dementia_kit.multilayer.columns import printable_attributes
from dementia_kit.multilayer.explanations import as_variables
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.stats.thinning import evenly

MOST_TESTS = 3
LEAST_GAIN = 0.02  # in F1, for a further test to earn its place
N_FOLDS = 5
_MOST_SEARCHED = 50_000  # members, and as many others
_RELATIONS = {"≤": np.less_equal, ">": np.greater, "is": np.equal}


class _Scale(NamedTuple):
    codes: np.ndarray
    words: Sequence[str]  # each level, or each threshold
    is_ordered: bool


class _Test(NamedTuple):
    column: int
    relation: str
    code: int


class _People(NamedTuple):
    codes: np.ndarray
    is_member: np.ndarray
    weight: np.ndarray  # how many people each row stands for

    def take(self, rows: np.ndarray) -> "_People":
        return _People(*(field[rows] for field in self))

    def f1(self, covered: np.ndarray) -> float:
        both = self.weight @ (covered & self.is_member)
        return 2 * both / (self.weight @ covered + self.weight @ self.is_member)


def profile_clusters(
    table: pd.DataFrame,
    labels: np.ndarray,
    clusters: Iterable[int],
    layers: Mapping[str, Sequence[Hashable]],
) -> pd.DataFrame:
    """Each cluster's mean minus everyone else's, in standard deviations of the whole cohort.

    There is a row for each `cluster`, `layer` and `variable`, which is a `column` or one level of
    it, with the `effect` and Welch's 95% interval from `low` to `high`. The interval takes the
    clusters as given. A variable known in under five people on either side has no row.

    Parameters
    ----------
    table : a row a person.
    labels : each person's cluster.
    clusters : the clusters to describe.
    layers : each layer's name and its columns.

    Examples
    --------
    >>> profile_clusters(table, model.labels_, [0, 1], model.layers_)  # doctest: +SKIP
    """
    values = pd.concat({name: as_variables(table, of) for name, of in layers.items()}, axis=1)
    scores = values.rename_axis(columns=["layer", "column", "variable"]) / values.std().to_numpy()
    profiles = []
    for cluster in clusters:
        inside, outside = scores[labels == cluster], scores[labels != cluster]
        n, m = inside.count(), outside.count()
        a, b = inside.var() / n, outside.var() / m
        freedom = (a + b) ** 2 / (a**2 / (n - 1) + b**2 / (m - 1))
        margin = (stdtrit(freedom, 0.975) * np.sqrt(a + b)).fillna(0)
        effect = (inside.mean() - outside.mean()).where(np.minimum(n, m) >= SMALLEST_GROUP)
        ends = {"effect": effect, "low": effect - margin, "high": effect + margin}
        profiles.append(pd.DataFrame(ends).dropna().reset_index().assign(cluster=cluster))
    fields = ["cluster", "layer", "column", "variable", "effect", "low", "high"]
    return pd.concat(profiles or [pd.DataFrame()], ignore_index=True).reindex(columns=fields)


def describe_clusters(
    table: pd.DataFrame,
    labels: np.ndarray,
    clusters: Iterable[int],
    columns: Sequence[Hashable],
    *,
    name_of: Callable[[Any], str] = str,
) -> pd.DataFrame:
    """A rule of up to three tests for each cluster. An unknown value satisfies no test.

    `precision` and `recall` are the rule's, on the people it was chosen for. `held_out_f1` is that
    of rules chosen in the same way without the people whom they judge.

    Parameters
    ----------
    table : a row a person.
    labels : each person's cluster.
    clusters : the clusters to describe.
    columns : what a rule may test. Identifiers, dates and free text among them are passed over.
    name_of : gives the name under which a column is printed, as `study.label` does.

    Examples
    --------
    >>> table = pd.DataFrame({"MMSE": [20, 21, 28, 29] * 10})
    >>> describe_clusters(table, np.array([0, 0, 1, 1] * 10), [0], ["MMSE"]).loc[0, "rule"]
    'MMSE ≤ 21'
    """
    attributes = printable_attributes(table, columns)
    scales = [_scale(attribute, table[attribute.name]) for attribute in attributes]
    codes = np.array([scale.codes for scale in scales], np.uint8).reshape(-1, len(table)).T
    order = canonical_order(codes) if scales else np.arange(len(table))
    codes, labels = codes[order], np.asarray(labels)[order]  # so that row order plays no part
    is_test = _possible_tests(scales)
    rows = {}
    for cluster in clusters:
        is_member = labels == cluster
        searched = _thinned(codes, is_member)
        rule = _best_rule(searched, is_test)
        covered = _covers(rule, codes)
        tests = [
            f"{name_of(attributes[column].name)} {relation} {scales[column].words[code]}"
            for column, relation, code in rule
        ]
        rows[cluster] = (
            " and ".join(tests) or "none found",
            is_member[covered].mean(),
            covered[is_member].mean(),
            _held_out_f1(searched, is_test),
        )
    names = ["rule", "precision", "recall", "held_out_f1"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=names).rename_axis("cluster")


def _scale(attribute: Attribute, column: pd.Series) -> _Scale:
    """Thresholds are rounded before the search, so the rule as printed is the rule as scored."""
    if getattr(column.dtype, "ordered", False) and len(column.cat.categories) < UNKNOWN:
        codes = np.where(column.isna(), UNKNOWN, column.cat.codes.astype(int))
        return _Scale(codes, [str(level) for level in column.cat.categories[:-1]], True)
    if attribute.levels is not None:
        return _Scale(attribute.encode(column), attribute.levels, False)
    values = column.dropna().to_numpy(float)
    quantiles = np.quantile(values, np.linspace(0, 1, 51)[:-1], method="lower")
    # Quantiles step over an empty stretch, which is just where a distinct group's threshold lies.
    cuts = np.concatenate([quantiles, np.linspace(values.min(), values.max(), 50, endpoint=False)])
    span = np.ptp(quantiles) or np.ptp(values)
    cuts = np.unique(cuts.round(1 - int(np.floor(np.log10(span / 3)))))
    codes = Attribute(attribute.name, cuts=tuple(cuts)).encode(column)
    return _Scale(codes, [f"{cut + 0.0:,.12g}".replace("-", "−") for cut in cuts], True)


def _possible_tests(scales: list[_Scale]) -> np.ndarray:
    """True where there is such a test, by relation, column and code."""
    n_words = np.array([len(scale.words) for scale in scales], int)[:, None]
    is_ordered = np.array([scale.is_ordered for scale in scales], bool)[:, None]
    has_word = np.arange(n_words.max(initial=0) + 1) < n_words
    return np.stack([has_word & is_ordered, has_word & is_ordered, has_word & ~is_ordered])


def _thinned(codes: np.ndarray, is_member: np.ndarray) -> _People:
    """The others and then the members, each evenly thinned if they are very many."""
    sides = [np.flatnonzero(is_member == side) for side in (False, True)]
    kept = [side[evenly(len(side), _MOST_SEARCHED)] for side in sides]
    weights = [len(side) / max(len(few), 1) for side, few in zip(sides, kept, strict=True)]
    rows = np.concatenate(kept)
    return _People(codes[rows], is_member[rows], np.repeat(weights, list(map(len, kept))))


def _best_rule(people: _People, is_test: np.ndarray) -> list[_Test]:
    def f1(rule: list[_Test]) -> float:
        return people.f1(_covers(rule, people.codes))

    rule: list[_Test] = []
    while is_test.any() and len(rule) < MOST_TESTS:
        longer = [*rule, _best_test(rule, people, is_test)]
        # An early test is too strict once others share its work, so each is chosen again.
        for _ in longer[1:] * 2:
            longer = [*longer[1:], _best_test(longer[1:], people, is_test)]
        if f1(longer) < f1(rule) + LEAST_GAIN:
            break
        rule = longer
    rule = sorted(set(rule))
    for test in list(rule):  # a later test can make an earlier one idle
        if f1([other for other in rule if other != test]) >= f1(rule):
            rule.remove(test)
    return rule


def _best_test(rule: list[_Test], people: _People, is_test: np.ndarray) -> _Test:
    """The one test that gives the highest F1 when added to `rule`."""
    covered = _covers(rule, people.codes)
    hits, misses = (
        _passing(people.codes[covered & side], is_test) * people.weight[side].max(initial=0)
        for side in (people.is_member, ~people.is_member)
    )
    f1 = hits / (hits + misses + max(people.weight @ people.is_member, 1))
    relation, column, code = np.unravel_index(np.where(is_test, f1, -1).argmax(), f1.shape)
    return _Test(int(column), list(_RELATIONS)[relation], int(code))


def _passing(codes: np.ndarray, is_test: np.ndarray) -> np.ndarray:
    """How many rows pass each test, by relation, column and code."""
    _, n_columns, n_codes = is_test.shape
    cells = (codes + 256 * np.arange(n_columns)).ravel()
    equal = np.bincount(cells, minlength=256 * n_columns).reshape(-1, 256)[:, :n_codes]
    at_most = equal.cumsum(axis=1)
    return np.stack([at_most, at_most[:, -1:] - at_most, equal])


def _held_out_f1(people: _People, is_test: np.ndarray) -> float:
    fold = np.arange(len(people.codes)) % N_FOLDS  # which deals the members out evenly
    covered = np.empty(len(fold), bool)
    for held_out in (fold == number for number in range(N_FOLDS)):
        rule = _best_rule(people.take(~held_out), is_test)
        covered[held_out] = _covers(rule, people.codes[held_out])
    return people.f1(covered)


def _covers(rule: list[_Test], codes: np.ndarray) -> np.ndarray:
    covered = np.ones(len(codes), bool)
    for column, relation, code in rule:
        covered &= _RELATIONS[relation](codes[:, column], code) & (codes[:, column] != UNKNOWN)
    return covered
