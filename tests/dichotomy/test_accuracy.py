import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from dementia_kit import SeverityScore
from dementia_kit.dichotomy.accuracy import accuracy, auc


def test_equals_scikit_learn_and_statsmodels(table, is_control):
    score = SeverityScore({"pTau": 1, "Amyloid ratio": -1}).fit(table, is_control)
    is_case = table["Diagnosis"].isin(["AD", "MX"])
    found = accuracy(score, table, is_control, is_case)
    people = table[is_case | is_control].dropna(subset="pTau")
    ill = people["Diagnosis"] != "HC"
    assert found["auc"] == pytest.approx(roc_auc_score(ill, score.signed_distance(people)))
    hits = score.predict(people[ill]).sum()
    expected = [hits / 46, *proportion_confint(hits, 46, method="wilson")]
    assert found.filter(like="sensitivity").tolist() == pytest.approx(expected)
    shuffled = table.sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(accuracy(score, shuffled, is_control, is_case), found)


def test_the_aucs_interval_covers_the_truth():
    random, truth = np.random.default_rng(0), ndtr(1.5 / np.sqrt(2))
    found = np.array([auc(random.normal(1.5, 1, 30), random.normal(0, 1, 50)) for _ in range(600)])
    assert 0.93 < np.mean((found[:, 1] < truth) & (truth < found[:, 2])) < 0.98


def test_a_perfect_auc_still_has_an_interval():
    area, low, high = auc(np.arange(10.0, 20), np.arange(10.0))
    assert (area, high) == pytest.approx((1, 1))
    assert 0.6 < low < 0.9


def test_specificity_is_that_of_new_controls():
    """Fitted to 30 controls, the published score flatters them against new healthy people."""
    rates = []
    for seed in range(15):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(230, 5)))
        score = SeverityScore(dict.fromkeys(range(5), 1), variant="paper")
        is_control = table.index < 30
        found = accuracy(score.fit(table, is_control), table, is_control)
        rates.append([1 - found["specificity"], found["sensitivity"]])
    held_out, new = np.mean(rates, axis=0)
    assert held_out == pytest.approx(new, abs=0.04)
