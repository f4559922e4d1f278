"""The analyses. Each is a module with `applies(dataset)` and `sections(dataset)`."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module

from catlab.app.analysis.dataset import Dataset
from catlab.app.analysis.section import Section

# In the order of the report.
ANALYSES = {
    "conclusion": "catlab.app.analysis.conclusion",
    "sample": "catlab.app.analysis.sample",
    "curves": "catlab.app.analysis.curves",
    "groups": "catlab.app.analysis.groups",
    "models": "catlab.app.analysis.models",
    "guessing": "catlab.app.analysis.guessing",
    "matching": "catlab.app.analysis.matching",
    "sorting": "catlab.app.analysis.sorting",
    "transfer": "catlab.app.analysis.transfer",
    "sharing": "catlab.app.analysis.sharing",
    "pretraining": "catlab.app.analysis.pretraining",
    "methods": "catlab.app.analysis.methods",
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
