"""The paper's permutation tests, and the shares of its Fig. 6."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from catlab.app.data.cohorts import Cohort
from catlab.app.data.scores import Counts, Floats
from catlab.app.design.analysis import Analysis
from catlab.app.papers.broker.criteria import INDICATIVE, UNINDICATIVE, accuracy_in, changes
from catlab.app.papers.broker.permutation import Alternative, sign_flip_test
from catlab.models.scoring import ITEM_TYPES, Mask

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


def tested_blocks(cohort: Cohort, settings: Analysis) -> Counts:
    """Gives the block in which each person is compared with chance."""
    if cohort.schedule.regime == "semi-supervised":
        return cohort.schedule.last_taught
    supervised = cohort.schedule.regime == "supervised"
    block = min(settings.fast_blocks, len(cohort.scores.blocks)) - 1 if supervised else 0
    return np.full(len(cohort.scores.people), block)


def chance_tests(cohort: Cohort, members: Members, settings: Analysis) -> pd.DataFrame:
    """Tests each group's accuracy on each type of item against chance."""
    accuracy = accuracy_in(cohort, tested_blocks(cohort, settings))
    rows = [
        {**row, "accuracy": values.mean(), **_tested(values - cohort.scores.chance, alternative)}
        for row, values, alternative in _samples(accuracy, members)
    ]
    return pd.DataFrame(rows)


def fast_learners_gap(cohort: Cohort, fast: Mask, settings: Analysis) -> tuple[float, float] | None:
    """Gives how much better fast learners do on unindicative items, and its one-sided p."""
    accuracy = accuracy_in(cohort, tested_blocks(cohort, settings))[fast]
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
