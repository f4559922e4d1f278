"""Fitting a Dataset that came from files, as the fit worker would have."""

from dataclasses import replace

import pandas as pd

from catlab.app.data.dataset import TRIAL_TASK, Dataset
from catlab.app.data.fitted import Fitted
from catlab.app.data.tables.layout import feature_columns
from catlab.app.fitting import model_errors_as_input
from catlab.app.fitting.accounts import full_account
from catlab.app.fitting.choices import default_models, model_names
from catlab.app.fitting.sequences import sequences_of
from catlab.app.fitting.workers import Workers
from catlab.models.trials import Trials

NO_FEATURES = "No models were fitted, since the table has no feature_<name> columns."


@model_errors_as_input()
def with_fits(dataset: Dataset, models: str | None, workers: Workers) -> Dataset:
    """`models` defaults to those that the study compares."""
    if not dataset.has(TRIAL_TASK):
        return dataset
    if not feature_columns(dataset.tasks[TRIAL_TASK].columns):
        return replace(dataset, notes=[*dataset.notes, NO_FEATURES])
    notes, sequences = list(dataset.notes), _sequences(dataset)
    listed = dataset.study.models.compare if dataset.study else None
    if models is not None or listed is None:
        names = default_models(sequences.values()) if models is None else model_names(models)
    else:
        # A study file may be a stranger's, so it cannot make us run a file.
        names = tuple(name for name in listed if ".py" not in name)
        notes += [f"To fit {own}, name it in --models." for own in listed if own not in names]
    tasks = [(trials, names) for trials in sequences.values()] if names else []
    fitted = workers.map(_fit, tasks, "Fitting participants")
    return replace(dataset, notes=notes, fits=dict(zip(sequences, fitted, strict=False)))


def _fit(trials: Trials, models: tuple[str, ...]) -> Fitted:
    return Fitted.from_account(full_account(trials, models))


def _sequences(dataset: Dataset) -> dict[str, Trials]:
    """Features are scaled version by version, and excluded people's trials help to span them."""
    rows, everyone = dataset.tasks[TRIAL_TASK], dataset.participants.set_index("participant")
    versions = everyone["version"] if dataset.studies else pd.Series(1, everyone.index)
    sequences: dict[str, Trials] = {}
    for _, own in rows.groupby(rows["participant"].map(versions)):
        unused = [name for name in feature_columns(own.columns) if own[name].isna().all()]
        sequences |= sequences_of(own.drop(columns=unused))
    return {
        who: sequences[who] for who in everyone.index[~everyone["excluded"]] if who in sequences
    }
