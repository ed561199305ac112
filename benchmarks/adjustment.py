"""Does adjusting remove the sites and keep the disease? Beside no adjustment and centring."""

from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from benchmarks.designs import NO_SUBTYPE
from dementia_kit import Adjustment

N_SEEDS = 20


def _measure(table: pd.DataFrame, columns: list[str], is_control: pd.Series) -> pd.DataFrame:
    values = table[columns]
    centred = values - values.groupby(table["site"]).transform("mean")
    adjusted = Adjustment(columns, site="site").fit(table, is_control).transform(table)[columns]
    rows = {}
    for method, result in {"none": values, "centring": centred, "Adjustment": adjusted}.items():
        scores = ((result - result.mean()) / result.std()).fillna(0)
        parts = GaussianMixture(table["site"].nunique(), covariance_type="diag", random_state=0)
        groups = parts.fit_predict(PCA(5, random_state=0).fit_transform(scores))
        controls = result[is_control]
        by_site = controls.groupby(table["site"]).transform("mean")
        gap = (result[~is_control].mean() - controls.mean()) / (controls - by_site).std()
        rows[method] = {
            "site_share_in_controls": (by_site.var() / controls.var()).mean(),
            "clusters_against_site": adjusted_rand_score(table["site"], groups),
            "largest_disease_effects": gap.abs().nlargest(5).mean(),
        }
    return pd.DataFrame(rows).T


def run(data: Path | None = None) -> pd.DataFrame:
    designs = [NO_SUBTYPE["multi_site"](seed) for seed in range(N_SEEDS)]
    simulated = [_measure(it.table, list(it.directions), it.is_control) for it in designs]
    results = {"simulated": sum(simulated) / N_SEEDS}
    if data:
        table = pd.read_csv(data / "bader2020_proteome.csv")
        is_control = table["biochemical_class"].str.contains("control")
        results["Bader"] = _measure(table, list(table.filter(like="prot_")), is_control)
    return pd.concat(results, names=["cohort", "method"]).reset_index()
