"""Everyone's learning curve, in any design."""

from functools import partial

import matplotlib.figure
import pandas as pd

from catlab.app.data.cohorts import Cohort, cohorts_of, has_accuracy
from catlab.app.data.dataset import Dataset
from catlab.app.report.drawing import (
    accuracy_by_items,
    draw_curve,
    frame_cohort,
    legend_below,
    mean_and_error,
    panels,
    shortened,
)
from catlab.app.report.section import Figure, Section, Table, format_percent
from catlab.app.wording import people

applies = has_accuracy


def sections(dataset: Dataset) -> list[Section]:
    cohorts = cohorts_of(dataset)
    prose = ["Missing and invalid responses count as incorrect."]
    if len(cohorts) > 1:
        prose.append(
            "Conditions are analysed apart, and so are versions of a study that differ in their "
            "stimuli, phases or timing."
        )
    if any(cohort.schedule.ragged for cohort in cohorts):
        prose.append("Runs differ in length, so each block's mean is of the people still playing.")
    if free := sum(int((~cohort.scores.taught.any(axis=1)).sum()) for cohort in cohorts):
        prose.append(
            f"{people(free)} had no feedback, and so chose which key meant what. Their keys are "
            "mapped to the categories so as to maximise accuracy on items that are not indicative, "
            f"which exchanged the keys of {sum(c.scores.remapped.sum() for c in cohorts):,}. "
            "That alone lifts a guesser a little above chance on those items."
        )
    figure = Figure(
        "learning-curves",
        "Mean accuracy of everyone analysed. Bands are one standard error, shaded blocks had "
        "feedback, and the dotted line is chance.",
        partial(_draw, cohorts),
        width_in=7.5,
        height_in=0.7 + 2.5 * -(-len(cohorts) // 3),
    )
    frame = pd.concat(map(_by_block, cohorts), ignore_index=True)
    formats = {name: format_percent for name in frame.columns if name.endswith(("items", "error"))}
    table = Table("learning-curves", "Mean accuracy by block.", frame, formats, folded=True)
    return [Section("curves", "Learning curves", prose, [table], [figure])]


def _by_block(cohort: Cohort) -> pd.DataFrame:
    columns = {"cohort": cohort.label} if cohort.label else {}
    frame = pd.DataFrame({**columns, "block": cohort.scores.blocks})
    frame["people"] = cohort.scores.shown.any(axis=2).sum(axis=0)
    for items, accuracy in accuracy_by_items(cohort).items():
        frame[f"{items}_items"], frame[f"{items}_standard_error"] = mean_and_error(accuracy)
    return frame


def _draw(cohorts: list[Cohort], figure: matplotlib.figure.Figure) -> None:
    for axes, cohort in zip(panels(figure, len(cohorts)), cohorts, strict=True):
        frame_cohort(axes, cohort)
        axes.set_title(f"{shortened(cohort.label) or 'Everyone'} (n = {len(cohort.scores.people)})")
        for items, accuracy in accuracy_by_items(cohort).items():
            draw_curve(axes, cohort.scores.blocks, accuracy, items)
    legend_below(figure)
