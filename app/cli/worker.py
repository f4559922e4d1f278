"""catlab worker"""

from pathlib import Path

import click

from catlab.app.cli.options import data_option


@click.command("worker")
@data_option
def command(data: Path) -> None:
    """Run a fit worker by itself, beside `catlab serve --no-fit-worker`."""
    from catlab.app.cli.launching import start_logging
    from catlab.app.jobs.fit_worker import worker_jobs
    from catlab.app.jobs.supervisor import supervise
    from catlab.app.store.lab import open_lab

    start_logging()
    lab = open_lab(data, create=False)
    lab.db.close()
    with lab.in_use():
        supervise(worker_jobs(lab))
