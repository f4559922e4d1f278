"""catlab export"""

from contextlib import closing
from pathlib import Path

import click

from catlab.app.cli.model_options import out_folder_option
from catlab.app.cli.options import data_option
from catlab.app.progress import show_progress, working


@click.command("export")
@click.argument("study")
@data_option
@click.option("--include-pilots", "pilots", is_flag=True, help="Add pilot runs, marked as such.")
@click.option(
    "--include-platform-ids", "platform_ids", is_flag=True, help="Add recruitment platforms' ids."
)
@click.option(
    "--include-free-text",
    "free_text",
    is_flag=True,
    help="Add closing answers, reasons for overrides, user agents and browsers' messages.",
)
@click.option(
    "--include-secrets",
    "secrets",
    is_flag=True,
    help="Leave completion codes, the finish link and comments in the study files.",
)
@out_folder_option
def command(study: str, data: Path, out: Path, **included: bool) -> None:
    """Write a study's data as a Psych-DS data set. STUDY is its name or its study file."""
    with working("Exporting"):
        from catlab.app.data.export import Contents, export_folder
        from catlab.app.design import load_study
        from catlab.app.store.lab import open_lab
        from catlab.app.store.studies import require_study
        from catlab.app.wording import count

        name = load_study(study).name if study.endswith(".toml") else study
        with closing(open_lab(data, create=False).db) as db:
            stored = require_study(db, name)
            snapshot = export_folder(db, stored, Contents(**included), out, show_progress)
    click.echo(snapshot.heads.describe())
    click.echo(f"Wrote {count(len(snapshot.runs), 'run')} of {name} to {out}.")
    if not snapshot.heads.total and not included["pilots"]:
        click.echo("Runs of a draft are pilots; --include-pilots adds them.", err=True)
