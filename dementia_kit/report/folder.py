"""The files of one report, named so that none takes another's place."""

import hashlib
import itertools
import re
from pathlib import Path

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.files import make_private_folder, write_whole

_OWNER = ".data"  # the hash of the user's data whose results the folder holds
_LONGEST_NAME = 60


class ResultsFolder:
    """Without a path, nothing is written. `cohorts` are the inputs, and may be added to."""

    def __init__(self, path: Path | None, cohorts: list[Cohort]) -> None:
        self._path, self._cohorts = path, cohorts
        self._holders: dict[str, tuple[str, str | None]] = {"people.csv": ("people", None)}
        if path:
            make_private_folder(path)

    def claim(self, cohort: Cohort, *, is_own: bool) -> None:
        if self._path is None:
            return
        owner = self._path / _OWNER
        if owner.exists() and owner.read_bytes() != cohort.sha256.encode():
            raise InputError(
                f"The folder '{self._path.name}' holds results from other data. "
                "Change `output_dir`, or delete that folder."
            )
        if is_own:
            write_whole(owner, cohort.sha256.encode())

    def stem(self, label: str, caption: str | None, suffix: str) -> str:
        """An exhibit keeps its name when its cell is run again. Any other gets a new one."""
        spelt = re.sub(r"[-−](?!\w)", " minus ", label.lower().replace("+", " plus "))
        slug = re.sub(r"\W+", "_", spelt).strip("_")[:_LONGEST_NAME] or "exhibit"
        stems = itertools.chain([slug], (f"{slug}-{n}" for n in itertools.count(2)))
        holder = (label, caption)
        return next(s for s in stems if self._holders.setdefault(s + suffix, holder) == holder)

    def write(self, label: str, caption: str | None, by_suffix: dict[str, bytes]) -> list[str]:
        """Returns the files' names."""
        if self._path is None:
            return []
        stem = self.stem(label, caption, next(iter(by_suffix)))
        inputs = {cohort.sha256 for cohort in self._cohorts}
        for suffix, content in by_suffix.items():
            path = self._path / (stem + suffix)
            if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() in inputs:
                raise InputError(
                    f"A result would overwrite your data, '{path.name}'. Change `output_dir`."
                )
            write_whole(path, content)
        return [stem + suffix for suffix in by_suffix]
