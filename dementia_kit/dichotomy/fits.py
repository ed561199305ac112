"""One fit of a score, by either variant, and its refits on resampled controls."""

from copy import deepcopy
from dataclasses import asdict, fields
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dementia_kit.dichotomy.healthy import Healthy
from dementia_kit.dichotomy.mapping import Curve
from dementia_kit.dichotomy.mcd import FlatDataError
from dementia_kit.dichotomy.preparation import Prepared
from dementia_kit.dichotomy.reference import Reference
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.thinning import evenly
from dementia_kit.stats.workers import Workers

VARIANTS: dict[str, type[Healthy | Reference]] = {"refined": Healthy, "paper": Reference}
_LEAST_WIDTH = {"refined": 1.0, "paper": 0.0}  # SDs; a narrower curve is all but a jump
_MOST_FOR_CURVE = 20_000  # people, in a resample
_CELLS_AT_ONCE = 2_000_000  # people times resamples


class Recipe(NamedTuple):
    markers: dict[str, int]
    variant: str
    contamination: float
    mapping: str

    def fit(self, controls: Prepared, patients: Prepared, like: Any = None) -> "Fit":
        """For a resample, `like` is the reference of all the controls."""
        reference = VARIANTS[self.variant].learn(controls, self.markers, like)
        if like:
            controls, patients = (
                people.take(evenly(len(people.markers), _MOST_FOR_CURVE))
                for people in (controls, patients)
            )
        distances = map(reference.signed_distance, (controls, patients))
        return Fit(reference, self.curve(reference, *distances))

    def curve(
        self, reference: Healthy | Reference, controls: np.ndarray, patients: np.ndarray
    ) -> Curve:
        """From signed distances."""
        threshold = reference.threshold(self.contamination, controls)
        return Curve.fit(self.mapping, threshold, patients, controls, _LEAST_WIDTH[self.variant])


class Fit(NamedTuple):
    """All that turns prepared markers into a score."""

    reference: Healthy | Reference
    curve: Curve

    def score(self, people: Prepared) -> np.ndarray:
        return self.curve(self.reference.signed_distance(people))

    def to_state(self) -> dict[str, Any]:
        return self.reference.to_state() | asdict(self.curve)

    @classmethod
    def from_state(cls, state: dict[str, Any], variant: str) -> "Fit":
        curve = Curve(*(state[field.name] for field in fields(Curve)))
        return cls(VARIANTS[variant].from_state(state), curve)


def refit_on_resamples(
    learn: partial[Fit], controls: Prepared, n_resamples: int, seed: int, scheduler: str | None
) -> list[Fit]:
    """Bootstrap the controls. A draw with too many repeats to be fitted is left out."""
    random, refits = np.random.default_rng(seed), []
    for _ in range(n_resamples):
        refits.append(partial(_refit, learn, controls, deepcopy(random)))
        _draw(controls, random)
    # One thread: these small fits mostly hold Python's lock.
    fits = filter(None, run_refits(refits, Workers(1), scheduler, "Resampling controls"))
    # In the order drawn, the centres and the seed would be equations for the controls' own values.
    return sorted(fits, key=lambda fit: fit.curve.threshold)


def _draw(controls: Prepared, random: np.random.Generator) -> np.ndarray:
    return random.integers(len(controls.markers), size=len(controls.markers))


def _refit(learn: partial[Fit], controls: Prepared, random: np.random.Generator) -> Fit | None:
    try:
        return learn(controls.take(np.sort(_draw(controls, deepcopy(random)))))
    except FlatDataError:
        return None


def summarise_scores(fits: list[Fit], people: Prepared, cut_off: float) -> np.ndarray:
    """For each person: the 95% interval of their scores, and the share above the cut-off."""

    def summarise(start: int) -> np.ndarray:
        some = people.take(slice(start, start + step))
        scores = np.array([fit.score(some) for fit in fits])
        return np.c_[np.quantile(scores, [0.025, 0.975], axis=0).T, (scores > cut_off).mean(axis=0)]

    step = _CELLS_AT_ONCE // len(fits)
    return np.vstack(
        Workers().map("Intervals", summarise, range(0, len(people.markers) or 1, step))
    )
