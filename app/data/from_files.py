"""A Dataset from an export or a trial table on disk."""

from pathlib import Path

import pandas as pd

from catlab.app.data.dataset import TRIAL_TASK, Dataset, plain_booleans
from catlab.app.data.export.codebook import PARTICIPANT_COLUMNS, VERDICT_COLUMNS
from catlab.app.data.export.contents import study_file
from catlab.app.data.export.description import ERASED, WITHDRAWN
from catlab.app.data.export.reading import Export, open_export
from catlab.app.data.from_table import dataset_from_tables, stated_exclusions
from catlab.app.data.tables.layout import Layout
from catlab.app.data.tables.trials import read_trials
from catlab.app.design import Study
from catlab.app.errors import InputError


def load_dataset(path: Path, study: Study | None = None, layout: Layout | None = None) -> Dataset:
    """An export has its own study files, so of `study` it takes only the [analysis] table."""
    with open_export(path) as export:
        if export:
            return _from_export(export, path, study)
    trials = read_trials(path, layout)
    return dataset_from_tables({TRIAL_TASK: trials.rows}, study, path.stem, trials.notes)


def _from_export(export: Export, path: Path, study: Study | None) -> Dataset:
    studies = export.studies()
    if study:
        change = {"analysis": study.analysis}
        studies = {version: own.model_copy(update=change) for version, own in studies.items()}
    participants = _participants(export, studies)
    tasks, notes = {}, []
    for kind, name in export.files("task").items():
        if kind == TRIAL_TASK and export.has_rows(name):
            trials = read_trials(path)
            rows, notes = trials.rows, trials.notes
        else:
            rows = export.frame(name)
        _check_agreement(rows, participants, name)
        tasks[kind] = plain_booleans(rows.drop(columns=list(VERDICT_COLUMNS), errors="ignore"))
    name = studies[max(studies)].name
    withdrawn, erased = export.count(WITHDRAWN), export.count(ERASED)
    return Dataset(name, participants, tasks, studies, withdrawn, erased, notes)


def _participants(export: Export, studies: dict[int, Study]) -> pd.DataFrame:
    name = export.files("description")["participants"]
    people = export.frame(name).reindex(columns=list(PARTICIPANT_COLUMNS))
    flags = ["pilot", "simulated", "excluded"]
    if people[["participant", "condition", "version", *flags]].isna().any(axis=None):
        raise InputError(f"{name} has an empty id, condition, version or true/false cell.")
    if people["participant"].duplicated().any():
        raise InputError(f"{name} lists a participant twice.")
    if missing := set(people["version"]) - set(studies) or (set() if studies else {1}):
        raise InputError(f"The export lacks {study_file(min(missing))}.")
    for version, condition in people[["version", "condition"]].drop_duplicates().to_numpy():
        if condition not in (each.name for each in studies[version].all_conditions):
            raise InputError(f"{name}: version {version} has no condition named {condition!r}.")
    people = people.astype(dict.fromkeys(flags, bool))
    return people.fillna(dict.fromkeys(("exclusion_reason", "rules_broken", "flags"), ""))


def _check_agreement(rows: pd.DataFrame, participants: pd.DataFrame, name: str) -> None:
    """`catlab fit` goes by the trial table, so an edit to one file alone would split the two."""
    listed = participants.set_index("participant")["excluded"]
    if unknown := set(rows["participant"].unique()) - set(listed.index):
        raise InputError(f"{name} has {min(unknown)!r}, whom the participants table lacks.")
    stated = stated_exclusions(rows)
    if stated is not None and (differs := stated != listed[stated.index]).any():
        raise InputError(
            f"{name} and the participants table disagree on whether {differs.idxmax()} is "
            "excluded. Overrule the exclusion in the dashboard and export again, or edit both."
        )
