"""Draw valley.png, for the page on evidence: python docs/images/valley.py."""

from pathlib import Path

import numpy as np

from dementia_kit import new_figure
from dementia_kit.report.theme import BLUE, INK, LIGHT_GREY, MARK, SIMULATED

N_PEOPLE, N_MEMBERS = 1000, 200

random = np.random.default_rng(0)
continuum = np.sort(random.gamma(4, 1, N_PEOPLE))
others, members = random.gamma(6, 0.5, N_PEOPLE - N_MEMBERS), random.normal(9.5, 0.9, N_MEMBERS)
cohorts = {
    "No valley: the end of one slope": (continuum[:-N_MEMBERS], continuum[-N_MEMBERS:]),
    "A valley: a group that is set apart": (others, members),
}

figure, (slope, valley) = new_figure(2, width=5, height=4.8, sharex=True, sharey=True)
for axes, (title, groups) in zip((slope, valley), cohorts.items(), strict=True):
    bins, labels = np.arange(0, 13, 0.5), ["Everyone else", "The cluster"]
    axes.hist(groups, bins, stacked=True, color=[LIGHT_GREY, BLUE], label=labels, rwidth=0.92)
    axes.set(title=title, ylabel="People", xticks=[])
slope.legend()
arrow = {"arrowstyle": "->", "color": INK}
valley.annotate("Few people\nin between", (7, 12), (7, 75), ha="center", arrowprops=arrow)
valley.set_xlabel("From least like the cluster to most like it")
valley.text(1, 0.9, SIMULATED, transform=valley.transAxes, **MARK)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=110)
