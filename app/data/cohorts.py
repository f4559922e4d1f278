"""Cohorts: the usable people who did the same task, and so may be averaged together."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from catlab.app.data.dataset import TRIAL_TASK, Dataset, once_per_dataset
from catlab.app.data.schedule import Schedule, read_schedule, regimes
from catlab.app.data.scores import Scores, score
from catlab.app.design import Study

SCORED_COLUMNS = ("participant", "block", "category", "indicative", "feedback", "response")


@dataclass(frozen=True, eq=False)
class Cohort:
    label: str  # empty if it is the only one
    number: int
    scores: Scores
    schedule: Schedule

    def name(self, stem: str) -> str:
        return f"{stem}-{self.number}" if self.label else stem

    def title(self, stem: str) -> str:
        return f"{stem}: {self.label}" if self.label else stem


def has_accuracy(dataset: Dataset) -> bool:
    """Whether anyone usable has timed trials with a true category."""
    return bool(cohorts_of(dataset))


@once_per_dataset
def cohorts_of(dataset: Dataset) -> list[Cohort]:
    if not dataset.has(TRIAL_TASK) or "category" not in dataset.tasks[TRIAL_TASK]:
        return []
    parts = [(label, scores) for label, scores in _parts(dataset) if scores.shown.any()]
    return [
        Cohort(
            label if len(parts) > 1 else "", number, scores, read_schedule(scores, dataset.settings)
        )
        for number, (label, scores) in enumerate(parts, 1)
    ]


def _parts(dataset: Dataset) -> Iterator[tuple[str, Scores]]:
    trials = dataset.tasks[TRIAL_TASK]
    trials = trials[[name for name in SCORED_COLUMNS if name in trials]]

    def scores_of(people: pd.Series) -> Scores:
        return score(trials[trials["participant"].isin(people)])

    usable = dataset.usable_participants
    usable = usable[usable["participant"].isin(trials["participant"].unique())]
    for condition, people in usable.groupby("condition", sort=True):
        if dataset.studies:
            alike = _alike_versions(dataset, str(condition), people["version"])
            ids = people["participant"]
        else:
            # Without its study file, a table may mix feedback schedules under one name.
            scores = scores_of(people["participant"])
            ids, alike = pd.Series(scores.people), pd.Series(regimes(scores))
        for detail, members in ids.groupby(alike, sort=True):
            label = f"{condition}, {detail}" if alike.nunique() > 1 else str(condition)
            yield label, scores_of(members)


def _alike_versions(dataset: Dataset, condition: str, versions: pd.Series) -> pd.Series:
    """Versions that differ only in their text, recruitment and the like are pooled."""
    alike: dict[str, list[int]] = {}
    for version in sorted(versions.unique()):
        alike.setdefault(task_settings(dataset.studies[version], condition), []).append(version)
    return versions.map(
        {version: name_versions(numbers) for numbers in alike.values() for version in numbers}
    )


def task_settings(study: Study, condition: str) -> str:
    """Everything about a condition that bears on accuracy."""
    own = next(each for each in study.all_conditions if each.name == condition)
    return study.timing.model_dump_json() + own.model_dump_json(
        exclude={"phases": {"__all__": {"instructions"}}}
    )


def name_versions(numbers: list[int]) -> str:
    return f"version{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"
