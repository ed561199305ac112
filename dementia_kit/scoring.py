"""New people against a saved model, from file to file."""

from pathlib import Path
from typing import Any

from dementia_kit.cohorts.new_people import read_new_people
from dementia_kit.errors import InputError
from dementia_kit.files import make_private_folder, write_whole
from dementia_kit.loading import open_saved_model
from dementia_kit.report.tables import to_csv
from dementia_kit.report.wording import count, listing
from dementia_kit.storage import SUFFIX, USUAL_NAME


def score_file(
    model_path: Path, data: Path, out: Path | None, reading: dict[str, Any]
) -> list[str]:
    """Write each person's result, and return what to tell the user, a line each."""
    model_path = _find_model(model_path)
    saved = open_saved_model(model_path)
    columns = saved.model.input_columns()
    cohort = read_new_people(data, saved.reading, columns, reading)
    table = cohort.table if cohort.visits is None else cohort.visits
    results = saved.model.score_people(table.reset_index(drop=True)).set_axis(table.index)
    if cohort.visits is not None:
        results["years"] = table["years"].to_numpy()
    content = to_csv(results, simulated=saved.simulated or cohort.simulated)

    if out is None or out.is_dir():
        out = _free_name(out or Path("scores"), f"{data.stem}_{_model_name(model_path)}", content)
    # A file that was named may be replaced, if it is an earlier result.
    # The input is never one: it has other columns.
    if out.exists() and out.read_bytes().splitlines()[:1] != content.splitlines()[:1]:
        raise InputError(f"'{out}' exists and would be overwritten. Give --out another name.")
    if not out.parent.exists():
        make_private_folder(out.parent)
    write_whole(out, content)

    lines = [f"Left out: {why} ({rows:,})." for why, rows in cohort.left_out.items() if rows]
    lines += cohort.notes
    missing = table[columns].isna().sum()
    if missing.any():
        gaps = [f"{name} ({cells:,})" for name, cells in missing.items() if cells]
        lines.append(f"Missing cells: {listing(gaps)}.")
    if "outside" in results and (far := results["outside"][results["outside"] != ""]).size:
        lines.append(
            f"Not placed, as far outside the fitted cohort: {count(len(far), 'person', 'people')}, "
            f"in {listing(far.unique())}. The column 'outside' says who."
        )
    if saved.simulated:
        lines.append(
            "Warning: this model was fitted on SIMULATED data, so its results say nothing about "
            "real people. Make the report on your own cohort, and use the model saved with it."
        )
    visits = "" if cohort.visits is None else f", at {count(len(results), 'visit')},"
    people = count(len(cohort.table), "person", "people")
    return [*lines, f"Wrote the results of {people}{visits} to {out}"]


def _free_name(folder: Path, stem: str, content: bytes) -> Path:
    """Two sites may both call their file export.csv, so other results are never replaced."""
    path, number = folder / f"{stem}.csv", 1
    while path.exists() and path.read_bytes() != content:
        number += 1
        path = folder / f"{stem}_{number}.csv"
    return path


def _find_model(path: Path) -> Path:
    if not path.is_dir():
        return path
    models = sorted(path.glob(f"*{SUFFIX}"))
    if len(models) != 1:
        found = listing(model.name for model in models) or "no saved model"
        raise InputError(f"The folder '{path}' holds {found}. Name one {SUFFIX} file.")
    return models[0]


def _model_name(path: Path) -> str:
    """A report's model goes by the report's name, so that two models' results stay apart."""
    name = path.name.removesuffix(SUFFIX)
    return path.resolve().parent.name if name == USUAL_NAME else name
