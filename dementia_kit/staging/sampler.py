"""Orders and shares drawn from their posterior, by Gibbs sampling."""

import numpy as np

from dementia_kit.staging.mixture import Mixture, People
from dementia_kit.staging.people import draw_states
from dementia_kit.stats.workers import Workers

_STEPS_PER_SWEEP = 10
_FULL_SWEEPS_UP_TO = 1000  # people; more of them pin the orders down, and get fewer sweeps
_FEWEST_SWEEPS, _MOST_KEPT = 100, 1000


def sample(
    model: Mixture, people: People, n_steps: int, random: np.random.Generator, workers: Workers
) -> list[Mixture]:
    """Evenly spaced draws from one chain, after a tenth as many steps again to leave its start."""
    n_sweeps = int(n_steps / _STEPS_PER_SWEEP * min(1, _FULL_SWEEPS_UP_TO / len(people)))
    n_sweeps = min(max(n_sweeps, _FEWEST_SWEEPS), n_steps)
    spacing, draws, drawn = -(-n_sweeps // _MOST_KEPT), [], model
    sweeps = range(-(n_sweeps // 10), n_sweeps)
    with workers.progress("Sampling orders", len(sweeps)) as bar:
        for sweep in sweeps:
            drawn = redrawn(drawn, people, n_steps // n_sweeps, random)
            if sweep >= 0 and sweep % spacing == 0:
                draws.append(drawn.numbered_like(model))
            bar.update()
    return draws


def redrawn(model: Mixture, people: People, n_steps: int, random: np.random.Generator) -> Mixture:
    """Draw everyone's subtype, stage and gaps; then the shares; then the orders, in `n_steps`."""
    counts, sums = np.zeros(model.means.shape[1]), np.zeros_like(model.means)
    root = np.linalg.cholesky(model.precision)
    for values, is_gap in people.blocks():
        weights = model.weigh(values, is_gap)[0]
        noise = random.standard_normal((is_gap.any(axis=1).sum(), len(root))) @ root.T
        chances = random.random(len(values))
        drawn = draw_states(weights, values, is_gap, model.precision, model.pulls, chances, noise)
        counts += drawn[0]
        sums += drawn[1]
    shares = random.dirichlet(1 + counts.reshape(len(model.orders), -1).sum(axis=1))
    hurdles = random.logistic(size=(n_steps, *model.orders.shape))
    return model.with_orders(model.swapped(counts, sums, hurdles), shares)
