"""The analyses. Each is a module with `applies(dataset)` and `sections(dataset)`."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module

from catlab.app.data.dataset import Dataset
from catlab.app.report.section import Section

# In the order of the report.
ANALYSES = {
    "conclusion": "catlab.app.report.conclusion",
    "sample": "catlab.app.report.sample",
    "curves": "catlab.app.report.curves",
    "groups": "catlab.app.papers.broker.groups",
    "models": "catlab.app.report.models",
    "guessing": "catlab.app.papers.jensen.guessing",
    "matching": "catlab.app.papers.jensen.matching",
    "sorting": "catlab.app.papers.pothos.sorting",
    "transfer": "catlab.app.papers.canini.transfer",
    "sharing": "catlab.app.papers.canini.sharing",
    "pretraining": "catlab.app.papers.roark.pretraining",
    "methods": "catlab.app.report.methods",
}
# The other two fit a model of their own, whichever models are compared.
WITHOUT_FITTING = tuple(name for name in ANALYSES if name not in ("sharing", "pretraining"))


def analyse(dataset: Dataset, names: Iterable[str] | None = None) -> list[Section]:
    """The sections of those analyses, or else of all, that apply to the data."""
    modules = [import_module(ANALYSES[name]) for name in (ANALYSES if names is None else names)]
    sections = [
        section
        for module in modules
        if module.applies(dataset)
        for section in module.sections(dataset)
    ]
    return [label_simulated(section) if dataset.simulated else section for section in sections]


def label_simulated(section: Section) -> Section:
    return replace(section, figures=[replace(each, simulated=True) for each in section.figures])
