"""People counted by stage and subtype, and followed over their visits."""

import numpy as np
import pandas as pd

from dementia_kit.report.privacy import SMALLEST_GROUP, pool_rare
from dementia_kit.storage import Savable
from dementia_kit.study.study import Study

_N_BANDS = 5


def stage_bands(stages: pd.Series, last: int) -> pd.Series:
    """Stage 0, and the other stages in five bands of like width.

    Parameters
    ----------
    stages : each person's.
    last : the model's last stage.

    Examples
    --------
    >>> stage_bands(people["stage"], model.n_stages_).value_counts()
    """
    bands = [np.zeros(1, int), *np.array_split(np.arange(1, last + 1), min(last, _N_BANDS))]
    labels = [f"{band[0]}–{band[-1]}" if len(band) > 1 else str(band[0]) for band in bands]
    edges = [-1, *(band[-1] for band in bands)]
    return pd.cut(stages.astype(float), edges, labels=labels).rename("Stage")


def count_people(rows: pd.Series, columns: pd.Series) -> pd.DataFrame:
    """A cross-table in which rare labels are pooled, and counts of one to four are withheld.

    Parameters
    ----------
    rows, columns : two labels for each person.

    Examples
    --------
    >>> count_people(people["subtype"], study.diagnosis)
    """
    counts = pd.crosstab(pool_rare(rows), pool_rare(columns))
    return counts.mask((counts > 0) & (counts < SMALLEST_GROUP))


def later_visits(study: Study, model: Savable, first: pd.DataFrame) -> pd.DataFrame:
    """A row for each person and whole `year` after baseline, with the change in their result.

    `holds` is whether the subtype is the baseline's, if both visits have one, and `advance` is the
    gain in stage. Visits that have under half of the markers are left out.

    Parameters
    ----------
    study : one with visits.
    model : fitted, with its adjustment, which uses each person's baseline covariates and site.
    first : what the model gave at baseline.

    Examples
    --------
    >>> later_visits(study, model, people).groupby("year")["advance"].mean()
    """
    markers = list(study.stage_markers)
    visits = study.visits[[*markers, "years"]]  # type: ignore[index]
    visits = visits[(visits["years"] >= 0.5) & (visits[markers].notna().mean(axis=1) >= 0.5)]
    visits = visits.assign(year=np.floor(visits["years"] + 0.5).astype(int))
    visits = visits[~pd.MultiIndex.from_arrays([visits.index, visits["year"]]).duplicated()]
    causes = [name for name in model.input_columns() if name not in markers]
    now = model.score_people(visits.join(study.table[causes]).reset_index(drop=True))
    then = first.loc[visits.index].reset_index(drop=True)
    changes = {
        "year": visits["year"].to_numpy(),
        "first_stage": then["stage"],
        "advance": now["stage"] - then["stage"],
        "holds": now["subtype"] == then["subtype"],
    }
    return pd.DataFrame(changes).astype(float).astype({"year": int}).dropna(subset="advance")
