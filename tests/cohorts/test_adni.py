"""Every row here is made up. The files follow ADNI's documentation."""

import tarfile

import numpy as np
import pandas as pd
import pytest
import rdata
from pandas.testing import assert_frame_equal

from dementia_kit import InputError, open_study, read_adnimerge
from dementia_kit.cohorts.adni_folder import read_adni_folder
from dementia_kit.cohorts.adnimerge import ADNI_LAYERS, ADNIMERGE, read_adnimerge_cohort
from dementia_kit.cohorts.new_people import read_new_people
from dementia_kit.cohorts.opening import open_cohort

LAYERS = [*ADNI_LAYERS["biological"], *ADNI_LAYERS["clinical"]]
VISITS = pd.DataFrame(
    [
        (4002, "m06", "ADNI2", "AD", "20", "1", "30"),
        (4002, "bl", "ADNI2", "AD", "22", "-4", ">120"),
        (2001, "m0", "ADNIGO", "EMCI", "-4", "-1", "<8"),
        (4003, "bl", "ADNI2", "", "-1", "", "21.5"),
        (11, "bl", "ADNI1", "CN", "29", "5", ""),
        (6004, "bl", "ADNI3", "CN", "30", "6", ""),
    ],
    columns=["RID", "VISCODE", "ORIGPROT", "DX_bl", "MMSE", "RAVLT_learning", "PTAU"],
).assign(AGE="70.5", PTGENDER="Male", PTEDUCAT="16")
MERGED = VISITS.assign(**{name: "1.5" for name in LAYERS if name not in VISITS})
TEXT = MERGED.to_csv(index=False)


def test_the_papers_cohort_and_the_account_of_it(write):
    cohort = read_adnimerge_cohort(write(TEXT))
    assert cohort.table.index.name == "RID"
    assert list(cohort.table.index) == [2001, 4002, 4003]
    assert cohort.left_out == {"not kept by the condition on ORIGPROT (ADNIGO, ADNI2)": 2}
    assert list(cohort.visits.loc[4002, "years"]) == [0, 0.5]
    assert list(cohort.table["PTAU"]) == [8, 120, 21.5]
    assert cohort.censored == {"PTAU": 2}


def test_minus_one_and_minus_four_are_missing_except_in_signed_scores(write):
    text = MERGED.assign(change=["0", "-1", "-2.5", "-4", "0", "0"]).to_csv(index=False)
    table = read_adnimerge(write(text))
    np.testing.assert_equal(table["MMSE"].to_numpy(), [np.nan, 22, np.nan])
    np.testing.assert_equal(table["RAVLT_learning"].to_numpy(), [-1, -4, np.nan])
    assert list(table["change"]) == [-2.5, -1, -4]


@pytest.mark.parametrize("vintage", range(4))
def test_every_vintage_of_the_header(write, outside_data, vintage):
    header = (outside_data / "adnimerge-headers.txt").read_text().split()[vintage].split(",")
    table = read_adnimerge(write(MERGED.reindex(columns=header).to_csv(index=False)))
    assert list(table) == header[1:]
    assert_frame_equal(table[LAYERS], read_adnimerge(write(TEXT))[LAYERS])


