"""Taking site, age and the like out of measurements, before any method sees them."""

from collections.abc import Sequence

from sklearn.base import BaseEstimator


class Adjustment(BaseEstimator):
    def __init__(
        self, columns: Sequence[str], covariates: Sequence[str] = (), site: str | None = None
    ) -> None:
        self.columns = columns
        self.covariates = covariates
        self.site = site
