"""Canini & Griffiths's simulations: the exclusive or by condition, and overlapping categories."""

from functools import partial
from itertools import product
from math import inf
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from catlab.app.design.phases.base import item_columns
from catlab.app.papers.canini.items import read_world
from catlab.app.papers.canini.transfer import ROW_HEIGHT_IN, draw_rounds, mean_curves
from catlab.app.progress import show_progress
from catlab.app.report.drawing import legend_below
from catlab.app.report.plotting import BLUE, VERMILION
from catlab.app.report.section import Figure, Section, Table, format_percent
from catlab.models.hdp import overlapping
from catlab.models.hdp.clusters import Doubles, Process
from catlab.models.hdp.transfer import (
    PARTICLES_FOR_MEANS,
    accuracy_ahead,
    choice_probabilities,
    densities_ahead,
)
from catlab.models.learners.hdp import ALPHAS, GAMMAS, SMOOTHINGS, TYPICAL
from catlab.models.trials import Trials, columns_of
from catlab.stimuli.figures import ROUNDS, Figures

TITLE = "Canini & Griffiths: transfer learning with the hierarchical Dirichlet process"
SOURCE = "a table with a row for each item and a column for each feature"

CONDITIONS = ("consistent", "inconsistent")
SHARED, UNSHARED = "With sharing", "Without sharing"
LISTS, BETA = 30, 6
ROUNDING = 1e-9
MEASURES = ["members", "gap", "ranking"]
SEQUENCES = 20  # as in the paper
ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
# The paper infers alpha, yet its result appears only when a category seldom takes a new cluster.
ALPHA_CHOICES = {f"{ALPHA} = 0.0001": (0.0001,), f"{ALPHA} inferred": overlapping.ALPHAS}


def reproduce(source: Path | None, seed: int) -> list[Section]:
    """Simulates the exclusive or, and overlapping categories from a table or a generated world."""
    rng = np.random.default_rng(seed)
    world = read_world(source) if source else overlapping.generate_world(rng)
    return [_xor_section(seed), _overlap_section(world, source, rng)]


def xor_lists(seed: int, count: int) -> dict[str, list[Trials]]:
    """Makes the study's kind of list, with only the four features that vary."""
    lists: dict[str, list[Trials]] = {name: [] for name in CONDITIONS}
    for condition in CONDITIONS:
        family = Figures.model_validate({"xor": condition, "sampled_lists": count})
        for rounds in family.lists(ROUNDS, 0, np.random.default_rng(seed)):
            rows = [
                {**item_columns(item), "feedback": item.category, "round": number}
                for number, block in enumerate(rounds)
                for item in block
            ]
            varying = {k: v for k, v in columns_of(rows).items() if len(set(v)) > 1}
            lists[condition].append(Trials.from_columns(varying))
    return lists


def xor_accuracy(process: Process, lists: list[Trials], seed: int) -> Doubles:
    """Gives the model's accuracy, as (lists, rounds, trials). Given one seed, conditions differ by
    no chance of the sampler's."""
    rng = np.random.default_rng(seed)
    densities = (densities_ahead(process, trials, PARTICLES_FOR_MEANS, rng) for trials in lists)
    choices = (choice_probabilities(each, BETA) for each in densities)
    return np.reshape(list(map(accuracy_ahead, lists, choices)), (len(lists), ROUNDS, -1))


def _xor_section(seed: int) -> Section:
    lists = xor_lists(seed, LISTS)
    grid = [Process(*each) for each in product(ALPHAS, (*GAMMAS, inf), SMOOTHINGS)]
    accuracy = {
        (process, condition): xor_accuracy(process, lists[condition], seed)
        for process in show_progress(grid, "Learning the exclusive or", len(grid))
        for condition in CONDITIONS
    }
    drawn = {SHARED: TYPICAL, UNSHARED: TYPICAL._replace(gamma=inf)}
    rows = [
        (source, condition, number + 1, step + 1, value)
        for (source, process), condition in product(drawn.items(), CONDITIONS)
        for (_, number, step), value in np.ndenumerate(accuracy[process, condition])
    ]
    curves = pd.DataFrame(rows, columns=["source", "condition", "round", "step", "accuracy"])
    frame = pd.DataFrame(grid).drop(columns="attention")
    last = [np.array([accuracy[p, name][:, -1].mean(axis=1) for p in grid]) for name in CONDITIONS]
    frame["consistent"], frame["inconsistent"] = (each.mean(axis=1) for each in last)
    frame["difference"] = frame["consistent"] - frame["inconsistent"]
    frame["standard_error"] = (last[0] - last[1]).std(axis=1, ddof=1) / LISTS**0.5
    shared, unshared = (frame.iloc[grid.index(process)] for process in drawn.values())
    clear = frame["difference"] > 2 * frame["standard_error"] + ROUNDING
    sharing = frame["gamma"] < inf
    prose = [
        f"With sharing, accuracy in round 3 is {shared['consistent']:.0%} when it is consistent "
        f"with rounds 1 and 2, and {shared['inconsistent']:.0%} when it is not. Without sharing "
        f"it is {unshared['consistent']:.0%} and {unshared['inconsistent']:.0%}.",
        f"The paper gives no parameters. Ours are {ALPHA} = {TYPICAL.alpha}, "
        f"\N{GREEK SMALL LETTER GAMMA} = {TYPICAL.gamma}, smoothing {TYPICAL.smoothing} and "
        f"β = {BETA}. The consistent condition leads by more than two standard errors under "
        f"{clear[sharing].sum()} of {sharing.sum()} settings with sharing, and "
        f"{clear[~sharing].sum()} of {(~sharing).sum()} without.",
    ]
    figure = Figure(
        "xor",
        f"The model's accuracy on unrevealed figures, over {LISTS} lists, with one standard error "
        "(Fig. 2b and c).",
        partial(draw_rounds, mean_curves(curves), 0.5),
        height_in=0.8 + 2 * ROW_HEIGHT_IN,
        simulated=True,
    )
    formats = dict.fromkeys(frame.columns[3:], "{:.1%}".format)
    table = Table("xor", "Accuracy in round 3, under every setting that is fitted.", frame, formats)
    return Section("xor", "The exclusive or, by condition", prose, [table], [figure])


