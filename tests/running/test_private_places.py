from pathlib import PureWindowsPath

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from papermill.translators import PythonTranslator

from dementia_kit.report.identifiers import without_identifiers
from dementia_kit.running.private_places import without_places


def cleaned(source, data=(), folders=(), addresses=()):
    notebook = new_notebook(cells=[new_code_cell(source)])
    return without_places(notebook, list(data), folders, list(addresses)).cells[0].source


@pytest.mark.parametrize("spell", [str, repr, PythonTranslator.translate_str])
def test_a_data_file_keeps_only_its_name(tmp_path, spell):
    file = tmp_path / "Dr Müller's (2024)" / "clinic.csv"
    assert cleaned(spell(str(file)), [file]).strip("'\"") == "clinic.csv"


def test_windows_folders_go_too():
    class Folder(PureWindowsPath):
        def resolve(self):
            return self

    source = PythonTranslator.translate_str(r"C:\Users\Zoë\wards\a.csv") + " C:/Users/Zoë/b.csv"
    assert cleaned(source, folders=[Folder(r"C:\Users\Zoë")]) == r'".\\a.csv" ./b.csv'


def test_a_schedulers_address_goes(tmp_path):
    source = 'scheduler = "tcp://127.0.0.1:8786"'
    assert cleaned(source, [], [tmp_path], ["tcp://127.0.0.1:8786"]) == 'scheduler = "ADDRESS"'


def test_an_encoded_picture_that_spells_a_folder_is_untouched(tmp_path):
    picture = f"base64,iVBOR{tmp_path.as_posix()}/AAAA+/x"
    assert cleaned(picture, folders=[tmp_path]) == picture


@pytest.mark.parametrize(
    "view",
    [
        lambda table: table,
        lambda table: table["age"],
        lambda table: table.T,
        lambda table: table.reset_index(),
        lambda table: table.reset_index()["id"],
        lambda table: table.stack(),
    ],
)
def test_no_view_of_a_table_shows_identifiers(view):
    table = pd.DataFrame({"age": [70, 80]}, index=pd.Index(["MRN-1", "MRN-2"], name="id"))
    assert "MRN" in repr(view(table))
    assert "MRN" not in repr(without_identifiers(view(table), {"id"}))
