"""participants.csv: each person's exclusion and learner group."""

import numpy as np
import pandas as pd

from catlab.app.data.cohorts import Cohort, cohorts_of
from catlab.app.data.dataset import Dataset
from catlab.app.data.schedule import NEVER
from catlab.app.data.scores import ITEM_TYPES
from catlab.app.design.analysis import Analysis
from catlab.app.papers.broker.criteria import (
    changes,
    final_accuracy,
    learner_groups,
    learner_speeds,
)

FIRST_COLUMNS = ["participant", "excluded", "exclusion_reason", "learner_group"]
KEPT_COLUMNS = ["condition", "version", "simulated"]


def participant_table(dataset: Dataset) -> pd.DataFrame:
    """Excluded people are listed, but have no group."""
    table = dataset.participants.filter(FIRST_COLUMNS + KEPT_COLUMNS)
    if frames := [_measures(cohort, dataset.settings) for cohort in cohorts_of(dataset)]:
        table = table.merge(pd.concat(frames), on="participant", how="left")
    table = table.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *table.columns])))
    return table.assign(learner_group=table["learner_group"].astype(object).fillna(""))


def _measures(cohort: Cohort, settings: Analysis) -> pd.DataFrame:
    scores, last_taught = cohort.scores, cohort.schedule.last_taught
    groups = learner_groups(cohort, *settings.criteria[0])
    columns = {
        "participant": scores.people,
        "learner_group": groups,
        "learner_speed": learner_speeds(cohort, groups, settings),
        **{
            f"group_{above}_{below}": learner_groups(cohort, above, below)
            for above, below in settings.criteria[1:]
        },
        "keys_remapped": scores.remapped,
        "last_feedback_block": np.where(last_taught == NEVER, np.nan, scores.blocks[last_taught]),
    }
    kinds = ITEM_TYPES if scores.has_item_types else ("accuracy",)
    for measure, values in (("final", final_accuracy(cohort)), ("change", changes(cohort))):
        columns |= {f"{measure}_{kind}": values[:, index] for index, kind in enumerate(kinds)}
    return pd.DataFrame(columns)
