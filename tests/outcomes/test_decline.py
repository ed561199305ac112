import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError, decline, trial_size
from dementia_kit.outcomes.slopes import yearly_rates
from dementia_kit.outcomes.terms import CannotAnswer
from dementia_kit.outcomes.trials import trials_by_group


def test_paquid_matches_lme4(paquid, from_r):
    r, fit = from_r["paquid_visits"]["decline"], decline(paquid, "MMSE", "CEP", ["male", "age"])
    for ours, theirs in {"CEP": "CEP", "male": "male", "age": "age at first visit"}.items():
        found = fit.coefficients.loc[ours, ["estimate", "se"]].to_dict()
        assert found == pytest.approx(r[f"years:{theirs}"], abs=2e-6)
    assert fit.variances.to_dict() == pytest.approx(r["variances"], abs=1e-5)
    assert (fit.n_visits, list(fit.effects.index)) == (2214, ["CEP"])


def test_labels_and_covariates_match_statsmodels(clinic):
    visits = clinic[1].reset_index()
    model = smf.mixedlm(
        "mmse ~ years * (group + sex)", visits, groups="person", re_formula="~years"
    )
    twin, fit = model.fit(), decline(clinic[1], "mmse", "group", ["sex"])
    assert fit.effects.loc["1", "estimate"] == pytest.approx(twin.params["years:group[T.1]"], 1e-3)
    assert fit.effects.loc["1", "se"] == pytest.approx(twin.bse["years:group[T.1]"], 2e-2)
    assert fit.variances["residual"] == pytest.approx(twin.scale, 1e-3)
    assert fit.slopes["estimate"].diff()["1"] == pytest.approx(fit.effects.loc["1", "estimate"])


@given(scale=st.floats(1e-4, 1e5), shift=st.floats(-1e4, 1e4), seed=st.integers(0, 99))
def test_units_and_the_order_of_rows_change_nothing(clinic, scale, shift, seed):
    other = clinic[1].sample(frac=1, random_state=seed).eval("mmse = (mmse + @shift) * @scale")
    ours, theirs = (decline(v, "mmse", "group", ["age"], robust=True) for v in (clinic[1], other))
    assert (theirs.effects / scale).loc["1", ["estimate", "se"]].tolist() == pytest.approx(
        ours.effects.loc["1", ["estimate", "se"]].tolist(), rel=1e-4
    )


def test_robust_intervals_cover_for_a_small_group_that_varies_more():
    rng, hits = np.random.default_rng(0), []
    group, years = np.arange(200) < 20, np.arange(4.0)
    for _ in range(150):
        slopes = rng.normal(0, np.where(group, 1.5, 0.4))
        values = rng.normal(0, 1, (200, 1)) + np.outer(slopes, years) + rng.normal(0, 0.5, (200, 4))
        columns = {"years": np.tile(years, 200), "y": values.ravel(), "g": group.repeat(4)}
        visits = pd.DataFrame(columns, np.arange(200).repeat(4))
        hits.append([decline(visits, "y", "g", robust=r).p_val > 0.05 for r in (False, True)])
    plain, robust = np.mean(hits, axis=0)
    assert plain < 0.8 and 0.91 <= robust <= 0.99


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda v: v[v["years"] == 0], "fewer than 10 people"),
        (lambda v: v.assign(mmse=30.0), "could not be fitted"),
        (lambda v: v.assign(mmse=v["age"] - v["years"]), "could not be fitted"),
        (lambda v: v.assign(group="a"), "the same 'group'"),
        (lambda v: v.assign(sex=v["group"]), "already hold 'group'"),
        (lambda v: v[(v["group"] == "0") | (v["years"] == 0)], "Too few in 1 have"),
    ],
)
def test_data_that_cannot_answer_get_a_sentence(clinic, change, said):
    with pytest.raises(CannotAnswer, match=said):
        decline(change(clinic[1]), "mmse", "group", ["sex"])


def test_a_small_group_is_named_and_the_others_go_on(clinic):
    visits = clinic[1].assign(group=lambda v: v["group"].mask(v.index < 3, "2"), one=1)
    fit = decline(visits, "mmse", "group", ["one"])
    assert list(fit.coefficients.index) == ["1"]
    assert fit.notes == ["Too few in 2 have repeated mmse for a slope."]


def test_a_rate_is_a_persons_own_line_if_it_spans_a_year(clinic):
    rates = yearly_rates(clinic[1], ["composite"])["composite"]
    for person, own in clinic[1][:200].groupby("person"):
        own = clinic[1].loc[[person]]
        is_long = own["years"].max() >= 0.9
        expected = np.polyfit(own["years"], own["composite"], 1)[0] if is_long else np.nan
        assert rates[person] == pytest.approx(expected, nan_ok=True)


def test_trial_size_matches_longpower():
    assert trial_size(24, 10, difference=1.5, times=np.arange(7) / 4) == pytest.approx(207.3101)


def test_a_trial_with_dropout_has_the_power_that_was_asked_for():
    rng, times = np.random.default_rng(0), np.arange(5) / 2
    n = round(trial_size(1, 2, 0.5, times, dropout=0.3))
    assert n > 1.3 * trial_size(1, 2, 0.5, times)
    rejected = []
    for _ in range(200):
        is_treated = np.arange(2 * n) < n
        values = np.outer(rng.normal(0.5 * is_treated), times) + rng.normal(0, 2**0.5, (2 * n, 5))
        values += rng.normal(0, 30, (2 * n, 1))
        values[rng.random((2 * n, 1)) > 0.7**times] = np.nan
        columns = {"years": np.tile(times, 2 * n), "y": values.ravel(), "g": is_treated.repeat(5)}
        visits = pd.DataFrame(columns, np.arange(2 * n).repeat(5))
        rejected.append(decline(visits, "y", "g").p_val < 0.05)
    assert np.mean(rejected) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize(
    "change", [{"times": [1, 1]}, {"difference": 0}, {"power": 80}, {"slope_variance": -1}]
)
def test_an_impossible_trial_is_refused(change):
    design = {"slope_variance": 1, "residual_variance": 1, "difference": 1, "times": [0, 1]}
    with pytest.raises(InputError):
        trial_size(**design | change)


def test_a_group_that_does_not_decline_gets_no_trial(clinic):
    visits = clinic[1].eval(
        "composite = composite + 0.3 * years * (group == '0') - years * (group == '1')"
    )
    trials = trials_by_group(visits, "composite", "group", [0, 1, 2])
    assert trials.loc["0", "note"] == "There is no clear decline to slow."
    assert trials.loc["0"].filter(regex="per_arm|screened").isna().all()
    own = trials.loc["1"]
    assert own["per_arm_low"] <= own["per_arm"] < own["per_arm_high"]
    assert own["screened"] == pytest.approx(2 * own["per_arm"] / own["share"], abs=2 / own["share"])
