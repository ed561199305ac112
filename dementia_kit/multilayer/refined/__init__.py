"""The refined variant of the clustering."""
