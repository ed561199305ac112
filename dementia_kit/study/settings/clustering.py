"""The settings of the two clustering notebooks."""

from dementia_kit.study.settings.declaring import Section, setting


class Clustering(Section):
    """Clustering"""

    layers: dict[str, list[str]] | None = setting(
        "Sets of columns in which people must be alike. Leave the diagnosis out.",
        '{biological: ["pTau", "Hippocampus"], clinical: ["MMSE", "FAQ"]}',
        holds="measures",
    )
    n_rules: int = setting("Random rules for each layer.", "10000", default=50_000)
    rule_width: float | None = setting("The share of people that a rule covers.", "0.2")
    n_subsamples: int = setting(
        "Reruns on part of the cohort, for stability. 0 leaves clusters untested.", "0", default=20
    )
    n_nulls: int = setting(
        "Cohorts without subtypes, for p-values. 0 leaves results untested.", "0", default=39
    )
