"""How much a correlation strengthens merely because the agreeing patients were picked."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from dementia_kit.dichotomy.cognition import Sample, without
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

CELLS_AT_ONCE = 2_000_000  # people times shuffles


def correlations_under_selection(
    table: pd.DataFrame,
    score: str,
    outcome: str,
    covariates: Sequence[str],
    diagnosis: pd.Series,
    chosen: pd.Series,
    *,
    n_shuffles: int = 1000,
    random_state: int = 0,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Adjusted Spearman correlations in `everyone` and in the `chosen`, a row for each shuffle.

    The outcome's residuals are shuffled among people with the same diagnosis. That keeps the
    link from diagnosis to cognition, and leaves the score nothing to add. Whatever the chosen
    still gain over everyone is the work of choosing them.

    Parameters
    ----------
    table, score, outcome, covariates : as for `adjusted_correlation`.
    diagnosis : each person's label.
    chosen : True for those picked.
    n_shuffles, random_state : how many shuffles, and their seed.
    scheduler : the address of a Dask scheduler to run them on.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> table = open_study(example="unm").table
    >>> chosen = (table["pTau"] > 70) == table["Diagnosis"].isin(["AD", "MX"])
    >>> correlations_under_selection(table, "pTau", "Memory", [], table["Diagnosis"], chosen).shape
    (1000, 2)
    """
    everyone = Sample.take(table, [score, outcome], covariates)
    is_chosen = chosen.reindex(table.index).to_numpy(bool)
    subset = Sample.take(table[is_chosen], [score, outcome], covariates)
    groups = pd.factorize(diagnosis.reindex(table.index)[everyone.rows])[0]
    shuffle = partial(_shuffled, everyone, subset, groups, is_chosen[everyone.rows])
    step = CELLS_AT_ONCE // len(groups) + 1
    batches = [
        partial(shuffle, min(step, n_shuffles - done), [random_state, done])
        for done in range(0, n_shuffles, step)
    ]
    parts = run_refits(batches, Workers(), scheduler, "Shuffling")
    return pd.DataFrame(np.concatenate(parts), columns=["everyone", "chosen"])


def _shuffled(
    everyone: Sample,
    subset: Sample,
    groups: np.ndarray,
    is_chosen: np.ndarray,
    n: int,
    seed: list[int],
) -> np.ndarray:
    random = np.random.default_rng(seed)
    shuffled = np.tile(without(everyone.values[:, 1], everyone.terms)[:, None], n)
    for group in np.unique(groups):
        shuffled[groups == group] = random.permuted(shuffled[groups == group], axis=0)
    return np.c_[_spearman(everyone, shuffled), _spearman(subset, shuffled[is_chosen])]


def _spearman(sample: Sample, outcomes: np.ndarray) -> np.ndarray:
    middle = (len(outcomes) + 1) / 2
    scores = rankdata(sample.values[:, 0]) - middle
    ranks = rankdata(without(outcomes, sample.terms), axis=0) - middle
    return scores @ ranks / np.linalg.norm(scores) / np.linalg.norm(ranks, axis=0)
