import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight

from dementia_kit import InputError, time_to_event
from dementia_kit.outcomes.cox import concordance
from dementia_kit.outcomes.events import risk_curves
from dementia_kit.outcomes.terms import CannotAnswer


def cohort(seed, n=150, step=0.5):
    """Times are rounded up to a step, so that many tie."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=n), "group": rng.choice(list("abc"), n)})
    ends = rng.exponential([6, 4, 8], (n, 3))
    ends[:, 1] *= np.exp(-0.5 * table["x"])
    return table.assign(time=np.ceil(ends.min(axis=1) / step) * step, event=ends.argmin(axis=1))


def test_paquid_matches_survival(paquid, from_r):
    r = from_r["paquid_visits"]["time_to_dementia"]
    cox = r["cox_efron_MMSE_CEP_male_age"]
    people = paquid[paquid["years"] == 0].eval("time = agedem - age").dropna(subset="MMSE")
    people = people.astype({"CEP": "category"})
    fit = time_to_event(people, "time", "dem", "CEP", ["MMSE", "male", "age"])
    for ours, theirs in {1: "CEP", "MMSE": "MMSE"}.items():
        expected = [cox[theirs]["hazard_ratio"], *cox[theirs]["ci"]]
        assert fit.coefficients.loc[ours].tolist()[:3] == pytest.approx(expected, abs=1e-5)
    assert (fit.n_people, fit.n_events, round(fit.concordance, 3)) == (416, 125, cox["concordance"])
    assert round(fit.log_rank[0], 2) == r["log_rank_chi2_by_CEP"]
    survival = 1 - risk_curves(people, "time", "dem", "CEP", 10)["risk"]
    assert survival.round(4).tolist() == list(r["kaplan_meier_at_10_years"].values())


def test_paquid_matches_cmprsk(outside_data, from_r):
    r = from_r["paquid_competing"]["dementia_by_10_years"]
    people = pd.read_csv(outside_data / "paquid_competing.csv").eval("low = MMSE <= 26")
    people["alone"] = people["status"] == 1
    for event, name in {
        "status": "cumulative_incidence",
        "alone": "one_minus_kaplan_meier",
    }.items():
        risks = risk_curves(people, "time", event, "low", 10)["risk"]
        assert risks.tolist() == pytest.approx(list(r[name].values()), abs=5e-5)


@given(st.integers(0, 999), st.sampled_from([1e-6, 0.5, 2]))
def test_cox_matches_statsmodels(seed, step):
    table = cohort(seed, step=step)
    fit = time_to_event(table, "time", "event", "group", ["x"])
    terms = pd.get_dummies(table["group"], drop_first=True, dtype=float).assign(x=table["x"])
    twin = PHReg(table["time"], terms, (table["event"] == 1) * 1, ties="efron").fit()
    expected = np.exp(np.column_stack([twin.params, twin.conf_int()]))
    assert fit.coefficients.iloc[:, :3].to_numpy() == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
@given(st.integers(0, 999))
def test_risks_and_their_errors_match_statsmodels(seed):
    table = cohort(seed).assign(group="all")
    twin = CumIncidenceRight(table["time"], table["event"])
    found = risk_curves(table, "time", "event", "group", twin.times[:6])
    risk, se = twin.cinc[0][:6], twin.cinc_se[0][:6]
    assert found["risk"].tolist() == pytest.approx(risk)
    assert found["ci_low"].tolist() == pytest.approx(
        risk ** np.exp(-1.96 * se / risk / np.log(risk)), 1e-3
    )
    assert found["at_risk"].tolist() == [(table["time"] >= t).sum() for t in twin.times[:6]]


@given(st.integers(0, 999))
def test_concordance_matches_a_count_of_all_pairs(seed):
    table = cohort(seed, 40)
    time, event, risk = (
        table["time"].to_numpy(),
        (table["event"] == 1).to_numpy(),
        table["x"].round().to_numpy(),
    )
    is_later = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    order = (np.sign(risk[:, None] - risk) + 1) / 2
    assert concordance(time, event, risk) == pytest.approx(order[event[:, None] & is_later].mean())


def test_the_check_of_proportional_hazards_is_calibrated_and_sees_crossing_curves():
    fits = [
        time_to_event(cohort(seed, 200, 0.1), "time", "event", "group", ["x"])
        for seed in range(150)
    ]
    for _, p_values in pd.DataFrame([fit.proportional for fit in fits]).items():
        assert stats.kstest(p_values, "uniform").pvalue > 0.01
    rng, group = np.random.default_rng(0), np.arange(300) < 150
    table = pd.DataFrame({"time": rng.weibull(np.where(group, 0.8, 2)), "event": 1, "group": group})
    assert time_to_event(table, "time", "event", "group").proportional["group"] < 1e-4


def test_a_group_without_events_gets_a_sentence_and_no_number():
    table = cohort(0).assign(event=lambda t: t["event"].mask(t["group"] == "a", 0))
    fit = time_to_event(table, "time", "event", "group")
    assert (fit.reference, list(fit.effects.index)) == ("b", ["c"])
    assert fit.notes == ["With no events, a has no hazard ratio."]
    with pytest.raises(CannotAnswer, match="no events, a has"):
        time_to_event(table[table["group"] != "b"], "time", "event", "group")


def test_few_events_and_endless_ratios_get_a_sentence():
    with pytest.raises(CannotAnswer, match="too few events"):
        time_to_event(cohort(0, 15), "time", "event", "x")
    with pytest.raises(CannotAnswer):
        time_to_event(cohort(0, step=1e-6).eval("x = time"), "time", "event", "x")


def test_the_coding_of_1_for_censored_and_2_for_an_event_is_refused():
    with pytest.raises(InputError, match="It holds 1, 2"):
        time_to_event(cohort(0).eval("event = 1 + (event == 1) * 1"), "time", "event", "x")
