"""The fit worker's stored results, as rows."""

import pickle
from collections.abc import Iterator

from catlab.app.data.export.snapshot import Snapshot
from catlab.app.design.phases.base import COMMON_COLUMNS, Row
from catlab.app.store.fits import current_fits
from catlab.models.summary import IS, model_rows

COLUMNS = {
    "participant": COMMON_COLUMNS["participant"],
    "model": "The learning model.",
    "same_as": "Other models that were named and are this one on these trials, joined by ;.",
    "trials_fitted": "How many trials had been fitted. Fewer than stored if the fit was behind.",
    "log_evidence": "The log marginal likelihood of the responses, in nats.",
    "probability": "The model's posterior probability for this participant, from equal priors.",
    "effective_size": "The effective number of parameter samples behind the posterior.",
    "reliable": "False if too few parameter values fit for the summaries to be precise.",
}
SUMMARIES = {
    "mean": "The posterior mean of the parameter {}.",
    "median": "The posterior median of the parameter {}.",
    "low": "The lower end of the 90% interval of the parameter {}.",
    "high": "The upper end of the 90% interval of the parameter {}.",
}


def fits_table(snapshot: Snapshot) -> tuple[dict[str, str], Iterator[list[Row]]]:
    """Gives the table's columns, which depend on the models fitted, and its rows."""
    names: dict[str, None] = {}
    packed = []  # as dicts, the rows of 5,000 runs would take over 100 MB
    for run_id, fit in current_fits(snapshot.db, list(snapshot.participant_of)):
        if not fit:
            continue
        own = {"participant": snapshot.participant_of[run_id], "trials_fitted": fit["trials"]}
        rows = [row | own for row in model_rows(fit)]
        names |= {name: None for row in rows for name in row if name not in COLUMNS}
        packed.append(pickle.dumps(rows))
    return COLUMNS | {name: _describe(name) for name in names}, map(pickle.loads, packed)


def _describe(column: str) -> str:
    parameter, _, kind = column.rpartition("_")
    if kind in SUMMARIES and IS not in f"{parameter}_":
        return SUMMARIES[kind].format(parameter)
    parameter, _, option = column.partition(IS)
    return f"The posterior probability that the parameter {parameter} is '{option}'."
