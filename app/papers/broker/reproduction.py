"""Fig. 3 of Bröker, Love & Dayan (2022): what self-training learners are predicted to do."""

from functools import partial
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd

from catlab.app.data.scores import Counts
from catlab.app.design import load_study
from catlab.app.fitting.schedules import schedules_of
from catlab.app.progress import show_progress
from catlab.app.report.drawing import frame_accuracy, legend_below, panels, style_of
from catlab.app.report.section import Figure, Section, Table, format_percent
from catlab.models.curves import PANELS, Curves, predicted_curves
from catlab.models.scoring import ITEM_TYPES

TITLE = "Bröker, Love & Dayan: when unsupervised training helps or hurts"
SOURCE = None

MODELS = ("delta", "prototype")
PEOPLE_A_LIST = 250


def reproduce(source: Path | None, seed: int) -> list[Section]:
    """Simulates Fig. 3 from each model, on the built-in lists."""
    plans = [schedule.plan for schedule in schedules_of(load_study("supervised"))]
    rng = np.random.default_rng(seed)
    return [
        _section(model, predicted_curves(model, plans, PEOPLE_A_LIST, rng), len(plans))
        for model in show_progress(MODELS, "Simulating models", len(MODELS))
    ]


def _section(model: str, curves: dict[str, Curves], lists: int) -> Section:
    prose = [
        f"Each curve is the mean of {PEOPLE_A_LIST * lists:,} simulated learners on the built-in "
        "lists. The paper describes its models in words, so the equations and parameters are "
        "catlab's, and only the shapes of the curves can be compared."
    ]
    figure = Figure(
        f"figure-3-{model}",
        f"The paper's Fig. 3, from the {model} model. Shaded blocks have feedback.",
        partial(_draw, curves),
        width_in=7.5,
        height_in=5.2,
        simulated=True,
    )
    values = pd.concat(
        pd.DataFrame({"panel": panel, "block": _blocks(own), **own._asdict()})
        for panel, own in curves.items()
    )
    formats = dict.fromkeys(ITEM_TYPES, format_percent)
    tables = [
        Table(f"predictions-{model}", "The paper's predictions, checked.", predictions(curves)),
        Table(f"figure-3-{model}", "Simulated accuracy by block.", values, formats, folded=True),
    ]
    return Section(model, f"The {model} model", prose, tables, [figure])


def predictions(curves: dict[str, Curves]) -> pd.DataFrame:
    """Checks the predictions of the figure's caption. Blocks 3 and 9 have the same make-up."""
    alone, fast, slow, fast_semi, slow_semi = (curves[panel].indicative for panel in PANELS)
    checks = {
        "Unindicative items end above chance in every panel": all(
            own.unindicative[-1] > 0.5 for own in curves.values()
        ),
        "Without feedback, indicative items end below chance": alone[-1] < 0.5,
        "With feedback, fast learners are above chance on them by block 3": fast[2] > 0.5,
        "With feedback, slow learners dip below chance and then recover": (
            slow[1:].min() < min(0.5, slow[0]) and slow[-1] > 0.5
        ),
        "Once feedback stops, fast learners improve on them": fast_semi[8] > fast_semi[2],
        "Once feedback stops, slow learners worsen on them": slow_semi[8] < slow_semi[2],
    }
    return pd.DataFrame({"prediction": list(checks), "holds": list(map(bool, checks.values()))})


def _blocks(curves: Curves) -> Counts:
    return np.arange(1, len(curves.indicative) + 1)


def _draw(curves: dict[str, Curves], figure: matplotlib.figure.Figure) -> None:
    for axes, letter, panel in zip(panels(figure, len(PANELS)), "abcde", PANELS, strict=True):
        blocks, (_, taught_blocks) = _blocks(curves[panel]), PANELS[panel]
        taught = blocks <= (len(blocks) if taught_blocks is None else taught_blocks)
        frame_accuracy(axes, blocks, taught.astype(float), chance=0.5)
        axes.set_title(f"({letter}) {panel.capitalize()}")
        for items in ITEM_TYPES:
            accuracy = getattr(curves[panel], items)
            axes.plot(blocks, accuracy, label=f"{items} items", clip_on=False, **style_of(items))
    legend_below(figure)
