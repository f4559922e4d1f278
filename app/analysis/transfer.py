"""Does learning carry over from round to round? After Canini & Griffiths, section 3."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from catlab.app.analysis.dataset import Dataset
from catlab.app.analysis.rounds import ROW_HEIGHT_IN, draw_rounds, mean_curves
from catlab.app.analysis.section import Figure, Section, Table, format_p, state_p
from catlab.app.analysis.wording import people
from catlab.app.modelling.sequences import sequences_of
from catlab.app.progress import show_progress
from catlab.models import ModelError
from catlab.models.clusters import Doubles, Process
from catlab.models.learners.hdp import processes_of
from catlab.models.priors import Parameters
from catlab.models.sharing import account_for
from catlab.models.transfer import (
    PARTICLES_FOR_MEANS,
    accuracy_ahead,
    choice_probabilities,
    densities_ahead,
)
from catlab.models.trials import Trials

SOURCES = {"hdp": "HDP with sharing", "hdp-unshared": "HDP without sharing"}
LEAST_PEOPLE = 10
Densities = dict[tuple[Process, bytes, bytes], Doubles]


def applies(dataset: Dataset) -> bool:
    return _task(dataset) is not None


def _task(dataset: Dataset) -> str | None:
    """A bare table of reveal trials is known by its columns."""
    needed = {"round", "revealed", "category"}
    kinds = (kind for kind, rows in dataset.tasks.items() if needed <= set(rows.columns))
    return next(filter(dataset.has, kinds), None)


def sections(dataset: Dataset) -> list[Section]:
    rows = dataset.usable(_task(dataset) or "").astype({"participant": str, "round": int})
    rows = rows.sort_values(["participant", "trial"], kind="stable")
    condition_of = dataset.participants.set_index("participant")["condition"].astype(str)
    accuracy = _accuracy(rows, condition_of)
    chance = 1 / max(rows["category"].nunique(), 2)
    revealed = rows[rows["revealed"].astype(str).str.lower() == "true"]
    return [
        _people_section(accuracy, chance, dataset),
        _models_section(revealed, accuracy, chance),
    ]


def _accuracy(rows: pd.DataFrame, condition_of: pd.Series) -> pd.DataFrame:
    """A row for each person and trial. `step` counts the trials of a round."""
    right = rows.astype({"correct": float})
    frame = right.groupby(["participant", "round", "trial"], sort=False)["correct"].mean()
    accuracy = frame.reset_index(name="accuracy")
    return accuracy.assign(
        source="People",
        condition=accuracy["participant"].map(condition_of),
        step=accuracy.groupby(["participant", "round"]).cumcount() + 1,
    )


def _people_section(accuracy: pd.DataFrame, chance: float, dataset: Dataset) -> Section:
    scores = accuracy.groupby(["round", "condition", "participant"])["accuracy"].mean()
    means = scores.groupby(["round", "condition"]).agg(people="size", accuracy="mean", sd="std")
    tests = pd.DataFrame(_differences(scores, dataset.settings.alpha))
    prose = [
        "On each trial, accuracy is the share of the unrevealed figures that had the right label. "
        "A person's score in a round is the mean over its trials."
    ]
    if len(dataset.studies) > 1:
        prose.append("Versions of the study are pooled.")
    percents = dict.fromkeys(("accuracy", "sd", "difference", "low", "high"), "{:.1%}".format)
    tables = [Table("transfer-rounds", "Scores by round.", means.reset_index(), percents)]
    if not tests.empty:
        last = tests[tests["round"] == tests["round"].max()]
        prose += map(_describe_difference, last.to_dict("records"))
        caption = (
            f"Differences between conditions, with {1 - dataset.settings.alpha:.0%} intervals "
            "(Welch's t test, two-sided, uncorrected). Where conditions differ only in the last "
            "round, that is the test, and earlier rounds show whether the groups began alike."
        )
        tables.append(Table("transfer-tests", caption, tests, percents | {"p": format_p}))
    tables.append(Table("transfer-scores", "Each person's scores.", scores.reset_index(), percents))
    figure = Figure(
        "transfer-curves",
        f"Mean accuracy of {people(accuracy['participant'].nunique())} on unrevealed figures. "
        "Bands are one standard error, and the dotted line is chance.",
        partial(draw_rounds, mean_curves(accuracy), chance),
    )
    return Section("transfer", "Transfer between rounds", prose, tables, [figure])


def _differences(scores: pd.Series, alpha: float) -> Iterator[dict[str, Any]]:
    for number, in_round in scores.groupby("round"):
        for (first, a), (second, b) in combinations(in_round.groupby("condition"), 2):
            sizes = np.array([len(a), len(b)])
            variances = np.array([a.var(), b.var()]) / sizes
            if not variances.sum() > 0:  # one person, or no spread
                continue
            freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
            difference, error = a.mean() - b.mean(), np.sqrt(variances.sum())
            margin = stats.t.isf(alpha / 2, freedom) * error
            yield {
                "round": number,
                "condition": first,
                "against": second,
                "difference": difference,
                "low": difference - margin,
                "high": difference + margin,
                "t": difference / error,
                "df": freedom,
                "p": 2 * stats.t.sf(abs(difference / error), freedom),
            }


def _describe_difference(test: dict[Any, Any]) -> str:
    return (
        f"In round {test['round']}, {test['condition']} scored {abs(test['difference']) * 100:.1f} "
        f"points {'above' if test['difference'] > 0 else 'below'} {test['against']}: "
        f"t({test['df']:.1f}) = {test['t']:.2f}, {state_p(test['p'])}."
    )


def _models_section(revealed: pd.DataFrame, accuracy: pd.DataFrame, chance: float) -> Section:
    name, title = "transfer-models", "Are clusters shared between rounds?"
    try:
        sequences = sequences_of(revealed)
    except ModelError as error:
        return Section(name, title, [f"The HDP cannot be fitted: {error}."])
    everyone, known = list(sequences.values()), Densities()
    held_out, curves = pd.DataFrame({"participant": list(sequences)}), []
    for model, source in SOURCES.items():
        fitting = show_progress(everyone, f"Fitting the {source}", len(everyone))
        account = account_for(model, everyone[0].coding, fitting)
        held_out[model] = account.held_out
        expected = [_predict(*each, known) for each in zip(everyone, account.draws, strict=True)]
        curves.append(accuracy.assign(source=source, accuracy=np.concatenate(expected)))
    held_out["difference"] = held_out["hdp"] - held_out["hdp-unshared"]
    prose = [
        "The models are fitted to the label that each figure had just before it was revealed. "
        "Other labels stay from trial to trial, so they are not separate responses. Each model "
        "learns its parameters' spread from some people, and is scored on the others.",
        _describe_sharing(held_out["difference"]),
    ]
    figure = Figure(
        "transfer-predictions",
        "What each model expects of the same people, from their posteriors.",
        partial(draw_rounds, mean_curves(pd.concat(curves)), chance),
        height_in=0.8 + len(SOURCES) * ROW_HEIGHT_IN,
    )
    table = Table(name, "The held-out log probability of each person's responses.", held_out)
    return Section(name, title, prose, [table], [figure])


def _describe_sharing(difference: pd.Series) -> str:
    total = difference.sum()
    if len(difference) < LEAST_PEOPLE:
        return f"It takes at least {LEAST_PEOPLE} people to compare the models."
    error = difference.std() * np.sqrt(len(difference))
    winner = "with" if total > 0 else "without"
    verdict = f"favours the HDP {winner} sharing" if abs(total) > 2 * error else "decides nothing"
    return (
        f"Sharing changes the held-out log probability by {total:+.1f}, with a standard error of "
        f"{error:.1f}. By the rule of two standard errors, that {verdict}."
    )


def _predict(trials: Trials, drawn: Parameters, known: Densities) -> Doubles:
    """Accuracy on unrevealed figures, by trial. People on one list share `known` densities."""
    processes, positions = processes_of(drawn)
    choices = []
    for position, beta, lapse in zip(positions, drawn["beta"], drawn["lapse"], strict=True):
        key = (processes[position], trials.inputs.tobytes(), trials.feedback.tobytes())
        if key not in known:
            rng = np.random.default_rng(len(known))
            known[key] = densities_ahead(key[0], trials, PARTICLES_FOR_MEANS, rng)
        choices.append(choice_probabilities(known[key], beta, lapse))
    return accuracy_ahead(trials, np.mean(choices, axis=0))
