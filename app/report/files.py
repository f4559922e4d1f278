"""Sections as one self-contained HTML file, with their figures and tables beside it."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from catlab.app.data.dataset import Dataset
from catlab.app.data.tables.writing import write_table
from catlab.app.output import replacing_output
from catlab.app.papers.broker.people import participant_table
from catlab.app.progress import show_progress
from catlab.app.report.section import Figure, Section
from catlab.app.wording import people

REPORT_FILE = "report.html"


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(str(files("catlab") / "templates"))
    return Environment(
        loader=loader,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )


def _report_html(
    title: str,
    sections: Sequence[Section],
    notices: Sequence[str],
    svgs: Mapping[Figure, bytes],
) -> str:
    return (
        _templates()
        .get_template("report/report.html")
        .render(
            title=title,
            sections=sections,
            notices=notices,
            version=version("catlab"),
            figure_url=lambda each: f"data:image/svg+xml;base64,{b64encode(svgs[each]).decode()}",
        )
    )


def notices_of(dataset: Dataset) -> list[str]:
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


def write_report(title: str, sections: Sequence[Section], folder: Path) -> None:
    with report_folder(folder) as staging:
        write_sections(title, sections, staging)


def write_analysis(dataset: Dataset, sections: Sequence[Section], staging: Path) -> None:
    write_table(staging / "participants.csv", participant_table(dataset))
    write_sections(dataset.name, sections, staging, notices_of(dataset))


def report_folder(folder: Path) -> AbstractContextManager[Path]:
    return replacing_output(folder, "report", REPORT_FILE)


def write_sections(
    title: str, sections: Sequence[Section], staging: Path, notices: Sequence[str] = ()
) -> None:
    for table in (table for section in sections for table in section.tables):
        write_table(staging / "tables" / f"{table.name}.csv", table.frame)
    figures = [figure for section in sections for figure in section.figures]
    svgs = {}
    (staging / "figures").mkdir()
    for figure in show_progress(figures, "Drawing figures", len(figures)):
        svgs[figure] = figure.render("svg")
        (staging / "figures" / f"{figure.name}.svg").write_bytes(svgs[figure])
        (staging / "figures" / f"{figure.name}.pdf").write_bytes(figure.render("pdf"))
    html = _report_html(title, sections, notices, svgs)
    (staging / REPORT_FILE).write_bytes(html.encode())
