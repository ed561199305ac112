import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration_cohorts import Design
from dementia_kit.stats.null_cohorts import NullCohorts


def null_of(table, seed=0):
    return NullCohorts(table).draw(np.random.default_rng(seed))


@given(st.integers(10, 40), st.integers(0, 1000), st.floats(0, 0.6))
def test_every_column_keeps_its_values_its_type_and_its_gaps(n, seed, share_missing):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "number": rng.lognormal(size=n),
            "count": pd.array(rng.poisson(1, n), "Int64"),
            "flag": pd.array(rng.random(n) < 0.3, "boolean"),
            "sex": rng.choice(["f", "m"], n),
            "site": pd.Categorical(rng.choice(list("abcdefg"), n)),
            "constant": 1.0,
        }
    )
    table = table.mask(rng.random(table.shape) < share_missing)
    table["complete"] = rng.normal(size=n)
    null = null_of(table, seed)
    pd.testing.assert_frame_equal(null.isna(), table.isna())
    for name in table:
        assert null[name].sort_values().array.equals(table[name].sort_values().array)


@pytest.mark.parametrize(
    "design",
    [
        Design(floors=True, missing=True),
        Design(nominal=True, copies=True),
        Design(grades=2),
        Design(150, (60, 140)),
    ],
)
def test_the_correlations_are_kept_and_the_people_are_not(design):
    table = design.draw(0)[0]
    real, null = (pd.get_dummies(t).astype(float) for t in (table, null_of(table)))
    errors = (real.rank().corr() - null.rank().corr()).abs().to_numpy()
    assert errors.mean() < 1 / np.sqrt(len(table))  # a correlation's standard error
    assert np.quantile(errors, 0.99) < 0.1
    assert (real == null).all(axis=1).mean() < 0.05


def test_an_exact_copy_stays_one():
    null = null_of(Design(copies=True).draw(0)[0])
    assert null["copy"].equals(null["x0"])


def test_a_bent_continuum_stays_bent():
    rng = np.random.default_rng(0)
    stage = rng.uniform(-1, 1, (600, 1))
    table = pd.DataFrame(np.hstack([np.tile(stage, 5), stage**2]) + rng.normal(0, 0.1, (600, 6)))
    real, null = ((t[0] ** 2).corr(t[5]) for t in (table, null_of(table)))
    assert null == pytest.approx(real, abs=0.05)
    assert real > 0.8


def test_a_subgroup_is_dissolved():
    table, _, groups = Design(shift=2.5).draw(0)
    members = table[groups == 0]
    reach = np.linalg.norm(members - members.mean(), axis=1).max()
    assert (np.linalg.norm(null_of(table) - members.mean(), axis=1) <= reach).sum() <= 3
