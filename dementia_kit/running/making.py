"""One report, from a planned notebook to its page and the folder beside it."""

import sys
from pathlib import Path

import nbformat

from dementia_kit import resources
from dementia_kit.running import execution, publishing
from dementia_kit.running.page import lay_out
from dementia_kit.running.planning import Job
from dementia_kit.running.private_places import without_places
from dementia_kit.study.parameters import FILE_SETTINGS

_INSTALLATION = (Path(sys.prefix), Path(sys.base_prefix), resources.NOTEBOOKS.parent)


def make_report(job: Job, out: Path) -> Path:
    """Write `out/NAME.html` and `out/NAME/`, or raise and leave them as they were."""
    out = out.absolute()
    with publishing.draft_folder(out, job.name) as draft:
        parameters = job.parameters | (
            {"output_dir": str(draft)} if "output_dir" in job.takes else {}
        )
        executed = execution.execute(job.notebook, parameters, name=job.name, cwd=job.path.parent)
        executed = without_places(
            executed,
            data=[Path(text) for text in job.values_of(*FILE_SETTINGS)],
            folders=[draft, out, job.path.parent, Path.cwd(), Path.home(), *_INSTALLATION],
            addresses=list(filter(None, [job.parameters.get("scheduler")])),
        )
        (draft / job.path.name).write_text(nbformat.writes(executed), encoding="utf-8")
        return publishing.publish(draft, lay_out(executed, job.name, folder=job.name), out)
