"""What the two clustering notebooks show."""

from dementia_kit.exhibits.clustering.adni import PaperComparison, papers_cohort
from dementia_kit.exhibits.clustering.layers import with_layers
from dementia_kit.exhibits.clustering.showing import ClusterExhibits
from dementia_kit.multilayer.copies import near_copies
from dementia_kit.multilayer.descriptions import describe_clusters, profile_clusters
from dementia_kit.multilayer.evidence.verdict import gather_evidence
from dementia_kit.multilayer.explanations import outside_links, survival

__all__ = [
    "ClusterExhibits",
    "PaperComparison",
    "describe_clusters",
    "gather_evidence",
    "near_copies",
    "outside_links",
    "papers_cohort",
    "profile_clusters",
    "survival",
    "with_layers",
]
