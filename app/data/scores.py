"""Trials counted by person, block and kind of item. Counts, so that thresholds compare exactly."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catlab.app.errors import InputError
from catlab.models.scoring import ALL_ITEMS, ITEM_TYPES, TYPE_FACTOR, Mask, remap_keys
from catlab.models.trials import COLUMNS, DEFAULT_BLOCK_TRIALS, LAPSES

SCORED_COLUMNS = ("participant", *COLUMNS)
MAX_COUNTS = 20_000_000

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Scores:
    people: list[str]
    blocks: Counts  # their numbers, in order
    levels: tuple[str, ...]  # of the item factor by which the trials are split
    categories: int
    correct: Counts  # by person, block and level
    shown: Counts  # likewise; only trials that have a true category
    answered: Counts  # likewise
    taught: Counts  # by person and block: trials with feedback of either kind
    remapped: Mask  # by person: whether their keys were exchanged

    @property
    def chance(self) -> float:
        return 1 / self.categories

    @property
    def is_split(self) -> bool:
        """Whether the trials fall into levels: not if only one type of item was shown."""
        return self.levels != ITEM_TYPES or bool(self.shown.any(axis=(0, 1)).all())

    def accuracy(self) -> Floats:
        """Gives accuracy by person, block and level; NaN where there was no such trial."""
        return proportion(self.correct, self.shown)

    def accuracy_by_level(self) -> dict[str, Floats]:
        """Gives accuracy by person and block, for each level if they are split."""
        if not self.is_split:
            return {ALL_ITEMS: proportion(self.correct.sum(axis=2), self.shown.sum(axis=2))}
        return dict(zip(self.levels, np.moveaxis(self.accuracy(), 2, 0), strict=True))


def proportion(part: Counts, whole: Counts) -> Floats:
    """Divides counts, with NaN where the whole is 0."""
    return np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)


def score(rows: pd.DataFrame, factor: str = TYPE_FACTOR) -> Scores:
    """Counts a trial table's right answers, split by an item factor, which may be any column.

    Missing and invalid responses are incorrect. Keys are mapped alike whatever the factor.
    """
    person, people = pd.factorize(rows["participant"])
    block, blocks = pd.factorize(_blocks(rows), sort=True)
    level, levels = _levels(rows, factor)
    shape = (len(people), len(blocks), len(levels))
    if np.prod(shape) > MAX_COUNTS:
        raise InputError(f"There are {len(blocks):,} different blocks. Number each run's from 1.")
    place = np.ravel_multi_index((person, block, level), shape)

    def count(trials: Mask) -> Counts:
        return np.bincount(place[trials], minlength=np.prod(shape)).reshape(shape)

    lapsed = rows.filter(["outcome"]).isin(LAPSES).any(axis=1).to_numpy()
    has_feedback = rows.filter(["feedback", "ruled_out"]).notna().any(axis=1).to_numpy()
    taught = count(has_feedback & ~lapsed).sum(axis=2)
    given = (rows["category"], rows["response"].mask(lapsed))
    labels = sorted({label for column in given for label in column.dropna().unique()})
    category, response = (pd.Index(labels).get_indexer(column) for column in given)
    judged = (category >= 0) & (response >= 0)
    keys = np.tile(np.arange(len(labels)), (len(people), 1))
    item_type, _ = _levels(rows, TYPE_FACTOR)
    deciding = np.flatnonzero(judged & ~taught.any(axis=1)[person] & (item_type == 0))
    for _, own in pd.Series(deciding).groupby(person[deciding]):
        counts = np.zeros((len(labels), len(labels)))
        np.add.at(counts, (response[own], category[own]), 1)
        keys[person[own.iloc[0]]] = remap_keys(counts, labels)
    right = judged.copy()
    right[judged] = keys[person[judged], category[judged]] == response[judged]
    return Scores(
        people=list(people),
        blocks=blocks.to_numpy(dtype=np.int64),
        levels=levels,
        categories=len(labels),
        correct=count(right),
        shown=count(category >= 0),
        answered=count(response >= 0),
        taught=taught,
        remapped=(keys != np.arange(len(labels))).any(axis=1),
    )


def _blocks(rows: pd.DataFrame) -> pd.Series:
    """Where numbers start again, as in a test phase, blocks are counted in the order played."""
    if "block" not in rows:
        return rows.groupby("participant").cumcount() // DEFAULT_BLOCK_TRIALS + 1
    steps = rows["block"].astype(float).groupby(rows["participant"]).diff()
    return (steps != 0).groupby(rows["participant"]).cumsum() if steps.min() < 0 else rows["block"]


def _levels(rows: pd.DataFrame, factor: str) -> tuple[NDArray[np.integer], tuple[str, ...]]:
    """Each row's level, and the levels' names."""
    if factor == TYPE_FACTOR:
        marked = rows[factor] if factor in rows else pd.Series(False, rows.index)
        return marked.to_numpy(dtype=bool, na_value=False).astype(np.intp), ITEM_TYPES
    column = rows[factor].astype("category").cat
    names = [*column.categories, *([""] if rows[factor].hasnans else [])]
    level = column.codes.to_numpy(np.intp) % len(names)  # the code of an empty cell is -1
    return level, tuple(f"{factor} {str(name) or 'empty'}" for name in names)
