import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.calibration_cohorts import Design
from benchmarks.designs import CLEAR_SUBTYPES, rare_subtype
from dementia_kit import MultiLayerClustering, load_model
from dementia_kit.multilayer.refined.mixture import Mixture
from dementia_kit.multilayer.refined.scores import Scores
from dementia_kit.stats.matching import best_matches

PLANTED = Design(600, shift=1.5, floors=True, missing=True, nominal=True)


def fit(table, layers=None, **settings):
    settings = {"n_rules": 2000, "variant": "refined", "show_progress": False} | settings
    return MultiLayerClustering(layers, **settings).fit(table)


@pytest.fixture(scope="module")
def planted():
    table, layers, groups = PLANTED.draw(0)
    return table, fit(table, layers), groups


@given(st.integers(0, 1000), st.integers(0, 3), st.sampled_from([None, 5]))
def test_the_density_is_scipys_over_each_persons_known_values(seed, n_factors, degrees):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((6, 140)) < 0.7, rng.normal(size=(6, 140)), np.nan)
    values[0], levels = rng.normal(size=140), rng.integers(3, size=140)
    means, loadings = rng.normal(size=(2, 6)), rng.normal(size=(2, 6, n_factors))
    noise, chances = rng.uniform(0.1, 2, (2, 6)), rng.dirichlet(np.ones(3), 2)
    mixture = Mixture(np.array([0.3, 0.7]), means, loadings, noise, chances, degrees)
    found = mixture.densities(Scores.of(values, np.zeros(1), levels[None] * 1.0, np.array([3])))

    for person in (0, 1, 127, 128, 139):
        has, expected = ~np.isnan(values[:, person]), []
        for k in range(2):
            scatter = (loadings[k] @ loadings[k].T + np.diag(noise[k]))[np.ix_(has, has)]
            law = stats.multivariate_t(means[k, has], scatter, degrees or np.inf)
            chance = mixture.weights[k] * chances[k, levels[person]]
            expected.append(law.logpdf(values[has, person]) + np.log(chance))
            deviation = np.linalg.solve(scatter, values[has, person] - means[k, has])
            assert found.factors[k, :, person] == pytest.approx(deviation @ loadings[k, has])
        assert np.diff(found.log_joint[:, person]) == pytest.approx(np.diff(expected))


def test_subgroups_are_found_despite_floors_and_gaps(planted):
    _, model, groups = planted
    assert best_matches(groups, model.labels_)["f1"].min() > 0.9


@pytest.mark.parametrize("name", CLEAR_SUBTYPES)
def test_subtypes_are_found_beneath_severity_and_size(name):
    designs = [CLEAR_SUBTYPES[name](seed) for seed in (50, 51, 52)]
    f1 = [best_matches(it.truth, fit(it.table, it.layers).labels_)["f1"].mean() for it in designs]
    assert np.mean(f1) > 0.85


def test_a_rare_subtype_is_found_in_more_people_than_are_fitted():
    design = rare_subtype(50, 60_000)
    assert best_matches(design.truth, fit(design.table, design.layers).labels_)["f1"].item() > 0.9


def test_a_subtype_is_found_among_more_columns_than_people_and_nothing_else_is():
    rng = np.random.default_rng(50)
    values = rng.normal(size=(200, 1)) * rng.random(500) + rng.normal(size=(200, 500))
    values[:50, :50] += 1.2
    np.testing.assert_array_equal(fit(values).labels_, np.repeat([0, -1], [50, 150]))


def test_people_with_nearly_nothing_measured_neither_form_nor_join_clusters(planted):
    table, model, _ = planted
    few = table[[columns[0] for columns in model.layers.values()]].dropna()[:80]
    again = fit(pd.concat([table, few], ignore_index=True), model.layers)
    assert (again.labels_[len(table) :] == -1).all()
    assert adjusted_rand_score(model.labels_, again.labels_[: len(table)]) > 0.99
    assert model.score_people(few.reindex(columns=table.columns))["strength"].isna().all()


