from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.special import erf, erfinv
from scipy.stats import spearmanr

from dementia_kit import InputError, SeverityScore, load_model, robust_covariance
from dementia_kit.cohorts.simulated_unm import draw_unm_table

PaperScore = partial(SeverityScore, variant="paper")
CSF = {"pTau": 1, "Amyloid ratio": -1}
MRI = {"markers": {"WMH": 1, "PSMD": 1}, "log": ["WMH"], "head_size": {"WMH": "ICV"}}


def papers_steps(markers, is_control, direction):
    z = (markers - markers[is_control].mean(axis=0)) / markers[is_control].std(axis=0, ddof=1)
    robust = robust_covariance(z[is_control])
    inverse = np.linalg.inv(robust.covariance)
    md = np.array([np.sqrt(x @ inverse @ x) for x in z - robust.location])
    th = np.percentile(md[is_control], 90)
    d = md * np.sign((z - robust.location) @ sqrtm(inverse) @ direction)
    q10, q90 = np.percentile(d[~is_control], [10, 90])
    return 0.5 + 0.5 * erf((d - th) / np.where(d < th, th - q10, q90 - th) * erfinv(0.8))


@given(st.integers(0, 1000))
def test_follows_the_papers_steps(seed):
    whole = draw_unm_table(seed)
    mri, csf = whole.dropna(subset="WMH"), whole.dropna(subset="pTau")
    is_control = (mri["Diagnosis"] == "HC").to_numpy()
    wmh = np.log10(mri["WMH"] / mri["ICV"] * mri["ICV"][is_control].mean())
    expected = papers_steps(np.c_[wmh, mri["PSMD"]], is_control, [1, 1])
    score = PaperScore(**MRI).fit(whole, whole["Diagnosis"] == "HC")
    np.testing.assert_allclose(score.score_samples(mri), expected, atol=1e-8)

    expected = papers_steps(csf[list(CSF)].values, (csf["Diagnosis"] == "HC").values, [1, -1])
    score = PaperScore(CSF).fit(whole, whole["Diagnosis"] == "HC")
    np.testing.assert_allclose(score.score_samples(csf), expected, atol=1e-8)


def test_the_score_falls_with_mmse_in_baders_berlin_cohort(outside_data):
    people = pd.read_csv(outside_data / "bader2020_csf.csv").query("site == 'Berlin'")
    score = PaperScore({"ttau": 1, "abeta_ratio": -1}, log=["ttau", "abeta_ratio"])
    scores = score.fit(people, people["clinical_dx"] == "non-AD").score_samples(people)
    assert spearmanr(scores, people["mmse"]).statistic == pytest.approx(-0.44, abs=0.03)


def test_scores_and_intervals_are_the_same_in_any_unit_and_order(table, is_control):
    score = SeverityScore({"WMH": 1, "PSMD": 1}, covariates=["ICV"], n_resamples=20)
    expected = score.fit(table, is_control).score_people(table)
    other = table.assign(WMH=table["WMH"] / 1e3, PSMD=table["PSMD"] * 1e6, ICV=table["ICV"] * 1e3)
    found = score.fit(other.sample(frac=1, random_state=0), is_control).score_people(other)
    pd.testing.assert_frame_equal(found, expected, atol=1e-7)


@pytest.mark.parametrize("mapping", ["erf", "linear", "uniform"])
def test_every_mapping_keeps_the_order_and_the_side(table, is_control, mapping):
    score = PaperScore(CSF, mapping=mapping).fit(table, is_control)
    patients = table[~is_control].dropna()
    distance, scores = score.signed_distance(patients), score.score_samples(patients)
    assert (np.diff(scores[np.argsort(distance)]) >= 0).all()
    assert ((scores > 0.5) == (distance > score.threshold_)).all()
    assert 0 <= scores.min() < scores.max() <= 1
    if mapping == "uniform":
        above = np.sort(scores[scores > 0.5])
        np.testing.assert_allclose(above, np.linspace(0.5, 1, len(above)), atol=0.06)
    else:
        assert (scores < 0.1).sum() == (scores > 0.9).sum() == 8


def test_a_missing_marker_gives_no_score(table, is_control):
    score = SeverityScore(CSF, n_resamples=5).fit(table, is_control)
    people = pd.DataFrame({"pTau": [200, None], "Amyloid ratio": [0.02, 0.02]})
    np.testing.assert_array_equal(score.predict(people), [1, np.nan])
    assert score.score_people(people).drop(columns="outside").iloc[1].isna().all()
    assert score.score_people(people.iloc[1:]).drop(columns="outside").isna().all(axis=None)


def test_contributions_make_up_the_distance_and_flag_opposed_markers(table, is_control):
    score = PaperScore(CSF).fit(table, is_control)
    z = pd.DataFrame({"pTau": [4, 4, 4, 0.3], "Amyloid ratio": [-4, 3.5, 4.8, 0.3]})
    people = score.score_people(score.measured_values(z))
    parts = people[["from_pTau", "from_Amyloid ratio"]]
    np.testing.assert_allclose(np.linalg.norm(parts, axis=1), people["distance"].abs())
    np.testing.assert_allclose(score.distance_at(z), people["distance"])
    assert people["markers_disagree"].tolist() == [False, True, True, False]


