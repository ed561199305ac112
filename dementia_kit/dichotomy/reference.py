"""The paper's reference: the controls' robust ellipse, and a signed distance from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dementia_kit.dichotomy.mcd import FlatDataError, robust_covariance
from dementia_kit.dichotomy.preparation import Prepared, Scaling, times

_STARTS_PER_RESAMPLE = 200  # a subset that is nearly the best will do for an interval


class Reference(NamedTuple):
    """The controls' robust centre and shape, with the Z step and the directions folded in."""

    centre: np.ndarray  # a row for each covariate term
    weights: np.ndarray

    @classmethod
    def learn(
        cls, controls: Prepared, markers: Mapping[str, int], like: "Reference | None" = None
    ) -> "Reference":
        most_starts = _STARTS_PER_RESAMPLE if like else None
        _refuse_ties(controls.measured, list(markers), "controls")
        scaling = Scaling.learn(controls)
        flat = FlatDataError(
            f"In over half of the controls, one of {', '.join(map(str, markers))} follows exactly "
            "from the others or from a covariate, so distances are undefined. Leave it out."
        )
        if (scaling.spread <= 1e-9 * np.abs(controls.markers).mean(axis=0)).any():
            raise flat
        try:
            robust = robust_covariance(scaling.z_scores(controls), most_starts=most_starts)
        except FlatDataError:
            raise flat from None
        _refuse_ties(controls.measured[robust.support], list(markers), "most typical controls")
        variances, axes = np.linalg.eigh(robust.covariance)
        inverse_root = axes / np.sqrt(variances) @ axes.T
        centre = scaling.expected.copy()
        centre[0] += robust.location * scaling.spread
        return cls(centre, inverse_root / scaling.spread[:, None] * list(markers.values()))

    def contributions(self, people: Prepared) -> np.ndarray:
        """Each marker once correlations are removed, in robust SDs, positive towards disease."""
        return times(people.markers - times(people.covariates, self.centre), self.weights)

    def signed_distance(self, people: Prepared) -> np.ndarray:
        parts = self.contributions(people).T
        distance = np.sqrt(sum(parts**2))
        return np.where(sum(parts) < 0, -distance, distance)

    def pulls(self, people: Prepared) -> np.ndarray:
        return self.contributions(people)

    def threshold(self, contamination: float, controls: np.ndarray) -> float:
        """The distance that this share of the controls exceeds, on either side of health."""
        return float(np.quantile(np.abs(controls), 1 - contamination))

    def to_state(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in self._asdict().items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Reference":
        return cls(*(np.array(state[name]) for name in cls._fields))


def _refuse_ties(measured: np.ndarray, markers: list[str], who: str) -> None:
    """A pile of controls at one value would pass for a very tight healthy range."""
    for values, name in zip(measured.T, markers, strict=True):
        middle = np.sort(values)[len(values) // 2]
        if (tied := (values == middle).sum()) > len(values) / 2:
            raise FlatDataError(
                f"{tied} of the {len(values)} {who} have the same value of '{name}' ({middle:g}), "
                "perhaps a detection limit, so its healthy spread cannot be estimated. "
                "Use the refined variant, which allows for that, or leave the marker out."
            )