def test_the_papers_steps_are_there_when_asked_for(planted):
    table, model, _ = planted
    paper = fit(table, model.layers, variant="paper")
    assert model.merges_.equals(paper.merges_)
    np.testing.assert_equal(model.similarity(table, [3, 9]), paper.similarity(table, [3, 9]))


def test_profiles_are_mean_standard_scores_and_are_saved(planted, tmp_path):
    table, model, _ = planted
    numeric = table.select_dtypes("number")
    means = ((numeric - numeric.mean()) / numeric.std()).groupby(model.labels_).mean().loc[0:]
    np.testing.assert_allclose(model.profiles_[numeric.columns], means, atol=1e-3)
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(load_model(tmp_path / "model.json").profiles_, model.profiles_)


def test_columns_of_rare_labels_alone_can_be_clustered():
    labels = pd.DataFrame(np.random.default_rng(0).integers(80, size=(1500, 3))).astype(str)
    assert (fit(labels).labels_ == -1).all()


def test_it_finds_the_wines_cultivars():
    table, cultivars = load_wine(as_frame=True, return_X_y=True)
    assert best_matches(cultivars.to_numpy(), fit(table).labels_)["f1"].mean() > 0.85


def test_one_normal_cloud_has_no_cluster(tmp_path):
    table = Design(400, severity="normal").draw(0)[0]
    model = fit(table)
    model.save(tmp_path / "model.json")
    assert (model.labels_ == -1).all()
    assert load_model(tmp_path / "model.json").score_people(table)["cluster"].eq("none").all()


def test_row_order_column_order_units_and_threads_change_nothing(planted):
    table, model, _ = planted
    mixed = table.sample(frac=1, random_state=0).assign(x0=table["x0"] * 1000 + 5)
    layers = {name: columns[::-1] for name, columns in reversed(model.layers.items())}
    again = fit(mixed, layers, n_jobs=3)
    np.testing.assert_array_equal(again.labels_, model.labels_[mixed.index])


def test_a_result_does_not_depend_on_who_else_is_scored(planted):
    table, model, _ = planted
    together = model.score_people(table)
    for rows in ([0], [599], [300, 2, 41], []):
        part = model.score_people(table.iloc[rows, ::-1])
        assert part.to_numpy().tolist() == together.iloc[rows].to_numpy().tolist()


def test_someone_without_a_whole_layer_is_not_placed(planted):
    table, model, _ = planted
    scored = model.score_people(table[:1].assign(**dict.fromkeys(model.layers["clinical"], np.nan)))
    assert scored["cluster"].item() == "none"
    assert np.isnan(scored["strength"].item())


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(12, 80), st.sampled_from(["numbers", "labels", "both"]))
def test_a_saved_model_of_any_small_table_gives_its_people_their_labels(
    tmp_path_factory, seed, n, kind
):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.poisson(1.5, (n, 6)) + 5 * rng.integers(2, size=(n, 1)))
    table = table.astype(dict.fromkeys({"numbers": [], "labels": table, "both": [0, 1]}[kind], str))
    table = table.mask(rng.random(table.shape) < 0.1).add_prefix("x")
    model, path = fit(table, n_rules=300), tmp_path_factory.mktemp("refined") / "model.json"
    model.save(path)
    np.testing.assert_array_equal(load_model(path).predict(table), model.labels_)


def test_it_passes_scikit_learns_checks():
    model = MultiLayerClustering(n_rules=300, variant="refined")
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert len(results) > 30
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("seed", range(4))
def test_the_gap_between_two_groups_leaves_no_false_factor_behind(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=100)
    table = rng.normal(size=(100, 8)) + 1.5 * rng.normal(size=(2, 8))[groups]
    model = MultiLayerClustering(variant="refined").fit(table)
    assert adjusted_rand_score(groups, model.labels_) > 0.75
    assert model.predictor_.mixture.loadings.shape[2] <= 1
