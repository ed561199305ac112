"""How long `dementia-kit report` takes: beside release 0.1.0, and on large cohorts."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import pandas as pd
import yaml

from dementia_kit.cohorts.adnimerge import ADNI_LAYERS
from dementia_kit.cohorts.simulated_adni import simulate_adnimerge
from dementia_kit.cohorts.simulated_unm import UNM_SETTINGS, draw_unm_table

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "a8f8682"  # its commit
FIRST_FOUR = (
    "adni_clustering",
    "cohort_clustering",
    "unm_double_dichotomy",
    "cognition_correlation",
)
PARTS = ("releases", "defaults", "large")
NO_RESAMPLING = dict.fromkeys(
    ["n_subsamples", "n_nulls", "n_resamples", "n_simulations", "n_shuffles"], 0
)
N_LARGE = 20_000

Row = dict[str, Any]


def time_report(folder: Path, names: Sequence[str], study: dict[str, Any], kit: Path = ROOT) -> Row:
    """The whole command in a new process. Windows does not count a child's CPU time."""
    (folder / "settings.yml").write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    with TemporaryDirectory() as out:
        command = ["dementia_kit", "report", *names, "--params", "settings.yml", "--out", out]
        cpu, start = sum(os.times()[2:4]), time.perf_counter()
        ended = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(kit)},
            capture_output=True,
        )
        row = {"seconds": time.perf_counter() - start, "cpu_seconds": sum(os.times()[2:4]) - cpu}
        if ended.returncode:
            raise RuntimeError(ended.stderr.decode(errors="replace"))
        return row | {"html_mb": sum(p.stat().st_size for p in Path(out).glob("*.html")) / 1e6}


def releases(folder: Path, repeats: int) -> Iterator[Row]:
    """The two are run in turn, and each one's best time is kept, so compiling is left out."""
    subprocess.run(
        ["git", "archive", "-o", folder / "old.zip", FIRST_RELEASE], cwd=ROOT, check=True
    )
    with ZipFile(folder / "old.zip") as archive:
        archive.extractall(folder / "old")
    kits = {"release 0.1.0": folder / "old", "all defaults": ROOT}
    runs = [
        {"work": work, **time_report(folder, FIRST_FOUR, {}, kit)}
        for _ in range(repeats)
        for work, kit in kits.items()
    ]
    for work, best in pd.DataFrame(runs).groupby("work", sort=False).min().iterrows():
        yield {"work": work, "notebook": "the first four", **best}


def large(folder: Path) -> Iterator[Row]:
    simulate_adnimerge(1, n_people=N_LARGE).to_csv(folder / "adni.csv", index=False)
    clinic = draw_unm_table(1, scale=N_LARGE // len(draw_unm_table(1)))
    clinic.assign(SIMULATED=1).to_csv(folder / "clinic.csv")
    adni = {"data": "adni.csv", "layers": {name: list(c) for name, c in ADNI_LAYERS.items()}}
    dichotomy = {"data": "clinic.csv", **UNM_SETTINGS}
    for name, study in zip(FIRST_FOUR, (adni, adni, dichotomy, dichotomy), strict=True):
        row = time_report(folder, [name], study | NO_RESAMPLING)
        yield {"work": f"{N_LARGE:,} people, no resampling", "notebook": name, **row}


def run(parts: Sequence[str] = PARTS, repeats: int = 2) -> pd.DataFrame:
    rows: list[Row] = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        if "releases" in parts:
            rows += releases(folder, repeats)
        if "defaults" in parts:
            rows.append({"work": "all defaults", "notebook": "all", **time_report(folder, [], {})})
        if "large" in parts:
            rows += large(folder)
    return pd.DataFrame(rows)
