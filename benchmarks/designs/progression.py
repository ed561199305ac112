"""Routes of disease: markers follow S-shaped curves whose order depends on the route.

`truth` is the route, and -1 for people with severity below 0.1, who show none yet. With
`n_routes=1` it is -1 for all. Controls are those diagnosed CN, so some have early disease.
`n_markers` runs from 4 to 24. `visits=True` adds 1-5 roughly yearly visits per person, of which
the first is the row in `table`; it leaves `table` as it is.
"""

import numpy as np
import pandas as pd

from .common import MARKERS, Design, Study, diagnose, is_clinical


def _study(seed: int, n_routes: int, n_markers: int) -> Study:
    if not 4 <= n_markers <= len(MARKERS) or not 1 <= n_routes <= n_markers // 2:
        raise ValueError("Need 4 <= n_markers <= 24 and 1 <= n_routes <= n_markers // 2.")
    clinical = [c for c in MARKERS if is_clinical(c)][: n_markers // 3]
    biological = [c for c in MARKERS if not is_clinical(c)][: n_markers - len(clinical)]
    clinical = [c for c in MARKERS if is_clinical(c)][: n_markers - len(biological)]
    study = Study(np.random.default_rng(seed), biological + clinical)
    study.loadings += 1
    return study


def _cohort(
    study: Study,
    severity: np.ndarray,
    midpoints: np.ndarray,
    width: np.ndarray,
    visits: bool,
    jitter: float = 0,
    fanning: float = 0,
) -> Design:
    """`jitter` is the SD of personal timing; `fanning` is how much noise grows with severity."""
    rng, n = study.rng, len(severity)
    k, p = midpoints.shape
    route = rng.choice(k, n, p=rng.dirichlet(np.full(k, 12)))
    own = midpoints[route] + rng.normal(0, jitter, (n, p))
    people, trait = study.people(severity), study.noise(n)

    def examine(stage: np.ndarray, years: np.ndarray) -> pd.DataFrame:
        # Most of a person's deviation is still there at the next visit.
        noise = (0.87 * trait + 0.5 * study.noise(n)) * (1 + fanning * stage[:, None])
        aged = people.assign(age=people.age + years)
        return study.measure(study.latent(study.curves(stage, own, width), aged, noise))

    years = np.zeros(n)
    raw, long = examine(severity, years), None
    if visits:
        rate, present = rng.lognormal(np.log(0.045), 0.35, n) * (severity > 0), np.ones(n, bool)
        rows = [raw.assign(years=years, diagnosis=people.diagnosis)]
        for _ in range(4):
            years = (years + rng.uniform(0.8, 1.3, n)).round(2)
            stage = np.minimum(severity + rate * years, 1)
            present &= rng.random(n) > 0.1 + 0.2 * stage
            label = diagnose(stage + rng.normal(0, 0.06, n))
            rows.append(examine(stage, years).assign(years=years, diagnosis=label)[present])
        long = pd.concat(rows).sort_index(kind="stable").rename_axis("person")
    truth = np.where((severity >= 0.1) & (k > 1), route, -1)
    return study.design(people, raw, severity, truth, long)


def routes(
    seed: int, n: int = 600, n_routes: int = 3, n_markers: int = 12, visits: bool = False
) -> Design:
    """An ADNI-like cohort: 35% have no disease and the rest are spread over all stages.

    Each route has its own random order of markers, and all routes meet at the end.
    """
    study = _study(seed, n_routes, n_markers)
    rng = study.rng
    midpoints = np.array(
        [rng.permutation(np.linspace(0.12, 0.88, n_markers)) for _ in range(n_routes)]
    )
    severity = (rng.random(n) > 0.35) * rng.beta(1.3, 1.5, n)
    return _cohort(study, severity, midpoints, rng.uniform(0.04, 0.09, n_markers), visits)


def epicentres(
    seed: int, n: int = 600, n_routes: int = 3, n_markers: int = 12, visits: bool = False
) -> Design:
    """Clinic patients and 30% healthy volunteers; disease spreads from a route's own epicentre.

    Markers lie on a ring and turn abnormal by distance from the epicentre. Curves are gentle,
    timing is personal, and noise grows with severity.
    """
    study = _study(seed, n_routes, n_markers)
    rng = study.rng
    place = rng.permutation(n_markers) / n_markers
    distance = np.abs((place - np.arange(n_routes)[:, None] / n_routes + 0.5) % 1 - 0.5)
    severity = (rng.random(n) > 0.3) * rng.beta(2, 2.2, n)
    width = rng.uniform(0.08, 0.14, n_markers)
    return _cohort(study, severity, 0.18 + 1.5 * distance, width, visits, 0.05, 0.4)


def shared_trunk(
    seed: int, n: int = 600, n_routes: int = 3, n_markers: int = 12, visits: bool = False
) -> Design:
    """An at-risk community cohort, in which half are not yet ill and few are far along.

    All share one cascade, biology before symptoms, but each route brings its own markers forward.
    """
    study = _study(seed, n_routes, n_markers)
    rng = study.rng
    late = np.array([is_clinical(c) for c in study.columns])
    trunk = np.where(late, rng.uniform(0.55, 0.85, n_markers), rng.uniform(0.4, 0.7, n_markers))
    first, *others = np.r_[rng.permutation(np.flatnonzero(~late)), np.flatnonzero(late)]
    trunk[first] = 0.12
    midpoints = np.tile(trunk, (n_routes, 1))
    for k in range(n_routes):
        # At most a third move, so that every route is still a cascade.
        early = others[k :: max(n_routes, 3)]
        midpoints[k, early] = rng.uniform(0.15, 0.3, len(early))
    severity = (rng.random(n) > 0.4) * rng.beta(1.1, 2, n)
    return _cohort(study, severity, midpoints, rng.uniform(0.04, 0.1, n_markers), visits, 0.03)


ROUTES = {f.__name__: f for f in (routes, epicentres, shared_trunk)}
