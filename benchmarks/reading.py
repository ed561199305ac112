"""Reading a clean CSV with every check, against `pandas.read_csv` with none."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from dementia_kit import read_table


def write_clinic(path: Path, n_people: int, decimals: int | None, missing: str) -> list[str]:
    """An ID, two labels, seven whole scores and 24 measurements, of which 5% are missing."""
    random = np.random.default_rng(0)
    measures = random.lognormal(1, 1, (n_people, 24))
    measures[random.random(measures.shape) < 0.05] = np.nan
    table = pd.DataFrame(measures if decimals is None else measures.round(decimals))
    table = table.add_prefix("marker_").assign(
        **{f"score_{number}": random.integers(0, 31, n_people) for number in range(7)},
        sex=random.choice(["Female", "Male"], n_people),
        diagnosis=random.choice(["Control", "MCI", "Dementia"], n_people),
    )
    people = pd.Index([f"P{number:06}" for number in range(n_people)], name="ID")
    table.set_axis(people).to_csv(path, na_rep=missing)
    return list(table)


def _cpu_seconds(read: Callable[[], object]) -> float:
    start = time.process_time()
    read()
    return time.process_time() - start


def run() -> pd.DataFrame:
    """The least CPU time of twenty readings, taken in turns."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clinic.csv")
        for decimals, missing in [(1, ""), (3, "NA"), (None, "")]:
            columns = write_clinic(path, 100_000, decimals, missing)
            readers = [lambda it=columns: read_table(path, columns=it), lambda: pd.read_csv(path)]
            kit, pandas = np.min([list(map(_cpu_seconds, readers)) for _ in range(20)], axis=0)
            rows.append((decimals or "all", path.stat().st_size / 1e6, kit, pandas, kit / pandas))
    return pd.DataFrame(rows, columns=["decimals", "megabytes", "kit_s", "pandas_s", "ratio"])
