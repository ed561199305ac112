"""Both editions of each lesson, run from top to bottom."""

import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup

from dementia_kit.course.editions import masters, write_editions, write_handouts
from dementia_kit.running import execution as running
from dementia_kit.running import page

# What each lesson's prose and predictions say of its results, in the lesson's own variables.
CLAIMS = {
    "1": """
corners = z.loc[forgetful.index].dropna()
assert len(set(zip(corners["PSMD"] > 2, corners["Amyloid ratio"] < -2))) == 4
assert flagged["Everyone"] < flagged["The controls"] / 2
assert wmh.mean() < 2 * wmh.std() and abs(np.log10(wmh).skew()) < wmh.skew() * 2 / 3
assert profiles.sum(axis=1).to_dict() == {"Control": 242, "Impaired": 91}
assert profiles.loc["Control", "Both"] > 0
assert (real_z[csf["Class"] == "Impaired"].abs() > 2).mean().max() < 0.2
""",
    "2": """
assert three.iloc[1:, 2].idxmin() == "C" and three.iloc[1:, 3].idxmin() == "B"
assert facts["Original"][2] > 0.7 and abs(facts["Shuffled"][2]) < 0.2
assert 25 <= vascular_rule(clinic).sum() <= 35 and est_by_hand(covers).loc["P1", "P2"] == 0.5
assert likeness["Complete"].idxmax() == "Alzheimer's" and likeness["Memory only"].max() < 0.02
sizes = lambda w: np.bincount(model.set_params(rule_width=w).fit(measures).labels_ + 1)[1:]
assert sizes(0.02).max() < 15 and (sizes(0.2) > 20).sum() == 3 and (sizes(0.5) > 20).sum() == 2
assert neighbours["Control"] < 91 / 333 < neighbours["Impaired"]
assert real_est[222:242, 242:].mean() > 2 * real_est[:200, 242:].mean()
""",
    "3": """
assert sorted(map(sorted, clusters)) == [[0, 2, 3], [1, 4], [5]]
gains = merge_clusters([est]).merges["diff"]
assert len(gains) == 3 and gains[3] > gains[2]
assert merge_clusters([est, second]).labels.tolist() == [-1, 0, 1, 1, 0, -1]
grouped = kinds.drop(columns="Alone")
assert ((grouped > 0).sum() == 1).all() and (grouped.loc["Healthy"] > 0).sum() > 1
assert grouped.loc[["Alzheimer's", "Vascular"]].max(axis=1).min() >= 25
assert (noisy.labels_ == 0).sum() < (model.labels_ == 0).sum() / 2
assert min(count_clusters(one), count_clusters(two)) > 5
""",
    "4": """
assert profiles(noise)["People"].min() >= 24
assert by_copy["A"][0] * by_copy["A"][1] < -0.5
assert men["As measured"].min() < 0.2 and men["As measured"].max() > 0.8
assert men["Divided by ICV"].between(0.35, 0.65).all()
by_severity = stability.loc[:3].sort_values("Mean marker")["Stability"]
assert by_severity.iloc[[0, -1]].min() > 0.8 and by_severity.iloc[1:-1].max() < 0.6
assert p_value(observed, np.array(by_chance)) == 0.05 and subtype == 3
assert set(assessed["Slope"]["kind"].head(2)) == {"stage"}
assert "subtype" not in set(assessed["Slope"]["kind"])
assert list(assessed["Planted"].query("kind == 'subtype'").index) == [subtype]
assert told["kind"].tolist() == ["subtype", "site", "diagnosis"]
assert whole["Faint"] <= 0.05 < whole["Slope"]
suspect = real.loc[real["impaired"].idxmax()]
assert suspect["impaired"] > 91 / 2 and suspect["stability"] > 0.8 and suspect["separation"] == 0
assert suspect["kind"] == "stage" and "subtype" not in set(verdicts(fit(faint), faint)["kind"])
""",
    "5": """
assert distances[0] < 2.45 < distances[1]
assert np.isclose(mahalanobis(patients[1], centre, covariance), distances[1])
assert seems["All, ordinary"] < 2.45 and abs(seems["All, robust"] - seems["Healthy only"]) < 0.2
assert robust_covariance(np.vstack([healthy, rng.normal(4, 0.5, (70, 2))])).location.min() > 3
assert set(side) == set(sides)
assert jump["score"].diff().max() > 0.5 and jump["markers_disagree"].sum() >= 2
assert worst["Splendid"] < 0 < worst["B"] < worst["A"]
assert found.iloc[0].min() > 0.9 and found.iloc[1]["paper"] < 0.6 < 0.9 < found.iloc[1]["refined"]
assert both_ways["refined"].diff().dropna().between(0, 0.25).all()
assert (positive["refined"] > positive["paper"]).all() and positive.max(axis=None) < 0.7
""",
    "6": """
assert raw < -0.4 and abs(adjusted) < 0.1
assert abs(useless.corr().iloc[0, 1]) < 0.1 and useless[is_agreed].corr().iloc[0, 1] < -0.5
assert len(patients) == 80 and ours < 0
assert (change < 0).mean() > 0.75 and 0.05 < (change < ours).mean() < 0.95
assert real.loc["True score", "Everyone"] > 0.3 and abs(real.loc["Fake score", "Everyone"]) < 0.1
assert real.loc["Fake score", "Those who agree"] > real.loc["True score", "Everyone"]
""",
    "7": """
abnormal = profiles[memory_first] > 1.5
assert abnormal.equals(abnormal.cummax()) and abnormal.sum(axis=1).nunique() >= 3
assert sorted(map(list, orders.T.to_numpy())) == sorted(routes.values()) and model.n_stages_ == 12
assert best_stage(pd.Series([3.5, 4.2, 0.3, -0.6], memory_first), course(memory_first)) == 2
sure = (placed["status"] == "subtyped").groupby(cohort["Progress"].round()).mean()
assert sure[2] > 0.95 and sure[[0, 4]].max() < 0.7
assert {"too early", "too late"} <= set(placed["status"])
assert fit[2] >= fit[1] and (single.n_subtypes_, model.n_subtypes_, real.n_subtypes_) == (1, 2, 1)
assert by_stage.query("People >= 5")["Impaired"].is_monotonic_increasing
""",
    "8": """
assert effect["ci_low"].iloc[0] < 1 < effect["ci_high"].iloc[0]
assert retest.loc["Lowest", "Second"] > retest.loc["Lowest", "First"] + 1
assert worth["Gap in points a year"].between(0.7, 1.3).all()
assert worth["Adds"].tolist() == [False, True] and np.allclose(risks["risk"], [0.3, 0.5])
assert sizes.min(axis=None) > 50
assert (again.loc["Same routes", "verdict"] == "replicated").all()
assert again.loc["One other route", "verdict"].str.startswith("not").all()
assert real["overlap"].min() > 0.5 and not real["replicated"].any()
assert real["p_value"].min() > 0.05
""",
}
EXHIBITS_OF_REAL_DATA = {"1": 2, "2": 2, "3": 6, "4": 1, "5": 2, "6": 1, "7": 1, "8": 1}
WIDGETS = {"2": 1, "3": 3, "5": 2, "7": 1}

