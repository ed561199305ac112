"""Exhibits of the report on cognition."""

from dementia_kit.exhibits.cognition.figures import scatter_figure
from dementia_kit.exhibits.cognition.pairings import each_pairing, published_correlations
from dementia_kit.exhibits.cognition.text import summarise_cognition
from dementia_kit.exhibits.dichotomy.scores import cognitive_tests

__all__ = [
    "cognitive_tests",
    "each_pairing",
    "published_correlations",
    "scatter_figure",
    "summarise_cognition",
]
