"""Accuracy through the rounds of the reveal task, for people and for models alike."""

import matplotlib.figure
import pandas as pd
from matplotlib.axes import Axes

from catlab.app.report.drawing import draw_band, legend_below, percent_by_count, shortened, style_of
from catlab.app.report.plotting import GREY

CURVE_KEYS = ["source", "condition", "round", "step"]
ROW_HEIGHT_IN = 2.0


def mean_curves(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Averages rows of CURVE_KEYS and `accuracy`, one for each person or list and trial."""
    grouped = accuracy.groupby(CURVE_KEYS, sort=False)["accuracy"]
    return grouped.agg(accuracy="mean", standard_error="sem").reset_index()


def draw_rounds(curves: pd.DataFrame, chance: float, figure: matplotlib.figure.Figure) -> None:
    """Draws accuracy by trial: a row of panels for each source, and a column for each round."""
    sources, rounds = curves["source"].unique(), sorted(curves["round"].unique())
    conditions = sorted(curves["condition"].unique())
    grid = figure.subplots(len(sources), len(rounds), sharex=True, sharey=True, squeeze=False)
    for source, row in zip(sources, grid, strict=True):
        row[0].set_ylabel(f"{source}\nAccuracy")
        for number, axes in zip(rounds, row, strict=True):
            shown = curves[(curves["source"] == source) & (curves["round"] == number)]
            for index, condition in enumerate(conditions):
                _draw_curve(axes, shown[shown["condition"] == condition], condition, index)
            axes.axhline(chance, color=GREY, linewidth=0.7, linestyle=":")
            axes.set_ylim(0, 1.02)
            percent_by_count(axes, 5)
    for number, top, bottom in zip(rounds, grid[0], grid[-1], strict=True):
        top.set_title(f"Round {number}")
        bottom.set_xlabel("Trial")
    legend_below(figure)


def _draw_curve(axes: Axes, curve: pd.DataFrame, condition: str, index: int) -> None:
    step, mean, error = (curve[name] for name in ("step", "accuracy", "standard_error"))
    # Dashes let a curve show through one that lies on top of it.
    look = {"linestyle": (0, (3, 2)), "markerfacecolor": "none"} if index % 2 else {}
    draw_band(axes, step, mean, error, label=shortened(condition), **style_of(index), **look)
