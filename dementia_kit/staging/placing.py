"""Each person's subtype and stage, averaged over draws of the model."""

import numpy as np
import pandas as pd

from dementia_kit.staging.mixture import Mixture

SUBTYPED, UNCERTAIN, TOO_EARLY, TOO_LATE = "subtyped", "uncertain", "too early", "too late"
TOO_FEW = "too few markers"
SURE = 0.8  # the probability below which a subtype is uncertain
APART = 2  # in SDs of the noise: routes that are nearer than this cannot be told apart


def place(
    model: Mixture, draws: list[Mixture], values: np.ndarray, is_gap: np.ndarray
) -> pd.DataFrame:
    weights = sum(draw.weigh(values, is_gap)[0] for draw in draws) / len(draws)
    joint = np.transpose(weights).reshape((len(values), len(model.orders), len(model.stage_shares)))
    by_subtype, by_stage, rows = joint.sum(axis=2), joint.sum(axis=1), np.arange(len(values))
    ranked = np.argsort(-by_subtype, axis=1, kind="stable")
    low, median, high = ((by_stage.cumsum(axis=1) < q).sum(axis=1) for q in (0.05, 0.5, 0.95))
    # Learnt shares of the stages are uneven, and would draw the likeliest stage to a few of them.
    stage = median if model.is_refined else joint[rows, ranked[:, 0]].argmax(axis=1)
    probability = by_subtype[rows, ranked[:, 0]]

    status = np.where(probability < SURE, UNCERTAIN, SUBTYPED).astype(object)
    if len(model.orders) > 1:
        scaled = model.means.T / np.sqrt(np.linalg.inv(model.precision).diagonal())
        routes = scaled.reshape(*joint.shape[1:], -1)
        squares = np.square(routes[ranked[:, 0], stage] - routes[ranked[:, 1], stage])
        status[(status == UNCERTAIN) & (is_gap.mean(axis=1) > 0.5)] = TOO_FEW
        status[(squares * ~is_gap).sum(axis=1) < APART**2] = TOO_FEW
        is_near = squares.sum(axis=1) < APART**2
        status[is_near] = np.where(2 * stage[is_near] < joint.shape[2], TOO_EARLY, TOO_LATE)
    status[stage == 0] = TOO_EARLY
    is_blank = is_gap.all(axis=1)
    status[is_blank] = TOO_FEW

    has_subtype = (status == SUBTYPED) | (status == UNCERTAIN)
    columns = {
        "subtype": pd.arrays.IntegerArray(ranked[:, 0] + 1, ~has_subtype),
        "stage": stage,
        "status": status,
        "subtype_probability": np.where(has_subtype, probability, np.nan),
        "stage_probability": by_stage[rows, stage],
        "stage_low": low,
        "stage_high": high,
        "expected_stage": by_stage @ np.arange(joint.shape[2]),
    } | {f"subtype_{number}": chance for number, chance in enumerate(by_subtype.T, start=1)}
    for name in ("stage", "stage_low", "stage_high"):
        columns[name] = pd.arrays.IntegerArray(columns[name], is_blank.copy())
    results = pd.DataFrame(columns).astype({"status": "str"})
    results.loc[is_blank, results.select_dtypes(float).columns] = np.nan
    return results
