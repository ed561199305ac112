"""The kernels against slow, obvious twins."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from dementia_kit.staging.mixture import Mixture, People
from dementia_kit.staging.sampler import sample
from dementia_kit.staging.search import best_model, with_draws
from dementia_kit.stats.workers import Workers

ALONE = Workers(1, show_progress=False)
seeds = st.integers(0, 10**6)


def slow_means(order, shape):
    """Stages by markers."""
    end, stages, columns = len(order) + 1, np.arange(len(order) + 1), []
    for marker, (floor, ceiling) in enumerate(zip(shape.floors, shape.ceilings, strict=True)):
        at = np.flatnonzero(np.array(order) == marker) + 1
        knots = [max(0, at[0] - shape.reach), *at, min(end, at[-1] + shape.reach)]
        levels = [floor, *shape.thresholds[: len(at)], ceiling]
        here, there = np.interp(stages, knots, levels), np.interp(stages + 1, knots, levels)
        columns.append((here + there) / 2 if shape.offset else here)
    return np.column_stack(columns)


def slow_joint(model, z):
    """The log density of each person with each state, from the markers that they have."""
    means = np.vstack([slow_means(order, model.shape) for order in model.orders])
    covariance, rows = np.linalg.inv(model.precision), []
    for person in z:
        has = ~np.isnan(person)
        noise = multivariate_normal(cov=covariance[np.ix_(has, has)])
        rows.append(noise.logpdf(person[has] - means[:, has]))
    return np.array(rows) + np.log(np.outer(model.shares, model.stage_shares)).ravel()


def toy(seed, *, n=25, ceilings=(4, 2.5, 5, 1.5), n_subtypes=2, is_refined=True, gaps=0.25):
    random, p = np.random.default_rng(seed), len(ceilings)
    model = Mixture.untrained(np.array([1.0, 2, 3]), np.array(ceilings, float), is_refined)
    orders = np.array([random.permutation(model.orders[0]) for _ in range(n_subtypes)])
    model = model.with_orders(orders, random.dirichlet([5] * n_subtypes))
    if is_refined:
        root = np.eye(p) + random.normal(0, 0.25, (p, p))
        model = replace(
            model,
            precision=root @ root.T + 0.3 * np.eye(p),
            stage_shares=random.dirichlet([5] * len(model.stage_shares)),
            shape=model.shape._replace(floors=random.normal(0, 0.1, p)),
        )
    z = random.choice(model.means.T, n) + random.normal(size=(n, p))
    is_gap = random.random(z.shape) < gaps
    is_gap[np.arange(n), random.integers(p, size=n)] = False
    return model, np.where(is_gap, np.nan, z)


@given(seeds, st.booleans())
def test_likelihood_and_probabilities_match_the_obvious_sum(seed, is_refined):
    model, z = toy(seed, n=12, is_refined=is_refined)
    z[0, np.flatnonzero(~np.isnan(z[0]))[0]] = 400  # which underflows any plain product
    joint, people = slow_joint(model, z), People(z)
    own = logsumexp(joint, axis=1, keepdims=True)
    assert model.log_likelihood(people) == pytest.approx(own.sum(), abs=1e-7)
    weights = model.weigh(people.values, people.is_gap)[0]
    np.testing.assert_allclose(weights.T, np.exp(joint - own), atol=1e-9)


@given(seeds, st.booleans())
def test_swaps_match_those_made_by_rescoring_everyone(seed, is_refined):
    model, z = toy(seed, n_subtypes=1, gaps=0, is_refined=is_refined)
    random, order = np.random.default_rng(seed), list(model.orders[0])
    stages = random.integers(len(order) + 1, size=len(z))
    hurdles = 3 * random.logistic(size=(2, *model.orders.shape))

    def score(order):
        errors = z - slow_means(order, model.shape)[stages]
        return -(errors @ model.precision * errors).sum() / 2

    pairs = range(len(order) - 1)
    for lap, turns in enumerate([reversed(pairs), pairs]):
        for at in turns:
            tried = [*order[:at], order[at + 1], order[at], *order[at + 2 :]]
            order = tried if score(tried) - score(order) > hurdles[lap, 0, at] else order
    is_at = (stages[:, None] == np.arange(len(order) + 1)).astype(float)
    assert model.swapped(is_at.sum(axis=0), z.T @ is_at, hurdles)[0].tolist() == order


@given(seeds)
def test_the_noise_is_relearnt_from_what_the_gaps_may_hold(seed):
    model, z = toy(seed, n=10)
    joint, covariance = slow_joint(model, z), np.linalg.inv(model.precision)
    weights, better = np.exp(joint - logsumexp(joint, axis=1)[:, None]), model.improved(People(z))
    scatter = 14 * np.eye(4)  # the prior: ten people, and one for each marker
    for person, chances in zip(z, weights, strict=True):
        has = ~np.isnan(person)
        gain = covariance[:, has] @ np.linalg.inv(covariance[np.ix_(has, has)])
        errors = model.means.T + (person - model.means.T)[:, has] @ gain.T - better.means.T
        scatter += (errors.T * chances) @ errors + covariance - gain @ covariance[has]
    np.testing.assert_allclose(np.linalg.inv(better.precision), scatter / 24, atol=1e-8)


@given(seeds)
def test_a_step_of_the_papers_model_never_loses(seed):
    model, z = toy(seed, is_refined=False)
    people = People(z)
    assert model.improved(people).log_likelihood(people) >= model.log_likelihood(people) - 1e-6


def every_order(model, z):
    """All orders, and each person's log-likelihood under each."""
    orders = np.array(sorted(set(permutations(model.orders[0]))))
    logs = [logsumexp(slow_joint(model.with_orders(it[None]), z), axis=1) for it in orders]
    return orders, np.array(logs)


