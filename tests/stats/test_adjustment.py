import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from dementia_kit import Adjusted, Adjustment, InputError, SeverityScore, load_model

COLUMNS = [f"m{k}" for k in range(8)]


def cohort(seed=0, n=900, ill_share=(0.2, 0.5, 0.8), severity=(1, 2, 3)):
    """Sites that differ in their assay, in how many are ill and in how ill. Gives the truth too."""
    rng = np.random.default_rng(seed)
    site = rng.integers(3, size=n)
    is_ill = rng.random(n) < np.take(ill_share, site)
    age = rng.normal(70, 7, n) + 3 * is_ill
    disease = is_ill * np.take(severity, site)
    truth = 50 + rng.normal(size=(n, 8)) + np.outer(disease, np.arange(8) < 5)
    measured = truth + rng.normal(0, 1.5, (3, 8))[site] + 0.1 * (age[:, None] - 70)
    table = pd.DataFrame(measured, columns=COLUMNS).assign(
        age=age, sex=rng.choice(["F", "M"], n), site=np.take(list("ABC"), site), ill=is_ill
    )
    return table, pd.DataFrame(truth, columns=COLUMNS)


def fitted(table):
    return Adjustment(COLUMNS, ["age", "sex"], "site").fit(table, ~table["ill"])


def test_sites_are_removed_as_r_removes_them(outside_data):
    table = pd.read_csv(outside_data / "bader2020_proteome.csv")
    expected = json.loads((outside_data / "from_r.json").read_text())["bader2020_proteome"][
        "combat"
    ]
    adjustment = Adjustment(list(table.filter(like="prot_")), site="site").fit(table)
    rows = np.array(expected["rows_from_1"]) - 1
    adjusted = adjustment.transform(table, by_diagnosis=True).iloc[rows]
    for name in ("prot_A0A075B6I9", "prot_A0A075B6K5"):
        assert adjusted[name].tolist() == pytest.approx(expected[name], abs=1e-4)


def test_covariates_are_removed_by_the_controls_regression():
    table, _ = cohort()
    line = smf.ols("m0 ~ age + sex", table[~table["ill"]]).fit()
    expected = table["m0"] - line.predict(table) + line.fittedvalues.mean()
    adjusted = Adjustment(["m0"], ["age", "sex"]).fit(table, ~table["ill"]).transform(table)
    assert adjusted["m0"].tolist() == pytest.approx(expected.tolist())
    pd.testing.assert_frame_equal(adjusted.drop(columns="m0"), table.drop(columns="m0"))


def test_disease_that_goes_with_site_stays_and_the_site_goes():
    table, truth = cohort(n=6000)
    error = fitted(table).transform(table)[COLUMNS] - truth
    by_cell = error.groupby([table["site"], table["ill"]]).mean()
    assert (by_cell - by_cell.mean()).abs().max().max() < 0.25


def test_without_controls_the_diagnosis_is_protected():
    table, _ = cohort(n=3000, severity=(2, 2, 2))
    table["Diagnosis"] = np.where(table["ill"], "AD", "MCI")
    adjusted = Adjustment(COLUMNS, ["age"], "site").fit(table).transform(table)
    assert adjusted.groupby("ill")["m0"].mean().diff().iloc[1] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("with_controls", [True, False])
def test_a_site_that_is_the_disease_is_refused(with_controls):
    table, _ = cohort(ill_share=(0, 0, 1))
    with pytest.raises(InputError, match="cannot be told"):
        Adjustment(COLUMNS, site="site", protect="ill").fit(
            table, ~table["ill"] if with_controls else None
        )


def test_so_is_a_column_that_only_a_sites_patients_have():
    table, _ = cohort()
    table.loc[(table["site"] == "C") & ~table["ill"], "m0"] = np.nan
    with pytest.raises(InputError, match="site 'C', patients have 'm0'"):
        fitted(table)


