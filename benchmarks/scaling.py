"""Time and peak memory of a fit as the cohort grows, each size in a new process.

The cohort is a biobank with a subtype of 0.2%, and `f1` says how well that is found.
"""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.designs import rare_subtype
from dementia_kit import MultiLayerClustering
from dementia_kit.stats.matching import best_matches

SIZES = {"paper": (1000, 5000, 10_000), "refined": (1000, 5000, 20_000, 50_000, 150_000, 500_000)}
N_COHORTS = {"paper": 1, "refined": 5}


def measure(variant: str, n_people: int) -> dict[str, object]:
    import resource  # Windows has none, and can still run the other benchmarks

    model = MultiLayerClustering(variant=variant, n_jobs=1, show_progress=False)
    model.fit(rare_subtype(0, 200).table.select_dtypes("number"))  # loads the kernels
    seconds, f1 = [], []
    for seed in range(N_COHORTS[variant]):
        design = rare_subtype(seed, n_people)
        start = time.process_time()
        labels = model.set_params(layers=design.layers).fit_predict(design.table)
        seconds.append(time.process_time() - start)
        f1.append(best_matches(design.truth, labels)["f1"].mean())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "variant": variant,
        "people": n_people,
        "seconds": np.mean(seconds),
        "peak_gib": peak / 2 ** (30 if sys.platform == "darwin" else 20),
        "f1": np.mean(f1),
    }


def run() -> pd.DataFrame:
    cases = [(variant, n_people) for variant, sizes in SIZES.items() for n_people in sizes]
    # A spawned process would inherit this one's peak memory.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1
    ) as pool:
        results = pd.DataFrame(pool.map(measure, *zip(*cases, strict=True)))
    steps = np.log(results[["people", "seconds"]]).groupby(results["variant"]).diff()
    return results.assign(exponent=steps["seconds"] / steps["people"])


def plot(results: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(8, 3.3), layout="constrained")
    panels = {"seconds": "CPU time of a fit (s)", "peak_gib": "Peak memory (GiB)"}
    for axes, (column, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for variant, rows in results.groupby("variant"):
            axes.loglog(rows["people"], rows[column], "o-", label=variant)
        axes.set(xlabel="People (simulated)", ylabel=label)
        axes.set_xticks([1000, 10_000, 100_000], ["1,000", "10,000", "100,000"])
        axes.yaxis.set_major_formatter("{x:g}")
        axes.legend(frameon=False)
    axes.set(yscale="linear", ylim=0)
    figure.savefig(path, dpi=110)
