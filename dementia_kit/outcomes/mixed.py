"""A mixed model with a line for each person, by restricted maximum likelihood (REML).

Each person's intercept and slope are `terms @ coefficients` plus a random pair. The likelihood
needs only six sums of a person's visits, so a step costs the same however many visits there are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from dementia_kit.outcomes.terms import CannotAnswer

_LOWER = np.tril_indices(2)
_FAILED = "The model of decline could not be fitted: the visits hold too little variation."


@dataclass(frozen=True)
class Lines:
    """Each person's own least-squares line."""

    n_visits: np.ndarray
    mean_time: np.ndarray
    mean_value: np.ndarray
    spread: np.ndarray  # Σ(t − mean t)²
    slope: np.ndarray  # 0 where there is no spread
    scatter: np.ndarray  # Σ residual²

    @classmethod
    def through(cls, person: np.ndarray, time: np.ndarray, value: np.ndarray, n: int) -> "Lines":
        """`person` numbers the `n` people from 0."""

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(person, values, n)

        n_visits = np.bincount(person, minlength=n)
        mean_time, mean_value = (total(v) / np.maximum(n_visits, 1) for v in (time, value))
        time, value = time - mean_time[person], value - mean_value[person]
        spread = total(time**2)
        spread[spread < 1e-12] = 0
        slope = np.divide(total(time * value), spread, out=np.zeros(n), where=spread > 0)
        scatter = total((value - slope[person] * time) ** 2)
        return cls(n_visits, mean_time, mean_value, spread, slope, scatter)

    def take(self, rows: np.ndarray) -> "Lines":
        return Lines(*(values[rows] for values in vars(self).values()))

    @property
    def spare_visits(self) -> np.ndarray:
        """Those beyond the two that a line needs."""
        return self.n_visits - 1 - (self.spread > 0)


@dataclass(frozen=True)
class MixedFit:
    intercepts: np.ndarray  # a coefficient for each term
    slopes: np.ndarray
    covariance: np.ndarray  # of `slopes`, if the model holds
    sandwich: np.ndarray  # the same, whether or not all people vary alike
    between: np.ndarray  # the covariance of people's intercepts and slopes
    residual: float


def fit_mixed(lines: Lines, terms: np.ndarray) -> MixedFit:
    """`terms` has a row a person, and a column of ones first."""
    try:
        with np.errstate(divide="raise", invalid="raise"):
            problem = _Problem(lines, terms)
            best = optimize.minimize(
                problem.deviance,
                problem.start,
                jac=True,
                method="L-BFGS-B",
                options={"ftol": 1e-13, "gtol": 1e-7, "maxiter": 200},
            )
            if np.abs(best.jac).max() > 1e-3 or np.abs(best.x).max() > 1e4:
                raise CannotAnswer(_FAILED)
            return problem.result(best.x)
    except (linalg.LinAlgError, FloatingPointError):
        raise CannotAnswer(_FAILED) from None


class _Problem:
    """Arrays keep people on their last axis. Time and terms are scaled to keep steps even."""

    def __init__(self, lines: Lines, terms: np.ndarray) -> None:
        n, self._n_visits = lines.n_visits, lines.n_visits.sum()
        self._unit = np.sqrt((lines.spread + n * lines.mean_time**2).sum() / self._n_visits)
        self._scale = np.sqrt((terms**2).mean(axis=0))
        self._terms = np.ascontiguousarray((terms / self._scale).T)
        self._level = lines.mean_value.mean()
        time, spread = lines.mean_time / self._unit, lines.spread / self._unit**2
        value, slope = lines.mean_value - self._level, lines.slope * self._unit
        self._gram = np.array([[n, n * time], [n * time, spread + n * time**2]])
        self._own = np.array([value - slope * time, slope])
        self._gram_det, self._scatter = n * spread, lines.scatter.sum()
        self._df = self._n_visits - 2 * len(self._terms)
        spare = lines.spare_visits.sum()
        noise = self._scatter / spare if spare and self._scatter else value.var() / 4
        size = np.sqrt(value.var() / noise)
        self.start = np.array([size, 0, size / 3]) + np.array([0.1, 0, 0.1])

    def deviance(self, root: np.ndarray) -> tuple[float, np.ndarray]:
        """−2 log-likelihood a person, and its gradient, at this root of between ÷ residual."""
        lower, weight, log_det, inverse, _, pull, squares = self._solve(root)
        value = log_det - np.linalg.slogdet(inverse)[1] + self._df * np.log(squares)
        explained = np.einsum("abn,bcn,cdn->ad", weight, self._reach(inverse), weight)
        gradient = weight.sum(axis=2) - explained - self._df / squares * (pull @ pull.T)
        n_people = weight.shape[2]
        return value / n_people, (2 * gradient @ lower)[_LOWER] / n_people

    def result(self, root: np.ndarray) -> MixedFit:
        lower, weight, _, inverse, coefficients, pull, squares = self._solve(root)
        residual, p = squares / self._df, len(self._terms)
        # Each person's pull as if they had been left out of the fit, or small groups look too sure.
        leverage = np.einsum("abn,bcn->nac", weight, self._reach(inverse))
        pull = np.linalg.solve(np.eye(2) * (1 + 1e-9) - leverage, pull.T[:, :, None])[:, :, 0].T
        influence = inverse[p:] @ np.vstack([self._terms * part for part in pull])
        coefficients = coefficients / self._scale
        coefficients[0, 0] += self._level
        units, per_year = np.outer(self._scale, self._scale) * self._unit**2, [1, 1 / self._unit]
        return MixedFit(
            coefficients[0],
            coefficients[1] / self._unit,
            residual * inverse[p:, p:] / units,
            influence @ influence.T / units,
            residual * (lower @ lower.T) * np.outer(per_year, per_year),
            residual,
        )

    def _solve(self, root: np.ndarray) -> tuple:
        lower = np.array([[root[0], 0], [root[1], root[2]]])
        (a, b), (_, c) = relative = lower @ lower.T
        det = 1 + np.tensordot(relative, self._gram) + (a * c - b * b) * self._gram_det
        # The inverse of (relative + gram⁻¹), in a form that holds for a single visit too.
        weight = (self._gram + np.multiply.outer([[c, -b], [-b, a]], self._gram_det)) / det
        x = self._terms
        first, mixed, second = ((x * weight[at]) @ x.T for at in [(0, 0), (0, 1), (1, 1)])
        normal = linalg.cho_factor(np.block([[first, mixed], [mixed, second]]))
        inverse = linalg.cho_solve(normal, np.eye(2 * len(x)))
        target = np.einsum("abn,bn->an", weight, self._own) @ x.T
        coefficients = (inverse @ target.ravel()).reshape(2, -1)
        off = self._own - coefficients @ x
        pull = np.einsum("abn,bn->an", weight, off)
        squares = self._scatter + np.vdot(pull, off)
        return lower, weight, np.log(det).sum(), inverse, coefficients, pull, squares

    def _reach(self, inverse: np.ndarray) -> np.ndarray:
        """The covariance of each person's fitted intercept and slope, over the residual's."""
        x, p = self._terms, len(self._terms)
        blocks = inverse[:p, :p], inverse[:p, p:], inverse[p:, p:]
        first, mixed, second = (np.einsum("pn,pn->n", block @ x, x) for block in blocks)
        return np.array([[first, mixed], [mixed, second]])
