"""Exhibits of the double dichotomy's report."""
