from pathlib import Path
from typing import Any

import click

from catlab.app.cli import model_options as shared
from catlab.app.fitting import defaults
from catlab.app.progress import working


@click.command("recover")
@click.argument("study")
@click.option("--models", metavar="A,B", help="Model names or files.  [default: the standard set]")
@click.option(
    "--participants",
    default=defaults.RECOVERY_PEOPLE,
    show_default=True,
    type=click.IntRange(min=2),
    help="People to simulate from each model.",
)
@shared.planning_options
def command(out: Path, **options: Any) -> None:
    """Measure how well STUDY recovers the parameters and models of simulated people."""
    with working("Measuring recovery"):
        from catlab.app.fitting.api import recover
        from catlab.app.fitting.output import save_tables, show
        from catlab.app.report.planning import recovery_figures, save_figures

        out.mkdir(parents=True, exist_ok=True)
        recovery = recover(progress=True, **options)
        save_tables(vars(recovery), out)
        save_figures(recovery_figures(recovery), out)
    own = recovery.model_recovery.query("model == true_model").drop(columns="model")
    for table in (recovery.parameter_recovery, own):
        click.echo(show(table.drop(columns="simulated")) + "\n")
    click.echo(f"These people are simulated. Wrote {out}")
