"""Least squares on covariates, wherever their effect is to be taken out."""

import numpy as np


def fit_lines(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An intercept and a slope for each term (rows), for each column of `values`.

    A column is fitted to the people who have it. A term that does not vary there gets no slope.
    """
    values = values.reshape(len(values), -1)
    is_known = ~np.isnan(values)
    lines = np.zeros((terms.shape[1] + 1, values.shape[1]))
    alike: dict[bytes, list[int]] = {}  # columns with the same gaps share one solution
    for position, known in enumerate(is_known.T):
        alike.setdefault(np.packbits(known).tobytes(), []).append(position)
    for columns in alike.values():
        rows = is_known[:, columns[0]]
        if not rows.any():
            continue
        x, y = terms[rows], values[np.ix_(rows, columns)]
        centre, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
        slopes = np.linalg.lstsq((x - centre) / scale, y - y.mean(axis=0), rcond=1e-10)[0]
        slopes /= scale[:, None]
        lines[:, columns] = np.vstack([y.mean(axis=0) - centre @ slopes, slopes])
    return lines


def residuals(terms: np.ndarray, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """What is left of `values` beside a fit to the chosen `rows`, by default to all."""
    lines = fit_lines(terms, values) if rows is None else fit_lines(terms[rows], values[rows])
    return values - (lines[0] + terms @ lines[1:]).reshape(values.shape)
