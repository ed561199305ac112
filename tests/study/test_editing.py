import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError
from dementia_kit.study.editing import with_settings

STUDY = """# Agreed at the meeting
seed: 007  # lucky
sheet:
layers:
  # fluids first
  a: [x, "y # z"]  # two
  b:
    - w
# about mine
mine: no
units: {x: mL}
"""
TEXT = st.text("aé 0:#,'\"\n[", min_size=1)
VALUES = (
    st.none() | st.integers() | TEXT | st.dictionaries(TEXT, st.lists(TEXT, max_size=2), max_size=2)
)


@given(st.dictionaries(st.sampled_from(["seed", "sheet", "layers", "units", "new"]), VALUES))
def test_only_what_is_changed_changes_and_every_comment_stays(changes):
    text = with_settings(STUDY.encode(), changes).decode()
    assert {"new": None} | yaml.safe_load(text) == {"new": None} | yaml.safe_load(STUDY) | changes
    for kept in ("# Agreed at", "# lucky", "# fluids first", "# two", "# about mine\nmine: no\n"):
        assert kept in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_keeps_its_form(encoding):
    edited = with_settings("seed: 1\r\nsheet: Témoin".encode(encoding), {"seed": 2, "n": 3})
    assert edited == "seed: 2\r\nsheet: Témoin\r\nn: 3\r\n".encode(encoding)


@pytest.mark.parametrize("text", [b"{seed: 1}", b"a: &x [1]\nb: *x"])
def test_a_file_that_an_edit_could_break_is_refused(text):
    with pytest.raises(InputError, match="Edit it as text"):
        with_settings(text, {"a": 2})
