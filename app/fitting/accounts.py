"""One person's fit as the fit worker stores it, with all that the group's analyses need."""

import math
from collections.abc import Iterable
from typing import Any

from catlab.models import prior_experience
from catlab.models.group.predictive import Curves, predictive_curves
from catlab.models.group.self_training import PracticeEvidence
from catlab.models.group.shuffles import practice_evidence
from catlab.models.inference import fit_all
from catlab.models.report import describe_fits
from catlab.models.trials import Trials


def account_of(
    trials: Trials, models: Iterable[str]
) -> tuple[dict[str, Any], Curves, PracticeEvidence | None]:
    """`report.describe`, with the person's predictive curves and evidence of self-training."""
    fits = fit_all(models, trials)
    description = describe_fits(fits)
    if prior_experience.MODEL in fits:
        # So that the report need not fit it again. JSON has no NaN.
        diagnosis = prior_experience.diagnosis_of(fits[prior_experience.MODEL])
        description["pretraining"] = [
            [None if math.isnan(value) else float(value) for value in row] for row in diagnosis
        ]
    return description, predictive_curves(fits), practice_evidence(trials, fits)


def full_account(trials: Trials, models: Iterable[str]) -> dict[str, Any]:
    """The same, as JSON can hold it."""
    description, curves, practice = account_of(trials, models)
    return description | {
        "practice": practice,
        "curves": {
            "block": curves.block.tolist(),
            "indicative": curves.indicative.tolist(),
            "observed": curves.observed.tolist(),
            "mean": {name: values.tolist() for name, values in curves.mean.items()},
            "variance": {name: values.tolist() for name, values in curves.variance.items()},
        },
    }
