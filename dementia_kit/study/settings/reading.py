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
    sheet: str | None = setting("The sheet of a workbook.", '"Baseline"')
    missing_codes: dict[str, list[str | float]] | None = setting(
        'Values that mean unknown, by column. "*" is every column.', '{"MMSE": [88, 99]}'
    )
    nominal: list[str] | None = setting("Columns whose numbers are only labels.", '["Race"]')
    decimal: str | None = setting("The decimal mark, if the file leaves it in doubt.", '","')
