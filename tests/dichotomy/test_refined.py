import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.designs import SCORE
from dementia_kit import DoubleDichotomy, InputError, SeverityScore, load_model
from dementia_kit.dichotomy.grain import Grain
from dementia_kit.dichotomy.worst_average import worst_weights

MARKERS = {"amyloid": -1, "tau": 1, "fazekas": 1, "lacunes": 1, "capped": -1}
GRADES = ["none", "mild", "moderate", "severe"]


def clinic(seed, n_controls=60):
    """Controls, then 100 patients, then 200 other healthy people."""
    random = np.random.default_rng(seed)
    arm = np.repeat(["control", "patient", "healthy"], [n_controls, 100, 200])
    ill, e = arm == "patient", random.normal(size=(4, len(arm)))
    table = {
        "amyloid": 1200 + 150 * e[0] - 600 * ill,
        "tau": np.exp(3 + 0.7 * e[1] + 2.5 * ill),
        "fazekas": (0.6 + 0.55 * e[2] + 2.2 * ill).round().clip(0, 3),
        "lacunes": random.poisson(np.where(ill, 4, 0.2)),
        "capped": np.where(ill, 700 + 100 * e[3], 1850 + 400 * e[3]).clip(max=1700),
        "age": random.uniform(55, 90, len(arm)),
    }
    return pd.DataFrame(table), arm


@given(st.integers(0, 10_000), st.integers(1, 8))
def test_the_worst_average_is_the_distance_to_the_healthy_corner(seed, p):
    random = np.random.default_rng(seed)
    correlation = np.atleast_2d(np.corrcoef(random.normal(size=(p, p + 6))))
    z = 2 * random.normal(size=(20, p))
    root = np.linalg.cholesky(np.linalg.inv(correlation)).T
    expected = [optimize.nnls(-root, root @ x)[1] if x.max() > 0 else x.max() for x in z]
    np.testing.assert_allclose((worst_weights(z, correlation) * z).sum(axis=1), expected, atol=1e-7)


def test_a_rating_gets_its_intervals_mean_and_variance():
    found = Grain(1.0, 0.0).moments(np.array([0.0, 1, 9]), np.full(3, 0.3), 0.5)
    expected = stats.truncnorm([-np.inf, 0.4, 16.4], [0.4, 2.4, 18.4]).stats()
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(
    st.integers(0, 10_000),
    st.lists(st.sampled_from(list(MARKERS)), min_size=1, unique=True),
    st.sampled_from(["erf", "linear", "uniform"]),
    st.sampled_from([(), ["age"]]),
)
def test_a_worse_marker_never_lowers_the_score_or_makes_it_jump(seed, names, mapping, covariates):
    table, arm = clinic(seed)
    markers = {name: MARKERS[name] for name in names}
    score = SeverityScore(markers, mapping=mapping, covariates=covariates)
    score.fit(table, arm == "control")
    person = table.sample(1, random_state=seed)
    for name, direction in markers.items():
        low, high = table[name].min() - 1, table[name].max() + 1
        path = person.iloc[[0] * 4000].assign(**{name: np.linspace(low, high, 4000)[::direction]})
        if name == "tau":
            path[name] = np.geomspace(1e-3, high, 4000)
        steps = np.diff(score.score_samples(path))
        assert steps.min() > -1e-9
        assert steps.max() < 0.03


@pytest.mark.parametrize("design", SCORE)
@pytest.mark.parametrize("silent_share", [0, 0.25])
def test_patients_are_found_and_the_healthy_left_alone(design, silent_share):
    rates = []
    for seed in range(30):
        made = SCORE[design](seed, silent_share=silent_share)
        markers = {name: made.directions[name] for name in made.layers["biological"]}
        positive = SeverityScore(markers).fit(made.table, made.is_control).predict(made.table)
        rates.append(pd.Series(positive)[~made.is_control].groupby(made.truth).mean())
    healthy, ill = np.mean(rates, axis=0)
    assert ill >= 0.9
    assert healthy <= 0.1


