"""catlab analyze"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from catlab.app.cli.model_options import fitting_jobs_option, layout_options, out_folder_option
from catlab.app.progress import working

if TYPE_CHECKING:
    from catlab.app.data.dataset import Dataset
    from catlab.app.data.tables.layout import Layout


@click.command("analyze")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--study",
    help="The built-in study or study file that a bare table came from, for its rules, criteria "
    "and Methods. For an export, only its [analysis] table is used.",
)
@click.option("--models", help="The models to compare, such as delta,guess.")
@click.option("--no-models", is_flag=True, help="Fit nothing: quicker, but without a conclusion.")
@fitting_jobs_option
@out_folder_option
@layout_options
def command(
    file: Path,
    study: str | None,
    models: str | None,
    no_models: bool,
    jobs: int | None,
    out: Path,
    layout: "Layout",
) -> None:
    """Analyse FILE, a trial table or an export (folder or zip), and write the report."""
    with working("Reading the data"):
        from catlab.app.data.from_files import load_dataset
        from catlab.app.design import load_study
        from catlab.app.report.files import REPORT_FILE, report_folder, write_analysis
        from catlab.app.report.registry import WITHOUT_FITTING, analyse
        from catlab.app.report.sample import describe_sample

        dataset = load_dataset(file, load_study(study) if study else None, layout)
    with report_folder(out) as staging:
        if not no_models:
            dataset = _fitted(dataset, models, jobs)
        for note in dataset.notes:
            click.echo(note, err=True)
        with working("Analysing"):
            sections = analyse(dataset, WITHOUT_FITTING if no_models else None)
            write_analysis(dataset, sections, staging)
    click.echo(describe_sample(dataset))
    for section in sections:
        if section.name == "conclusion":
            click.echo(section.prose[0])
    click.echo(f"Wrote {out / REPORT_FILE}")


@working("Fitting")
def _fitted(dataset: "Dataset", models: str | None, jobs: int | None) -> "Dataset":
    from catlab.app.fitting.refitting import with_fits
    from catlab.app.fitting.workers import fitting_workers

    return with_fits(dataset, models, fitting_workers(jobs))