FORMS = {
    "R package": MERGED.rename(columns=lambda name: name.replace("_", "."))
    .replace("", "NA")
    .to_csv(quoting=1),
    "TADPOLE's spaces": MERGED.replace("", " ").to_csv(index=False),
    "saved again in Europe": TEXT.replace(",", ";").replace(".", ",").encode("utf-16"),
    "another row order": MERGED[::-1].to_csv(index=False),
    "retyped": TEXT.replace("WholeBrain", "Whole Brain").replace("4003,bl", '"4,003",BL.'),
    "a title": f"Downloaded in May\n{TEXT}",
    "lower case": MERGED.rename(columns=lambda name: name.lower() if name in VISITS else name)
    .to_csv(index=False)
    .replace("Male", "male"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_adnimerge(write, form):
    path = write(FORMS[form], "other.csv")
    assert open_cohort(path, columns=[]).study == "ADNI"
    assert_frame_equal(read_adnimerge(path), read_adnimerge(write(TEXT)))


def test_of_two_baseline_rows_the_fuller_is_kept(write):
    thinner = MERGED[1:2].assign(MMSE="", FAQ="9")
    cohort = read_adnimerge_cohort(write(pd.concat([MERGED, thinner]).to_csv(index=False)))
    assert cohort.table.loc[4002, ["MMSE", "FAQ"]].tolist() == [22, 1.5]
    assert cohort.left_out["a second row for the same visit"] == 1


DICTIONARY = "Phase,FLDNAME,TBLNAME,TEXT\nADNI2,RID,ADNIMERGE,Roster ID\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DICTIONARY, "data dictionary"),
        ("RID,age\n1,70\n", "no column VISCODE, ORIGPROT, DX_bl"),
        (MERGED[4:].to_csv(index=False), "no baseline visit .* ADNIGO or ADNI2"),
        (TEXT.replace("4003", ""), "Row 5 .* RID"),
        (TEXT.replace(",22,", ",2x,"), "Column 'MMSE', row 3 holds '2x'"),
    ],
    ids=["dictionary", "other table", "other phases", "blank RID", "slip"],
)
def test_a_wrong_file_is_explained(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_adnimerge(write(text))


WMH = """\
RID,VISCODE2,TOTAL_WMH,CEREBRUM_TCV,STATUS
2001,scmri,4.5,1200,
2001,bl,5.5,1210,
4002,bl,90,1100,BAD FLAIR
4002,sc,0,1150,
4002,m12,7,1150,
4003,nv,3,1000,
4003,,3,1000,
9999,sc,2,1000,
"""
CSF = """\
RID,VISCODE2,ABETA40,ABETA42,TAU,PTAU,COMMENT
2001,bl,16000,800,200,20,
11,bl,,,300,25,"Abeta42>1700, recalculation failed"
4002,bl,-4,500,,,"Tau<80, PTau<8"
4002,bl,-4,500,,,"Tau<80, PTau<8"
"""
COGNITION = "RID,VISCODE2,ADNI_MEM,ADNI_EF\n2001,bl,-1,0.5\n6004,bl,1.2,0.8\n"


@pytest.fixture
def download(write, tmp_path):
    write(TEXT, "ADNIMERGE_20Sep2024.csv")
    write(DICTIONARY, "ADNIMERGE_DICT_20Sep2024.csv")
    write(WMH, "imaging/scans.csv")
    write(CSF, "fluid.csv")
    write(COGNITION, "scores.csv")
    return tmp_path


def test_tables_are_known_by_their_columns_and_joined_at_baseline(download):
    table = read_adni_folder(download).table
    assert list(table.index) == [11, 2001, 4002]
    np.testing.assert_equal(
        table[["TOTAL_WMH", "PTAU", "ABETA42", "ABETA_RATIO", "ADNI_MEM"]].to_numpy(),
        [[np.nan, 25, 1700, np.nan, np.nan], [5.5, 20, 800, 0.05, -1], [0, 8, 500, np.nan, np.nan]],
    )


def test_losses_are_counted_at_each_join(download):
    cohort = read_adni_folder(download)
    assert cohort.left_out == {"neither WMH nor CSF at baseline": 2}
    assert cohort.censored == {"ABETA42": 1, "PTAU": 1, "TAU": 1}
    assert cohort.notes[1] == (
        "scans.csv has baseline values for 2 of them and none for 3. Its rows left out: a failed "
        "scan (1); a person with no baseline visit (1); a second row for the same visit (1)."
    )
    assert cohort.notes[2].startswith("fluid.csv has baseline values for 3 of them and none for 2")


def test_cognition_is_optional_and_the_markers_are_not(download):
    (download / "scores.csv").unlink()
    assert "ADNI_MEM" not in read_adni_folder(download).table
    (download / "fluid.csv").unlink()
    with pytest.raises(InputError, match="no UPENNBIOMK_ROCHE_ELECSYS table"):
        read_adni_folder(download)


def test_the_newest_download_is_taken(download, write):
    newest = write(TEXT.replace("70.5", "71"), "ADNIMERGE_03Jan2025.csv")
    write(TEXT.replace("70.5", "71"), "ADNIMERGE_03Jan2025 (1).csv")
    assert ADNIMERGE.find(download).read_bytes() == newest.read_bytes()


def test_two_assays_are_neither_pooled_nor_chosen_by_date(download, write):
    (download / "fluid.csv").rename(download / "UPENNBIOMK10_01Jan2024.csv")
    write(CSF.replace("800", "810"), "UPENNBIOMK12_02Jan2024.csv")
    with pytest.raises(InputError, match="never pooled"):
        read_adni_folder(download)
    write(CSF.replace("800", "820"), "UPENNBIOMK_ROCHE_ELECSYS_01Jan2023.csv")
    assert read_adni_folder(download).table.loc[2001, "ABETA42"] == 820


def test_new_people_from_adni_come_from_every_phase(download, write):
    options = read_adnimerge_cohort(download).options_for(LAYERS)
    assert list(read_new_people(download, options, LAYERS).table.index) == [
        11,
        2001,
        4002,
        4003,
        6004,
    ]
    joined = read_new_people(
        download, read_adni_folder(download).options, ["PTAU", "ABETA42"]
    ).table
    assert list(joined["ABETA42"].dropna()) == [1700, 800, 500]


def test_adnis_missing_codes_hold_in_an_extract_too(write):
    columns = ["MMSE", "RAVLT_learning"]
    options = read_adnimerge_cohort(write(TEXT)).options_for(columns)
    extract = write("RID,MMSE,RAVLT_learning\n7001,-4,-4\n", "extract.csv")
    table = read_new_people(extract, options, columns).table
    np.testing.assert_equal(table.to_numpy(), [[np.nan, -4]])


def test_a_model_of_the_first_release_still_gets_adnis_codes(write):
    extract = write("RID,MMSE\n7001,-4\n", "extract.csv")
    assert read_new_people(extract, {"adni": "table"}, ["MMSE"]).table["MMSE"].isna().all()


def test_adni_2s_own_code_for_the_baseline(write):
    assert list(read_adnimerge(write(TEXT.replace("4003,bl", "4003,v03"))).index) == [
        2001,
        4002,
        4003,
    ]


def test_adnimerge_takes_the_users_settings(write):
    path = write(MERGED.assign(PTID="S_" + MERGED["RID"].astype(str)).to_csv(index=False))
    study = open_study(
        data=path.as_posix(), id_column="PTID", missing_codes={"MMSE": [22]}, nominal=["APOE4"]
    )
    assert np.isnan(study.table.loc["S_4002", "MMSE"])
    assert study.table["APOE4"].dtype == "category"
    assert "RID" not in study.cohort.attributes
    with pytest.raises(InputError, match="Did you mean 'MMSE'"):
        open_study(data=path.as_posix(), missing_codes={"MMSA": [22]})


def separate_tables():
    """Six people who came to screening, baseline and month 12, and one who was only screened."""
    people = [11, 2001, 4002, 4003, 6004, 10005]

    def table(visits, **values):
        dates = {"sc": "2011-12-01", "scmri": "2011-12-20", "bl": "2012-01-01", "m12": "2013-04-01"}
        rows = [(rid, visit, dates[visit]) for rid in people for visit in visits]
        values = {k: np.resize(v, len(rows)) for k, v in values.items()}
        return pd.DataFrame(rows, columns=["RID", "VISCODE2", "EXAMDATE"]).assign(**values)

    diagnoses = table(["bl", "m12"], DIAGNOSIS=[1, 1, 2, 3, 3, 3])
    screened = pd.DataFrame([(77, "sc", "2011-12-01", 2)], columns=diagnoses.columns)
    volumes = dict.fromkeys(["ST30SV", "ST37SV", "ST89SV", "ST96SV"], 9000)
    return {
        "DXSUM": pd.concat([diagnoses, screened], ignore_index=True),
        "PTDEMOG": table(["sc"], PTGENDER=[1, 2], PTEDUCAT=16, PTDOB="07/1941", PTDOBYY=1941),
        "APOERES": table(["sc"], GENOTYPE=["3/3", "3/4", "4/4"]).drop(columns="VISCODE2"),
        "MMSE": table(["sc", "m12"], MMSCORE=[29, -1, 26, 23]),
        "NEUROBAT": table(["bl"], **{f"AVTOT{n}": 8 - n for n in range(1, 6)}, AVDEL30MIN=4),
        "UCSFFSX7": table(["scmri"], ST29SV=3500, ST88SV=3600, **volumes),
        "UCSFFSX51": table(["scmri"], ST29SV=1, ST88SV=1)[:2],
        "UCBERKELEYFDG_8mm": table(
            ["bl", "bl"], ROINAME=["MetaROI", "Top50PonsVermis"], MEAN=[1.5, 1.2]
        ),
        "UCBERKELEY_AMY_6MM": table(["bl"], TRACER=["FBP"] * 5 + ["FBB"], SUMMARY_SUVR=1.1),
        "UCD_WMH": table(["scmri"], TOTAL_WMH=4.5, CEREBRUM_TCV=1200.5),
    }


@pytest.fixture(params=["CSV", "package", "unpacked"])
def without_adnimerge(request, tmp_path):
    data = tmp_path / "ADNIMERGE2" / "data"
    data.mkdir(parents=True)
    for name, table in separate_tables().items():
        if request.param == "CSV":
            table.to_csv(tmp_path / f"All_Subjects_{name}_28May2026.csv", index=False)
            continue
        labels = {
            "DIAGNOSIS": {1: "CN", 2: "MCI", 3: "Dementia"},
            "PTGENDER": {1: "Male", 2: "Female"},
        }
        table = table.assign(
            **{k: table[k].map(v).astype("category") for k, v in labels.items() if k in table}
        )
        text = dict.fromkeys(table.select_dtypes(exclude=["number", "category"]), object)
        rdata.write_rda(data / f"{name}.rda", {name: table.astype(text)})
    if request.param != "package":
        return tmp_path
    with tarfile.open(tmp_path / "ADNIMERGE2.tar.gz", "w:gz") as archive:
        archive.add(data, "ADNIMERGE2/data")
    return tmp_path / "ADNIMERGE2.tar.gz"


def test_the_cohort_is_rebuilt_from_separate_tables(without_adnimerge):
    study = open_study(data=str(without_adnimerge))
    table, person = study.table, study.table.loc[2001]
    assert list(table["ORIGPROT"]) == ["ADNI1", "ADNIGO", "ADNI2", "ADNI2", "ADNI3", "ADNI4"]
    assert list(table["DX_bl"][:3]) == ["CN", "MCI", "AD"] and list(table["APOE4"][:3]) == [0, 1, 2]
    assert person[["AGE", "PTGENDER", "MMSE", "Hippocampus", "Ventricles"]].tolist() == [
        70.5,
        "Female",
        26,
        7100,
        36000,
    ]
    ravlt = person.filter(like="RAVLT").tolist()
    assert ravlt == pytest.approx([25, -4, -1, -100 / 3]) and person["FDG"] == pytest.approx(1.25)
    assert table["AV45"].count() == 5 and not table.columns.str.contains("DOB").any()
    assert list(study.visits.loc[2001, "years"]) == pytest.approx([0, 456 / 365.25])
    assert list(study.visits.loc[2001, "DX"]) == ["MCI", "Dementia"]
    assert study.visits.loc[11, "MMSE"].isna().tolist() == [False, True]
    assert study.cohort.left_out == {"a person with no baseline visit": 1}
    assert "could not be rebuilt from it: WholeBrain, Entorhinal," in study.cohort.notes[-1]
    assert study.layers["biological"] == ["APOE4", "FDG", "AV45", "Ventricles", "Hippocampus"]
    assert (study.outcomes, study.event_label, study.alzheimer_markers) == (
        ["MMSE"],
        "Dementia",
        None,
    )
    assert len(study.changed(keep={"ORIGPROT": ["ADNIGO", "ADNI2"]}).table) == 3


def test_a_table_with_none_of_the_cohort_adds_empty_columns(download, write):
    write("RID,VISCODE2,ADNI_MEM,ADNI_EF\n9999,bl,-1,0.5\n", "scores.csv")
    cohort = open_cohort(download, columns=[])
    assert cohort.table["ADNI_MEM"].isna().all() and "memory_column" not in cohort.usual
