"""The refined reference: what the healthy controls look like, and how much worse a person is."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from dementia_kit.dichotomy.grain import Grain
from dementia_kit.dichotomy.mcd import FlatDataError
from dementia_kit.dichotomy.preparation import Prepared, times
from dementia_kit.dichotomy.silent import find_healthy
from dementia_kit.dichotomy.worst_average import worst_weights
from dementia_kit.stats.regression import fit_lines
from dementia_kit.stats.thinning import evenly

MOST_CONTROLS = 5_000  # more would not move the fit
_IMAGINED_PEOPLE = 4096
_TAIL_ALLOWANCE = 1.12  # the second normal takes a little of a healthy tail


class Healthy(NamedTuple):
    """All but `directions` is for markers turned so that higher is worse."""

    directions: np.ndarray
    centre: np.ndarray  # a row for each covariate term
    spread: np.ndarray
    correlation: np.ndarray
    grains: list[Grain]
    n_healthy: float  # among the controls, less the terms fitted to them
    silent_share: float

    @classmethod
    def learn(
        cls, controls: Prepared, markers: Mapping[str, int], like: "Healthy | None" = None
    ) -> "Healthy":
        """A resample takes its grains from the fit it is `like`, as repeats would pass for ties."""
        controls = controls.take(evenly(len(controls.markers), MOST_CONTROLS))
        directions, terms = np.array(list(markers.values())), controls.covariates[:, 1:]
        values, measured = controls.markers * directions, controls.measured * directions
        lines = fit_lines(terms, values)
        left = values - times(controls.covariates, lines)
        for name, raw, own, rest in zip(markers, measured.T, values.T, left.T, strict=True):
            if not np.ptp(raw) or np.ptp(rest) <= 1e-9 * np.ptp(own):
                raise FlatDataError(
                    f"'{name}' is the same in every control, or follows exactly from a covariate, "
                    "so its healthy spread is unknown. Leave that marker out."
                )
        grains = like.grains if like else list(map(Grain.learn, measured.T, values.T))
        found = find_healthy(values, times(controls.covariates, lines), grains)
        if terms.size:  # again, since silent disease goes with age and would steepen its slope
            is_healthy = found.is_healthy > found.is_healthy.mean() / 2
            lines = fit_lines(terms[is_healthy], values[is_healthy])
            found = find_healthy(values, times(controls.covariates, lines), grains)
        lines[0] += found.centre
        n_terms, n_healthy = np.count_nonzero(np.ptp(terms, axis=0)), found.is_healthy.sum()
        # A fit lies closer to its own people than to new ones.
        spread = found.spread * np.sqrt((n_healthy + n_terms) / max(n_healthy - n_terms, 1))
        silent_share = 1 - n_healthy / len(values)
        return cls(directions, lines, spread, found.correlation, grains, n_healthy, silent_share)

    def pulls(self, people: Prepared) -> np.ndarray:
        """Each marker in healthy SDs, positive towards disease."""
        values, expected = people.markers * self.directions, times(people.covariates, self.centre)
        columns = zip(self.grains, values.T, expected.T, self.spread, strict=True)
        return np.column_stack([grain.moments(*column)[0] for grain, *column in columns])

    def contributions(self, people: Prepared) -> np.ndarray:
        """Each marker's part of the distance."""
        z = self.pulls(people)
        return worst_weights(z, self.correlation) * z

    def signed_distance(self, people: Prepared) -> np.ndarray:
        return np.asarray(sum(self.contributions(people).T))  # rounded alike alone or in a crowd

    def threshold(self, contamination: float, _controls: np.ndarray) -> float:
        """The distance that healthy people exceed in the ill half of `contamination`."""
        order = np.argsort(self.correlation.sum(axis=0))  # whatever order the markers came in
        correlation = self.correlation[np.ix_(order, order)]
        z = _normal_points(len(order)) @ np.linalg.cholesky(correlation).T
        distance = (worst_weights(z, correlation) * z).sum(axis=1)
        allowance = _TAIL_ALLOWANCE * (1 + (3 + len(order) / 2) / self.n_healthy)
        return float(allowance * np.quantile(distance, 1 - contamination / 2))

    def to_state(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in self._asdict().items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Healthy":
        *arrays, grains, n_healthy, silent_share = (state[name] for name in cls._fields)
        directions, centre, spread, correlation = map(np.array, arrays)
        grains = [Grain(*grain) for grain in grains]
        return cls(directions, centre, spread, correlation, grains, n_healthy, silent_share)


@cache
def _normal_points(n_markers: int) -> np.ndarray:
    """A fixed, even scatter of independent Z-scores."""
    points = qmc.Sobol(n_markers, scramble=False).random(_IMAGINED_PEOPLE)
    return ndtri(points + 0.5 / _IMAGINED_PEOPLE)
