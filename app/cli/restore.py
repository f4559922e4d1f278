"""catlab restore"""

from contextlib import closing
from pathlib import Path

import click

from catlab.app.cli.options import data_option
from catlab.app.errors import InputError


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_option
@click.option("--overwrite", is_flag=True, help="Replace the data that the lab has now.")
def command(file: Path, data: Path, overwrite: bool) -> None:
    """Restore the backup FILE, into SQLite or PostgreSQL whichever it came from."""
    from catlab.app.progress import show_progress, working

    with working("Opening the lab"):
        from catlab.app.jobs.backup import restore
        from catlab.app.store.lab import open_lab
        from catlab.app.store.missing import redraw

        lab = open_lab(data)
    with closing(lab.db):
        restore(lab, file, overwrite=overwrite)
        if missing := redraw(lab, show_progress):
            summary = f"Every trial of {file} is restored, but NOT every stimulus."
            raise InputError("\n\n".join([summary, *missing]))
    click.echo(f"Restored {file}.")
