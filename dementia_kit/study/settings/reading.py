"""The settings that go to the reader."""

from dementia_kit.study.settings.declaring import Section, setting


class Reading(Section):
    """Reading the file"""

    id_column: str | None = setting("The column that identifies people.", '"Study number"')
    time_column: str | None = setting(
        "When each visit was, if people have several: dates, ages, days or months.", '"Visit date"'
    )
    time_unit: str | None = setting(
        "years, months, weeks or days, if that column's name does not say.", "months"
    )
    date_order: str | None = setting("dmy or mdy, if dates leave it in doubt.", "dmy")
    keep: dict[str, str | list[str]] | None = setting(
        "The people to analyse, by their values at baseline.", '{"Site": Berlin, "Age": ">= 65"}'
    )
    keep_visits: dict[str, str | list[str]] | None = setting(
        "The visits to use, likewise.", '{"Visit date": known}'
    )
    missing_codes: dict[str, list[str | float]] | None = setting(
        'Values that mean unknown, by column. "*" is every column.', '{"MMSE": [88, 99]}'
    )
    real_values: dict[str, list[str | float]] | None = setting(
        "Values that only look like such codes.", '{"pTau": [99]}'
    )
    nominal: list[str] | None = setting("Columns whose numbers are only labels.", '["Race"]')
    ordered: dict[str, list[str]] | None = setting(
        "Labels that have an order, from least to most.", '{"Atrophy": [slight, clear, marked]}'
    )
    numeric: list[str] | None = setting(
        "Measurements that were mistaken for labels or identifiers.", '["MMSE"]'
    )
    sheet: str | None = setting("The sheet of a workbook.", '"Baseline"')
    header_row: int | None = setting("The row of column names, if it is in doubt.", "3")
    encoding: str | None = setting("The encoding of text, if letters come out wrong.", "cp1250")
    decimal: str | None = setting("The decimal mark, if the file leaves it in doubt.", '","')
    baseline_event: str | list[str] | None = setting(
        "REDCap's baseline event, or one for each arm, if their names do not say.", '"visit_1"'
    )
    waves: dict[str, float] | None = setting(
        "With a column for each wave: the pattern of its names, and its time in years.",
        '{"*_bl": 0, "*_fu": 1.5}',
    )
    score_column: str | None = setting(
        "With a row for each score: the column that names the score.", '"Test"'
    )
    value_column: str | None = setting("And the column that holds its value.", '"Result"')
    join: list[str | dict[str, str]] | None = setting(
        "More files about the same people, each with any reading settings of its own.",
        '["csf.csv", {file: "mri.xlsx", time_column: "Scan date"}]',
        holds="files",
    )
    window_days: float = setting("How far from a visit a joined row may lie.", "90", default=180.0)
