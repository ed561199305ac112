"""Exhibits of the double dichotomy's report."""

from dementia_kit.exhibits.dichotomy.figures import dichotomy_figure, markers_figure
from dementia_kit.exhibits.dichotomy.labels import study_labels
from dementia_kit.exhibits.dichotomy.maps import algorithm_figure, measured_figure
from dementia_kit.exhibits.dichotomy.paper import (
    published_agreement,
    show_paper,
    simulated_agreement,
)
from dementia_kit.exhibits.dichotomy.scores import study_scores
from dementia_kit.exhibits.dichotomy.shown import with_intervals
from dementia_kit.exhibits.dichotomy.text import score_warnings, summarise

__all__ = [
    "algorithm_figure",
    "dichotomy_figure",
    "markers_figure",
    "measured_figure",
    "published_agreement",
    "score_warnings",
    "show_paper",
    "simulated_agreement",
    "study_labels",
    "study_scores",
    "summarise",
    "with_intervals",
]
