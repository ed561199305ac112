"""How long `dementia-kit report` takes, beside a notebook that only imports the same libraries."""

import ast
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import pandas as pd
import yaml
from nbformat.v4 import new_code_cell, new_notebook

from dementia_kit.cohorts.adnimerge import ADNI_LAYERS
from dementia_kit.cohorts.simulated_adni import simulate_adnimerge
from dementia_kit.cohorts.simulated_unm import UNM_SETTINGS, draw_unm_table
from dementia_kit.running.planning import ALL_FOUR, Job, plan

PARTS = ("overhead", "defaults", "large")
NO_RESAMPLING = dict.fromkeys(
    ["n_subsamples", "n_nulls", "n_resamples", "n_simulations", "n_shuffles"], 0
)
N_LARGE = 20_000

Row = dict[str, Any]


def time_report(folder: Path, names: Sequence[str], study: dict[str, Any]) -> Row:
    """The whole command in a new process. Windows does not count a child's CPU time."""
    (folder / "settings.yml").write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    with TemporaryDirectory() as out:
        command = ["dementia_kit", "report", *names, "--params", "settings.yml", "--out", out]
        cpu, start = sum(os.times()[2:4]), time.perf_counter()
        ended = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True)
        row = {"seconds": time.perf_counter() - start, "cpu_seconds": sum(os.times()[2:4]) - cpu}
        if ended.returncode:
            raise RuntimeError(ended.stderr.decode(errors="replace"))
        return row | {"html_mb": sum(p.stat().st_size for p in Path(out).glob("*.html")) / 1e6}


def write_imports_only(job: Job, path: Path) -> None:
    code = "\n".join(cell.source for cell in job.notebook.cells if cell.cell_type == "code")
    imports = [s for s in ast.parse(code).body if isinstance(s, ast.Import | ast.ImportFrom)]
    notebook = new_notebook(cells=[new_code_cell("\n".join(map(ast.unparse, imports)))])
    path.write_text(nbformat.writes(notebook), encoding="utf-8")


def overhead(folder: Path, repeats: int) -> Iterator[Row]:
    """The two are run in turn, and each one's best time is kept, so compiling is left out."""
    for job in plan(ALL_FOUR, {}, None):
        write_imports_only(job, folder / "imports.ipynb")
        pairs = [
            (
                time_report(folder, [job.name], NO_RESAMPLING),
                time_report(folder, ["imports.ipynb"], {}),
            )
            for _ in range(repeats)
        ]
        ours, bare = (pd.DataFrame(runs).min() for runs in zip(*pairs, strict=True))
        yield {
            "work": "no resampling",
            "notebook": job.name,
            **ours,
            "imports_only_seconds": bare["seconds"],
            "ratio": ours["seconds"] / bare["seconds"],
        }


def large(folder: Path) -> Iterator[Row]:
    simulate_adnimerge(1, n_people=N_LARGE).to_csv(folder / "adni.csv", index=False)
    clinic = draw_unm_table(1, scale=N_LARGE // len(draw_unm_table(1)))
    clinic.assign(SIMULATED=1).to_csv(folder / "clinic.csv")
    adni = {"data": "adni.csv", "layers": {name: list(c) for name, c in ADNI_LAYERS.items()}}
    dichotomy = {"data": "clinic.csv", **UNM_SETTINGS}
    for name, study in zip(ALL_FOUR, (adni, adni, dichotomy, dichotomy), strict=True):
        row = time_report(folder, [name], study | NO_RESAMPLING)
        yield {"work": f"{N_LARGE:,} people, no resampling", "notebook": name, **row}


def run(parts: Sequence[str] = PARTS, repeats: int = 3) -> pd.DataFrame:
    rows: list[Row] = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        if "overhead" in parts:
            rows += overhead(folder, repeats)
        if "defaults" in parts:
            rows.append({"work": "all defaults", "notebook": "all", **time_report(folder, [], {})})
        if "large" in parts:
            rows += large(folder)
    return pd.DataFrame(rows)