def test_ties_and_floors_do_not_come_to_mark_the_site():
    table, _ = cohort()
    table["m0"] = (table["m0"] - 51).round().clip(lower=0)
    table["m1"] = (table["m1"] > 51).astype(int)
    adjusted = fitted(table).transform(table)
    assert (adjusted["m0"] % 1 == 0).all()
    assert adjusted["m0"].min() == 0
    assert (adjusted.loc[table["m0"] == 0, "m0"] == 0).all()
    assert adjusted["m1"].equals(table["m1"])


def test_a_skewed_marker_is_adjusted_by_ratios_and_stays_positive():
    table, truth = cohort(n=3000)
    table["m0"] = np.exp(truth["m0"] - 50) * table["site"].map({"A": 1, "B": 3, "C": 0.5})
    ratio = fitted(table).transform(table)["m0"] / np.exp(truth["m0"] - 50)
    by_site = np.log(ratio[~table["ill"]]).groupby(table["site"]).mean()
    assert ratio.min() > 0
    assert np.ptp(by_site) < 0.2


@given(st.integers(0, 1000))
def test_one_person_is_adjusted_as_in_a_crowd_whatever_is_missing(seed):
    table, _ = cohort(seed, n=300)
    holes = np.random.default_rng(seed).random((300, 10)) < 0.1
    table[[*COLUMNS, "age", "sex"]] = table[[*COLUMNS, "age", "sex"]].mask(holes)
    adjustment = fitted(table)
    together = adjustment.transform(table)
    assert together.isna().equals(table.isna())
    alone = adjustment.transform(table.iloc[[seed % 300]].drop(columns="ill"))
    pd.testing.assert_frame_equal(alone[COLUMNS], together[COLUMNS].iloc[[seed % 300]])


def test_a_new_site_is_named_and_an_unknown_one_gives_no_values():
    table, _ = cohort()
    adjustment = fitted(table)
    with pytest.raises(InputError, match="not seen the site 'D'"):
        adjustment.transform(table.assign(site="D"))
    assert adjustment.transform(table.assign(site=None))[COLUMNS].isna().all(axis=None)


def test_it_is_refitted_and_saved_with_its_model(tmp_path):
    table, _ = cohort()
    table.loc[table["site"] == "A", "m7"] = np.nan
    blank = Adjusted(Adjustment(COLUMNS, ["age"], "site"), SeverityScore({"m0": 1, "m1": 1}))
    both = clone(blank).fit(table, ~table["ill"])
    both.save(tmp_path / "both.model.json")
    by_hand = both.model.score_people(both.adjustment.transform(table))
    pd.testing.assert_frame_equal(both.score_people(table), by_hand)
    loaded = load_model(tmp_path / "both.model.json")
    pd.testing.assert_frame_equal(loaded.score_people(table.drop(columns="ill")), by_hand)
    with pytest.raises(InputError, match=r"'m0' .* other units"):
        loaded.score_people(table.assign(m0=table["m0"] / 1000))


def test_another_cohorts_site_is_brought_onto_the_first_ones_level():
    table, truth = cohort(n=6000)
    first, second = table[table["site"] == "A"], table[table["site"] == "C"]
    adjustment = fitted(first)
    adjusted = adjustment.with_sites(second, ~second["ill"]).transform(second)
    offset = (adjustment.transform(first)[COLUMNS] - truth).mean()
    assert ((adjusted[COLUMNS] - truth).mean() - offset).abs().max() < 0.25
    assert adjustment.sites_ == ["A"]


@pytest.mark.parametrize(("gain", "strictness"), [(1, 0.4), (2, 1)])
def test_a_sites_gain_is_removed_but_its_strict_choice_of_controls_stretches_nobody(
    gain, strictness
):
    rng = np.random.default_rng(0)
    is_odd, is_ill = rng.random((2, 4000)) < 0.5
    values = 4 * is_ill + rng.normal(size=4000) * np.where(is_odd & ~is_ill, strictness, 1)
    table = pd.DataFrame({"m": values * np.where(is_odd, gain, 1), "site": is_odd})
    adjusted = Adjustment(["m"], site="site").fit(table, ~is_ill).transform(table)
    assert np.ptp(adjusted[is_ill].groupby("site")["m"].mean()) < 0.3
