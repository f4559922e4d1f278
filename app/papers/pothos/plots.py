"""The figures of sorts and ratings. Items are numbered from 1, as in the tables."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import fclusterdata

from catlab.app.papers.pothos.wording import number_ranges
from catlab.app.report.plotting import BLUE, GREY, MARKERS, PALETTE, VERMILION
from catlab.models.simplicity.code import Labels, Matrix, canonical, groups_of
from catlab.models.simplicity.scaling import ItemMap

MAX_TICKS = 20
MAX_NAMED_ITEMS = 40
SHARED_NAME_WITHIN = 0.32  # of the map's half-width


def draw_matrix(axes: Axes, matrix: Matrix, labels: Labels, label: str, colours: str) -> None:
    """Draws a matrix of pairs, with the items laid out group by group and each group boxed."""
    groups = groups_of(labels)
    order = np.concatenate(groups)
    shown = np.where(np.eye(len(order)), np.nan, matrix)[np.ix_(order, order)]
    axes.figure.colorbar(axes.imshow(shown, cmap=colours), ax=axes, label=label, shrink=0.85)
    ticks = np.arange(0, len(order), -(-len(order) // MAX_TICKS))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, map(str, order[ticks] + 1), size=7)
    axes.set(xlabel="Item", ylabel="Item")
    axes.spines[:].set_visible(False)
    edges = np.cumsum([0, *map(len, groups)]) - 0.5
    for low, high in pairwise(edges):
        corners = [low, high, high, low, low], [low, low, high, high, low]
        axes.plot(*corners, color=VERMILION, clip_on=False)


def draw_sorts(
    figure: Figure, together: Matrix, predicted: Labels, counts: Sequence[tuple[Labels, int]]
) -> None:
    """Draws how often items were put together, and the commonest sorts."""
    left, right = figure.subplots(1, 2)
    draw_matrix(left, 100 * together, predicted, "% of people", "cividis")
    left.set_title("Put in one group")
    is_predicted = np.array([sort == predicted for sort, _ in counts])
    ranks, people = np.arange(1, len(counts) + 1), np.array([count for _, count in counts])
    for chosen, colour, label in (
        (is_predicted, VERMILION, "Predicted"),
        (~is_predicted, BLUE, "Other"),
    ):
        if chosen.any():
            right.bar(ranks[chosen], people[chosen], color=colour, label=label)
    right.set(title="The commonest sorts", xlabel="Sort", ylabel="People")
    right.set_xticks(ranks)
    right.yaxis.set_major_locator(MaxNLocator(integer=True))
    right.legend()


def draw_ratings(figure: Figure, ratings: Matrix, labels: Labels) -> None:
    """Draws each pair's mean rating."""
    draw_matrix(figure.subplots(), ratings, labels, "Mean rating (1 is most alike)", "cividis_r")


def draw_points(axes: Axes, points: Matrix, labels: Labels, near: float) -> None:
    """Draws items by group. Points within `near` share one label, since a map may stack them."""
    for number, group in enumerate(groups_of(labels)):
        style = number % len(PALETTE)
        axes.plot(*points[group].T, MARKERS[style], color=PALETTE[style], ms=6, alpha=0.8)
    if len(points) <= MAX_NAMED_ITEMS:
        for pile in groups_of(canonical(fclusterdata(points, near, "distance"))):
            top = (points[pile, 0].mean(), points[pile, 1].max())
            axes.annotate(
                number_ranges(pile), top, (0, 6), textcoords="offset points", ha="center", size=8
            )


def draw_maps(figure: Figure, maps: Mapping[str, ItemMap], labels: Labels) -> None:
    """Draws non-metric maps side by side."""
    panels = figure.subplots(1, len(maps), squeeze=False)[0]
    for axes, (title, (points, stress)) in zip(panels, maps.items(), strict=True):
        centred = points - (points.max(axis=0) + points.min(axis=0)) / 2
        draw_points(axes, centred / np.abs(centred).max(), labels, SHARED_NAME_WITHIN)
        axes.set(title=title, xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), xticks=[], yticks=[], aspect=1)
        axes.set_xlabel(f"Stress {stress:.2f}", color=GREY)
        axes.spines[:].set_visible(True)
