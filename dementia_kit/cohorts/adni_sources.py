"""Where each of ADNIMERGE's columns lies among ADNI's separate tables, and how it is computed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from dementia_kit.cohorts.adni_tables import AdniTable
from dementia_kit.cohorts.adnimerge import LAYER_COLUMNS

Formula = Callable[[pd.DataFrame], pd.Series]


@dataclass(frozen=True)
class Recipe:
    """One table, known by its name and `keys`, and the columns that come from it."""

    name: str
    keys: list[str]
    copied: Mapping[str, str] = field(default_factory=dict)  # new column: the table's own
    computed: Mapping[str, Formula] = field(default_factory=dict)  # from the `inputs`, as numbers
    inputs: tuple[str, ...] = ()
    only: Mapping[str, str] = field(default_factory=dict)  # the rows to use, by a column's pattern
    by_name: bool = True

    @property
    def table(self) -> AdniTable:
        others = [*self.copied.values(), *self.inputs, *DATES, *QUALITY]
        others += ["VISCODE", "VISCODE2", "COMMENT"]
        return AdniTable(self.name, ["RID", *self.keys], others, self.by_name)


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _sum(*names: str) -> Formula:
    return lambda table: table[list(names)].sum(axis=1, skipna=False)


def _forgetting(table: pd.DataFrame) -> pd.Series:
    return table["AVTOT5"] - table["AVDEL30MIN"]


DATES = ["EXAMDATE", "VISDATE", "SCANDATE"]
QUALITY = ["STATUS", "OVERALLQC"]  # a row is left out if one of these says bad or failed
_TRIALS = [f"AVTOT{trial}" for trial in range(1, 6)]
_REGIONS = {
    "Ventricles": ["ST30SV", "ST37SV", "ST89SV", "ST96SV"],
    "Hippocampus": ["ST29SV", "ST88SV"],
    "Entorhinal": ["ST24CV", "ST83CV"],
    "Fusiform": ["ST26CV", "ST85CV"],
    "MidTemp": ["ST40CV", "ST99CV"],
    "ICV": ["ST10CV"],
}

DIAGNOSIS = Recipe("DXSUM", ["DIAGNOSIS"], copied={"DX": "DIAGNOSIS"})
DEMOGRAPHICS = Recipe(
    "PTDEMOG", ["PTGENDER"], copied=_same("PTGENDER", "PTEDUCAT", "PTDOB", "PTDOBYY")
)
GENOTYPE = Recipe("APOERES", ["GENOTYPE"], copied=_same("GENOTYPE"))
FDG = Recipe("UCBERKELEYFDG_8mm", ["ROINAME", "MEAN"], inputs=("MEAN",))
WMH = Recipe(
    "UCD_WMH",
    ["VISCODE2", "TOTAL_WMH", "CEREBRUM_TCV"],
    by_name=False,
    copied=_same("TOTAL_WMH", "CEREBRUM_TCV"),
)
CSF = Recipe(
    "UPENNBIOMK_ROCHE_ELECSYS",
    ["VISCODE2", "ABETA42", "PTAU"],
    by_name=False,
    copied=_same("PTAU", "ABETA42", "ABETA40", "TAU"),
    computed={"ABETA_RATIO": lambda it: it["ABETA42"] / it["ABETA40"].where(it["ABETA40"] > 0)},
    inputs=("ABETA42", "ABETA40"),
)
COGNITION = Recipe(
    "UWNPSYCHSUM",
    ["VISCODE2", "ADNI_MEM", "ADNI_EF"],
    by_name=False,
    copied=_same("ADNI_MEM", "ADNI_EF"),
)
# FreeSurfer's versions give different volumes, so only the one with the most people is used.
VOLUMES = [
    Recipe(
        name,
        ["ST29SV"],
        computed={region: _sum(*parts) for region, parts in _REGIONS.items()},
        inputs=tuple(part for parts in _REGIONS.values() for part in parts),
    )
    for name in ("UCSFFSX51", "UCSFFSX7", "UCSFFSX6")
]
BESIDE_ADNIMERGE = [WMH, CSF, COGNITION]
IN_PLACE_OF_ADNIMERGE = [
    DIAGNOSIS,
    Recipe("CDR", ["CDRSB"], copied=_same("CDRSB")),
    Recipe("ADAS", ["TOTAL13"], copied={"ADAS13": "TOTAL13"}),
    Recipe("MMSE", ["MMSCORE"], copied={"MMSE": "MMSCORE"}),
    Recipe("FAQ", ["FAQTOTAL"], copied={"FAQ": "FAQTOTAL"}),
    Recipe("MOCA", ["MOCA"], copied=_same("MOCA")),
    Recipe(
        "NEUROBAT",
        ["AVTOT5"],
        computed={
            "RAVLT_immediate": _sum(*_TRIALS),
            "RAVLT_learning": lambda it: it["AVTOT5"] - it["AVTOT1"],
            "RAVLT_forgetting": _forgetting,
            "RAVLT_perc_forgetting": lambda it: (
                100 * _forgetting(it) / it["AVTOT5"].where(it["AVTOT5"] > 0)
            ),
        },
        inputs=(*_TRIALS, "AVDEL30MIN"),
    ),
    *(
        Recipe(
            form.upper(),
            [f"{form}Total"],
            copied=_same(*(name for name in LAYER_COLUMNS if name.startswith(form))),
        )
        for form in ("EcogPt", "EcogSP")
    ),
    FDG,
    Recipe(
        "UCBERKELEY_AMY_6MM",
        ["SUMMARY_SUVR", "TRACER"],
        copied={"AV45": "SUMMARY_SUVR"},
        only={"TRACER": "fbp|av45|florbetapir"},
    ),
    *VOLUMES,
    DEMOGRAPHICS,
    GENOTYPE,
]
