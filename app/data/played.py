"""A run's timed trials with its responses, scored without loading any model."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from catlab.app.design.phases.base import StoredRecord
from catlab.app.design.phases.categorize import response_and_feedback
from catlab.app.design.plans import Cell
from catlab.app.design.rows import planned_rows
from catlab.models.trials import Coding, Trials, columns_of


def with_records(plan: Trials, cell: Cell, records: Sequence[StoredRecord]) -> Trials | None:
    """The plan, with responses as far as they have arrived without a hole; None if none have."""
    stored = {record["trial"]: record for record in records}
    arrived = takewhile(lambda trial: trial.trial in stored, cell.trials_of("categorize"))
    played = [response_and_feedback(trial, stored[trial.trial], cell) for trial in arrived]
    return plan.with_responses(*zip(*played, strict=True)) if played else None


def labelled_trials(
    cell: Cell, records: Sequence[StoredRecord], categories: Sequence[str] = ()
) -> Trials | None:
    """Without the features, so that a run whose features the models refuse is still scored."""
    if "categorize" not in cell.kinds:
        return None
    return with_records(_labels(cell, tuple(categories or cell.family.categories)), cell, records)


@lru_cache(maxsize=128)
def _labels(cell: Cell, categories: tuple[str, ...]) -> Trials:
    planned = columns_of(planned_rows(cell))
    columns = {name: planned[name] for name in ("category", "feedback", "indicative", "block")}
    columns["feature_trial"] = planned["trial"]  # Trials need some feature
    return Trials.from_columns(columns, Coding.from_columns(columns, categories))


def right_answers(trials: Trials) -> NDArray[np.int32]:
    """Of each trial played. Whoever was never taught is held to the keys that they chose."""
    if not trials.chose_mapping:
        return trials.category[: trials.played]
    from catlab.models.scoring import right_keys  # loads SciPy, which other studies never need

    return right_keys(trials, trials.response[: trials.played, None])[:, 0]
