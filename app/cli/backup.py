"""catlab backup"""

from contextlib import closing
from pathlib import Path

import click

from catlab.app.cli.options import data_option
from catlab.app.errors import InputError


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_option
def command(file: Path, data: Path) -> None:
    """Save the database and images to FILE, a zip. Studies can keep running meanwhile."""
    from catlab.app.progress import working

    with working("Opening the lab"):
        from catlab.app.jobs.background import LOWEST_PRIORITY, in_background
        from catlab.app.jobs.backup import back_up
        from catlab.app.store.lab import open_lab

        lab = open_lab(data, create=False)
    with closing(lab.db):
        missing = in_background(LOWEST_PRIORITY, lambda: back_up(lab, file))
    private = "It holds platform ids and password hashes: keep it private."
    if missing:
        summary = f"{file} has every trial, but NOT every stimulus. {private}"
        raise InputError("\n\n".join([summary, *missing]))
    click.echo(f"Saved {file}. {private}")
