"""From a saved file to the estimator that wrote it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dementia_kit
from dementia_kit.errors import InputError
from dementia_kit.stats.ranges import Ranges
from dementia_kit.storage import Savable, read_saved


@dataclass(frozen=True)
class SavedModel:
    model: Any
    reading: dict[str, Any]
    simulated: bool


def load_model(path: str | Path) -> Any:
    """The estimator that `save` wrote, ready for new people.

    Parameters
    ----------
    path : a .model.json file, such as the one beside a report.

    Examples
    --------
    >>> load_model("reports/cohort_clustering/fitted.model.json").score_people(new_people)
    """
    return open_saved_model(path).model


def open_saved_model(path: str | Path) -> SavedModel:
    """The estimator, with what is known of the data it was fitted on."""
    content = read_saved(path)
    model = _rebuilt(content["kind"], content["state"])
    if content.get("ranges"):  # which version 1 lacks
        model.ranges_ = Ranges(content["ranges"])
    model.verdicts_ = content.get("verdicts")
    return SavedModel(model, content["reading"], content["simulated"])


def _rebuilt(name: str, state: dict[str, Any]) -> Savable:
    kind = getattr(dementia_kit, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Savable)):
        raise InputError(
            f"The kind of model, '{name}', is unknown. Perhaps it was saved by a newer "
            "dementia-kit. Upgrade the kit to open it."
        )
    parts = {role: _rebuilt(*part) for role, part in state.get("parts", {}).items()}
    return kind._from_state(state | {"parts": parts} if parts else state)
