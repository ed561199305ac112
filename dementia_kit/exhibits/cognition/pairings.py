"""One statistic for every pairing of a score with a test, in every set of patients."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd

from dementia_kit.cohorts.bundled import published
from dementia_kit.dichotomy.cognition import NotEstimableError


def each_pairing(
    statistic: Callable[..., pd.DataFrame],
    sets: Mapping[str, pd.DataFrame],
    pairings: Iterable[tuple],
    covariates: Sequence[str],
    on_problem: Callable[[str], object] = str,
) -> pd.DataFrame:
    """The rows of `statistic(patients, *pairing, covariates)`, under `pairing` and `patients`.

    Parameters
    ----------
    statistic : such as `adjusted_correlation` or `regression`.
    sets : {name: a table of patients}.
    pairings : the columns to give it, such as [("ADS", "Memory")].
    covariates : columns to allow for.
    on_problem : is told of each result that has too few people, and so is left out.

    Examples
    --------
    >>> from dementia_kit import adjusted_correlation, open_study
    >>> sets = {"all": open_study(example="unm").table}
    >>> each_pairing(adjusted_correlation, sets, [("pTau", "Memory")], ["Age"]).index[0]
    ('pTau with Memory', 'all', 'pearson')
    """
    found = {}
    for pairing in pairings:
        for name, patients in sets.items():
            try:
                found[pairing_name(pairing), name] = statistic(patients, *pairing, covariates)
            except NotEstimableError as error:
                on_problem(f"{pairing_name(pairing)} has no result in the set '{name}'. {error}")
    if not found:
        return pd.DataFrame()
    last = next(iter(found.values())).index.name or "method"
    return pd.concat(found, names=["pairing", "patients", last])


def published_correlations(pairings: Iterable[tuple[str, str]]) -> pd.Series:
    """The paper's correlations, indexed as `each_pairing` indexes ours.

    Parameters
    ----------
    pairings : each score with its own test.

    Examples
    --------
    >>> published_correlations([("ADS", "Memory")]).tolist()
    [-0.35, -0.58]
    """
    names = {pairing[0]: pairing_name(pairing) for pairing in pairings}
    table = published("caprihan_correlations").assign(method="spearman")
    table = table.assign(score=table["score"].map(names)).dropna()
    return table.set_index(["score", "people", "method"])["r"]


def pairing_name(pairing: tuple) -> str:
    return " with ".join(it if isinstance(it, str) else " and ".join(it) for it in pairing[:2])
