"""What several methods share: adjustment, matching and resampling."""
