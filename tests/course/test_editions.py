import ast
import re

import nbformat
import pytest

from dementia_kit.course.editions import masters, student_edition, without_answers
from dementia_kit.course.exercises import EXERCISES


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def test_answers_and_their_comments_are_taken_out():
    source = '''# first square it
def f(x, y=2):
    """Say what f does."""
    square = x**2
    return square + y


signs = {"a": 1, "b": -1}
guess = (
    "c"  # as the slope is negative
)
check("1.1", guess)'''
    assert without_answers(source) == (
        'def f(x, y=2):\n    """Say what f does."""\n    return ...\n\n\n'
        "signs = {\n    'a': ...,\n    'b': ...,\n}\n"
        'guess = ...  # type your choice in quotes\ncheck("1.1", guess)'
    )


@pytest.mark.parametrize("path", masters(), ids=lambda path: path.stem)
def test_a_lesson_has_its_parts_and_students_get_no_solution(path):
    master = nbformat.read(path, 4)
    text = "\n".join(cell.source for cell in master.cells)
    numbers = [number for number in EXERCISES if number[0] == path.name[0]]
    assert 3 <= len(numbers) <= 5 and len(tagged(master, "solution")) == len(numbers)
    assert re.findall(r"### Exercise (\d\.\d)", text) == numbers
    assert re.findall(r'check\("(\d\.\d)"', text) == numbers
    assert "By the end" in text and "Predict" in text and "## Summary" in text
    assert 45 <= sum(map(int, re.findall(r"Teacher \((\d+) min", text))) <= 60
    assert not any(cell.get("outputs") for cell in master.cells)

    # An answer's variable is its own, or a check that is run again would judge another answer.
    checked = re.findall(r'check\("\d\.\d", (\w+)\)', text)
    assert [len(re.findall(rf"^(def {n}\(|{n} =)", text, re.M)) for n in checked] == [1] * len(
        numbers
    )

    student = student_edition(master)
    nbformat.validate(student)
    assert not re.search("teacher|solution", nbformat.writes(student), re.IGNORECASE)
    for cell in tagged(student, "exercise"):
        answer, *rest = ast.parse(cell.source).body
        value = answer.body[-1].value if isinstance(answer, ast.FunctionDef) else answer.value
        assert {ast.unparse(part) for part in getattr(value, "values", [value])} == {"..."}
        assert all(ast.unparse(statement).startswith("check(") for statement in rest)


def test_the_command_writes_both_editions_and_overwrites_nothing(kit, tmp_path):
    assert kit("course", "my course").code == 0
    folder, names = tmp_path / "my course", [path.name for path in masters()]
    for edition in ("student", "teacher"):
        assert sorted(path.name for path in (folder / edition).iterdir()) == names
    assert len(names) == 8

    (folder / "student" / names[0]).write_text("my answers")
    (folder / "student" / names[1]).unlink()
    assert "left unchanged: 15" in kit("course", "my course").said
    assert (folder / "student" / names[0]).read_text() == "my answers"
    assert (folder / "student" / names[1]).exists()


def test_a_file_in_the_way_stops_the_command_before_it_writes(kit, tmp_path):
    (tmp_path / "teacher").write_text("notes")
    result = kit("course", ".")
    assert result.code == 1 and "'teacher' is a file" in result.said
    assert [path.name for path in tmp_path.iterdir()] == ["teacher"]


def test_handouts_are_kept_and_a_broken_lesson_is_named(kit, tmp_path, write_notebook):
    (tmp_path / "handouts").mkdir()
    for master in masters():
        (tmp_path / "handouts" / f"{master.stem}.html").write_text("printed")
    write_notebook(tmp_path / "teacher" / "9_my_own.ipynb", "1 / 0")
    result = kit("course", ".", "--handouts")
    assert result.code == 1 and "9_my_own.ipynb stopped. ZeroDivisionError" in result.said
    assert [path.read_text() for path in (tmp_path / "handouts").iterdir()] == ["printed"] * 8
