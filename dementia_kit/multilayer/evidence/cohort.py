"""Whether a cohort holds subtypes that overlap, and so leave no valley between them.

With severity taken out, one continuum leaves a bell-shaped cloud. Two groups leave one that is
flat-topped or has a shoulder, along a direction in which people vary more than along most.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

from dementia_kit.multilayer.evidence.known import Known, pooled
from dementia_kit.multilayer.evidence.refitting import MOST_PEOPLE, require_settings
from dementia_kit.multilayer.layers import as_table, code_layers, content_order, name_layers
from dementia_kit.multilayer.repeats import find_repeats
from dementia_kit.report.wording import listing
from dementia_kit.stats.normal_scores import (
    centred_within,
    fill_gaps,
    is_measured,
    normal_scores,
    principal_axes,
    score,
)
from dementia_kit.stats.regression import residuals
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.thinning import evenly
from dementia_kit.stats.workers import Workers

FEWEST_PEOPLE = 40
FEWEST_COLUMNS = 3
_N_AXES = 6
_N_DIRECTIONS = 250
_PART_WEIGHTS = np.array([4, 1, 1]) / 6  # everyone, and each half of the main axis
# The weight of each gap between the groups, in SDs, and share of people in the upper one.
_MIXTURES = {(gap, share): 0.16 for gap in (2.3, 3.2) for share in (0.3, 0.5, 0.7)}
_MIXTURES |= {(4.5, 0.1): 0.02, (4.5, 0.9): 0.02}
_SKEWS = (-0.5, -0.25, 0, 0.25, 0.5)
_STRAYS = 0.03
_STEP, _REACH = 0.05, 6


@dataclass(frozen=True)
class CohortEvidence:
    p_value: float  # against one continuum; NaN if it could not be tested
    method: str  # a paragraph on what was done
    weights: pd.Series  # each attribute's correlation with `position`, strongest first
    position: pd.Series  # by person, along the direction most like two groups; NaN if not counted
    n_set_aside: int


def assess_cohort(
    table: Any,
    columns: Sequence[Hashable] | None = None,
    *,
    site: str | None = None,
    diagnosis: str | None = None,
    is_control: Any = None,
    n_nulls: int = 199,
    scheduler: str | None = None,
    random_state: int = 0,
) -> CohortEvidence:
    """Test "one continuum, no subtype" against two groups that overlap. It needs no clusters.

    Parameters
    ----------
    table : DataFrame
        A row for each person.
    columns : list, optional
        The attributes; by default, all. Labels without an order and yes-or-no columns are left out.
    site, diagnosis : str, optional
        Columns whose effect is taken out first, as is that of sex. By default, any so named.
    is_control : Series of bool, optional
        Counts as one more diagnosis.
    n_nulls : int
        Simulated cohorts for the p-value. With 0, it is NaN.
    scheduler : str, optional
        The address of a Dask scheduler. It does not change the result.
    random_state : int
        The seed.

    Returns
    -------
    CohortEvidence
        `.p_value`, the `.weights` of the attributes, each person's `.position`, `.n_set_aside`
        and a `.method` paragraph. With under 40 people or 3 attributes, `.p_value` is NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).data
    >>> assess_cohort(wine, list(wine)).p_value < 0.05
    True
    """
    require_settings(random_state, n_nulls=n_nulls)
    table = as_table(table)
    known = Known.find(table, site, diagnosis, is_control)
    people, n_set_aside = _graded(table, columns)
    position = pd.Series(np.nan, table.index, name="position")
    if len(people) < FEWEST_PEOPLE or people.shape[1] < FEWEST_COLUMNS:
        why = (
            f"The test for overlapping subtypes was not made: it needs {FEWEST_PEOPLE} people and "
            f"{FEWEST_COLUMNS} graded attributes."
        )
        return CohortEvidence(np.nan, why, pd.Series(dtype=float), position, n_set_aside)

    seeds = np.random.SeedSequence(random_state)
    rng, rows = np.random.default_rng(seeds), people.index.to_numpy()
    with threadpool_limits(1):  # or rounding would depend on the number of cores
        scatter, rank = _beside_severity(people, known.take(rows), rng)
        tested = evenly(len(scatter), MOST_PEOPLE)
        sample = _with_gaps_drawn(scatter[tested], people.iloc[tested].isna().to_numpy(), rng)
        is_upper = rank[tested] > np.median(rank[tested])
        views = [_View.of(part, rng) for part in (sample, sample[is_upper], sample[~is_upper])]
        odds = [_log_odds(view.points, view.directions) for view in views]
    observed, p_value = _overall(odds), 1.0 if n_nulls else np.nan
    if n_nulls and observed > 0:  # or else any slight misfit of the severity curve could decide
        nulls = [partial(_by_chance, views, seed) for seed in seeds.spawn(n_nulls)]
        by_chance = np.array(run_refits(nulls, Workers(1), scheduler, "Null cohorts"))
        p_value = float(1 + (by_chance >= observed).sum()) / (1 + n_nulls)

    part, direction = np.unravel_index(np.argmax(odds), np.shape(odds))
    along = stats.zscore(scatter @ views[part].whitening @ views[part].directions[:, direction])
    along *= 1 if stats.skew(along) >= 0 else -1  # so the smaller group is at the high end
    position.iloc[rows] = along
    weights = pd.Series(along @ scatter / len(along) / scatter.std(axis=0), people.columns)
    weights = weights.sort_values(key=abs, ascending=False).rename("weight")
    method = _method(known, len(tested), len(scatter), n_nulls)
    return CohortEvidence(p_value, method, weights, position, n_set_aside)


@dataclass(frozen=True)
class _View:
    """People on the leading axes of their scatter, each of variance 1, and directions to try."""

    points: np.ndarray
    whitening: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, scatter: np.ndarray, rng: np.random.Generator) -> "_View":
        centred, spread = scatter - scatter.mean(axis=0), scatter.std(axis=0) + 1e-9
        squares, axes = principal_axes(centred / spread)
        n_axes = min(_N_AXES, max(1, len(squares) - 1))
        whitening = axes[:n_axes].T / spread[:, None] * np.sqrt(len(scatter) / squares[:n_axes])
        # Two groups add variance, so directions are drawn most often where there is some to spare.
        spare = squares[:n_axes] - 0.99 * squares[n_axes:].max(initial=0)
        directions = spare[:, None] * rng.standard_normal((n_axes, _N_DIRECTIONS))
        return cls(centred @ whitening, whitening, directions / np.linalg.norm(directions, axis=0))


def _graded(table: pd.DataFrame, columns: Sequence[Hashable] | None) -> tuple[pd.DataFrame, int]:
    """The usable columns and people, indexed by row, and how many people were set aside."""
    layers = code_layers(table, name_layers(None if columns is None else {"all": columns}, table))
    copies = find_repeats(table, layers)
    layer = layers["all"].without(copies)
    names = [a.name for a in layer.attributes if a.is_scaled and table[a.name].nunique() > 2]
    people = table[names].reset_index(drop=True).iloc[content_order(table, {"all": layer})]
    if names:
        people = people[is_measured(people)]
    return people.loc[:, people.nunique() > 2], len(table) - len(people)


def _beside_severity(
    people: pd.DataFrame, known: Known, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """What a smooth curve along the main axis leaves, at even spread; and the rank on that axis."""
    points = normal_scores(people).values
    for values in points.T:  # ties are broken at random, or a floor would pass for a group
        is_known = ~np.isnan(values)
        values[is_known] = score(values[is_known] + 1e-9 * rng.random(is_known.sum()))[0]
    for _, codes in [*known.site.items(), *known.sex.items()]:
        points = centred_within(points, pooled(codes))
    points = fill_gaps(points)
    severity = points @ principal_axes(points - points.mean(axis=0))[1][0]
    place = score(severity)[0]
    rank = special.ndtr(place)
    powers = np.vander(rank, 6, increasing=True)[:, 1:]
    scatter = residuals(np.column_stack([powers, place, severity]), points)
    for _, codes in known.diagnosis.items():
        scatter = centred_within(scatter, pooled(codes))
    squares = scatter**2
    variance = (squares - residuals(powers[:, :2], squares)).clip(0.2 * squares.mean(axis=0))
    return scatter / np.sqrt(variance + 1e-12), rank


def _with_gaps_drawn(
    scatter: np.ndarray, is_unknown: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """At their best guesses, those who lack a block of attributes would form a heap."""
    if not is_unknown.any():
        return scatter
    seen = np.where(is_unknown & ~is_unknown.all(axis=0), np.nan, scatter)
    seen -= np.nanmean(seen, axis=0)
    squares, axes = principal_axes(np.nan_to_num(seen))
    noise = rng.standard_normal((len(seen), len(axes))) * np.sqrt(squares) @ axes
    noise *= np.nanstd(seen, axis=0) / (noise.std(axis=0) + 1e-9)
    return noise + fill_gaps(seen - noise)


def _log_odds(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Along each direction: of two groups, against the best of one bell and its skewed kin."""
    densities = _log_densities()
    bins = (((points @ directions).clip(-_REACH, _REACH) + _REACH) / _STEP + 0.5).astype(int)
    bins += len(densities) * np.arange(_N_DIRECTIONS)
    counts = np.bincount(bins.ravel(), minlength=len(densities) * _N_DIRECTIONS)
    two, one = np.hsplit(counts.reshape(_N_DIRECTIONS, -1) @ densities, [len(_MIXTURES)])
    return np.logaddexp.reduce(two + np.log(list(_MIXTURES.values())), axis=1) - one.max(axis=1)