def test_intervals_shrink_with_more_controls():
    widths = []
    for scale in (1, 8):
        table = draw_unm_table(0, scale=scale)
        score = SeverityScore(CSF, n_resamples=60).fit(table, table["Diagnosis"] == "HC")
        people = score.score_people(table).dropna()
        assert people["p_positive"][people["score"] > 0.95].mean() > 0.95
        assert people["score"].between(people["low"], people["high"]).mean() > 0.95
        widths.append((people["high"] - people["low"]).median())
    assert widths[1] < 0.6 * widths[0]


def test_covariates_and_sites_are_taken_out_and_an_unseen_site_is_named(table, is_control):
    table["Site"] = table.index % 3 + 1
    score = PaperScore(CSF, covariates=["Age", "Sex"], site="Site")
    expected = score.fit(table, is_control).score_samples(table)
    table["pTau"] += 2 * table["Age"] + 30 * (table["Site"] == 2) + 9 * (table["Sex"] == "Male")
    np.testing.assert_allclose(score.fit(table, is_control).score_samples(table), expected)
    respelt = table.assign(Site=table["Site"].astype(float), Sex=table["Sex"].str.upper())
    np.testing.assert_allclose(score.score_samples(respelt), expected)
    with pytest.raises(InputError, match="Site '7'"):
        score.score_samples(table.assign(Site=7))


def test_a_constant_covariate_is_dropped_and_said(table, is_control):
    score = SeverityScore(CSF, covariates=["Sex", "Age"])
    score.fit(table.assign(Sex="F", Age=70.1), is_control)
    assert [note.split()[0] for note in score.notes_] == ["Sex", "Age"]
    plain = SeverityScore(CSF).fit(table, is_control).score_samples(table)
    np.testing.assert_allclose(score.score_samples(table.assign(Sex="F")), plain)


def test_an_adjustment_with_few_controls_for_each_term_is_doubted(table, is_control):
    score = PaperScore(CSF, site="Site").fit(table.assign(Site=table.index % 8), is_control)
    assert "fits 7 terms to 51 controls" in score.notes_[0]


def test_settings_taken_from_numpy_and_pandas_can_be_saved(table, is_control, tmp_path):
    score = SeverityScore({"pTau": np.int64(1)}, covariates=table.columns[1:3])
    score.fit(table, is_control).save(tmp_path / "score.json")
    assert load_model(tmp_path / "score.json").covariates == ["Sex", "Age"]


def test_zero_wmh_is_kept_by_a_stated_rule(table, is_control):
    table.loc[[1, 2, 120], "WMH"] = 0
    score = SeverityScore(**MRI).fit(table, is_control)
    assert "WMH is 0 in 3 of 149 people" in score.notes_[0]
    least = table["WMH"][table["WMH"] > 0].min()
    same = table.replace({"WMH": {0: least / 2}})
    np.testing.assert_allclose(score.score_samples(table), score.score_samples(same))
    assert np.isfinite(score.score_samples(table.loc[[1, 2, 120]])).all()


@pytest.mark.parametrize("mapping", ["erf", "linear", "uniform"])
@pytest.mark.parametrize("patients", ["none", "all severe", "all healthy"])
def test_an_undefined_sigma_is_borrowed_and_said(table, is_control, mapping, patients):
    fitted = table[is_control] if patients == "none" else table.copy()
    if patients != "none":
        values = [300, 0.02] if patients == "all severe" else [50, 0.1]
        fitted.loc[~is_control, list(CSF)] = values
    score = PaperScore(CSF, mapping=mapping).fit(fitted, is_control)
    assert len(score.notes_) == (2 if patients == "none" else 1)
    usual = PaperScore(CSF).fit(table, is_control)
    np.testing.assert_array_equal(score.predict(table), usual.predict(table))
    assert np.nanmin(score.score_samples(table)) >= 0


def test_controls_tied_at_a_detection_limit_name_the_marker(table, is_control):
    table.loc[1:33, "WMH"] = 100
    with pytest.raises(InputError, match=r"33 of the 55 controls .* 'WMH' \(100\)"):
        PaperScore(**MRI).fit(table, is_control)


def test_too_few_controls_give_the_minimum(table):
    with pytest.raises(InputError, match=r"at least 10 controls .* there are 2"):
        SeverityScore(**MRI).fit(table, table.index <= 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"markers": {"ptau": 1}}, "Did you mean 'pTau'"),
        ({"markers": {"pTau": 2}}, "direction"),
        ({"markers": {"Sex": 1}}, "holds text"),
        ({"markers": {"pTau": 1, "Copy": -1}}, "follows exactly"),
        ({"markers": {"Copy": 1}, "log": ["Copy"]}, "no logarithm"),
        ({"markers": CSF, "contamination": 10}, "contamination"),
        ({"markers": CSF, "random_state": -1}, "seed"),
        ({"markers": CSF, "mapping": "liner"}, "Did you mean 'linear'"),
        ({"markers": CSF, "variant": "papr"}, "Did you mean 'paper'"),
        ({"markers": CSF, "site": "Age"}, "controls in each|at least"),
    ],
)
def test_mistakes_are_named(table, is_control, settings, message):
    with pytest.raises(InputError, match=message):
        PaperScore(**settings).fit(table.assign(Copy=-table["pTau"]), is_control)
