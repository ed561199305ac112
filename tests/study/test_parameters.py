import json
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from papermill.translators import PythonTranslator

from dementia_kit import InputError
from dementia_kit.running.execution import read_notebook
from dementia_kit.study.parameters import Setting, declared_parameters, read_study


def typed(text, annotation):
    return Setting.from_command_line(text).as_type("x", annotation)


def study(tmp_path, content):
    path = tmp_path / "study.yml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_study(path)


@pytest.mark.parametrize(
    ("text", "annotation", "expected"),
    [
        ("false", bool, False),
        ("False", bool, False),
        ("007", str, "007"),
        ("007", int, 7),
        ("010", int, 10),
        ("-1", int, -1),
        ("1e-3", float, 0.001),
        ("no", str | None, "no"),
        ("None", str | None, "None"),
        ("None", float | None, None),
        ("null", str | None, None),
        ("#1", str | None, "#1"),
        ("Dx: none", str, "Dx: none"),
        ("[control]", str, "[control]"),
        ("Age", list[str] | None, ["Age"]),
        ("[007, no]", list[str], ["007", "no"]),
        ("{WMH: 1, ratio: -1}", dict[str, int], {"WMH": 1, "ratio": -1}),
        ("007", Any, "007"),
        ("false", Any, False),
        ("@home", Any, "@home"),
        ("[1, '2', x]", list, [1, "2", "x"]),
    ],
)
def test_a_value_takes_the_declared_type(text, annotation, expected):
    assert repr(typed(text, annotation)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "annotation", "wanted"),
    [
        ("three", int, "whole number"),
        ("2.5", int, "whole number"),
        ("0,1", float, "a point for decimals"),
        ("maybe", bool, "true or false"),
        ("[a, b]", dict[str, list[str]] | None, "names with values"),
        ("{WMH:1}", dict[str, int] | None, "space after each colon"),
        ("WMH:1", dict[str, int] | None, "space after each colon"),
        ("{WMH: up}", dict[str, int] | None, "'WMH' should be a whole number"),
    ],
)
def test_a_wrong_type_says_what_is_wanted(text, annotation, wanted):
    with pytest.raises(InputError, match=f"'x' on the command line.*{wanted}"):
        typed(text, annotation)


@given(st.text(min_size=1).filter(lambda text: text != "null"))
def test_any_text_reaches_the_notebook_as_that_text(text):
    assert eval(PythonTranslator.translate(typed(text, str))) == text


@given(st.dictionaries(st.text("aé 0:#,'", min_size=1), st.lists(st.text("no 07é:[", min_size=1))))
def test_layers_survive_the_command_line(layers):
    assert typed(json.dumps(layers), dict[str, list[str]]) == layers


@given(st.text("ab1 :-[]{},'\"#\n\t&*?|!%", max_size=30))
def test_a_mistyped_study_is_read_or_refused_in_words(tmp_path_factory, text):
    try:
        settings = study(tmp_path_factory.getbasetemp(), text)
    except InputError as error:
        assert "study.yml" in str(error) or "line" in str(error)
    else:
        assert all(isinstance(name, str) for name in settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_study_reads_alike_from_any_editor(tmp_path, encoding):
    text = "label: Témoin  # note\r\ncode: 007\r\nunset:\r\nanswer: no\r\n"
    settings = study(tmp_path, text.encode(encoding))
    values = {name: setting.as_type(name, str) for name, setting in settings.items()}
    assert values == {"label": "Témoin", "code": "007", "answer": "no"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("seed: 1\nseed: 2", "'seed' is set a second time in line 2"),
        ("layers:\n  a: [x]\n  a: [y]", "'a' is set a second time in line 3"),
        ("layers:\n\ta: [x]", "line 2"),
        ("seed: 1\nnominal: [a, b", "line 2"),
        ('data: "C:\\Users\\me.csv"', "single quotes"),
        ("id,age\n1,70", "not a study file"),
        ("label: Témoin".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_broken_study_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        study(tmp_path, content)


def test_a_wrong_type_in_a_study_gives_its_line(tmp_path):
    with pytest.raises(InputError, match=r"line 2 of study\.yml"):
        study(tmp_path, "\nseed: one")["seed"].as_type("seed", int)


def test_types_come_from_annotations_or_defaults(tmp_path, write_notebook):
    cell = "%time\na: Optional[int] = None\nb = False\nc = None\nd: Path = Path()\ne = ['x']"
    declared = declared_parameters(read_notebook(write_notebook(tmp_path / "n.ipynb", cell)))
    types = {name: parameter.annotation for name, parameter in declared.items()}
    assert types == {"a": int | None, "b": bool, "c": Any, "d": Any, "e": list}
