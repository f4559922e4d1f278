from pathlib import Path
from typing import TYPE_CHECKING

import click

from catlab.app.cli.model_options import fitting_jobs_option, layout_options, out_folder_option
from catlab.app.progress import working

if TYPE_CHECKING:
    from catlab.app.data.tables.layout import Layout


@click.command("fit")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--models", metavar="A,B", help="Model names or files.  [default: the standard set]")
@out_folder_option
@fitting_jobs_option
@layout_options
def command(file: Path, models: str | None, out: Path, jobs: int | None, layout: "Layout") -> None:
    """Fit learning models to FILE: a trial table, or an export's folder or zip."""
    with working("Reading the table"):
        from catlab.app.data.tables.trials import read_trials
        from catlab.app.fitting.output import findings, save_fit, show
        from catlab.app.fitting.results import fit_table
        from catlab.app.fitting.workers import fitting_workers

        table = read_trials(file, layout)
    for note in table.notes:
        click.echo(note, err=True)
    out.mkdir(parents=True, exist_ok=True)
    with working("Fitting and comparing"):
        chosen = _exported_models(file) if models is None else models
        results = fit_table(table.rows, chosen, fitting_workers(jobs))
        save_fit(results, [*table.notes, *results.notes], out)
    for note in results.notes:
        click.echo(note, err=True)
    columns = ["model", "log_bayes_factor", "best_for", "frequency", "protected_exceedance"]
    click.echo(
        "\n".join([show(results.comparison[columns]), "", *findings(results), f"Wrote {out}"])
    )


def _exported_models(file: Path) -> tuple[str, ...] | None:
    """The models that an exported study compares. An export never gets to name a file to run."""
    from catlab.app.data.export.reading import exported_studies

    studies = exported_studies(file)
    named = studies[max(studies)].models.compare if studies else None
    return tuple(name for name in named or () if ".py" not in name) or None
