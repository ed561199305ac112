"""CPU time of `SubtypeAndStage`: on the table of pySuStaIn's recorded run, and on large cohorts."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import correlate

from benchmarks.designs import routes
from dementia_kit import SubtypeAndStage

SIZES = (600, 5_000)  # `biobank` has the large ones


def effective_draws(chain: np.ndarray) -> float:
    """Geyer's estimate, which sums pairs of autocorrelations while they stay positive."""
    centred = chain - chain.mean()
    covariances = correlate(centred, centred)[len(chain) - 1 :]
    pairs = covariances[: len(chain) // 2 * 2].reshape(-1, 2).sum(axis=1) / covariances[0]
    return len(chain) / max(1, 2 * pairs[np.cumprod(pairs > 0) > 0].sum() - 1)


def mixing(positions: np.ndarray) -> dict[str, float]:
    """Over the events whose stage varies. `positions` has a row for each draw."""
    chains = positions.reshape(len(positions), -1).T
    sizes = [effective_draws(chain) for chain in chains if chain.std() > 0]
    return {"median_effective_draws": np.median(sizes), "least_effective_draws": min(sizes)}


def timed(table: pd.DataFrame, is_control: Any, markers: dict[str, int], **settings: Any) -> Any:
    model = SubtypeAndStage(markers, n_jobs=1, show_progress=False, **settings)
    start = time.process_time()
    model.fit(table, is_control)
    row = {"people": len(table), "markers": len(markers), "variant": model.variant}
    return model, row | {"subtypes": model.n_subtypes_, "seconds": time.process_time() - start}


def beside_pysustain(folder: Path, n_seeds: int = 5) -> list[dict[str, Any]]:
    table = pd.read_csv(folder / "z_scores.csv").filter(regex=r"^m\d")
    settings = {"ceiling": 5, "variant": "paper", "n_starts": 10, "n_steps": 10_000}
    rows = []
    for n, theirs in enumerate(json.loads((folder / "expected.json").read_text())["fits"], 1):
        for seed in range(n_seeds):
            markers = dict.fromkeys(table, 1)
            model, row = timed(table, None, markers, n_subtypes=n, random_state=seed, **settings)
            row["above_pysustain"] = model.log_likelihood_ - theirs["log_likelihood"]
            rows.append(row | mixing(model.order_draws_.argsort(axis=2, kind="stable")))
    return rows


def many_markers(n: int = 1000, n_markers: int = 40) -> pd.DataFrame:
    """Z-scores on three routes, as the designs have no more than 24 markers."""
    random = np.random.default_rng(0)
    midpoints = random.uniform(0.1, 0.9, (3, n_markers))[random.integers(3, size=n)]
    means = 4 / (1 + np.exp((midpoints - random.random((n, 1))) / 0.07))
    return pd.DataFrame(random.normal(means)).add_prefix("m")


def run(data: Path | None = None, sizes: tuple[int, ...] = SIZES) -> pd.DataFrame:
    small = routes(0)
    timed(small.table, small.is_control, small.directions, n_subtypes=1, n_steps=1)  # compiles
    rows = beside_pysustain(data / "stages") if data else []
    wide = many_markers()
    rows.append(timed(wide, None, dict.fromkeys(wide, 1))[1])
    rows.append(timed(wide, None, dict.fromkeys(wide, 1), n_subtypes=3, variant="paper")[1])
    for n in sizes:
        design = routes(1, n)
        rows.append(timed(design.table, design.is_control, design.directions)[1])
    return pd.DataFrame(rows)
