"""A validated trial table as the models see it: one sequence for each person."""

import numpy as np
import pandas as pd

from catlab.app.data.tables.layout import feature_columns
from catlab.app.errors import InputError
from catlab.models.trials import MAX_TRIALS, Coding, Trials

MODEL_INPUTS = ("response", "feedback", "category", "block", "round")


def sequences_of(rows: pd.DataFrame) -> dict[str, Trials]:
    """Each participant's trials, in one coding for the whole table."""
    used = [*feature_columns(rows.columns), *(name for name in MODEL_INPUTS if name in rows)]
    columns = {n: rows[n].astype(object).where(rows[n].notna(), None).to_numpy() for n in used}
    if "indicative" in rows:
        columns["indicative"] = rows["indicative"].astype("boolean").to_numpy(bool, na_value=False)
    coding = Coding.from_columns(columns)
    sequences = {}
    for participant, own in positions_by_person(rows).items():
        if len(own) > MAX_TRIALS:
            raise InputError(
                f"Participant {participant} has {len(own):,} trials; the limit is {MAX_TRIALS:,}."
            )
        values = {name: column[own] for name, column in columns.items()}
        sequences[participant] = Trials.from_columns(values, coding)
    return sequences


def positions_by_person(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    groups = rows.groupby("participant", sort=False, observed=True).indices
    return {str(participant): np.asarray(own) for participant, own in groups.items()}
