"""Who was analysed, and who was left out."""

import pandas as pd

from catlab.app.data.dataset import Dataset
from catlab.app.report.section import Section, Table
from catlab.app.wording import count, people

COLUMNS = {"usable": "analysed", "excluded": "excluded", "playing": "playing"}


def applies(dataset: Dataset) -> bool:
    return True


def sections(dataset: Dataset) -> list[Section]:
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
