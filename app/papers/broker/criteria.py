"""Learner groups, from Bröker, Love & Dayan (2022), section 2.2."""

import numpy as np
from numpy.typing import NDArray

from catlab.app.data.cohorts import NEVER, Cohort
from catlab.app.data.scores import Counts, Floats
from catlab.app.design.analysis import Analysis
from catlab.models.scoring import Mask

UNINDICATIVE, INDICATIVE = 0, 1  # their places in ITEM_TYPES
GROUPS = ("conformant", "non-conformant", "other")
SPEEDS = ("fast", "slow")
Labels = NDArray[np.str_]


def final_counts(cohort: Cohort) -> tuple[Counts, Counts]:
    """Counts the correct and the shown trials of the final blocks, by person and item type. Someone
    who lacks one of those blocks has none."""
    scores, final = cohort.scores, cohort.schedule.final
    whole = scores.shown[:, final].sum(axis=2).min(axis=1, keepdims=True) > 0
    return scores.correct[:, final].sum(axis=1) * whole, scores.shown[:, final].sum(axis=1) * whole


def learner_groups(cohort: Cohort, above_percent: int, below_percent: int) -> Labels:
    """Gives each person's group; empty if they lack final blocks, or one type of item in them."""
    correct, shown = final_counts(cohort)
    above, below = 100 * correct > above_percent * shown, 100 * correct < below_percent * shown
    return np.select(
        [~shown.all(axis=1), above.all(axis=1), above[:, UNINDICATIVE] & below[:, INDICATIVE]],
        ["", *GROUPS[:2]],
        GROUPS[2],
    )


def reached_criterion(cohort: Cohort, settings: Analysis) -> Mask:
    """Says, by person and block, whether both item types equalled or passed the criterion."""
    correct, shown = cohort.scores.correct, cohort.scores.shown
    return ((100 * correct >= settings.above_percent * shown) & (shown > 0)).min(axis=2)


def learner_speeds(cohort: Cohort, groups: Labels, settings: Analysis) -> Labels:
    """Calls conformant learners who had feedback to the end fast or slow, and others nothing."""
    fast = reached_criterion(cohort, settings)[:, : settings.fast_blocks].any(axis=1)
    judged = (groups == "conformant") & (cohort.schedule.regime == "supervised")
    return np.where(judged, np.where(fast, *SPEEDS), "")


def accuracy_in(cohort: Cohort, blocks: Counts) -> Floats:
    """Gives each person's accuracy, by item type, in a block of their own."""
    accuracy = cohort.scores.accuracy()[np.arange(len(blocks)), blocks]
    return np.where((blocks == NEVER)[:, None], np.nan, accuracy)


def changes(cohort: Cohort) -> Floats:
    """Gives the change, by person and item type, from the last block with feedback to its match."""
    schedule = cohort.schedule
    return accuracy_in(cohort, schedule.matching) - accuracy_in(cohort, schedule.last_taught)
