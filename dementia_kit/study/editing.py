"""Change settings in the text of a study file, and leave every other line as it was typed."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from dementia_kit.errors import InputError


def as_yaml(value: Any) -> str:
    """One line of YAML that reads back as `value`, whatever characters it holds."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(k)}: {as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_yaml, value)) + "]"
    style = '"' if isinstance(value, str) else None
    text = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=float("inf"))
    return text.partition("\n")[0]


def with_settings(content: bytes, changes: dict[str, Any]) -> bytes:
    """None empties a setting. Comments stay, also those inside a value that is replaced."""
    encoding = yaml.reader.Reader(content).encoding or "utf-8"
    text = content.decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    root: Any = yaml.compose(text)
    has_alias = any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text))
    if has_alias or (root and (root.flow_style or root.start_mark.column)):
        raise InputError("This study file is not a plain list of settings. Edit it as text.")
    written = {key.value: (key, node) for key, node in root.value} if root else {}
    for name, (key, node) in reversed(written.items()):
        if name in changes:
            ends = [key.end_mark.index, *_edges(node)]
            between = (text[a:b] for a, b in zip(ends[::2], ends[1::2], strict=False))
            comments = "".join(
                it + newline for gap in between for it in re.findall(r"#[^\r\n]*", gap)
            )
            line = comments + _line(name, changes[name])
            text = text[: key.start_mark.index] + line + text[ends[-1] :]
    added = [_line(k, v) for k, v in changes.items() if k not in written and v is not None]
    if added:
        text = newline.join([text.rstrip("\r\n"), *added, ""])
    return text.encode(encoding)


def _line(name: str, value: Any) -> str:
    return f"{name}:" if value is None else f"{name}: {as_yaml(value)}"


def _edges(node: yaml.Node) -> Iterator[int]:
    """Where each word of a value starts and ends. Comments can lie only between them."""
    if isinstance(node, yaml.ScalarNode):
        yield from (node.start_mark.index, node.end_mark.index)
        return
    for item in node.value:
        for part in item if isinstance(item, tuple) else [item]:
            yield from _edges(part)
    if node.flow_style:  # type: ignore[attr-defined]
        yield from (node.end_mark.index - 1, node.end_mark.index)
