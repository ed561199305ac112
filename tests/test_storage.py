"""Saved models, and `dementia-kit score`."""

import json
import runpy
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import dementia_kit
from dementia_kit import InputError, load_model, open_study
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.cohorts.simulated_unm import draw_unm_table
from dementia_kit.storage import FORMAT_VERSION, Savable

FOLDER = Path(__file__).parent / "saved_models"
KEPT = sorted(FOLDER.glob("*.model.json"))
NAMES = ["clustering", "refined", "severity", "dichotomy", "stages", "adjustment", "adjusted"]


def people(seed):
    table = draw_unm_table(seed, scale=2)
    return table.set_axis(pd.Index([f"MRN{seed}{n:03}" for n in range(len(table))], name="ID"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each kind's fitted model and its file."""
    folder = tmp_path_factory.mktemp("models")
    people(0).to_csv(folder / "first.csv")
    cohort, saved = read_cohort(folder / "first.csv"), {}
    fit_each_kind = runpy.run_path(str(FOLDER / "add.py"))["fit_each_kind"]
    for name, model in fit_each_kind(cohort.table).items():
        path = folder / name / "fitted.model.json"
        path.parent.mkdir()
        model.save(path, reading=cohort.options_for(model.input_columns()))
        saved[name] = model, path
    return saved


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.name)
def test_a_kept_model_still_gives_its_results(kit, path):
    run = kit("score", path, FOLDER / "people.csv", "--out", "now.csv")
    assert run.code == 0 and "SIMULATED" in run.said
    expected = pd.read_csv(path.with_suffix(".csv"))
    assert expected.iloc[:, 1].nunique() > 1, "a model that tells nobody apart would test little"
    pd.testing.assert_frame_equal(pd.read_csv("now.csv")[expected.columns], expected, rtol=1e-9)


def test_each_kind_is_kept_in_todays_format():
    contents = [json.loads(path.read_bytes()) for path in KEPT]
    public = [getattr(dementia_kit, name) for name in dementia_kit.__all__]
    kinds = {it.__name__ for it in public if isinstance(it, type) and issubclass(it, Savable)}
    assert {c["kind"] for c in contents if c["version"] == FORMAT_VERSION} == kinds


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*-study.yml")), ids=lambda path: path.name)
def test_a_kept_study_file_opens_whole(path, tmp_path):
    (tmp_path / "study.yml").write_bytes(path.read_bytes())
    people(0).assign(Site=[1, 2] * 200).to_csv(tmp_path / "people.csv")
    study, written = open_study(tmp_path), yaml.safe_load(path.read_bytes())
    assert len(study.table) == 400
    assert set(written) <= set(study.settings.given())
    assert (study.layers, study.seed) == (written["layers"], written["seed"])


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_model_scores_and_saves_as_the_fitted_one(saved, name, tmp_path):
    model, path = saved[name]
    loaded = load_model(path)
    pd.testing.assert_frame_equal(
        loaded.score_people(people(1)), model.score_people(people(1)), check_exact=True
    )
    loaded.save(tmp_path / "again")
    states = [json.loads(file.read_bytes())["state"] for file in (path, tmp_path / "again")]
    assert states[0] == states[1]
    assert b"MRN" not in path.read_bytes()


@given(st.data())
def test_a_cut_or_changed_file_is_refused(saved, data):
    _, path = saved["severity"]
    whole, damaged = path.read_bytes(), path.with_name("damaged")
    at = data.draw(st.integers(0, len(whole) - 1))
    tail = data.draw(st.sampled_from([b"", whole[at + 1 :]]))
    damaged.write_bytes(whole[:at] + data.draw(st.sampled_from([b"x", b"\0", b"\xff"])) + tail)
    if damaged.read_bytes() != whole:
        with pytest.raises(InputError, match="'damaged' is damaged"):
            load_model(damaged)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    newer = {"format": "dementia-kit model", "version": FORMAT_VERSION + 1}
    (tmp_path / "m").write_text(json.dumps(newer), encoding="utf-8")
    with pytest.raises(InputError, match="newer dementia-kit"):
        load_model(tmp_path / "m")


def test_a_file_laid_out_afresh_by_an_editor_opens(saved, tmp_path):
    model, path = saved["severity"]
    laid_out = json.dumps(json.loads(path.read_bytes()), indent=2).replace("\n", "\r\n")
    (tmp_path / "m").write_bytes(laid_out.encode("utf-8-sig"))
    assert load_model(tmp_path / "m").threshold_ == model.threshold_


def test_a_failed_save_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def fill_disk(path, content):
        path.write_text("half", encoding="utf-8")
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(OSError, match="No space"):
        saved["severity"][0].save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", NAMES)
def test_score_gives_the_models_results_from_a_file_in_another_style(kit, saved, name):
    model, path = saved[name]
    untidy = people(1).rename(columns=str.upper).assign(SEX=people(1)["Sex"].str.lower())
    untidy.iloc[:, ::-1].to_csv("new.csv", sep=";", decimal=",")
    assert kit("score", path.parent, "new.csv").code == 0
    model.score_people(people(1)).to_csv("expected.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(f"scores/new_{name}.csv"), pd.read_csv("expected.csv")
    )
    assert Path("scores", ".gitignore").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("new.csv MODEL", "not a saved model"),
        ("absent.json new.csv", "absent.json"),
        (". new.csv", "no saved model"),
        ("MODEL absent.csv", "absent.csv"),
        ("MODEL renamed.csv", "Did you mean 'PSMD2'?"),
        ("MODEL new_site.csv", "Elsewhere"),
        ("MODEL new.csv --out new.csv", "would be overwritten"),
    ],
)
def test_a_mistake_in_scoring_is_named_and_writes_nothing(kit, saved, arguments, message):
    people(1).to_csv("new.csv")
    people(1).rename(columns={"PSMD": "PSMD2"}).to_csv("renamed.csv")
    people(1).assign(Sex="Elsewhere").to_csv("new_site.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = kit("score", *(saved["severity"][1] if a == "MODEL" else a for a in arguments.split()))
    assert run.code == 1 and message in run.said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_another_sites_file_of_the_same_name_replaces_nothing(kit, saved):
    for site in (1, 2, 1):
        Path(f"site{site}").mkdir(exist_ok=True)
        people(site).to_csv(f"site{site}/export.csv")
        assert kit("score", saved["severity"][1], f"site{site}/export.csv").code == 0
    firsts = {path.name: pd.read_csv(path)["ID"][0] for path in Path("scores").glob("*.csv")}
    assert firsts == {"export_severity.csv": "MRN1000", "export_severity_2.csv": "MRN2000"}


@pytest.mark.parametrize("name", NAMES)
def test_one_person_in_other_units_stops_the_scoring(kit, saved, name):
    people(1).dropna().head(1).assign(PSMD=0.4).to_csv("new.csv")
    run = kit("score", saved[name][1], "new.csv")
    assert run.code == 1 and "'PSMD' seems to be in other units" in run.said


def test_results_carry_the_verdicts_once_saved(saved, tmp_path):
    model = load_model(saved["refined"][1])
    model.keep_verdicts(pd.Series({0: "a stage", 1: "a subtype"})).save(tmp_path / "m")
    results = load_model(tmp_path / "m").score_people(people(1))
    assert set(results.loc[results["cluster"] == "0", "verdict"]) == {"a stage"}
