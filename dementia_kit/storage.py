"""Saved models: one versioned JSON file, with no pickle, identifiers or raw rows."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.files import write_whole
from dementia_kit.stats.ranges import Ranges

FORMAT = "dementia-kit model"
FORMAT_VERSION = 2
USUAL_NAME, SUFFIX = "fitted", ".model.json"  # of the model that a report saves


class Savable:
    """What lets an estimator be saved and used on new people.

    A subclass sets `ranges_ = Ranges.learn(...)` in `fit`, and has the four methods left open here.
    """

    ranges_: Ranges | None = None
    verdicts_: dict[str, str] | None = None

    def score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        """Everything the model says about each person, a row each.

        Other units, missing codes and impossible values are an error. Someone far outside the
        fitted cohort gets no result, and `outside` names the column.
        """
        outside = self.ranges_.check(table) if self.ranges_ else None
        results = self._score_people(table)
        if self.verdicts_ is not None:
            results["verdict"] = results.iloc[:, 0].astype("string").map(self.verdicts_)
        if outside is None:
            return results
        return results.mask(outside != "", axis=0).assign(outside=outside)

    def keep_verdicts(self, verdicts: pd.Series) -> Self:
        """Have `score_people`, also once saved, give the verdict on each person's group."""
        self.verdicts_ = {str(group): str(verdict) for group, verdict in verdicts.items()}
        return self

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        """As `score_people`, unchecked. A model that forms groups gives the group first."""
        raise NotImplementedError

    def input_columns(self) -> list[str]:
        """The columns that `score_people` reads."""
        raise NotImplementedError

    def _to_state(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        raise NotImplementedError

    @classmethod
    def _kind(cls) -> str:
        """The kit's own class, if a user has derived another from it."""
        return next(it.__name__ for it in cls.mro() if it.__module__.startswith("dementia_kit."))

    def save(
        self, path: str | Path, *, reading: dict[str, Any] | None = None, simulated: bool = False
    ) -> None:
        """`reading` holds the options of `read_table` that new files are to be read with."""
        content = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "kind": self._kind(),
            "simulated": simulated,
            "reading": reading or {},
            "ranges": self.ranges_ and self.ranges_.by_column,
            "verdicts": self.verdicts_,
            "state": self._to_state(),
        }
        # The checksum is of what a reader will see: JSON turns keys into text, for one.
        content = json.loads(json.dumps(content, allow_nan=False))
        write_whole(Path(path).expanduser(), _compact(content | {"sha256": _checksum(content)}))


def read_saved(path: str | Path) -> dict[str, Any]:
    """The content of a model's file, once it is known to be whole."""
    path = Path(path).expanduser()
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot open the model '{path.name}': {error.strerror}.") from None
    except ValueError:
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(
            f"'{path.name}' is damaged or is not a saved model. "
            "A report's model is the .model.json file in the folder beside it."
        )
    if isinstance(content.get("version"), int) and content["version"] > FORMAT_VERSION:
        raise InputError(
            f"'{path.name}' was saved by a newer dementia-kit. Upgrade the kit to open it."
        )
    if content.pop("sha256", None) != _checksum(content):
        raise InputError(f"'{path.name}' is damaged: it has changed since it was saved.")
    return content


def _compact(content: dict[str, Any]) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode("ascii")


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(_compact(content)).hexdigest()
