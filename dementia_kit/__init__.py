"""Find dementia subtypes by multi-layer clustering or by the double dichotomy."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the command line starts without numba or pandas.
_HOMES = {
    "InputError": "errors",
    "example_similarity": "multilayer.similarity",
    "crv": "multilayer.merging",
    "merge_clusters": "multilayer.merging",
    "MultiLayerClustering": "multilayer.estimator",
    "assess_clusters": "multilayer.evidence.verdict",
    "robust_covariance": "dichotomy.mcd",
    "SeverityScore": "dichotomy.severity",
    "DoubleDichotomy": "dichotomy.quadrants",
    "adjusted_correlation": "dichotomy.cognition",
    "read_table": "cohorts.people",
    "read_adnimerge": "cohorts.adnimerge",
    "read_visits": "cohorts.visits",
    "open_study": "study.opening",
    "Report": "report.report",
    "new_figure": "report.theme",
    "Adjustment": "stats.adjustment",
    "Adjusted": "stats.adjusted",
    "assess_cohort": "multilayer.evidence.cohort",
    "SubtypeAndStage": "staging.estimator",
    "decline": "outcomes.slopes",
    "time_to_event": "outcomes.events",
    "added_value": "outcomes.prediction",
    "trial_size": "outcomes.trials",
    "replicate": "outcomes.replication",
    "load_model": "loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
