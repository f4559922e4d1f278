"""Every person in a trial table fitted by every model, and what follows for the group."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd

from catlab.app.data.from_table import stated_exclusions
from catlab.app.fitting import model_errors_as_input
from catlab.app.fitting.choices import Models, default_models, model_names
from catlab.app.fitting.group_tables import comparison_table, comparisons_by, curve_table
from catlab.app.fitting.numbering import with_features
from catlab.app.fitting.person import ALIGNMENT_COLUMNS, ByTrial, PersonFit, fit_person
from catlab.app.fitting.sequences import positions_by_person, sequences_of
from catlab.app.fitting.workers import Workers
from catlab.models.forecast import Forecast
from catlab.models.group.self_training import Conclusion, assess_self_training

FORECAST_COLUMNS = [*(field.name for field in fields(Forecast)), "at_withdrawal", "observed"]


@dataclass(frozen=True, eq=False)
class FitResults:
    """Each frame is a file of `catlab fit`; docs/fitting.md gives their columns."""

    fits: pd.DataFrame
    verdicts: pd.DataFrame
    alignment: pd.DataFrame
    predictions: pd.DataFrame
    forecasts: pd.DataFrame
    comparison: pd.DataFrame
    comparison_by_condition: pd.DataFrame
    curves: pd.DataFrame
    conclusion: Conclusion
    notes: list[str]

    def tables(self) -> dict[str, pd.DataFrame]:
        frames = {name: v for name, v in vars(self).items() if isinstance(v, pd.DataFrame)}
        label = {"simulated": True} if "simulated" in self.fits else {}
        return {**frames, "conclusion": pd.DataFrame([asdict(self.conclusion) | label])}


@model_errors_as_input()
def fit_table(
    rows: pd.DataFrame, models: Models | None = None, workers: Workers | None = None
) -> FitResults:
    """`rows` is a validated trial table, with each person's trials in order."""
    notes: list[str] = []
    sequences = sequences_of(with_features(rows, notes))
    names = default_models(sequences.values()) if models is None else model_names(models)
    if {"hdp", "hdp-unshared"} <= set(names) and "round" in rows:
        notes.append(
            "Whether a group shares clusters is decided in the report of catlab analyze; "
            "this comparison depends on the priors."
        )
    tasks = [(names, trials) for trials in sequences.values()]
    fitted = (workers or Workers()).map(fit_person, tasks, "Fitting participants")
    people = dict(zip(sequences, fitted, strict=True))
    conditions = _conditions_of_group(rows, notes)
    fits = pd.DataFrame({"participant": p, **row} for p in people for row in people[p].models)
    grouped = fits.assign(condition=fits["participant"].map(conditions)).dropna(subset="condition")
    results = FitResults(
        fits=fits,
        verdicts=pd.DataFrame({"participant": p, **fit.verdict} for p, fit in people.items()),
        alignment=_alignment_table(rows, people),
        predictions=_by_trial(
            rows, ["response"], {p: fit.predictions for p, fit in people.items()}
        ),
        forecasts=pd.DataFrame(
            [{"participant": p, **fit.forecast} for p, fit in people.items() if fit.forecast],
            columns=["participant", *FORECAST_COLUMNS],
        ),
        comparison=comparison_table(grouped),
        comparison_by_condition=comparisons_by(grouped, "condition"),
        curves=curve_table(list(conditions.values()), [people[p].curves for p in conditions]),
        conclusion=assess_self_training(people[p].practice for p in conditions),
        notes=notes,
    )
    _mark_simulated(results, rows)
    return results


def _conditions_of_group(rows: pd.DataFrame, notes: list[str]) -> dict[str, str]:
    """The condition of each person who counts toward the group's results."""
    column = _condition_column(rows, notes)
    pairs = rows.reindex(columns=["participant", column]).astype(object).fillna("")
    by_person = pairs.drop_duplicates().astype(str).groupby("participant")[column]
    conditions = by_person.agg("+".join).replace("", "all")
    excluded = stated_exclusions(rows)
    if excluded is not None and excluded.any():
        notes.append(
            f"{excluded.sum()} participants are marked as excluded. They are fitted, but left "
            "out of the comparison, the curves and the conclusion."
        )
        conditions = conditions.drop(excluded.index[excluded].astype(str))
    return dict(zip(conditions.index, conditions, strict=True))


def _condition_column(rows: pd.DataFrame, notes: list[str]) -> str:
    """`type` may as well be a type of trial, so it counts only if it divides the people."""
    if "condition" in rows or "type" not in rows or rows["type"].nunique() < 2:
        return "condition"
    if rows.groupby("participant", observed=True)["type"].nunique().max() > 1:
        return "condition"
    notes.append("Column type is taken as the condition.")
    return "type"


def _alignment_table(rows: pd.DataFrame, people: Mapping[str, PersonFit]) -> pd.DataFrame:
    bands = {participant: fit.alignment for participant, fit in people.items() if fit.alignment}
    if not bands:
        return pd.DataFrame(columns=["participant", "trial", *ALIGNMENT_COLUMNS])
    return _by_trial(rows, [], bands)


def _by_trial(rows: pd.DataFrame, kept: list[str], people: Mapping[str, ByTrial]) -> pd.DataFrame:
    order = np.concatenate(list(positions_by_person(rows).values()))
    table = rows[["participant", "trial", *kept]].iloc[order].reset_index(drop=True)
    for name in next(iter(people.values())):
        table[name] = np.concatenate([columns[name] for columns in people.values()])
    return table


def _mark_simulated(results: FitResults, rows: pd.DataFrame) -> None:
    if "simulated" not in rows or not rows["simulated"].any():
        return
    simulated = rows["participant"][rows["simulated"].fillna(False).astype(bool)].unique()
    results.notes.append(f"These are simulated data ({len(simulated):,} participants).")
    for frame in results.tables().values():
        frame["simulated"] = (
            frame["participant"].isin(simulated) if "participant" in frame else True
        )
