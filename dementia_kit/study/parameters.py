"""What a notebook's parameters cell declares, and the user's settings checked against it.

YAML guesses types: `007` becomes 7 and `no` becomes False. So a setting stays as it was typed,
a YAML node, until the notebook that takes it says what it should be.
"""

import ast
import json
import re
import typing
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from dementia_kit.errors import InputError
from dementia_kit.files import expanded
from dementia_kit.study.settings import Settings

FILE_SETTINGS = {"data"} | {
    name
    for name, field in Settings.model_fields.items()
    if field.json_schema_extra == {"holds": "files"}
}

_NULL, _TEXT = "tag:yaml.org,2002:null", "tag:yaml.org,2002:str"
_MAGIC = re.compile(r"(?m)^[%!].*")  # a line for IPython, not Python


@dataclass(frozen=True)
class Parameter:
    annotation: Any
    default: Any


@dataclass(frozen=True)
class Setting:
    readings: tuple[yaml.Node, ...]  # what the typed text could mean, the likeliest first
    place: str  # where it was typed
    folder: Path = Path()  # from which it names files

    @classmethod
    def from_command_line(cls, text: str, place: str = "on the command line") -> "Setting":
        readings: list[yaml.Node] = [yaml.ScalarNode(_TEXT, text)]
        with suppress(yaml.YAMLError):
            if isinstance(parsed := yaml.compose(text), yaml.CollectionNode):
                readings.insert(0, parsed)
        if text in ("", "null"):
            readings.insert(0, yaml.ScalarNode(_NULL, ""))
        if text == "None":  # a group's name where text will do, and otherwise Python's word
            readings.append(yaml.ScalarNode(_NULL, ""))
        return cls(tuple(readings), place)

    def as_type(self, name: str, annotation: Any) -> Any:
        is_untyped = annotation in (Any, list, dict)
        values = [_as_typed(node, guess=is_untyped) for node in self.readings]
        if not isinstance(values[0], list | dict | None):
            values.append([values[0]])  # one item needs no brackets
        return _plain(_first_valid(name, values, annotation, f" {self.place}"))


def checked(name: str, value: Any, annotation: Any) -> Any:
    """A value given in Python or by papermill, as its setting's type."""
    value = str(value) if isinstance(value, Path) else value
    return _first_valid(name, [value] if isinstance(value, list) else [value, [value]], annotation)


def with_files(value: Any, change: Callable[[Path], Any]) -> Any:
    """A setting with each file in it changed. In a mapping, the file is the entry `file`."""
    if isinstance(value, dict):
        return value | {"file": with_files(value["file"], change)} if "file" in value else value
    if isinstance(value, list):
        return [with_files(item, change) for item in value]
    return change(expanded(value)) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    """Without pydantic's models, which neither papermill nor YAML can write."""
    return TypeAdapter(Any).dump_python(value, exclude_unset=True)


def _first_valid(name: str, values: list[Any], annotation: Any, place: str = "") -> Any:
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    config = None if is_model else ConfigDict(coerce_numbers_to_str=True)
    adapter, problems = TypeAdapter(annotation, config=config), []
    for value in values:
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            problems.append(max(error.errors(), key=lambda problem: len(problem["loc"])))
    found = problems[0]["input"]
    is_run_together = re.search(r":\S", str(found or problems[0]["loc"]))
    raise InputError(
        f"The value of '{name}'{place} will not do: {_expected(problems[0])}, "
        f"but it is {'empty' if found is None else repr(found)}."
        + (" Put a space after each colon." if is_run_together else "")
    )


def declared_parameters(notebook: Any, tag: str = "parameters") -> dict[str, Parameter]:
    """A parameter's type is its annotation or, without one, that of its default."""
    cells = [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]
    try:
        statements = ast.parse(_MAGIC.sub("", cells[0].source)).body if cells else []
    except SyntaxError as error:
        raise InputError(f"Line {error.lineno} of the parameters cell: {error.msg}.") from None
    declared = {}
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=ast.Name(name), annotation=written, value=value):
                declared[name] = Parameter(_annotation(written), _literal(value))
            case ast.Assign(targets=[ast.Name(name)], value=value):
                default = _literal(value)
                is_simple = isinstance(default, str | int | float | list | dict)
                declared[name] = Parameter(type(default) if is_simple else Any, default)
    return declared


def read_study(path: Path) -> dict[str, Setting]:
    """The settings of a study file. A name with nothing after it is not set."""
    try:
        root = yaml.compose(path.read_bytes())
    except yaml.MarkedYAMLError as error:
        lines = {mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark}
        raise InputError(
            f"Cannot read {path.name} at line {' to '.join(map(str, sorted(lines)))}: "
            f"{error.problem}. Indent with spaces, close each bracket, and put single quotes "
            "round text that holds punctuation."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"Cannot read {path.name}: save it as plain text, in UTF-8.") from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path.name} is not a study file: its lines should read 'name: value'.")
    _as_typed(root)  # refuses a repeated name
    return {
        str(key.value): Setting(
            (node,), f"in line {key.start_mark.line + 1} of {path.name}", path.parent
        )
        for key, node in root.value
        if node.tag != _NULL or node.value
    }


def _as_typed(node: yaml.Node, *, guess: bool = False) -> Any:
    """Lists, mappings and None, with everything else as text.

    With no type to go by, `guess` reads unquoted text as JSON does: 3 and false, but not 007 or no.
    """
    if isinstance(node, yaml.SequenceNode):
        return [_as_typed(item, guess=guess) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        if guess and not node.style:
            with suppress(ValueError):
                return json.loads(node.value)
        return None if node.tag == _NULL else node.value
    mapping = {}
    for key, value in node.value:
        name = str(key.value)
        if name in mapping:
            line = key.start_mark.line + 1
            raise InputError(f"'{name}' is set a second time in line {line}. Keep one of the two.")
        mapping[name] = _as_typed(value, guess=guess)
    return mapping


def _expected(problem: Any) -> str:
    wanted = {
        "int": "a whole number",
        "float": "a number, with a point for decimals",
        "bool": "true or false",
        "string": "text",
        "list": "a list, such as [a, b]",
        "dict": "names with values, such as {a: 1, b: -1}",
    }.get(problem["type"].partition("_")[0])
    inner = [step for step in problem["loc"] if isinstance(step, str) and "[" not in step]
    subject = f"'{inner[-1]}'" if inner and inner[-1] not in ("str", "int", "float") else "it"
    return f"{subject} should be {wanted or problem['msg'].removeprefix('Input should be ')}"


def _annotation(written: ast.expr) -> Any:
    try:
        annotation = eval(ast.unparse(written), dict(vars(typing)))  # the notebook will run anyway
        return Any if isinstance(annotation, str) else annotation
    except NameError:
        return Any


def _literal(value: ast.expr | None) -> Any:
    try:
        return ast.literal_eval(value) if value else None
    except ValueError:
        return None
