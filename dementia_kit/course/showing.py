"""A lesson's figure or table, shown as a report would show it."""

import pandas as pd
from matplotlib.figure import Figure

from dementia_kit.report.report import Report


def show(result: Figure | pd.DataFrame | pd.Series, caption: str, *, simulated: bool) -> None:
    """The caption's first sentence is its title. Fractions are shown to two decimals."""
    title, _, rest = f"{caption} ".partition(". ")
    if isinstance(result, Figure):
        Report().figure(result, title, rest, alt=caption, simulated=simulated)
        return
    table = pd.DataFrame(result)
    formats = {name: "{:z,.2f}" for name, v in table.select_dtypes(float).items() if (v % 1).any()}
    Report().table(table, title, rest, formats=formats, simulated=simulated)
