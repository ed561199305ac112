"""A control for each setting, chosen by how the setting is declared."""

from collections.abc import Callable, Iterator
from html import escape
from typing import Any, Literal, get_args, get_origin

import ipywidgets

from dementia_kit.errors import InputError
from dementia_kit.study.editing import as_yaml
from dementia_kit.study.parameters import Setting
from dementia_kit.study.settings import Settings

_DIRECTIONS = {"Higher is worse": 1, "Lower is worse": -1}
_USUAL_LAYERS = ("biological", "clinical", "other")


class Message(ipywidgets.HTML):
    """A line that says how things went, right where they were done."""

    def tell(self, text: str = "", *, is_mistake: bool = False) -> None:
        style = "color:#a84300;font-weight:600" if is_mistake else ""
        markup = f'<p role="status" style="line-height:1.5;{style}">{escape(text)}</p>'
        self.value = markup if text else ""


class Picker(ipywidgets.Box):
    """Names picked from a list. Each becomes a button, which takes it away again."""

    def __init__(self, title: str, picked: list[str], changed: Callable[[], None]) -> None:
        super().__init__(layout={"flex_flow": "row wrap"})
        self.picked, self._changed = picked, changed
        self.menu = ipywidgets.Dropdown(description=title, style={"description_width": "initial"})
        self.menu.observe(self._pick, "value")
        self._show()

    def offer(self, names: list[str]) -> None:
        self.menu.options = [("Add…", ""), *((name, name) for name in names)]
        self.menu.index = 0

    def _pick(self, change: Any) -> None:
        if change.new:
            self.menu.value = ""
            self._set(list(dict.fromkeys([*self.picked, change.new])))

    def _set(self, picked: list[str]) -> None:
        self.picked = picked
        self._show()
        self._changed()

    def _show(self) -> None:
        buttons = []
        for name in self.picked:
            buttons.append(ipywidgets.Button(description=f"{name} ✕", layout={"width": "auto"}))
            buttons[-1].on_click(
                lambda _, gone=name: self._set([n for n in self.picked if n != gone])
            )
        self.children = [self.menu, *buttons]


class Field(ipywidgets.VBox):
    """One setting. `changed` is told its name and new value. A bad value stays in `mistake`."""

    def __init__(self, name: str, value: Any, changed: Callable[[str, Any], None]) -> None:
        self.name, self.mistake, self._changed = name, "", changed
        self._declared = declared = Settings.model_fields[name]
        self._kind = kind = _kind(name)
        self._is_offering = False
        self.pickers = {
            title: Picker(title, names, self._edit) for title, names in _lists(kind, value)
        }
        if kind == "text":
            typed = value if isinstance(value, str) else "" if value is None else as_yaml(value)
            hint = f"such as {(declared.examples or [''])[0]}"
            self.box = ipywidgets.Text(typed, placeholder=hint, continuous_update=False)
        else:
            value = None if self.pickers else value
            self.box = ipywidgets.Dropdown(options=[value], value=value)
            self.offer(list(_choices(declared.annotation)))
        self.box.observe(self._edit, "value")
        self._message = Message()
        default = "" if declared.default is None else f" Left empty: {declared.default}."
        about = f"<b>{name}</b> &nbsp; {escape(declared.description or '')}{default}"
        heading = ipywidgets.HTML(f'<div style="line-height:1.4;margin-top:0.7em">{about}</div>')
        super().__init__([heading, *(self.pickers.values() or [self.box]), self._message])
        self.add_class(f"kit-{name}")

    def show_data(self, columns: list[str], labels: list[str]) -> None:
        if self._kind not in ("text", "choice"):
            no_column = ["row number"] if self.name == "id_column" else []
            self.offer(labels if self._kind == "labels" else [*columns, *no_column])

    def offer(self, names: list[str]) -> None:
        """What is set stays set, also if it is not among `names`."""
        for picker in self.pickers.values():
            picker.offer(names)
        self._is_offering, value = True, self.box.value
        self.box.options = [(name or "", name) for name in dict.fromkeys([None, *names, value])]
        self.box.value, self._is_offering = value, False

    def _edit(self, _change: object = None) -> None:
        if self._is_offering:
            return
        try:
            value, self.mistake = self._value(), ""
        except InputError as error:
            self.mistake = str(error)
        else:
            self._changed(self.name, value)
        self._message.tell(self.mistake, is_mistake=True)

    def _value(self) -> Any:
        lists = {title: picker.picked for title, picker in self.pickers.items() if picker.picked}
        if self._kind == "text":
            typed = Setting.from_command_line(self.box.value.strip(), "in the form")
            is_empty = not self.box.value.strip()
            return None if is_empty else typed.as_type(self.name, self._declared.annotation)
        if self._kind == "directions":
            signs = {name: _DIRECTIONS[title] for title, names in lists.items() for name in names}
            if len(signs) < sum(map(len, lists.values())):
                raise InputError("A marker is in both lists. Take it out of one.")
            return signs or None
        if self._kind == "layers":
            return lists or None
        return lists.get("") if self.pickers else self.box.value


def _kind(name: str) -> str:
    declared = Settings.model_fields[name]
    types = get_args(declared.annotation)
    holds_columns = declared.json_schema_extra in ({"holds": "measures"}, {"holds": "labels"})
    if any(_choices(declared.annotation)):
        return "choice"
    if name.endswith("_label"):
        return "labels"
    if holds_columns or name.endswith(("_column", "_markers")) or name in ("nominal", "numbers"):
        shapes = {
            dict[str, int]: "directions",
            dict[str, list[str]]: "layers",
            list[str]: "columns",
            str: "column",
        }
        return next((kind for shape, kind in shapes.items() if shape in types), "text")
    return "text"


def _choices(annotation: Any) -> Iterator[str]:
    for option in (annotation, *get_args(annotation)):
        if get_origin(option) is Literal:
            yield from get_args(option)


def _lists(kind: str, value: Any) -> list[tuple[str, list[str]]]:
    """The title of each picker that a setting needs, and what is in it."""
    if kind == "directions":
        signs = value or {}
        return [(t, [n for n in signs if signs[n] * sign > 0]) for t, sign in _DIRECTIONS.items()]
    if kind == "layers":
        spare: list = [(name, []) for name in _USUAL_LAYERS if name not in (value or {})]
        return [*value.items(), *spare[-1:]] if value else spare
    if kind in ("columns", "labels"):
        return [("", [value] if isinstance(value, str) else value or [])]
    return []
