"""catlab demo"""

import tempfile
from functools import partial
from pathlib import Path

import click

from catlab.app.cli.options import port_option
from catlab.app.design.files import MAIN_STUDY


@click.command("demo")
@click.argument("study", default=MAIN_STUDY)
@port_option
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
def command(study: str, port: int, seed: int) -> None:
    """Serve STUDY from a throw-away folder, with simulated participants taking part."""
    from catlab.app.cli.launching import launch, local_url
    from catlab.app.jobs.demo import open_demo_study, send_people
    from catlab.app.jobs.fit_worker import worker_jobs
    from catlab.app.store.lab import open_lab, sqlite_url
    from catlab.app.web.config import ServerConfig
    from catlab.app.web.gunicorn_server import listen

    with listen("127.0.0.1", port) as listener, tempfile.TemporaryDirectory() as folder:
        # Whatever the environment says, simulated people must stay out of a real lab.
        lab = open_lab(Path(folder), database_url=sqlite_url(Path(folder)))
        name = open_demo_study(lab, study)
        people = partial(send_people, lab, local_url(listener), name, seed)
        click.echo("A demo with simulated participants. Its data are deleted when you stop it.")
        launch(lab, ServerConfig(), listener, [name], worker_jobs(lab) | {"simulation": people})
