import pytest

from dementia_kit import InputError, read_table, read_visits

TEXT = """\
id,site,age,band,braak,seen
A,Berlin,60,<65,II,2019-05-01
B,berlin,70,>=65,V,2020-05-01
C,Kiel,80,>=65,0,2021-05-01
D,,,,,
"""


@pytest.mark.parametrize(
    ("keep", "people"),
    [
        ({"Site": "BERLIN"}, "AB"),
        ({"site": ["Kiel", "Berlin"], "age": ">= 70"}, "BC"),
        ({"site": "not Berlin"}, "C"),
        ({"age": ["> 60", "<80"]}, "B"),
        ({"age": [60, 80]}, "AC"),
        ({"age": "known"}, "ABC"),
        ({"age": "missing"}, "D"),
        ({"band": "<65"}, "A"),
        ({"braak": ">= II"}, "AB"),
        ({"seen": "< 2020-01-01"}, "A"),
        ({"id": ["!= A", "!= D"]}, "BC"),
    ],
)
def test_conditions(write, keep, people):
    assert "".join(read_table(write(TEXT), keep=keep).index) == people


@pytest.mark.parametrize(
    ("keep", "cause"),
    [
        ({"site": "Berlim"}, "Did you mean 'Berlin'"),
        ({"sit": "Berlin"}, "Did you mean 'site'"),
        ({"site": "> Berlin"}, "cannot be compared"),
        ({"age": "> 30 + 30"}, "holds numbers"),
        ({"age": "> 90"}, "No row is left"),
        ("age > 60", "goes by column"),
    ],
)
def test_faulty_conditions(write, keep, cause):
    with pytest.raises(InputError, match=cause):
        read_table(write(TEXT), keep=keep)


def test_people_are_chosen_at_baseline_and_keep_all_their_visits(write):
    path = write("id,years,dx\nA,0,MCI\nA,1,AD\nB,0,CN\nB,1,MCI\n")
    assert list(read_visits(path, time_column="years", keep={"dx": "MCI"})["dx"]) == ["MCI", "AD"]
    assert list(read_table(path, keep={"years": 0})["dx"]) == ["MCI", "CN"]
