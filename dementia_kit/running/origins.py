"""Which data a report was made from, told apart without naming any folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from dementia_kit.running.planning import Job


@dataclass(frozen=True)
class Origin:
    """Hashes of where the data lie and of what they hold. With no data, `content` is empty."""

    place: str
    content: str = ""
    sheet: str | None = None
    selection: str = ""  # of people and visits

    @classmethod
    def of(cls, job: Job) -> "Origin":
        data = job.path.parent / job.value("data") if job.value("data") else None
        place = hashlib.sha256(bytes((data or job.path).resolve())).hexdigest()
        content = _content(data) if data and data.exists() else ""
        kept = repr([job.value("keep"), job.value("keep_visits")])
        return cls(place, content, job.value("sheet"), hashlib.sha256(kept.encode()).hexdigest())

    def is_same_source(self, other: "Origin") -> bool:
        """The same file, even if it has since been either corrected or moved."""
        is_copy = bool(self.content) and self.content == other.content
        return self.sheet == other.sheet and (is_copy or self.place == other.place)


def _content(path: Path) -> str:
    if path.is_dir():
        parts = sorted(_content(file) for file in path.glob("[!.]*") if file.is_file())
        return hashlib.sha256("".join(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
