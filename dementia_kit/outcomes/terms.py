"""A grouping and its covariates as the terms of a model, and a model's estimates as a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from dementia_kit.errors import InputError
from dementia_kit.stats.columns import coded, column, is_known, learn_coding, numbers

MOST_GROUPS = 30
_MOST_TERMS = 200


class CannotAnswer(InputError):
    """The data are sound, but too few for this question. A report says so and goes on."""


@dataclass(frozen=True)
class Terms:
    values: np.ndarray  # a row a person: the grouping's terms, then the covariates' less their mean
    names: list[object]
    n_tested: int  # how many of them belong to the grouping
    groups: pd.Categorical | None  # None if the grouping is a number, or if there is none

    @classmethod
    def of(cls, people: pd.DataFrame, by: str | None, covariates: Sequence[str]) -> "Terms":
        """A covariate that the earlier terms already hold is left out. Nobody has a gap."""
        tested: dict[object, np.ndarray] = {}
        groups = None if by is None else as_groups(column(people, by))
        if groups is not None:
            tested = {name: np.asarray(groups == name) for name in groups.categories[1:]}
        elif by is not None:
            tested = {by: numbers(people, [by])[:, 0]}
        if by is not None and people[by].nunique() < 2:
            raise CannotAnswer(f"Everyone has the same '{by}', so there is nothing to compare.")
        coding = learn_coding(people, [name for name in covariates if name != by])
        if sum(len(levels or ()) for levels in coding.values()) > _MOST_TERMS:
            raise InputError(f"The covariates have over {_MOST_TERMS} labels. Are some numbers?")
        others = {name: term - term.mean() for name, term in coded(people, coding).items()}
        values = np.column_stack([np.ones(len(people)), *tested.values(), *others.values()])
        is_new, names = _adds_something(values)[1:], [*tested, *others]
        kept = [name for name, new in zip(names, is_new, strict=True) if new]
        if not is_new.all() and _adds_something(values[:, ::-1])[: len(others)].sum() > (
            len(kept) - len(tested)
        ):
            raise CannotAnswer(
                f"The covariates already hold '{by}', so its own effect cannot be told from theirs."
            )
        return cls(values[:, 1:][:, is_new], kept, len(tested), groups)


def as_groups(values: pd.Series) -> pd.Categorical | None:
    """Labels in their own order, or else sorted. None for numbers."""
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return None
    groups = pd.Categorical(values).remove_unused_categories()
    if len(groups.categories) > MOST_GROUPS:
        raise InputError(
            f"'{values.name}' has {len(groups.categories):,} labels, and at most {MOST_GROUPS} "
            "groups can be compared. Merge some."
        )
    return groups


def names_of(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def complete(people: pd.DataFrame, *names: str | None) -> np.ndarray:
    """Mask of those who have a value in each named column."""
    return is_known(people, [name for name in names if name is not None])


def estimates(value: np.ndarray, se: np.ndarray, index: pd.Index, df: object) -> pd.DataFrame:
    """With 95% intervals and p-values from Student's t."""
    reach = stats.t.ppf(0.975, df) * se
    return pd.DataFrame(
        {
            "estimate": value,
            "se": se,
            "ci_low": value - reach,
            "ci_high": value + reach,
            "p_val": 2 * stats.t.sf(np.abs(value / se), df),
        },
        index,
    )


def joint_p_value(value: np.ndarray, covariance: np.ndarray, df: float = 1e9) -> float:
    """Wald's test that all of the values are 0."""
    if not len(value):
        return np.nan
    return float(
        stats.f.sf(value @ np.linalg.pinv(covariance) @ value / len(value), len(value), df)
    )


def _adds_something(values: np.ndarray) -> np.ndarray:
    """Mask of the columns that are no combination of earlier ones."""
    left = values.T @ values
    whole, is_new = left.diagonal().copy(), np.zeros(len(left), dtype=bool)
    for k in range(len(left)):
        is_new[k] = left[k, k] > 1e-11 * whole[k]
        if is_new[k]:
            left = left - np.outer(left[k], left[k]) / left[k, k]
    return is_new
