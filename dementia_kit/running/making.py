"""Reports, from planned notebooks to their pages and the folders beside them."""

import sys
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from papermill.translators import PythonTranslator

from dementia_kit import resources
from dementia_kit.running import execution, publishing
from dementia_kit.running.manuscript import write_manuscript
from dementia_kit.running.origins import Origin
from dementia_kit.running.page import lay_out
from dementia_kit.running.planning import Job
from dementia_kit.running.private_places import without_places
from dementia_kit.stats.memory import available_bytes

_INSTALLATION = (Path(sys.prefix), Path(sys.base_prefix), resources.NOTEBOOKS.parent)
_BYTES_FOR_A_NOTEBOOK = 2 * 2**30
_MOST_PEOPLE_SIDE_BY_SIDE = 5000  # beyond this, one notebook can use all the cores and memory


def make_report(job: Job, out: Path) -> Path:
    """Write `out/NAME.html` and `out/NAME/`, or raise and leave them as they were."""
    out, origin = out.absolute(), Origin.of(job)
    with publishing.draft_folder(out, job.name) as draft:
        parameters = job.parameters | (
            {"output_dir": str(draft)} if "output_dir" in job.takes else {}
        )
        executed = execution.execute(job.notebook, parameters, name=job.name, cwd=job.path.parent)
        for cell in executed.cells:
            if job.hidden and "injected-parameters" in cell.metadata.get("tags", ()):
                cell.source = PythonTranslator.codify(parameters | job.hidden)
        executed = without_places(
            executed,
            data=job.files(),
            folders=[draft, out, job.path.parent, Path.cwd(), Path.home(), *_INSTALLATION],
            addresses=list(filter(None, [job.value("scheduler")])),
        )
        (draft / job.path.name).write_text(nbformat.writes(executed), encoding="utf-8")
        page = lay_out(executed, job.name, folder=job.name)
        if page.exhibits:
            write_manuscript(page, draft, f"{job.name}.docx")
        return publishing.publish(draft, page, origin, job.about.get("order"))


def make_reports(
    jobs: list[Job], out: Path, at_once: int | None = None
) -> Generator[tuple[Job, float | BaseException], None, None]:
    """Each job as it ends, with its seconds or its error. Closing this stops those that run."""

    def timed(job: Job) -> float:
        start = time.monotonic()
        make_report(job, out)
        return time.monotonic() - start

    with ThreadPoolExecutor(at_once or _room_for(jobs)) as pool:
        futures = {pool.submit(timed, job): job for job in jobs}
        try:
            for future in as_completed(futures):
                yield futures[future], future.exception() or future.result()
        finally:
            running = [future for future in futures if not future.cancel()]
            while wait(running, timeout=0.1).not_done:  # only a kernel's death ends its thread
                for kernel in psutil.Process().children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        kernel.kill()


def _room_for(jobs: list[Job]) -> int:
    if len(jobs) == 1 or any(job.n_people > _MOST_PEOPLE_SIDE_BY_SIDE for job in jobs):
        return 1
    from joblib import cpu_count  # which knows of a container's cap

    return max(1, min(cpu_count(), available_bytes() // _BYTES_FOR_A_NOTEBOOK))
