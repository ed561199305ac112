"""How long `dementia-kit report` takes, beside release 0.1.0."""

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

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "a8f8682"  # its commit
FIRST_FOUR = (
    "adni_clustering",
    "cohort_clustering",
    "unm_double_dichotomy",
    "cognition_correlation",
)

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


def run(repeats: int = 2) -> pd.DataFrame:
    with TemporaryDirectory() as name:
        rows = list(releases(Path(name), repeats))
        rows.append({"work": "all defaults", "notebook": "all", **time_report(Path(name), [], {})})
    return pd.DataFrame(rows)
