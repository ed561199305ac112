import numpy as np
import pandas as pd
import pytest

from dementia_kit import InputError, read_table
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.reading.identifiers import identifying_columns

RANDOM = np.random.default_rng(0)
BORN = pd.Series(pd.Timestamp("1935") + pd.to_timedelta(RANDOM.choice(9000, 30), "D"))
PRIVATE = {
    "a": RANDOM.integers(10**9, 10**10, 30),
    "b": RANDOM.integers(10**5, 10**6, 30),
    "c": RANDOM.integers(1_412_000, 1_418_000, 30),
    "d": BORN.dt.strftime("%Y%m%d").astype(int),
    "e": BORN.dt.strftime("%d%m%Y").astype(int),
    "f": BORN.dt.strftime("%y%m%d").astype(int),
    "g": BORN.dt.strftime("%d.%m.%Y"),
    "h": [f"Ann Smith{letter}" for letter in range(30)],
    "DOB": (BORN - pd.Timestamp("1899-12-30")).dt.days,
    "Geburtsjahr": BORN.dt.year,
    "Fallnummer": RANDOM.choice(900, 30, replace=False),
    "Surname": ["Smith", "Jones"] * 15,
}
MEASURED = {
    "ICV": RANDOM.normal(1.5e6, 1.5e5, 30).round(),
    "WholeBrain": RANDOM.normal(9.9e5, 1e5, 30).round(),
    "intensity": RANDOM.lognormal(16, 2, 30).round(),
    "CHI3L1": RANDOM.integers(100, 900, 30),
    "smell ID": RANDOM.integers(0, 17, 30),
    "face name": RANDOM.integers(0, 97, 30),
    "birth weight": RANDOM.integers(2000, 4000, 30),
    "age": np.arange(60, 90),
    "site_id": ["Ulm", "Kiel"] * 15,
    "patient": ["yes", "no"] * 15,
}
TABLE = pd.DataFrame(PRIVATE | MEASURED)


def test_identifiers_are_told_from_measurements(write):
    assert list(identifying_columns(TABLE)) == list(PRIVATE)
    assert read_cohort(write(TABLE.to_csv())).attributes == list(MEASURED)


@pytest.mark.parametrize("name", ["a", "d", "g", "h", "DOB", "Surname"])
def test_an_identifier_cannot_be_analysed_even_by_name(write, name):
    with pytest.raises(InputError, match="could identify people"):
        read_table(write(TABLE.to_csv()), columns=[name])


@pytest.mark.parametrize("cell", ["Ann Smith", "24.10.1936", "A1052618517"])
def test_a_message_does_not_repeat_a_cell_that_points_to_a_person(write, cell):
    with pytest.raises(InputError, match="row 4 holds something, which"):
        read_table(write(f"id,x\nA,1\nB,2\nC,{cell}\n"))


@pytest.mark.parametrize(
    "heading", ["D.O.B.", "Y.O.B", "Born on", "M.R.N.", "Hosp No", "Patient ref", "Nummer"]
)
def test_short_numbers_are_known_by_an_abbreviated_heading(heading):
    numbers = [13447, 17021, 12650, 15984, 18302, 14119]  # as Excel counts birth dates
    assert list(identifying_columns(pd.DataFrame({heading: numbers, "TMT": numbers}))) == [heading]


def test_the_names_of_carers_and_doctors_are_private_though_they_recur():
    table = pd.DataFrame(
        {
            "Caregiver": ["Ann Lee", "Roe, Cy", "Bo Kim"] * 20,
            "Referred by": ["Dr. Weber", "Dr Okafor", "Dr Li"] * 20,
            "Informant": ["Spouse", "Adult Child", "Friend"] * 20,
        }
    )
    assert list(identifying_columns(table)) == ["Caregiver", "Referred by"]
