"""Running a kernel in pieces on threads, with a progress bar once the wait is noticeable."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count
from tqdm import tqdm


@dataclass(frozen=True)
class Workers:
    n_jobs: int = -1
    show_progress: bool = True

    @property
    def n_threads(self) -> int:
        return self.n_jobs if self.n_jobs > 0 else max(1, cpu_count() + 1 + self.n_jobs)

    def progress(self, task: str, total: int) -> tqdm:
        return tqdm(desc=task, total=total, delay=2, leave=False, disable=not self.show_progress)

    def map(self, task: str, work: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
        """Results in the order of `pieces`. An interrupt drops the pieces not yet begun."""
        n_threads = self.n_threads
        results = []
        pool = ThreadPoolExecutor(n_threads)
        try:
            with self.progress(task, len(pieces)) as bar:
                for result in (pool.map if n_threads > 1 else map)(work, pieces):
                    results.append(result)
                    bar.update()
        finally:
            pool.shutdown(cancel_futures=True)
        return results
