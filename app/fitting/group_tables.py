"""People's fits, pooled into tables about the group."""

from collections.abc import Sequence
from dataclasses import asdict, fields

import numpy as np
import pandas as pd
from scipy.special import ndtri

from catlab.models.group.predictive import Curves
from catlab.models.group.selection import ModelStanding, compare_models

CURVE_COLUMNS = ["condition", "model", "block", "items", "people", "observed", "predicted"]


def comparison_table(fits: pd.DataFrame) -> pd.DataFrame:
    """From rows of `participant`, `model` and `log_evidence`: one row a model, the best first."""
    evidence = fits.pivot(index="participant", columns="model", values="log_evidence")
    standings = compare_models({str(m): evidence[m] for m in evidence}) if len(fits) else []
    columns = [field.name for field in fields(ModelStanding)]
    return pd.DataFrame(map(asdict, standings), columns=columns).assign(people=len(evidence))


def comparisons_by(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    """One comparison for each value of the column, which comes first."""
    parts = list(fits.groupby(column, sort=False)) or [("", fits)]
    tables = [comparison_table(part).assign(**{column: str(name)}) for name, part in parts]
    return pd.concat(tables).set_index(column).reset_index()


def curve_table(conditions: Sequence[str], people: Sequence[Curves]) -> pd.DataFrame:
    """Mean accuracy, and the range that holds 90% of replications of the same group."""
    if not people:
        return pd.DataFrame(columns=[*CURVE_COLUMNS, "predicted_low", "predicted_high"])
    indicative = np.concatenate([person.indicative for person in people])
    cells = pd.DataFrame(
        {
            "condition": np.repeat(conditions, [len(person.block) for person in people]),
            "block": np.concatenate([person.block for person in people]),
            "items": np.where(
                indicative, "indicative", "unindicative" if any(indicative) else "all"
            ),
            "observed": np.concatenate([person.observed for person in people]),
        }
    )
    tables = []
    for model in people[0].mean:
        groups = cells.assign(
            predicted=np.concatenate([person.mean[model] for person in people]),
            variance=np.concatenate([person.variance[model] for person in people]),
        ).groupby(["condition", "block", "items"])
        tables.append(groups.mean().assign(people=groups.size(), model=model).reset_index())
    table = pd.concat(tables, ignore_index=True)
    reach = ndtri(0.95) * np.sqrt(table["variance"] / table["people"])
    return table[CURVE_COLUMNS].assign(
        predicted_low=(table["predicted"] - reach).clip(0, 1),
        predicted_high=(table["predicted"] + reach).clip(0, 1),
    )
