"""Exhibits of the double dichotomy's report."""

from dementia_kit.exhibits.dichotomy.scores import study_scores

__all__ = ["study_scores"]