def _overall(odds: list[np.ndarray]) -> float:
    return float(special.logsumexp(odds, b=_PART_WEIGHTS[:, None] / _N_DIRECTIONS))


def _by_chance(views: list[_View], seed: np.random.SeedSequence) -> float:
    """Normal scatter looks the same on its own leading axes whatever its correlations."""
    rng, odds = np.random.default_rng(seed), []
    for view in views:
        noise = rng.standard_normal(view.points.shape)
        points = np.linalg.qr(noise - noise.mean(axis=0)).Q * np.sqrt(len(noise))
        odds.append(_log_odds(points, view.directions))
    return _overall(odds)


@cache
def _log_densities() -> np.ndarray:
    """Bin × shape. Each has mean 0 and variance 1, and a few strays so that no outlier decides."""
    grid = np.arange(-_REACH, _REACH + _STEP / 2, _STEP)
    shapes = []
    for gap, share in _MIXTURES:
        spread = 1 / np.sqrt(1 + share * (1 - share) * gap**2)
        high, low = (stats.norm.pdf(grid, (k - share) * gap * spread, spread) for k in (1, 0))
        shapes.append(share * high + (1 - share) * low)
    shapes += [stats.pearson3.pdf(grid, skew) for skew in _SKEWS]
    return np.log((1 - _STRAYS) * np.array(shapes) + _STRAYS * stats.norm.pdf(grid)).T


def _method(known: Known, n_tested: int, n_people: int, n_nulls: int) -> str:
    taken_out = listing(["a smooth curve along the first principal component", *known.names()])
    among = f" in {n_tested:,} of the {n_people:,} people" if n_tested < n_people else ""
    return (
        f"To test for subtypes that overlap, we took {taken_out} out of the attributes' normal "
        f"scores. Along {_N_DIRECTIONS} directions in the leading components of what was left, we "
        f"averaged the odds of two normal groups against one normal or skewed group{among}, and in "
        "each half of the first component. Odds under 1 got p = 1; "
        + (
            f"higher ones were compared with those of {n_nulls:,} simulated cohorts without groups."
            if n_nulls
            else "no p-value was computed, because resampling was off."
        )
    )
