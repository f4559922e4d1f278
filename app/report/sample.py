"""Who was analysed, and who was left out."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from catlab.app.data.cohorts import NEVER, Cohort, cohorts_of
from catlab.app.data.dataset import Dataset
from catlab.app.report.section import Section, Table
from catlab.app.wording import count, people

COLUMNS = {"usable": "analysed", "excluded": "excluded", "playing": "playing"}
FIRST_COLUMNS = ("participant", "excluded", "exclusion_reason", "learner_group")


def applies(dataset: Dataset) -> bool:
    """Every report says who took part."""
    return True


def sections(dataset: Dataset) -> list[Section]:
    """Counts the people by condition, and the exclusions by reason."""
    sample, prose, tables = dataset.sample, [describe_sample(dataset)], []
    if dataset.usable_participants.empty:
        prose.append("Nobody is usable yet, so there is nothing more to analyse.")
    if len(sample):
        keys = [sample[name] for name in ("condition", "version") if name in sample]
        sizes = pd.crosstab(keys, sample["standing"]).reindex(columns=list(COLUMNS), fill_value=0)
        caption = "Participants by condition, less any who withdrew or were erased."
        tables.append(Table("sample", caption, sizes.rename(columns=COLUMNS).reset_index()))
    if reasons := dataset.heads.named_reasons:
        frame = pd.DataFrame(reasons.items(), columns=["reason", "people"])
        tables.append(Table("exclusions", "Exclusions. One person may have several.", frame))
    return [Section("sample", "Participants", [*prose, *dataset.notes], tables)]


def describe_sample(dataset: Dataset) -> str:
    """Describes the sample in a paragraph."""
    sample, usable = dataset.sample, dataset.usable_participants
    sentences = [dataset.heads.describe()]
    if simulated := int(sample["simulated"].sum()):
        sentences.append(f"The sample includes {count(simulated, 'simulated participant')}.")
    if "override" in sample:
        if len(sample) and sample["pilot"].all():
            sentences.append("All were pilots.")
        if kept := int(((usable["override"] == "kept") & (usable["rules_broken"] != "")).sum()):
            sentences.append(f"The experimenter kept {people(kept)} whom the rules exclude.")
        if flagged := int((usable["flags"] != "").sum()):
            sentences.append(f"Among those analysed, {flagged:,} showed signs of being a script.")
    return " ".join(sentences)


def notices_of(dataset: Dataset) -> list[str]:
    """Warns of simulated or pilot data, for the head of the report."""
    everyone, notices = dataset.sample, []
    if dataset.simulated:
        simulated = int(everyone["simulated"].sum())
        notices.append(
            "Simulated data: no person took part."
            if simulated == len(everyone)
            else f"Partly simulated data: {simulated:,} of {people(len(everyone))} are simulated."
        )
    if "pilot" in everyone and len(everyone) and everyone["pilot"].all():
        notices.append("Pilot data: these runs count toward nothing.")
    return notices


def participant_table(dataset: Dataset, measures: Iterable[pd.DataFrame] = ()) -> pd.DataFrame:
    """Lists everyone with their exclusion, how they were scored, and any further measures.

    Excluded people have no measures. `learner_group` is empty unless the measures give it.
    """
    table = dataset.participants.filter([*FIRST_COLUMNS[:3], "condition", "version", "simulated"])
    scoring = [_scoring(cohort) for cohort in cohorts_of(dataset)]
    for frame in (*measures, *([pd.concat(scoring)] if scoring else [])):
        table = table.merge(frame, on="participant", how="left")
    if "learner_group" not in table:
        table["learner_group"] = pd.Categorical([""] * len(table))
    table["learner_group"] = table["learner_group"].fillna("")
    return table[list(dict.fromkeys([*FIRST_COLUMNS, *table.columns]))]


def _scoring(cohort: Cohort) -> pd.DataFrame:
    scores, last_taught = cohort.scores, cohort.schedule.last_taught
    last_block = np.where(last_taught == NEVER, np.nan, scores.blocks[last_taught])
    people = pd.DataFrame({"participant": scores.people})
    return people.assign(keys_remapped=scores.remapped, last_feedback_block=last_block)
