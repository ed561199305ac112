"""Steps of EM for the mixture, and how well the data support the result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.mixture import Mixture, posterior
from dementia_kit.multilayer.refined.scores import Scores

MOST_FACTORS = 8
DEGREES = 20
NOISE_PRIOR = 20  # in people: the pull of a component's noise towards the shape that all share
FACTOR_PRIOR = 5  # the same for its spread along the factors
_LEAST_SHARE = 0.02  # of a person, below which they add nothing to a component's scatter


class Guess(NamedTuple):
    """What one step hands to the next."""

    filled: np.ndarray  # person × attribute, with gaps filled from the person's component
    trust: np.ndarray  # by person: under a t distribution, an outlier weighs less
    axes: np.ndarray  # attribute × axis: they span the factors, and a little more
    uniqueness: np.ndarray  # by attribute: the share of its variance that is noise


@dataclass(frozen=True)
class Fit:
    mixture: Mixture
    log_joint: np.ndarray
    shares: np.ndarray  # component × person
    support: float
    guess: Guess


class Fitter:
    def __init__(self, scores: Scores, layer_of: np.ndarray) -> None:
        """`layer_of` numbers the layer of each attribute with an order."""
        self.scores = scores
        self._known = scores.known.T.copy()
        self._in_layer = (layer_of[:, None] == np.unique(layer_of)).astype(float)
        rng = np.random.default_rng(0)
        self._jitter = rng.normal(size=(MOST_FACTORS, len(scores)))
        axes = rng.normal(size=(len(layer_of), MOST_FACTORS + 2))
        self.first_guess = Guess(
            scores.values.T.copy(), np.ones(len(scores)), axes, np.full(len(layer_of), 0.5)
        )

    def improve(self, shares: np.ndarray, guess: Guess, n_steps: int) -> Fit:
        """A component that loses nearly all its people is dropped."""
        scores = self.scores
        for _ in range(n_steps):
            sizes = shares.sum(axis=1)
            mixture, guess = self._maximise(shares[sizes >= min(MIN_CLUSTER, sizes.max())], guess)
            log_joint, distances, factors = mixture.densities(scores, self._jitter)
            shares, likelihood = posterior(log_joint)

            # The factors are drawn, since their expectation would understate the correlations.
            attributes, people = scores.gaps
            homes, filled = shares.argmax(axis=0)[people], guess.filled.copy()
            filled[people, attributes] = mixture.means[homes, attributes] + np.einsum(
                "gf,gf->g", mixture.loadings[homes, attributes], factors[homes, :, people]
            )
            trust = (DEGREES + scores.n_known) * (shares / (DEGREES + distances)).sum(axis=0)
            guess = guess._replace(filled=filled, trust=trust)
        return Fit(mixture, log_joint, shares, likelihood - self._price(mixture, shares), guess)

    def _maximise(self, shares: np.ndarray, guess: Guess) -> tuple[Mixture, Guess]:
        """Factors are found in the pooled residuals. Each component then has its own spread along
        them and its own noise, both drawn towards the pooled ones times its tightness."""
        scores, sizes, weights = self.scores, shares.sum(axis=1), shares * guess.trust
        counts, blur = shares @ self._known, shares @ scores.blur.T
        means = weights @ scores.values.T / (weights @ self._known + 0.1)

        homes, people = np.nonzero(shares > _LEAST_SHARE)
        belongs = (homes == np.arange(len(shares))[:, None]).astype(float)
        residuals, known = guess.filled[people] - means[homes], self._known[people]
        residuals *= np.sqrt(weights[homes, people])[:, None]
        total = counts.sum(axis=0) + 0.1
        floor = (blur.sum(axis=0) + 0.1) / total
        variance = np.einsum("ij,ij,ij->j", residuals, residuals, known) / total + floor
        loadings, noise, axes = _find_factors(residuals, sizes.sum(), variance, floor, guess)

        pull, identity = loadings / noise[:, None], np.eye(loadings.shape[1])
        uncertainty = np.linalg.inv(identity + loadings.T @ pull)
        to_factors = pull @ uncertainty
        positions = residuals @ to_factors
        residuals -= positions @ loadings.T
        residuals *= residuals * known
        scatter = belongs @ residuals + blur * (1 - (loadings * to_factors).sum(axis=1)) ** 2
        pooled = (scatter.sum(axis=0) + 0.01) / total
        tightness = (scatter / pooled + NOISE_PRIOR) @ self._in_layer
        tightness = tightness / ((counts + NOISE_PRIOR) @ self._in_layer) @ self._in_layer.T
        own = (scatter / pooled + NOISE_PRIOR * tightness) / (counts + NOISE_PRIOR)
        seen = np.minimum(pooled, noise)  # the rest of the noise is taken for factors

        overall, n_people = _row_means(tightness)[:, None, None], sizes[:, None, None]
        along = (belongs[:, None] * positions.T) @ positions
        along += overall * (n_people * uncertainty + FACTOR_PRIOR * identity)
        mixture = Mixture(
            sizes / sizes.sum(),
            means,
            loadings @ np.linalg.cholesky(along / (n_people + FACTOR_PRIOR)),
            own * seen + tightness * (noise - seen),
            scores.chances(shares),
            DEGREES,
        )
        return mixture, guess._replace(axes=axes, uniqueness=noise / variance)

    def _price(self, mixture: Mixture, shares: np.ndarray) -> float:
        """What the parameters cost in log likelihood, as in BIC.

        A component's are priced by its own size and by how far it lies from the centre, as a normal
        prior would price them. BIC's flat price hides small subgroups among many attributes.
        """
        n_components, n_attributes, n_factors = mixture.loadings.shape
        sizes = shares.sum(axis=1)
        distance = _row_means(shares @ self._known * mixture.means**2 / mixture.variances)
        price = n_attributes * (1 + np.log1p(distance)).sum()
        price += n_factors * (n_factors + 1) / 2 * np.log1p(sizes / FACTOR_PRIOR).sum()
        price += np.log1p(np.outer(sizes, self.scores.level_shares)).sum()
        price += (n_attributes * n_factors + n_components) * np.log(len(self.scores))
        return float(price / 2)


def _find_factors(
    residuals: np.ndarray, n_people: float, variance: np.ndarray, floor: np.ndarray, guess: Guess
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Loadings, noise and axes, by subspace iteration, which is linear in the attributes.

    Factors are the principal components, in units of the noise, above the Marchenko–Pastur edge.
    """
    axes, noise = guess.axes, variance * guess.uniqueness
    to_diagonal = variance - np.einsum("ij,ij->j", residuals, residuals) / n_people
    edge = (1 + np.sqrt(len(variance) / n_people)) ** 2
    for _ in range(2):
        unit = noise[:, None] ** -0.5
        basis = unit * np.linalg.qr(unit * axes).Q
        axes = residuals.T @ (residuals @ basis) / n_people + to_diagonal[:, None] * basis
        sizes, rotation = np.linalg.eigh(basis.T @ axes)
        kept = np.flatnonzero(sizes > edge)[::-1][: min(MOST_FACTORS, len(variance) // 2)]
        loadings = axes @ rotation[:, kept] * (np.sqrt(sizes[kept] - 1) / sizes[kept])
        noise = np.maximum(variance - (loadings**2).sum(axis=1), floor)
    return loadings, noise, axes


def _row_means(rows: np.ndarray) -> np.ndarray:
    """0 for empty rows, as in a table of labels alone."""
    return rows.sum(axis=1) / max(rows.shape[1], 1)
