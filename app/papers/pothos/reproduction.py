"""Pothos & Chater's figures: the squares, the model's grouping, and maps of simulated ratings."""

from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd

from catlab.app.design.phases.pictures import salient_features
from catlab.app.design.phases.rate import POINTS
from catlab.app.papers.pothos.plots import draw_points
from catlab.app.papers.pothos.sessions import Ratings, SortingSession, Sorts
from catlab.app.papers.pothos.sorting import session_sections
from catlab.app.papers.pothos.wording import describe_code, spell_groups
from catlab.app.report.section import Figure, Section, Table, format_percent, label_simulated
from catlab.models.simplicity.code import Labels, describe
from catlab.models.simplicity.dissimilarity import from_features
from catlab.models.simplicity.observer import perceive, rate_distance, sort_items
from catlab.models.simplicity.search import simplest_grouping
from catlab.stimuli.family import Item
from catlab.stimuli.sheet import open_image
from catlab.stimuli.squares import Squares

TITLE = "Pothos & Chater: category learning without labels"
SOURCE = None

PEOPLE = 29
RIVALS = ("AAAABBBBCCC", "AAAABBBBAAA", "AAAAAAAACCC", "AAAABBBBBBB", "AADDBBBBCCC", "A" * 11)
SIMULATED = (
    f"The {PEOPLE} people here are simulated. Each weighs the two features in their own way, and "
    "sorts by joining near groups. In the paper, 11 of 29 real people made the predicted sort."
)


def reproduce(source: Path | None, seed: int) -> list[Section]:
    """Groups the eleven squares, and analyses simulated sorts and ratings of them."""
    rng = np.random.default_rng(seed)
    items = Squares().items(rng)
    sorting, rating = map(label_simulated, session_sections(_simulate(items, rng)))
    sorting = replace(sorting, prose=[SIMULATED, *sorting.prose])
    return [_squares_section(items), sorting, rating]


def _squares_section(items: list[Item]) -> Section:
    distances = from_features(salient_features(items))
    simplest = simplest_grouping(distances)
    frame = pd.DataFrame(
        {
            "groups": spell_groups(each.labels),
            "constraints": each.constraints,
            "errors": each.errors,
            "bits": each.bits,
            "code_length": each.percent / 100,
        }
        for each in (describe(distances, rival) for rival in RIVALS)
    ).sort_values("bits")
    table = Table("code-lengths", "Some groupings.", frame, {"code_length": format_percent})
    caption = "The squares' two features, with the simplest groups, and the squares (Figs. 1, 2)."
    figure = Figure("squares", caption, partial(_draw, items=items, labels=simplest.labels))
    prose = [f"The paper finds groups of 4, 4 and 3. {describe_code(simplest)}"]
    return Section("squares", "The eleven squares", prose, [table], [figure])


def _draw(figure: matplotlib.figure.Figure, items: list[Item], labels: Labels) -> None:
    halves = figure.add_gridspec(1, 2, width_ratios=(1, 1.2))
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    axes, family = left.subplots(), Squares()
    draw_points(axes, np.column_stack([*salient_features(items).values()]), labels, near=0)
    axes.set(xlabel="Size of square", ylabel="Size of dots", xlim=(0, 11), ylim=(0, 11), aspect=1)
    for number, item in enumerate(items, 1):
        axes = right.add_subplot(3, 4, number)
        axes.imshow(open_image(family, family.render(item)))
        axes.set_title(str(number), loc="center", size=8, pad=1)
        axes.set_axis_off()


def _simulate(items: list[Item], rng: np.random.Generator) -> SortingSession:
    """One way of seeing the squares underlies both a person's sort and their ratings."""
    features, names = salient_features(items), [item.id for item in items]
    seen = {f"simulated-{number + 1:02}": perceive(features, rng) for number in range(PEOPLE)}
    sorts = {person: sort_items(distances, rng) for person, distances in seen.items()}
    ratings = pd.DataFrame(
        [
            (person, *pair, rate_distance(distances[pair], POINTS, rng))
            for person, distances in seen.items()
            for pair in permutations(range(len(items)), 2)
        ],
        columns=["participant", "first", "second", "rating"],
    )
    return SortingSession(Sorts(names, None, features, sorts), Ratings(names, ratings))