def overlap_curves(
    world: overlapping.World, rng: np.random.Generator, sequences: int = SEQUENCES
) -> pd.DataFrame:
    """Teaches each model the same sequences, under the settings that suit it best."""
    seeds = rng.integers(2**32, size=sequences)
    cases = list(product(ALPHA_CHOICES, {SHARED: overlapping.GAMMAS, UNSHARED: (inf,)}.items()))
    frames = []
    for choice, (model, gammas) in show_progress(cases, "Learning many categories", len(cases)):
        process = overlapping.likeliest_process(world, ALPHA_CHOICES[choice], gammas, rng)
        runs = [overlapping.learn_world(process, world, np.random.default_rng(s)) for s in seeds]
        scores = overlapping.Scores(*np.mean(runs, axis=0))
        case = {"setting": choice, "model": model, "alpha": process.alpha, "gamma": process.gamma}
        shown = {"members_shown": 1 + np.arange(world.steps)}
        frames.append(pd.DataFrame(case | shown | scores._asdict()))
    frame = pd.concat(frames, ignore_index=True)
    return frame.assign(gap=frame["members"] - frame["non_members"])


def steps_led_by_sharing(curves: pd.DataFrame) -> pd.DataFrame:
    """Counts, for each setting and measure, the steps on which the model with sharing is ahead."""
    by_model = curves.set_index(["model", "setting", "members_shown"])[MEASURES]
    ahead = pd.DataFrame(by_model.xs(SHARED) > by_model.xs(UNSHARED))
    return ahead.groupby("setting", sort=False).sum()


def _overlap_section(
    world: overlapping.World, source: Path | None, rng: np.random.Generator
) -> Section:
    frame = overlap_curves(world, rng)
    items, categories = world.member.shape
    size = f"{items} items, {len(world.coding.features)} features and {categories} categories"
    prose = [
        f"{source.name} gives {size}: {', '.join(world.coding.categories)}."
        if source
        else f"The table is simulated, with {size}. Items are noisy copies of a few prototypes, "
        "and each category is two such kinds, which suits a model that shares clusters.",
        "The paper's measure is the gap in log likelihood between unseen members and non-members. "
        "Ranking is ours: how often such a member is judged likelier than a non-member to belong.",
        *(
            f"With {setting}, sharing gives unseen members the higher likelihood on "
            f"{led['members']} of {world.steps} steps, the wider gap on {led['gap']}, and the "
            f"better ranking on {led['ranking']}."
            for setting, led in steps_led_by_sharing(frame).iterrows()
        ),
    ]
    caption = f"Means over categories and {SEQUENCES} random sequences"
    draw = partial(_draw_overlap, frame)
    figure = Figure("overlap", f"{caption} (Fig. 1).", draw, 8.5, 5.4, simulated=True)
    table = Table(
        "overlap", f"{caption}.", frame, {"alpha": "{:g}".format, "ranking": format_percent}
    )
    return Section("overlap", "Many overlapping categories", prose, [table], [figure])


def _draw_overlap(frame: pd.DataFrame, figure: matplotlib.figure.Figure) -> None:
    grid = figure.subplots(len(ALPHA_CHOICES), len(MEASURES), sharex=True, sharey="col")
    for setting, row in zip(ALPHA_CHOICES, grid, strict=True):
        for model, colour, marker in ((SHARED, BLUE, "o"), (UNSHARED, VERMILION, "s")):
            own = frame[(frame["setting"] == setting) & (frame["model"] == model)]
            shown = own["members_shown"]
            for axes, measure in zip(row, MEASURES, strict=True):
                axes.plot(shown, own[measure], color=colour, marker=marker, label=model)
            label = f"{model}: non-members"
            row[0].plot(shown, own["non_members"], color=colour, linestyle="--", label=label)
        row[0].set_ylabel(f"{setting}\nLog likelihood")
        row[-1].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    titles = ("Unseen members and non-members", "The gap between them", "Pairs ranked rightly")
    for title, top, bottom in zip(titles, grid[0], grid[-1], strict=True):
        top.set_title(title)
        bottom.set_xlabel("Members shown of each category")
        bottom.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_below(figure)
