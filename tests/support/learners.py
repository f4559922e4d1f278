"""Trial tables of made-up people, whose scores are set block by block."""

import numpy as np
import pandas as pd

from catlab.app.data.from_table import dataset_from_tables
from catlab.app.data.tables.trials import read_trials

UNINDICATIVE, INDICATIVE = 10, 6
# Short runs of each label, so that no sensible score trips the rules on keys.
PATTERN = (0, 0, 1, 1)


def person(name, scores, taught=range(1, 4), labels="AB", **columns):
    """`scores` has, for each block, how many unindicative and indicative items are right."""
    rows = []
    for block, right in enumerate(scores, 1):
        for place in range(UNINDICATIVE + INDICATIVE):
            indicative = place >= UNINDICATIVE
            truth = PATTERN[place % 4] if len(labels) == 2 else place % len(labels)
            is_right = place - UNINDICATIVE * indicative < right[int(indicative)]
            rows.append(
                {
                    "participant": name,
                    "trial": len(rows) + 1,
                    "block": block,
                    "feature_body": place + 1,
                    "category": labels[truth],
                    "indicative": indicative,
                    "feedback": labels[truth] if block in taught else None,
                    "response": labels[(truth + (not is_right)) % len(labels)],
                    "rt_ms": 600.0,
                    **columns,
                }
            )
    return pd.DataFrame(rows)


def ending(unindicative, indicative, start=((5, 3),) * 6):
    """Scores whose last four blocks have these totals, out of 40 and 24."""
    parts = [np.diff(np.linspace(0, total, 5).round()) for total in (unindicative, indicative)]
    return [*start, *zip(*parts, strict=True)]


def dataset_of(*people, study=None):
    rows = read_trials(pd.concat(people, ignore_index=True)).rows
    return dataset_from_tables({"categorize": rows}, study)


def tables_of(sections):
    return {table.name: table.frame for section in sections for table in section.tables}


def prose_of(sections):
    return " ".join(paragraph for section in sections for paragraph in section.prose)
