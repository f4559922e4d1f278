"""catlab reproduce"""

from importlib import import_module
from pathlib import Path

import click

from catlab.app.cli.model_options import out_folder_option, seed_option
from catlab.app.errors import InputError
from catlab.app.papers import PAPERS
from catlab.app.progress import working


@click.command("reproduce")
@click.argument("name", type=click.Choice(PAPERS))
@click.option(
    "--input",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="Data of your own, for the reproductions that take some.",
)
@seed_option
@out_folder_option
def command(name: str, source: Path | None, seed: int, out: Path) -> None:
    """Draw a paper's simulation figures from catlab's models."""
    with working("Simulating"):
        from catlab.app.report.files import REPORT_FILE, report_folder, write_sections

        paper = import_module(f"catlab.app.papers.{name}.reproduction")
        if source and paper.SOURCE is None:
            raise InputError(f"{name} takes no --input.")
        with report_folder(out) as staging:
            write_sections(paper.TITLE, paper.reproduce(source, seed), staging)
    click.echo(f"Wrote {out / REPORT_FILE}")
