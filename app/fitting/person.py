"""One person's share of a table's fit. It keeps numbers only, since posteriors are large."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catlab.app.data.fitted import model_rows
from catlab.app.fitting.accounts import account_of
from catlab.models.group.predictive import Curves
from catlab.models.group.self_training import PracticeEvidence
from catlab.models.trials import Trials

Row = dict[str, Any]
ByTrial = dict[str, NDArray[np.float64]]

ALIGNMENT_COLUMNS = {
    "alignment": ("hindsight", "mean"),
    "alignment_low": ("hindsight", "low"),
    "alignment_high": ("hindsight", "high"),
    "at_the_time": ("at_the_time", "mean"),
    "at_the_time_low": ("at_the_time", "low"),
    "at_the_time_high": ("at_the_time", "high"),
}


@dataclass(frozen=True)
class PersonFit:
    models: list[Row]
    verdict: Row
    forecast: Row | None
    alignment: ByTrial | None
    predictions: ByTrial
    curves: Curves
    practice: PracticeEvidence | None


def fit_person(models: Sequence[str], trials: Trials) -> PersonFit:
    account, curves, practice = account_of(trials, models)
    rows = model_rows(account)
    bands = account["alignment"]
    chances = np.array(account["predictions"]).T
    return PersonFit(
        models=rows,
        verdict={
            "trials": account["trials"],
            "best_model": max(rows, key=lambda row: row["log_evidence"])["model"],
            "guessing": account["guessing"],
            "adequacy_p_value": account["adequacy"]["p_value"],
            "verdict": account["verdict"]["kind"],
            "text": account["verdict"]["text"],
        },
        forecast=account["forecast"],
        alignment=bands
        and {name: np.array(bands[when][part]) for name, (when, part) in ALIGNMENT_COLUMNS.items()},
        predictions={f"p_{c}": p for c, p in zip(account["categories"], chances, strict=True)},
        curves=curves,
        practice=practice,
    )
