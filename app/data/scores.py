"""Trials counted by person, block and item type. Counts, so that thresholds compare exactly."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from catlab.app.errors import InputError

UNINDICATIVE, INDICATIVE = 0, 1
ITEM_TYPES = ("unindicative", "indicative")
PAPER_BLOCK_TRIALS = 16
MAX_PERSON_BLOCKS = 10_000_000

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Scores:
    people: list[str]
    blocks: Counts  # their numbers, in order
    categories: int
    correct: Counts  # by person, block and item type
    shown: Counts  # likewise; only trials that have a true category
    answered: Counts  # by person and block
    taught: Counts  # likewise: trials with feedback
    remapped: Mask  # by person: whether their keys were exchanged

    @property
    def chance(self) -> float:
        return 1 / self.categories

    @property
    def has_item_types(self) -> bool:
        return bool(self.shown.any(axis=(0, 1)).all())

    def accuracy(self) -> Floats:
        """By person, block and item type; NaN where there was no such trial."""
        return share(self.correct, self.shown)

    def overall_accuracy(self) -> Floats:
        return share(self.correct.sum(axis=2), self.shown.sum(axis=2))


def share(part: Counts, whole: Counts) -> Floats:
    return np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)


def blocks_of(rows: pd.DataFrame) -> pd.Series:
    if "block" in rows:
        return rows["block"]
    return rows.groupby("participant").cumcount() // PAPER_BLOCK_TRIALS + 1


def score(rows: pd.DataFrame) -> Scores:
    """Missing and invalid responses count as incorrect."""
    person, people = pd.factorize(rows["participant"])
    block, blocks = pd.factorize(blocks_of(rows), sort=True)
    shape = (len(people), len(blocks), 2)
    if len(people) * len(blocks) > MAX_PERSON_BLOCKS:
        raise InputError(f"There are {len(blocks):,} different blocks. Number each run's from 1.")
    labels = sorted({*rows["category"].dropna().unique(), *rows["response"].dropna().unique()})
    category, response = (
        pd.Index(labels).get_indexer(rows[column]) for column in ("category", "response")
    )
    indicative = np.zeros(len(rows), dtype=bool)
    if "indicative" in rows:
        indicative = rows["indicative"].to_numpy(dtype=bool, na_value=False)
    place = np.ravel_multi_index((person, block, indicative), shape)

    def count(trials: Mask) -> Counts:
        return np.bincount(place[trials], minlength=np.prod(shape)).reshape(shape)

    taught = count(rows["feedback"].notna().to_numpy()).sum(axis=2)
    judged = (category >= 0) & (response >= 0)
    free = judged & ~indicative & ~taught.any(axis=1)[person]
    mappings = _best_mappings(person[free], response[free], category[free], shape[0], len(labels))
    right = judged.copy()
    right[judged] = mappings[person[judged], response[judged]] == category[judged]
    return Scores(
        people=list(people),
        blocks=blocks.to_numpy(dtype=np.int64),
        categories=len(labels),
        correct=count(right),
        shown=count(category >= 0),
        answered=count(response >= 0).sum(axis=2),
        taught=taught,
        remapped=(mappings != np.arange(len(labels))).any(axis=1),
    )


def _best_mappings(
    person: Counts, response: Counts, category: Counts, people: int, labels: int
) -> Counts:
    """For each person, the category that each response stands for: the one-to-one mapping that
    gets most of these trials right. A tie leaves the keys as they are."""
    mappings = np.tile(np.arange(labels), (people, 1))
    for trials in pd.Series(person).groupby(person).indices.values():
        matches = np.eye(labels) / (labels + 1)
        np.add.at(matches, (response[trials], category[trials]), 1)
        mappings[person[trials][0]] = linear_sum_assignment(matches, maximize=True)[1]
    return mappings
