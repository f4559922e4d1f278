"""Estimated alignment over the run, by learner group."""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from catlab.app.data.cohorts import Cohort
from catlab.app.data.dataset import Dataset
from catlab.app.data.scores import Floats
from catlab.app.papers.broker.criteria import GROUPS, learner_groups
from catlab.app.report.drawing import legend_below, mean_and_error
from catlab.app.report.plotting import BLACK, GREEN, GREY, PURPLE
from catlab.app.report.section import Figure, Section, Table

LINES = {
    "conformant": (GREEN, "-"),
    "non-conformant": (PURPLE, "--"),
    "other": (GREY, ":"),
    "everyone": (BLACK, "-"),
}
EXPLANATION = (
    "Alignment is the models' estimate of how far a person attends to the subtle features, from 0 "
    "to 1; a guesser counts as 0. It is estimated in hindsight from the same responses that decide "
    "the learner groups, so it describes those groups and does not test them. In these models only "
    "feedback moves it."
)


def alignment_section(dataset: Dataset, cohort: Cohort) -> Section | None:
    fits = dataset.fits_of(cohort.scores.people)
    paths = {who: fit.alignment for who, fit in fits.items() if fit.alignment is not None}
    if not paths:
        return None
    by_trial = np.full((len(paths), max(map(len, paths.values()))), np.nan)
    for row, path in zip(by_trial, paths.values(), strict=True):
        row[: len(path)] = path
    groups = learner_groups(cohort, *dataset.settings.criteria[0])
    group_of = pd.Series(groups, cohort.scores.people)[list(paths)].to_numpy()
    parts = {group: by_trial[group_of == group] for group in GROUPS if group in group_of}
    parts = parts or {"everyone": by_trial}
    figure = Figure(
        cohort.name("alignment"),
        "Mean alignment by trial. Bands are one standard error over people.",
        partial(_draw, parts),
        width_in=7.5,
    )
    means = {group: mean_and_error(values)[0] for group, values in parts.items()}
    frame = pd.DataFrame({"trial": np.arange(by_trial.shape[1]) + 1, **means})
    table = Table(figure.name, "Mean alignment by trial.", frame, folded=True)
    return Section(figure.name, cohort.title("Alignment"), [EXPLANATION], [table], [figure])


def _draw(parts: dict[str, Floats], figure: matplotlib.figure.Figure) -> None:
    axes = figure.subplots()
    for group, values in parts.items():
        (mean, error), (colour, dashes) = mean_and_error(values), LINES[group]
        trials = np.arange(len(mean)) + 1
        axes.plot(trials, mean, dashes, color=colour, label=f"{group} (n = {len(values)})")
        axes.fill_between(trials, mean - error, mean + error, color=colour, alpha=0.18, linewidth=0)
    axes.set(xlabel="Trial", ylabel="Alignment", ylim=(0, 1.01), xlim=(0, None))
    legend_below(figure)