@pytest.mark.parametrize("names", [["fazekas"], ["lacunes"], ["capped"], ["tau"], list(MARKERS)])
def test_ratings_limits_and_skew_get_a_sound_score(names):
    rates = []
    for table, arm in map(clinic, range(15)):
        score = SeverityScore({name: MARKERS[name] for name in names}).fit(table, arm == "control")
        rates.append(pd.Series(score.predict(table)).groupby(arm).mean())
    rates = pd.DataFrame(rates).mean()
    assert rates["patient"] > 0.85
    assert rates["healthy"] < 0.1


def test_ordered_labels_score_as_their_ranks_also_once_saved(tmp_path):
    table, arm = clinic(0)
    score = SeverityScore({"fazekas": 1, "lacunes": 1}, n_resamples=5)
    expected = score.fit(table, arm == "control").score_people(table)
    table["fazekas"] = pd.Categorical.from_codes(table["fazekas"].astype(int), GRADES, ordered=True)
    score.fit(table, arm == "control").save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    found = loaded.score_people(table.assign(fazekas=table["fazekas"].str.upper()))
    pd.testing.assert_frame_equal(found, expected)
    with pytest.raises(InputError, match="Did you mean 'severe'"):
        loaded.score_people(table.assign(fazekas="sever"))


def test_a_rating_needs_only_to_vary():
    table = pd.DataFrame({"bleeds": [0] * 49 + [1] + [0, 4, 6]})
    score = SeverityScore({"bleeds": 1}).fit(table, table.index < 50)
    assert score.predict(table)[-3:].tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="'bleeds' is the same in every control"):
        score.fit(table, table.index < 49)


def test_one_faulty_control_moves_little():
    table, arm = clinic(1)
    score = SeverityScore({"amyloid": -1, "capped": -1})
    expected = score.fit(table, arm == "control").predict(table)
    for value in (9000, 1):
        faulty = table.assign(amyloid=table["amyloid"].mask(table.index == 0, value))
        assert (score.fit(faulty, arm == "control").predict(table) != expected).mean() < 0.03


def test_contributions_add_up_and_the_markers_order_is_immaterial():
    table, arm = clinic(2)
    people = SeverityScore(MARKERS).fit(table, arm == "control").score_people(table)
    np.testing.assert_allclose(people.filter(like="from_").sum(axis=1), people["distance"])
    turned = SeverityScore(dict(reversed(MARKERS.items()))).fit(table, arm == "control")
    np.testing.assert_allclose(turned.score_samples(table), people["score"], atol=1e-6)


def test_it_finds_baders_patients_whom_the_published_score_misses(outside_data):
    table = pd.read_csv(outside_data / "bader2020_csf.csv").dropna(subset=["clinical_dx", "ttau"])
    is_control, markers = table["clinical_dx"] == "non-AD", {"ttau": 1, "abeta42": -1}
    refined, paper = (
        SeverityScore(markers, log=list(markers), variant=name)
        .fit(table, is_control)
        .predict(table)
        for name in ("refined", "paper")
    )
    assert paper[~is_control].sum() == 10
    assert refined[~is_control].sum() >= 35
    assert refined[table["biochemical_class"] == "biochemical control"].mean() <= 0.1


def test_other_units_and_codes_are_refused():
    table, arm = clinic(3)
    model = DoubleDichotomy(alzheimer=SeverityScore({"amyloid": -1})).fit(table, arm == "control")
    with pytest.raises(InputError, match="'amyloid' seems to be in other units"):
        model.score_people(table.eval("amyloid = amyloid / 1000"))
    with pytest.raises(InputError, match="'amyloid' holds -999"):
        model.score_people(pd.DataFrame({"amyloid": [-999]}))
    with pytest.raises(InputError, match="mix two units"):
        model.fit(
            table.assign(amyloid=table["amyloid"] / 1000 ** (table.index % 2)), arm == "control"
        )
