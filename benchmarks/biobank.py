"""Whole reports at default settings on large simulated cohorts: time and peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from dementia_kit.cohorts.simulated_visits import VISITS_SETTINGS, draw_visits

NOTEBOOKS = ("cohort_clustering", "unm_double_dichotomy", "subtype_and_stage", "follow_up")


def measure(folder: Path, n_people: int, notebooks: Sequence[str] = NOTEBOOKS) -> pd.DataFrame:
    """Leaves the reports in `folder`. The memory is the largest process's, on Linux."""
    draw_visits(1, n=n_people)[0].assign(SIMULATED=1).to_csv(folder / "visits.csv")
    study = {"data": "visits.csv", "id_column": "ID", "time_column": "years", **VISITS_SETTINGS}
    (folder / "study.yml").write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    rows = []
    for name in notebooks:
        start = time.perf_counter()
        command = [sys.executable, "-m", "dementia_kit", "report", name, "--params", "study.yml"]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
        if status:
            raise RuntimeError(f"{name} failed on {n_people:,} people.")
        seconds, gib = time.perf_counter() - start, usage.ru_maxrss / 2**20
        rows.append({"people": n_people, "notebook": name, "seconds": seconds, "peak_gib": gib})
    return pd.DataFrame(rows)


def run() -> pd.DataFrame:
    results = []
    for n_people in (50_000, 500_000):
        with TemporaryDirectory() as folder:
            results.append(measure(Path(folder), n_people))
    return pd.concat(results)
