import numpy as np
import pandas as pd
import pytest

from benchmarks.designs import FOLLOW_UP, routes
from benchmarks.follow_up import COVARIATES, laid_out
from dementia_kit import added_value
from dementia_kit.outcomes.severity import severity_index
from dementia_kit.outcomes.terms import CannotAnswer


@pytest.mark.parametrize("name", FOLLOW_UP)
def test_a_slice_of_true_severity_improves_on_a_noisy_score_and_still_does_not_pass(name):
    people, visits = laid_out(FOLLOW_UP[name](0, 4000))
    slope = added_value(visits, "mmse", "group", [], COVARIATES)
    event = added_value(people, "time", "group", ["mmse"], COVARIATES, event="event")
    assert slope.gain > 0 and event.ci_low > 0
    assert not slope.adds and not event.adds


def test_regression_to_the_mean_does_not_pass():
    people, visits = laid_out(FOLLOW_UP["annual_cohort"](0, 4000))
    visits["cut"] = people["composite"] < people["composite"].median()
    assert not added_value(visits, "composite", "cut", ["hippocampus_mm3"], COVARIATES).adds


def test_a_group_that_declines_faster_passes():
    design = FOLLOW_UP["registry"](0, 1500, effect=0.1)
    people, visits = laid_out(design)
    markers = ["composite", *design.directions]
    for found in (
        added_value(visits, "composite", "group", markers, COVARIATES),
        added_value(people, "time", "group", markers, COVARIATES, event="event"),
    ):
        assert found.adds and 0 < found.ci_low < found.gain < found.ci_high < 1 - found.without


def test_random_groups_lose_in_held_out_people(clinic):
    people, visits = clinic
    gains = []
    for seed in range(8):
        people = people.assign(dice=np.random.default_rng(seed).choice(list("abcdefgh"), 300))
        gains.append(added_value(visits.join(people["dice"]), "composite", "dice").gain)
    assert np.mean(gains) < 0


def test_two_visits_each_are_too_few(clinic):
    with pytest.raises(CannotAnswer, match="at three visits"):
        added_value(clinic[1].groupby("person").head(2), "mmse", "group")


def test_the_index_tracks_severity_better_than_any_one_measure():
    design = FOLLOW_UP["annual_cohort"](0, 800)
    table = design.table[list(design.directions)].assign(constant=1.0)
    table.iloc[0] = np.nan
    index = table.assign(index=severity_index(table, list(table))).drop(columns="constant")
    assert index.corrwith(design.severity, method="spearman").abs().idxmax() == "index"
    assert index["index"].isna().tolist() == [True] + [False] * 799


@pytest.mark.parametrize("n_steps", [2, 3])
def test_steps_of_severity_do_not_pass_where_the_middle_declines_fastest(n_steps):
    design = routes(0, 1500, n_routes=1, visits=True)
    steps = pd.qcut(design.severity.rank(method="first"), n_steps).rename("step")
    found = added_value(design.visits.join(steps), "adas13", "step", list(design.directions))
    assert found.ci_low > 0 and found.p_val < 0.05
    assert found.are_steps and not found.adds
