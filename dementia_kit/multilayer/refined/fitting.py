"""Steps of EM for the mixture, and how well the data support the result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.mixture import Mixture, posterior
from dementia_kit.multilayer.refined.scores import Scores

MOST_FACTORS = 12, 32  # in between, one for every ten attributes
DEGREES = 20
PRIOR = 5  # in people: the least pull of a component's spreads towards those that all share
_LEAST_SHARE = 0.02  # of a person, below which they add nothing to a component's scatter


class Guess(NamedTuple):
    """What one step hands to the next."""

    filled: np.ndarray  # person × attribute, with gaps filled from the person's component
    trust: np.ndarray  # by person: under a t distribution, an outlier weighs less
    axes: np.ndarray  # attribute × axis: they span the factors, and a little more
    noise: np.ndarray  # by attribute; as a share of the variance, it would not outlast a split
    freedom: float = 0  # twice the price of the components' own noise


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
        n_factors = int(np.clip(len(layer_of) // 10, *MOST_FACTORS))
        self._jitter = rng.normal(size=(n_factors, len(scores)))
        axes = rng.normal(size=(len(layer_of), n_factors + 2))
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
        support = likelihood - self._price(mixture, shares) - guess.freedom / 2
        return Fit(mixture, log_joint, shares, support, guess)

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
        tightness = (scatter / pooled + PRIOR) @ self._in_layer
        tightness = tightness / ((counts + PRIOR) @ self._in_layer) @ self._in_layer.T
        ratios = scatter / (pooled * tightness)
        prior = _prior_for_ratios(ratios, counts)
        own = tightness * (ratios + prior) / (counts + prior)
        seen = np.minimum(pooled, noise)  # the rest of the noise is taken for factors

        overall, n_people = _row_means(tightness)[:, None, None], sizes[:, None, None]
        along = (belongs[:, None] * positions.T) @ positions
        along += overall * (n_people * uncertainty + PRIOR * identity)
        mixture = Mixture(
            sizes / sizes.sum(),
            means,
            loadings @ np.linalg.cholesky(along / (n_people + PRIOR)),
            own * seen + tightness * (noise - seen),
            scores.chances(shares),
            DEGREES,
        )
        freedom = np.log1p(counts / prior).sum()
        return mixture, guess._replace(axes=axes, noise=noise, freedom=freedom)

    def _price(self, mixture: Mixture, shares: np.ndarray) -> float:
        """What the parameters cost in log likelihood.

        A component's are priced by its own size, since BIC's flat price hides small subgroups.
        """
        n_components, n_attributes, n_factors = mixture.loadings.shape
        sizes = shares.sum(axis=1)
        offsets = (shares @ self._known * mixture.means**2 / mixture.variances).sum(axis=1)
        scaled = mixture.loadings / np.sqrt(mixture.noise)[:, :, None]
        strengths = np.linalg.eigvalsh(np.tensordot(sizes, scaled.transpose(0, 2, 1) @ scaled, 1))
        free = np.delete(offsets, sizes.argmax())  # the other means decide the largest's
        price = _vector_price(np.append(free, strengths), n_attributes).sum()
        price += n_factors * (n_factors + 1) / 2 * np.log1p(sizes / PRIOR).sum()
        price += np.log1p(np.outer(sizes, self.scores.level_shares)).sum()
        return float(price + n_components * np.log(len(self.scores))) / 2


def _find_factors(
    residuals: np.ndarray, n_people: float, variance: np.ndarray, floor: np.ndarray, guess: Guess
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Loadings, noise and axes, by a step of subspace iteration, which is linear in the attributes.

    Factors are the principal components, in units of the noise, that gain more than they cost.
    """
    to_diagonal = variance - np.einsum("ij,ij->j", residuals, residuals) / n_people
    unit = np.minimum(variance, guess.noise)[:, None] ** -0.5
    basis = unit * np.linalg.qr(unit * guess.axes).Q
    axes = residuals.T @ (residuals @ basis) / n_people + to_diagonal[:, None] * basis
    sizes, rotation = np.linalg.eigh(basis.T @ axes)
    excess = (sizes - 1).clip(0)
    pays = n_people * (excess - np.log1p(excess)) > _vector_price(n_people * excess, len(variance))
    kept = np.flatnonzero(pays)[::-1][: min(max(len(sizes) - 2, 1), len(variance) // 2)]
    loadings = axes @ rotation[:, kept] * (np.sqrt(excess[kept]) / sizes[kept])
    return loadings, np.maximum(variance - (loadings**2).sum(axis=1), floor), axes


def _prior_for_ratios(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """In people, the pull of each row's variance ratios to 1: total if they vary only by chance."""
    unexplained = ((sums - counts) ** 2 - 2 * counts).sum(axis=1).clip(1e-6)
    return PRIOR + (2 * (counts**2).sum(axis=1) / unexplained)[:, None]


def _vector_price(squared_length: np.ndarray, n_attributes: int) -> np.ndarray:
    """Twice a normal prior's charge for a mean or a factor, of a length in standard errors."""
    return n_attributes * (1 + np.log1p(squared_length / max(n_attributes, 1)))


def _row_means(rows: np.ndarray) -> np.ndarray:
    """0 for empty rows, as in a table of labels alone."""
    return rows.sum(axis=1) / max(rows.shape[1], 1)
