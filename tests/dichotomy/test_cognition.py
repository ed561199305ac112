import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols

from dementia_kit import InputError, adjusted_correlation
from dementia_kit.dichotomy.cognition import dissociation, domain_contrast, regression, residuals
from dementia_kit.dichotomy.selection import correlations_under_selection

COVARIATES = ["Age", "Sex", "Education"]


@pytest.fixture
def patients(table):
    return table.dropna()


def test_only_the_outcome_is_adjusted(table, patients):
    left = ols("Memory ~ Age + Sex + Education", patients).fit().resid
    np.testing.assert_allclose(residuals(patients, "Memory", COVARIATES), left)
    found = adjusted_correlation(table, "pTau", "Memory", COVARIATES)
    pearson = stats.pearsonr(patients["pTau"], left)
    assert found.loc["pearson", ["n", "r", "p_val", "ci_low", "ci_high"]].tolist() == pytest.approx(
        [80, *pearson, *pearson.confidence_interval()]
    )
    assert found.loc["spearman", ["r", "p_val"]].tolist() == pytest.approx(
        list(stats.spearmanr(patients["pTau"], left))
    )


def test_tied_outcomes_stay_tied(patients):
    patients = patients.assign(Memory=(patients["Memory"] / 10).round())
    left = patients["Memory"] - patients.groupby("Sex")["Memory"].transform("mean")
    found = adjusted_correlation(patients, "pTau", "Memory", ["Sex"]).loc["spearman", "r"]
    assert found == pytest.approx(stats.spearmanr(patients["pTau"], left).statistic)


def test_regression_equals_statsmodels_in_any_unit(patients):
    expected = ols("Memory ~ PSMD + ICV + Sex", patients).fit()
    found = regression(patients.eval("ICV = ICV * 1e6"), "PSMD", "Memory", ["ICV", "Sex"])
    found.loc["ICV", ["coef", "se", "ci_low", "ci_high"]] *= 1e6
    columns = [expected.params, expected.bse, expected.conf_int(), expected.pvalues]
    wanted = pd.concat(columns, axis=1).loc[["PSMD", "ICV", "Sex[T.Male]"]]
    np.testing.assert_allclose(found[["coef", "se", "ci_low", "ci_high", "p_val"]], wanted)


def test_constant_and_repeated_covariates_are_dropped_and_named(patients):
    women = patients.query("Sex == 'Female'").assign(Months=lambda t: 12 * t["Age"], Wave=0.1)
    found = adjusted_correlation(women, "pTau", "Memory", ["Age", "Sex", "Months", "Wave"])
    assert found.loc["pearson", "dropped"] == "Sex, Months, Wave"
    assert found["r"].equals(adjusted_correlation(women, "pTau", "Memory", ["Age"])["r"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.head(4), "At least"),
        (lambda t: t.assign(Memory=30), "'Memory' does not vary"),
        (lambda t: t.assign(Sex=t.index.astype(str)), "80 different values"),
        (lambda t: t.rename(columns={"Age": "age"}), "Did you mean 'age'"),
    ],
)
def test_what_cannot_be_estimated_is_refused(patients, change, message):
    with pytest.raises(InputError, match=message):
        adjusted_correlation(change(patients), "pTau", "Memory", COVARIATES)


def contrasts(own, other, repeats):
    random = np.random.default_rng(0)
    truth = [[1, own, other], [own, 1, 0.4], [other, 0.4, 1]]
    for _ in range(repeats):
        people = pd.DataFrame(random.multivariate_normal([0] * 3, truth, 80), columns=list("sab"))
        yield domain_contrast(people, "s", "a", "b")


def test_the_contrast_keeps_its_level_and_has_power():
    equal = pd.concat(contrasts(-0.45, -0.45, 300))
    assert 0.02 < (equal["p_val"] < 0.05).mean() < 0.08
    unequal = pd.concat(contrasts(-0.6, -0.25, 200))
    assert (unequal["p_val"] < 0.05).mean() > 0.8
    assert 0.91 < ((unequal["ci_low"] < 0.35) & (unequal["ci_high"] > 0.35)).mean() < 0.99


def test_the_contrast_does_not_depend_on_which_way_a_test_is_scored(patients):
    plain = domain_contrast(patients, "pTau", "Memory", "Executive", COVARIATES)
    timed = patients.assign(Executive=-patients["Executive"])
    found = domain_contrast(timed, "pTau", "Memory", "Executive", COVARIATES)
    pd.testing.assert_frame_equal(found.drop(columns="r_other"), plain.drop(columns="r_other"))


def two_domains(specific, reliabilities, repeats):
    random = np.random.default_rng(0)
    for _ in range(repeats):
        own, noise = random.normal(size=(2, 150, 2))
        ability = specific * own + (1 - specific) * own.sum(axis=1, keepdims=True)
        tests = np.sqrt(reliabilities) * stats.zscore(ability) + np.sqrt(1 - reliabilities) * noise
        people = pd.DataFrame(np.c_[own, -tests], columns=["v", "a", "executive", "memory"])
        one = domain_contrast(people, "v", "executive", "memory").loc["spearman"]
        both = dissociation(people, ["v", "a"], ["executive", "memory"])
        yield one["p_val"], one["p_specific"], both["p_val"].item()


def test_a_more_reliable_test_is_not_taken_for_specificity():
    stronger, *specific = np.mean(
        np.less(list(two_domains(0, np.array([0.95, 0.4]), 150)), 0.05), 0
    )
    assert stronger > 0.8
    assert max(specific) <= 0.08
    found = np.mean(np.less(list(two_domains(0.8, np.array([0.8, 0.8]), 30)), 0.05), axis=0)
    assert found[1] > 0.6  # one score can show less than two
    assert found[2] > 0.9


def test_selection_alone_makes_a_correlation():
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(400, 3)), columns=["score", "memory", "age"])
    is_ill = people["memory"] < 0
    chosen = is_ill == (people["score"] > 0)
    shuffles = correlations_under_selection(
        people, "score", "memory", ["age"], is_ill, chosen, n_shuffles=100
    )
    # Two matching halves, unrelated within each half, have a Spearman correlation of 3/4.
    assert shuffles.mean().tolist() == pytest.approx([0, -0.75], abs=0.08)
    at_random = pd.Series(random.random(400) < 0.5)
    shuffles = correlations_under_selection(people, "score", "memory", [], is_ill, at_random)
    assert abs(shuffles["chosen"].mean()) < 0.15
