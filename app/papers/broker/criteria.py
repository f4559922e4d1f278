"""Learner groups and their permutation tests, from Bröker, Love & Dayan (2022), section 2.2."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catlab.app.data.cohorts import NEVER, Cohort
from catlab.app.data.scores import Counts, Floats
from catlab.app.design.analysis import Analysis
from catlab.app.papers.broker.permutation import Alternative, sign_flip_test
from catlab.models.scoring import ITEM_TYPES, Mask

UNINDICATIVE, INDICATIVE = 0, 1  # their places in ITEM_TYPES
GROUPS = ("conformant", "non-conformant", "other")
SPEEDS = ("fast", "slow")
Labels = NDArray[np.str_]
Members = Mapping[str, Mask]

# What the paper predicts on unindicative and on indicative items.
PREDICTED: dict[str, tuple[Alternative, Alternative]] = {
    "conformant": ("greater", "greater"),
    "non-conformant": ("greater", "less"),
    "other": ("two-sided", "two-sided"),
    "fast": ("greater", "greater"),
    "slow": ("greater", "less"),
}
DIRECTIONS = {"improved": 1, "level": 0, "worsened": -1}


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


def _accuracy_in(cohort: Cohort, blocks: Counts) -> Floats:
    """Gives each person's accuracy, by item type, in a block of their own."""
    accuracy = cohort.scores.accuracy()[np.arange(len(blocks)), blocks]
    return np.where((blocks == NEVER)[:, None], np.nan, accuracy)


def changes(cohort: Cohort) -> Floats:
    """Gives the change, by person and item type, from the last block with feedback to its match."""
    schedule = cohort.schedule
    return _accuracy_in(cohort, schedule.matching) - _accuracy_in(cohort, schedule.last_taught)


def tested_blocks(cohort: Cohort, settings: Analysis) -> Counts:
    """Gives the block in which each person is compared with chance."""
    if cohort.schedule.regime == "semi-supervised":
        return cohort.schedule.last_taught
    supervised = cohort.schedule.regime == "supervised"
    block = min(settings.fast_blocks, len(cohort.scores.blocks)) - 1 if supervised else 0
    return np.full(len(cohort.scores.people), block)


def chance_tests(cohort: Cohort, members: Members, settings: Analysis) -> pd.DataFrame:
    """Tests each group's accuracy on each type of item against chance."""
    accuracy = _accuracy_in(cohort, tested_blocks(cohort, settings))
    rows = [
        {**row, "accuracy": values.mean(), **_tested(values - cohort.scores.chance, alternative)}
        for row, values, alternative in _samples(accuracy, members)
    ]
    return pd.DataFrame(rows)


def fast_learners_gap(cohort: Cohort, fast: Mask, settings: Analysis) -> tuple[float, float] | None:
    """Gives how much better fast learners do on unindicative items, and its one-sided p."""
    accuracy = _accuracy_in(cohort, tested_blocks(cohort, settings))[fast]
    gaps = _known(accuracy[:, UNINDICATIVE] - accuracy[:, INDICATIVE])
    return (gaps.mean(), sign_flip_test(gaps, "greater").p) if len(gaps) else None


def change_tests(cohort: Cohort, members: Members) -> pd.DataFrame:
    """Tests the direction of people's change, as the paper does, and in `p_of_mean` its size."""
    rows = [
        {
            **row,
            **{name: np.mean(np.sign(values) == sign) for name, sign in DIRECTIONS.items()},
            **_tested(np.sign(values), alternative),
            "mean_change": values.mean(),
            "p_of_mean": (of_mean := sign_flip_test(values, alternative)).p,
            "exact": of_mean.exact,
        }
        for row, values, alternative in _samples(changes(cohort), members)
    ]
    return pd.DataFrame(rows)


def _samples(
    by_item_type: Floats, members: Members
) -> Iterator[tuple[dict[str, Any], Floats, Alternative]]:
    for group, belongs in members.items():
        for index, items in enumerate(ITEM_TYPES):
            if len(values := _known(by_item_type[belongs, index])):
                row = {"group": group, "items": items, "people": len(values)}
                yield row, values, PREDICTED[group][index]


def _tested(differences: Floats, alternative: Alternative) -> dict[str, Any]:
    result = sign_flip_test(differences, alternative)
    return {"alternative": alternative, "p": result.p, "exact": result.exact}


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
