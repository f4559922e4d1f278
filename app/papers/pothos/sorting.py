"""Free sorts and similarity ratings, analysed as by Pothos & Chater."""

from catlab.app.data.dataset import Dataset
from catlab.app.report.section import Section


def applies(dataset: Dataset) -> bool:
    return dataset.has("sort") or dataset.has("rate")


def sections(dataset: Dataset) -> list[Section]:
    from catlab.app.papers.pothos.results import occasion_sections
    from catlab.app.papers.pothos.sessions import occasions_of

    return [section for each in occasions_of(dataset) for section in occasion_sections(each)]
