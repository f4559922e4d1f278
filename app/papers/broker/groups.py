"""The analysis of Bröker, Love & Dayan (2022), section 2.2, beside its published results."""

from catlab.app.data.cohorts import cohorts_of, has_accuracy
from catlab.app.data.dataset import Dataset
from catlab.app.papers.broker.account import GroupAccount
from catlab.app.report.section import Section

applies = has_accuracy


def sections(dataset: Dataset) -> list[Section]:
    return [
        section
        for cohort in cohorts_of(dataset)
        for section in GroupAccount(cohort, dataset.settings).sections()
    ]
