"""Simulated dementia cohorts whose truth is known.

They were written from how studies recruit and measure, without sight of the methods they test.
Units are plausible, not fitted to any data set. Every generator is `f(seed, n=...) -> Design`,
and the seed also draws the study's loadings, curves, correlations and calibration.

Dicts of name -> generator:

NO_SUBTYPE      nine studies with one route of disease; `truth` is -1 throughout.
CLEAR_SUBTYPES  five studies with plain subtypes 0, 1, ...; everyone else is -1.
OVERLAPPING     `f(seed, n=400, shift=0.8)`: three in ten (`truth` 0) are shifted on half of the
                attributes; everyone else is -1.
ROUTES          `f(seed, n=600, n_routes=3, n_markers=12, visits=False)`: `truth` is the route, or
                -1 for those not yet ill, and for everyone if `n_routes` is 1.
SCORE           `f(seed, n_controls=50, n_patients=100, silent_share=0.25, n_healthy=100)`:
                `truth` is 1 for pathology and 0 for healthy.
FOLLOW_UP       `f(seed, n=500, effect=0.0, signature=0.0)`: `truth` is the group, 0 or 1;
                `true_slope_difference(effect)` is what intervals should cover.

Also `rare_subtype(seed, n=100_000, share=0.002)`, and `routes` and `csf`, the first entries of
ROUTES and SCORE.
"""

from .clear_subtypes import CLEAR_SUBTYPES, rare_subtype
from .common import Design
from .follow_up import FOLLOW_UP, true_slope_difference
from .no_subtype import NO_SUBTYPE
from .overlapping import OVERLAPPING
from .progression import ROUTES, routes
from .score import SCORE, csf

__all__ = [
    "CLEAR_SUBTYPES",
    "FOLLOW_UP",
    "NO_SUBTYPE",
    "OVERLAPPING",
    "ROUTES",
    "SCORE",
    "Design",
    "csf",
    "rare_subtype",
    "routes",
    "true_slope_difference",
]
