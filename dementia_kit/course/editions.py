"""The student's and the teacher's edition of each master lesson, and the teacher's handouts.

A master is the teacher's edition. Students get none of its cells tagged `teacher`, and get those
tagged `solution` with the answers taken out, so a stub and its solution cannot drift apart.
"""

import ast
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from dementia_kit import resources
from dementia_kit.errors import InputError
from dementia_kit.files import write_whole
from dementia_kit.running import execution as running
from dementia_kit.running import page


def masters() -> list[Path]:
    return sorted((resources.NOTEBOOKS / "course").glob("*.ipynb"))


def write_editions(folder: Path) -> list[Path]:
    """Write the lessons that `folder` lacks. Returns those that were there, and were kept."""
    files = {}
    for master in masters():
        student = student_edition(running.read_notebook(master))
        files[folder / "student" / master.name] = f"{nbformat.writes(student)}\n".encode()
        files[folder / "teacher" / master.name] = master.read_bytes()
    _make_folders(folder, folder / "student", folder / "teacher")
    kept = sorted(path for path in files if path.exists())
    for path, content in files.items():
        if path not in kept:
            write_whole(path, content)
    return kept


def write_handouts(folder: Path) -> Iterator[str]:
    """Run the teacher's own copies, edits included, and say what became of each."""
    _make_folders(folder / "handouts")
    for lesson in sorted((folder / "teacher").glob("*.ipynb")):
        handout = folder / "handouts" / f"{lesson.stem}.html"
        if handout.exists():
            yield f"Kept {handout}. To make it again, delete it first."
            continue
        notebook = running.read_notebook(lesson)
        try:
            executed = running.execute(notebook, {}, name=lesson.stem, cwd=lesson.parent)
        except running.NotebookFailed as failure:
            raise InputError(f"{lesson.name} stopped. {failure}") from None
        write_whole(handout, page.lay_out(executed, lesson.stem, fold_code=False).html().encode())
        yield f"Wrote {handout}"


def student_edition(master: NotebookNode) -> NotebookNode:
    lesson = deepcopy(master)
    lesson.cells = [cell for cell in lesson.cells if "teacher" not in cell.metadata.get("tags", ())]
    for cell in lesson.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if "solution" in cell.metadata.get("tags", ()):
            cell.source, cell.metadata.tags = without_answers(cell.source), ["exercise"]
    return lesson


def without_answers(source: str) -> str:
    """Three dots in place of each assigned value, and of each function's body. No comment stays."""
    blocks = []
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name=name, args=arguments):
                about = ast.get_docstring(statement)
                lines = [f"def {name}({ast.unparse(arguments)}):", about and f'"""{about}"""']
                blocks.append("\n    ".join([*filter(None, lines), "return ...\n\n"]))
            case ast.Assign(targets=[target], value=ast.Dict(keys=keys)):
                entries = "".join(f"    {ast.unparse(key)}: ...,\n" for key in keys if key)
                blocks.append(f"{ast.unparse(target)} = {{\n{entries}}}")
            case ast.Assign(targets=[target], value=ast.Constant(value=str())):
                blocks.append(f"{ast.unparse(target)} = ...  # type your choice in quotes")
            case ast.Assign(targets=[target]):
                blocks.append(f"{ast.unparse(target)} = ...")
            case _:
                blocks.append(str(ast.get_source_segment(source, statement)))
    return "\n".join(blocks).rstrip()


def _make_folders(*folders: Path) -> None:
    for folder in folders:
        if folder.is_file():
            raise InputError(f"'{folder}' is a file, where the course needs a folder.")
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
