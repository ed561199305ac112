import json

import pandas as pd
import pytest

from benchmarks.designs import FOLLOW_UP
from benchmarks.follow_up import laid_out


@pytest.fixture(scope="session")
def from_r(outside_data):
    return json.loads((outside_data / "from_r.json").read_text())


@pytest.fixture(scope="session")
def paquid(outside_data):
    visits = pd.read_csv(outside_data / "paquid_visits.csv", index_col="ID")
    return visits.assign(years=visits["age"] - visits["age"].groupby("ID").transform("first"))


@pytest.fixture(scope="session")
def clinic():
    """People and their visits. Group 1 declines faster."""
    return laid_out(FOLLOW_UP["clinic"](0, 300, effect=0.1))
