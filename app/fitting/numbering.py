"""Features for a table that only names its stimuli.

Stimuli numbered up to a power of two are often a code for binary features, as in the six problems
of Shepard, Hovland & Jenkins (1961). The numbers may as well be steps on a scale, or mean nothing.
People generalise between similar stimuli, so their responses show which it is.
"""

import numpy as np
import pandas as pd

from catlab.app.data.tables.layout import as_names, bits_of, feature_columns
from catlab.app.data.tables.table import as_number, map_values
from catlab.app.errors import InputError
from catlab.app.fitting.sequences import sequences_of
from catlab.models.inference import QUICK, fit_all
from catlab.models.trials import Trials

ADVICE = "Name them with --feature COLUMN, or decode a stimulus number with --bits COLUMN."
NAMES, SCALE, BITS = "mere names", "steps on a scale", "a code for binary features"
JUDGES = ("delta", "alcove", "guess")  # a linear model, a nonlinear one, and neither
JUDGED_PEOPLE, JUDGED_TRIALS, MAX_STIMULI = 48, 160, 64
DECISIVE_NATS = 20


def with_features(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if feature_columns(rows.columns):
        return rows
    if "stimulus" not in rows or not rows.duplicated(["participant", "stimulus"]).any():
        raise InputError(f"The table has no feature_<name> columns. {ADVICE}")
    stimuli = rows["stimulus"].astype(object).fillna("")
    named = rows.assign(feature_stimulus=as_names(stimuli))
    numbers = map_values(stimuli, as_number, float)
    whole = numbers.isin(range(MAX_STIMULI + 1)).all()
    bits = bits_of(numbers.astype(int)) if whole else {}
    if len(bits) > 1 and numbers.nunique() == 2 ** len(bits):
        readings = {NAMES: named, SCALE: rows.assign(feature_stimulus=numbers)}
        readings[BITS] = rows.assign(**bits)
        evidence = {reading: _log_evidence(table) for reading, table in readings.items()}
        lead = evidence.pop(BITS) - max(evidence.values())
        if lead >= DECISIVE_NATS:
            notes.append(
                f"There are no features, so the stimulus number is taken as {BITS}, "
                f"{len(bits)} of them. That explains the responses {lead:.0f} nats better than "
                f"{NAMES} or {SCALE} do. To say otherwise, use --feature or --nominal."
            )
            return readings[BITS]
    notes.append(
        "There are no features, so each stimulus is taken as unlike every other. The models can "
        f"then only memorise, and comparing them says nothing about category structure. {ADVICE}"
    )
    return named


def _log_evidence(rows: pd.DataFrame) -> float:
    """Of the first trials of an even spread of the people, each of whom follows any judge."""
    people = np.sort(rows["participant"].unique())
    judged = rows[rows["participant"].isin(people[:: -(-len(people) // JUDGED_PEOPLE)])]
    first_trials = judged.groupby("participant", observed=True).head(JUDGED_TRIALS)
    return sum(map(_under_any_judge, sequences_of(first_trials).values()))


def _under_any_judge(trials: Trials) -> float:
    fits = fit_all(JUDGES, trials, QUICK).values()
    return float(np.logaddexp.reduce([posterior.log_evidence for posterior in fits]))
