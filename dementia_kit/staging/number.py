"""How many subtypes there are.

More routes nearly always fit better, since they can also mend a wrong curve or uneven noise. So
the evidence is a valley: routes are distinct only if fewer people lie half way between them than on
either one. People are placed by models that were fitted without them.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import binom

from dementia_kit.staging.mixture import Mixture, People
from dementia_kit.staging.search import add_subtypes
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

N_FOLDS, LEVEL = 5, 0.01
LEAST_DISTANCE = 3  # in SDs of the noise: routes that are nearer can leave no clear valley
BAND = 0.25  # to each side of a route or of the middle, as a share of the way between the routes
_STARTS = 10


def weigh_numbers(
    untrained: Mixture,
    people: People,
    most: int,
    seed: int,
    workers: Workers,
    scheduler: str | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The evidence for each number of subtypes, and the places between routes that it counts."""
    random = np.random.default_rng(seed)
    folds = random.permutation(len(people)) % N_FOLDS
    z = np.column_stack([_unrounded(marker, random) for marker in people.z.T])
    alone = Workers(1, show_progress=False)
    training = [People(z[folds != fold]) for fold in range(N_FOLDS)]
    refits = [
        partial(add_subtypes, untrained, rest, most, _STARTS, own, alone)
        for rest, own in zip(training, random.integers(2**32, size=N_FOLDS), strict=True)
    ]
    fits = run_refits(refits, workers, scheduler, "Counting subtypes")
    held_out = [People(z[folds == fold]) for fold in range(N_FOLDS)]

    rows, places = [], []
    for n_subtypes, models in enumerate(zip(*fits, strict=True), start=1):
        row = {"held_out_log_likelihood": sum(map(Mixture.log_likelihood, models, held_out))}
        if n_subtypes > 1:
            weakest = np.concatenate(list(map(_weakest_pair, models, training, held_out)))
            row |= _valley(weakest)
            places.append(pd.DataFrame({"n_subtypes": n_subtypes, "place": weakest}))
        rows.append(row)
    columns = ["held_out_log_likelihood", "on_route", "between", "p_value"]
    evidence = pd.DataFrame(rows, pd.RangeIndex(1, most + 1, name="n_subtypes"), columns, float)
    fit = evidence.pop("held_out_log_likelihood")
    evidence.insert(0, "held_out_gain", fit - fit.iloc[0])
    evidence["supported"] = (evidence["p_value"] < LEVEL) & (fit > fit.cummax().shift())
    return evidence, pd.concat(places, ignore_index=True)


def _unrounded(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each value moved at random, up to half way to the next one that occurs.

    Otherwise the step between two grades of a coarse rating would pass for a valley.
    """
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) < 2:
        return values
    padded = np.pad(levels, 1, "reflect", reflect_type="odd")
    edges, at = (padded[:-1] + padded[1:]) / 2, levels[:-1].searchsorted(values)
    return np.where(np.isnan(values), np.nan, random.uniform(edges[at], edges[at + 1]))


def _weakest_pair(model: Mixture, training: People, held_out: People) -> np.ndarray:
    """The held-out people's places between the two least distinct routes, the fuller one at 0.

    Each fold has its own such pair: a needless route may copy a different true one each time.
    """
    pairs = zip(_places(model, training), _places(model, held_out), strict=True)
    seen, unseen = max(pairs, key=lambda pair: _valley(pair[0])["p_value"])
    return unseen if (seen < 0.5).sum() >= (seen > 0.5).sum() else 1 - unseen


def _places(model: Mixture, people: People) -> list[np.ndarray]:
    """For each pair of routes, where their people lie: 0 is on the one, and 1 on the other.

    Each person is compared with the stretch of each route that is nearest to them.
    """
    logs, nearest = [], []
    for order in model.orders:
        route = model.with_orders(order[None])
        weights, own = route.weigh(people.values, people.is_gap)
        logs.append(own)
        nearest.append((route.means @ weights).T)
    places, best = [], np.argmax(logs, axis=0)
    for a, b in combinations(range(len(logs)), 2):
        step = (nearest[b] - nearest[a]) * ~people.is_gap
        squared = (step @ model.precision * step).sum(axis=1)
        counts = (squared > LEAST_DISTANCE**2) & np.isin(best, [a, b])
        places.append(0.5 + (logs[b] - logs[a])[counts] / squared[counts])
    return places


def _valley(places: np.ndarray) -> dict[str, float]:
    """With one peak, the middle band holds at least as many people as the emptier outer one."""
    first, between, second = (int((abs(places - at) < BAND).sum()) for at in (0, 0.5, 1))
    on_route = min(first, second)
    p_value = binom.cdf(between, between + on_route, 0.5)
    return {"on_route": on_route, "between": between, "p_value": p_value}
