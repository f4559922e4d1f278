"""Marks that the figures of accuracy share."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from catlab.app.data.cohorts import Cohort
from catlab.app.data.scores import ITEM_TYPES, Counts, Floats
from catlab.app.report.plotting import BLUE, GREY, SHADE, VERMILION

STYLES: dict[str, dict[str, Any]] = {
    "unindicative": {"color": BLUE, "marker": "o"},
    "indicative": {"color": VERMILION, "marker": "s"},
    "all": {"color": BLUE, "marker": "o"},
}
MAX_MARKED_BLOCKS = 30


def accuracy_by_items(cohort: Cohort) -> dict[str, Floats]:
    """For each type of item, accuracy by person and block."""
    if not cohort.scores.has_item_types:
        return {"all": cohort.scores.overall_accuracy()}
    return dict(zip(ITEM_TYPES, np.moveaxis(cohort.scores.accuracy(), 2, 0), strict=True))


def mean_and_error(values: Floats) -> tuple[Floats, Floats]:
    """The mean over the people who have a value, and its standard error."""
    known = np.ma.masked_invalid(values)
    count = known.count(axis=0)
    error = known.std(axis=0, ddof=1) / np.sqrt(np.maximum(count, 1))
    return known.mean(axis=0).filled(np.nan), error.filled(np.nan)


def draw_curve(axes: Axes, blocks: Counts, accuracy: Floats, items: str) -> None:
    mean, error = mean_and_error(accuracy)
    colour, marker = STYLES[items]["color"], STYLES[items]["marker"]
    marker = marker if len(blocks) <= MAX_MARKED_BLOCKS else ""
    axes.plot(blocks, mean, color=colour, marker=marker, label=f"{items} items", clip_on=False)
    axes.fill_between(blocks, mean - error, mean + error, color=colour, alpha=0.18, linewidth=0)


def frame_accuracy(axes: Axes, blocks: Counts, taught_share: Floats, chance: float) -> None:
    """Axes of accuracy by block, shaded as deeply as the share of people who had feedback."""
    edges = np.append(blocks - 0.5, blocks[-1] + 0.5)
    starts = np.flatnonzero(np.diff(taught_share, prepend=np.nan))
    for start, stop in zip(starts, [*starts[1:], len(blocks)], strict=True):
        if taught_share[start]:
            axes.axvspan(
                edges[start], edges[stop], color=SHADE, alpha=taught_share[start], lw=0, zorder=0
            )
    axes.axhline(chance, color=GREY, linewidth=0.7, linestyle=":")
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1), xlabel="Block")
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def frame_cohort(axes: Axes, cohort: Cohort) -> None:
    scores = cohort.scores
    playing = np.maximum((scores.answered > 0).sum(axis=0), 1)
    frame_accuracy(axes, scores.blocks, (scores.taught > 0).sum(axis=0) / playing, scores.chance)


def panels(figure: Figure, count: int, columns: int = 3, ylabel: str = "Accuracy") -> list[Axes]:
    columns = min(count, columns)
    grid = figure.subplots(math.ceil(count / columns), columns, sharey=True, squeeze=False)
    for axes in grid[:, 0]:
        axes.set_ylabel(ylabel)
    for axes in grid.flat[count:]:
        axes.remove()
    return list(grid.flat[:count])


def legend_below(figure: Figure) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=4)


def shortened(label: str) -> str:
    """A user's label, cut to fit a panel. Control characters would make an SVG invalid."""
    printable = "".join(letter if letter.isprintable() else " " for letter in label)
    return textwrap.fill(printable, 26, max_lines=3, placeholder="…")
