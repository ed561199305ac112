"""A researcher must be able to look up every name that a notebook takes from the kit."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import nbformat
import pytest

from dementia_kit.resources import NOTEBOOKS
from dementia_kit.study.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
DOCUMENTED = set(re.findall(r"`(\w+)[`(]", MANUAL))
ANALYSES = sorted(NOTEBOOKS.glob("*.ipynb"))


def code_of(path):
    cells = nbformat.read(path, as_version=4).cells
    kept = [
        c for c in cells if c.cell_type == "code" and "parameters" not in c.metadata.get("tags", [])
    ]
    return ast.parse("\n".join(cell.source for cell in kept))


def names_from_the_kit(tree):
    """What is imported from the kit, and what is taken from a module so imported."""
    found, modules = {}, {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            kit = [alias for alias in node.names if alias.name.startswith("dementia_kit")]
            modules |= {alias.asname or alias.name: import_module(alias.name) for alias in kit}
        if isinstance(node, ast.ImportFrom) and node.module.startswith("dementia_kit"):
            for alias in node.names:
                it = getattr(__import__(node.module, fromlist=[alias.name]), alias.name)
                if inspect.ismodule(it):
                    modules[alias.asname or alias.name] = it
                else:
                    found[alias.name] = it
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            found[node.attr] = getattr(modules[node.value.id], node.attr)
    return found


def undocumented(tree):
    faults = []
    for name, it in names_from_the_kit(tree).items():
        if name not in DOCUMENTED:
            faults.append(f"{name} is not in the manual")
        if callable(it):
            needed = ["Parameters"] * bool(inspect.signature(it).parameters) + ["Examples"]
            faults += [f"{name} has no {part}" for part in needed if part not in (it.__doc__ or "")]
    return faults


@pytest.mark.parametrize("path", ANALYSES, ids=lambda path: path.stem)
def test_a_notebook_imports_only_documented_names(path):
    assert undocumented(code_of(path)) == []


@pytest.mark.parametrize(
    "code",
    [
        "from dementia_kit.files import write_whole",
        "from dementia_kit import files as f\nf.write_whole",
    ],
)
def test_an_undocumented_name_is_noticed(code):
    assert "write_whole is not in the manual" in undocumented(ast.parse(code))


@pytest.mark.parametrize("path", ANALYSES, ids=lambda path: path.stem)
def test_no_variable_would_pass_for_a_setting_when_a_cell_is_run_again(path):
    names = [node for node in ast.walk(code_of(path)) if isinstance(node, ast.Name)]
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    assert assigned & set(Settings.model_fields) == set()