each_lesson = pytest.mark.parametrize("name", [path.name for path in masters()])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_editions(folder)
    return folder


def verdicts(soup):
    return [box.strong.text for box in soup.select(".kit-check")]


def n_exercises(soup):
    return sum(heading.text.startswith("Exercise") for heading in soup.select("h3"))


def test_the_student_editions_run_before_any_exercise_is_done(course):
    notebook, *others = map(running.read_notebook, sorted((course / "student").iterdir()))
    for other in others:  # in one kernel, to spare its start, but with no variable in common
        notebook.cells += [nbformat.v4.new_code_cell("%reset -f"), *other.cells]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    executed = running.execute(notebook, {}, name="lessons", cwd=course / "student")
    soup = BeautifulSoup(page.lay_out(executed, "lessons").html(), "html.parser")
    assert verdicts(soup) == ["Your turn."] * n_exercises(soup) != []
    outputs = [output for cell in executed.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]


@each_lesson
def test_the_teachers_handout_is_solved_and_bears_out_its_prose(course, name, tmp_path):
    (tmp_path / "teacher").mkdir()
    copy = shutil.copy(course / "teacher" / name, tmp_path / "teacher")
    lesson = nbformat.read(copy, 4)
    lesson.cells.append(nbformat.v4.new_code_cell(CLAIMS[name[0]]))
    nbformat.write(lesson, copy)
    list(write_handouts(tmp_path))
    [handout] = (tmp_path / "handouts").iterdir()
    soup = BeautifulSoup(handout.read_text(encoding="utf-8"), "html.parser")

    assert verdicts(soup) == ["Right."] * n_exercises(soup) != []
    printed = "".join(output.text for output in soup.select("pre.output"))
    assert set(re.findall(r"The (?:kit agrees|same EST): (True|False)", printed)) == {"True"}
    captions = [caption.text for caption in soup.select("figcaption")]
    assert sum("Simulated data." not in text for text in captions) == EXHIBITS_OF_REAL_DATA[name[0]]
    assert len(soup.select('img[src^="data:image/png"]')) == WIDGETS.get(name[0], 0)
    assert not soup.select("script") and "$" not in soup.body.text
