"""How far a running notebook has got: a bar on a terminal, a line for each section in a log."""

import re
import sys

from nbformat import NotebookNode
from tqdm import tqdm


class Progress(tqdm):
    """Hears from papermill as each cell starts, and takes the kernel's stderr."""

    def __init__(self, name: str, n_cells: int) -> None:
        self.name, self.heading, self.has_begun = name, "", False
        layout = "{desc} {percentage:3.0f}% |{bar:16}| {elapsed}{postfix}"
        super().__init__(desc=name, total=n_cells, bar_format=layout, leave=False, disable=None)

    def start_cell(self, cell: NotebookNode, cell_index: int) -> None:
        headings = re.findall(r"(?m)^##? (.+)", cell.source) if cell.cell_type == "markdown" else []
        self.n, self.heading = cell_index, [self.heading, *headings][-1]
        self.has_begun = True
        self.set_postfix_str(self.heading)
        if self.disable and headings:
            self.write(f"{self.name} {cell_index / self.total:4.0%}  {self.heading}", sys.stderr)


class KernelMessages:
    """The kernel's stderr, as a file: its own bars join ours, and its warnings are passed on."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def write(self, text: str) -> None:
        for line in text.split("\n"):
            if "\r" in line:
                latest = re.sub(r"\|.*\|", "", line.rpartition("\r")[2]).strip()
                self._progress.set_postfix_str(latest or self._progress.heading)
            elif line.replace("\x1b[A", "").strip():  # nested bars move the cursor up
                self._progress.write(line, sys.stderr)

    def flush(self) -> None:
        sys.stderr.flush()
