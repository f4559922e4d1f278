"""catlab status"""

from contextlib import closing
from pathlib import Path
from typing import Literal

import click

from catlab.app.cli.check import describe
from catlab.app.cli.options import data_option

STATUS_AFTER: dict[str, Literal["open", "paused", "closed"]] = {
    "open": "open",
    "pause": "paused",
    "close": "closed",
}


@click.command("status")
@click.argument("study")
@click.argument("action", type=click.Choice(list(STATUS_AFTER)), required=False)
@data_option
def command(study: str, action: str | None, data: Path) -> None:
    """Open, pause or close a study of the lab, or say how it stands.

    STUDY is its name or its study file. Opening a file that has changed first saves it as a new
    version. A running server follows at once, and people who have begun can always finish.
    """
    from catlab.app.design import load_study
    from catlab.app.design.links import recruitment_link
    from catlab.app.progress import show_progress
    from catlab.app.store.lab import TERMINAL, open_lab
    from catlab.app.store.monitoring import count_heads
    from catlab.app.store.studies import design_of, require_study, set_status
    from catlab.app.web.config import ServerConfig

    address = ServerConfig.from_environment().public_url or "<the server's address>"
    lab, is_file = open_lab(data, create=False), study.endswith(".toml")
    with closing(lab.db):
        if is_file and action == "open":
            lab.add_study(study, show_progress)
        name = load_study(study).name if is_file else study
        if action:
            set_status(lab.db, name, STATUS_AFTER[action], TERMINAL)
        stored = require_study(lab.db, name)
        design = design_of(lab.db, stored.version_id)
        heads = count_heads(lab.db, stored, pilots=False)
    click.echo(f"{name}, version {stored.version}: {stored.status}")
    if stored.status == "draft":
        describe(design)
    else:
        click.echo(heads.describe())
    url = f"{address}/s/{name}"
    click.echo(f"Participants: {recruitment_link(design.study.recruitment, url)}")
    click.echo(f"Pilots:       {url}?pilot={stored.pilot_key}")
