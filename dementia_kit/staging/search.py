"""Finding the most likely orders: many short climbs, a few long ones, and then exact moves."""

from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np

from dementia_kit.staging.mixture import Mixture, People
from dementia_kit.staging.sampler import redrawn, sample
from dementia_kit.stats.workers import Workers

_SHORT_CLIMB = 8
_STRIDE, _MOST_STRIDES = 4, 15  # a long climb looks at its gain after each stride of steps
_SETTLED = 0.1  # a gain in log-likelihood too small to go on for
_HIGHER = 2.0  # and one that shows another peak
_STARTS_PER_FINALIST = 4
_LEG = 10  # sweeps of the sampler, between steps that relearn the rest
_SHORT_WALK, _LONG_WALK = 4, 10  # in such legs
_ROUNDS, _WALKS = 3, 2  # of long walks, each round from the best so far
_SHARE_STEPS = 50
_FARTHEST_MOVE, _HOPELESS = 8, 4.0  # an exact move stops at this many places, or at this loss


def best_model(
    untrained: Mixture,
    some: People,
    everyone: People,
    n_subtypes: int,
    n_starts: int,
    seed: int,
    workers: Workers,
) -> Mixture:
    """Search among `some`, and finish on `everyone`. The largest subtype comes first."""
    model = add_subtypes(untrained, some, n_subtypes, n_starts, seed, workers)[-1]

    def finish(random: np.random.Generator) -> Mixture:
        return polished(wandered(model, some, _LONG_WALK, random), some)

    # The refined model relearns more than its orders, and the last decimals hardly matter to it.
    for randoms in np.random.default_rng([seed, 0, 1]).spawn(1 if model.is_refined else _ROUNDS):
        finished = workers.map("Finishing", finish, randoms.spawn(_WALKS))
        model = likeliest([model, *finished], some)
    if len(everyone) > len(some):
        model = polished(climbed(model, everyone), everyone)
    return _largest_first(model)


def with_draws(
    model: Mixture, people: People, n_steps: int, seed: int, workers: Workers
) -> tuple[Mixture, list[Mixture]]:
    """The model and draws around it. If the sampler comes on a higher peak, both move there."""
    random = np.random.default_rng(seed)
    draws = sample(model, people, n_steps, random, workers)
    other = climbed(draws[-1], people)
    if other.log_likelihood(people) > model.log_likelihood(people) + _HIGHER:
        model = _largest_first(polished(other, people))
        draws = sample(model, people, n_steps, random, workers)
    return model, draws


def _largest_first(model: Mixture) -> Mixture:
    by_size = np.argsort(-model.shares, kind="stable")
    return model.with_orders(model.orders[by_size], model.shares[by_size])


def add_subtypes(
    untrained: Mixture, people: People, most: int, n_starts: int, seed: int, workers: Workers
) -> list[Mixture]:
    """A good model with one subtype, with two, and so on. Each starts from the one before."""
    fits = [untrained]
    for n_subtypes in range(1, most + 1):
        randoms = np.random.default_rng([seed, n_subtypes]).spawn(n_starts)
        begin = partial(_start, fits[-1], people, n_subtypes)
        starts = workers.map("Trying starts", begin, randoms)
        ranks = np.argsort([-start.log_likelihood(people) for start in starts], kind="stable")
        finalists = workers.map(
            "Climbing",
            lambda pair: wandered(pair[0], people, _SHORT_WALK, pair[1]),
            [(starts[it], randoms[it]) for it in ranks[: 1 + n_starts // _STARTS_PER_FINALIST]],
        )
        fits.append(likeliest(finalists, people))
    return fits[1:]


def likeliest(models: list[Mixture], people: People) -> Mixture:
    return max(models, key=lambda model: model.log_likelihood(people))


def wandered(model: Mixture, people: People, n_legs: int, random: np.random.Generator) -> Mixture:
    """The top that is reached after a walk with the sampler, which gets off small peaks."""
    for _ in range(n_legs):
        for _ in range(_LEG):
            model = redrawn(model, people, 2, random)
        model = model.improved(people)
    return climbed(model, people)


def climbed(model: Mixture, people: People) -> Mixture:
    best = model.log_likelihood(people)
    for _ in range(_MOST_STRIDES):
        tried = model
        for _ in range(_STRIDE):
            tried = tried.improved(people)
        gain = tried.log_likelihood(people) - best
        if gain > 0:
            model, best = tried, best + gain
        if gain < _SETTLED:
            break
    return model


def polished(model: Mixture, people: People) -> Mixture:
    """Move one event at a time, by the exact likelihood, until no move gains.

    A climb holds people's stages still while it moves an event, and so stops short of the top.
    """
    orders, shares = model.orders.copy(), model.shares
    logs = np.array([model.logs_if(order, people) for order in orders])
    while True:
        before, shares = orders.copy(), _best_shares(logs, shares)
        for subtype, order in enumerate(orders):
            rest = np.delete(logs + np.log(shares / shares[subtype])[:, None], subtype, axis=0)
            _move_events(order, model, people, np.logaddexp.reduce(rest, initial=-np.inf))
            logs[subtype] = model.logs_if(order, people)
        if (orders == before).all():
            return model.with_orders(orders, shares)


def _move_events(order: np.ndarray, model: Mixture, people: People, others: np.ndarray) -> None:
    """In place. `others` is each person's log-likelihood under the other subtypes."""

    @cache
    def total(tried: tuple[int, ...]) -> float:
        return np.logaddexp(others, model.logs_if(np.array(tried), people)).sum()

    best = total(tuple(order.tolist()))
    for source, step in product(range(len(order)), (-1, 1)):
        tried, end = order.tolist(), min(max(source + step * _FARTHEST_MOVE, 0), len(order) - 1)
        for at in range(source, end, step):
            tried[at], tried[at + step] = tried[at + step], tried[at]
            reached = total(tuple(tried))
            if reached > best + 1e-6:
                order[:], best = tried, reached
            elif reached < best - _HOPELESS:
                break


def _best_shares(logs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    likelihoods = np.exp(logs - logs.max(axis=0))
    for _ in range(_SHARE_STEPS):
        shares = np.maximum(shares * (likelihoods / (shares @ likelihoods)).mean(axis=1), 1e-12)
    return shares / shares.sum()


def _start(model: Mixture, people: People, n_subtypes: int, random: np.random.Generator) -> Mixture:
    """A short climb from a new order beside those of `model` or, now and then, from all new."""
    kept = model.orders[: n_subtypes - 1 if random.random() < 2 / 3 else 0]
    new = [_order_like_someone(model, people, random) for _ in range(n_subtypes - len(kept))]
    # Noise that was learnt with too few subtypes has swallowed the differences between them.
    model = replace(model.with_orders(np.vstack([kept, *new])), precision=np.eye(len(model.means)))
    for step in range(_SHORT_CLIMB):
        model = model.improved(people, learn_noise=step >= _SHORT_CLIMB // 2)
    return model


def _order_like_someone(model: Mixture, people: People, random: np.random.Generator) -> np.ndarray:
    """Roughly the order that a random person suggests. Those with uneven markers say the most."""
    ceilings, markers = model.shape.ceilings, np.sort(model.orders[0])
    progress = np.clip(people.values / ceilings, 0, 1)
    appeal = progress.var(axis=1) ** 2 + 1e-12
    lead = random.choice(progress, p=appeal / appeal.sum()) + random.normal(0, 0.1, len(ceilings))
    levels = np.concatenate([model.shape.thresholds[:n] for n in np.bincount(markers)])
    return markers[np.argsort(levels / ceilings[markers] - lead[markers], kind="stable")]