@pytest.mark.parametrize("is_refined", [False, True])
def test_the_sampler_matches_full_enumeration(is_refined, monkeypatch):
    monkeypatch.setattr("dementia_kit.staging.sampler._MOST_KEPT", 10**6)
    model, z = toy(1, n=15, ceilings=(2.5, 2.5, 1.5), n_subtypes=1, is_refined=is_refined, gaps=0.5)
    orders, logs = every_order(model, z)
    exact = np.exp(logs.sum(axis=1) - logsumexp(logs.sum(axis=1)))
    draws = sample(model, People(z), 400_000, np.random.default_rng(0), ALONE)
    found = (np.array([it.orders for it in draws]) == orders).all(axis=2).mean(axis=0)
    assert len(orders) == 30
    assert exact.max() < 0.5
    assert abs(found - exact).sum() / 2 < 0.02


def test_the_sampler_matches_full_enumeration_of_two_subtypes(monkeypatch):
    monkeypatch.setattr("dementia_kit.staging.sampler._MOST_KEPT", 10**6)
    model, z = toy(3, n=20, ceilings=(2.5, 2.5), is_refined=False)
    orders, logs = every_order(model, z)
    share = (np.arange(200)[:, None] + 0.5) / 200  # of the larger subtype, from ½ to 1
    share = (1 + share) / 2
    larger, smaller = np.exp(logs)[:, None, None], np.exp(logs)[None, :, None]
    exact = (share * larger + (1 - share) * smaller).prod(axis=-1)
    exact /= exact.sum()

    draws, found = (
        sample(model, People(z), 100_000, np.random.default_rng(0), ALONE),
        np.zeros((6, 6)),
    )
    for draw in draws:
        by_size = draw.orders[np.argsort(-draw.shares)]
        found[tuple((by_size[:, None] == orders).all(axis=2).argmax(axis=1))] += 1 / len(draws)
    assert abs(found - exact.sum(axis=2)).sum() / 2 < 0.04
    mean_share = exact.sum(axis=(0, 1)) @ share[:, 0]
    assert np.mean([it.shares.max() for it in draws]) == pytest.approx(mean_share, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_of_all_orders(seed):
    model, z = toy(seed, n=12, ceilings=(2.5, 2.5, 2.5), n_subtypes=1, is_refined=False)
    people = People(z)
    found = best_model(model, people, people, 1, 3, seed, ALONE)
    assert found.log_likelihood(people) == pytest.approx(every_order(model, z)[1].sum(axis=1).max())


def test_a_higher_peak_that_the_sampler_finds_is_kept():
    truth, z = toy(0, n=200, n_subtypes=1, is_refined=False)
    people, backwards = People(z), truth.with_orders(truth.orders[:, ::-1].copy())
    model, _ = with_draws(backwards, people, 1000, 0, ALONE)
    assert model.log_likelihood(people) >= truth.log_likelihood(people) - 1e-6
