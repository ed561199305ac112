"""Execute a notebook with papermill, in the interpreter that the kit is installed in."""

import logging
import os
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from zmq import ZMQError

from dementia_kit.errors import InputError
from dementia_kit.running.progress import KernelMessages, Progress

_WIDGET = "application/vnd.jupyter.widget-view+json"
# Sockets in a folder cannot clash. A port can be taken before the kernel binds it, so is retried.
_TRANSPORTS = ("ipc", "tcp", "tcp") if os.name == "posix" else ("tcp", "tcp", "tcp")
_KERNEL_OPTIONS = [
    "--log-level=CRITICAL",  # or Ctrl-C prints its traceback
    # Collecting garbage as often as usual takes a tenth of a report's time, mostly in imports.
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(20_000)",
]

# Papermill would repeat, less clearly, what the parameter check and the errors below say.
logging.getLogger("papermill").setLevel(logging.CRITICAL)
# After Ctrl-C, it would print the traceback that ipykernel 6 sends from the stopped cell.
logging.getLogger("asyncio").setLevel(logging.CRITICAL)


class NotebookFailed(Exception):
    """A notebook stopped. The message is the cause, in a line or two."""


def read_notebook(path: Path) -> NotebookNode:
    try:
        return nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError):
        raise InputError(f"'{path.name}' is damaged or is not a Jupyter notebook.") from None


def sources(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if cell.source.strip()]


def execute(notebook: NotebookNode, parameters: dict[str, Any], *, name: str, cwd: Path) -> Any:
    """The executed notebook. Its stderr and live widgets are for the moment, and are left out."""
    with Progress(name, len(notebook.cells) + bool(parameters)) as progress:
        try:
            executed = _with_a_kernel(notebook, parameters, cwd, progress)
        except papermill.PapermillExecutionError as error:
            raise NotebookFailed(_cause(error, progress.heading)) from None
        except DeadKernelError:
            raise NotebookFailed("Python was stopped, most likely for lack of memory.") from None
    if any(cell.metadata.papermill.get("status") != "completed" for cell in executed.cells):
        where = f" under '{progress.heading}'" if progress.heading else ""
        raise NotebookFailed(f"It left off early, at sys.exit(){where}.")
    del executed.metadata["papermill"]
    for cell in executed.cells:
        del cell.metadata["papermill"]
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if _is_lasting(output)]
            for output in cell.outputs:
                output.get("data", {}).pop(_WIDGET, None)
    return executed


def _with_a_kernel(
    notebook: NotebookNode, parameters: dict[str, Any], cwd: Path, progress: Progress
) -> Any:
    for transport in _TRANSPORTS:
        with TemporaryDirectory() as sockets:
            address = {"ip": str(Path(sockets, "k"))} if transport == "ipc" else {}
            try:
                return papermill.execute_notebook(
                    deepcopy(notebook),
                    None,
                    parameters,
                    resources={"metadata": {"path": str(cwd)}},  # `cwd` would move every thread
                    kernel_name=NATIVE_KERNEL_NAME,
                    language="python",
                    kernel_manager_class=_own_kernel(transport=transport, **address),
                    extra_arguments=_KERNEL_OPTIONS.copy(),
                    progress_bar=False,
                    on_cell_start=progress.start_cell,
                    stderr_file=KernelMessages(progress),
                    store_widget_state=False,
                    record_timing=False,
                )
            except (RuntimeError, ZMQError) as error:
                if progress.has_begun:
                    raise
                cause = error
    raise NotebookFailed(f"Python did not start: {cause}.")


def _own_kernel(**connection: str) -> type:
    class OwnKernel(AsyncKernelManager):
        """With no folder of kernels to search, Jupyter starts the running interpreter."""

        def __init__(self, **options: Any) -> None:
            specs = KernelSpecManager(kernel_dirs=[])
            super().__init__(kernel_spec_manager=specs, **connection, **options)

    return OwnKernel


def _is_lasting(output: NotebookNode) -> bool:
    kinds = set(output.get("data", ()))
    return output.get("name") != "stderr" and not (_WIDGET in kinds <= {_WIDGET, "text/plain"})


def _cause(error: papermill.PapermillExecutionError, heading: str) -> str:
    if error.ename == InputError.__name__:
        return error.evalue
    message = " ".join(error.evalue.strip().splitlines()[:2])[:400]
    section = f", under '{heading}'" if heading else ""
    return f"{error.ename}: {message} (in code cell {error.exec_count}{section})"
