"""catlab classify"""

from pathlib import Path

import click

from catlab.app.cli.options import data_option
from catlab.app.errors import InputError
from catlab.app.papers import require_paper
from catlab.app.progress import working


@click.command()
@click.argument("source")
@click.option("--condition", help="Whose stimuli to test, if a study's conditions differ in them.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Chooses the halves.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write a report, with both simulations of Jensen & Altschul, to this folder.",
)
@data_option
def command(source: str, condition: str | None, seed: int, out: Path | None, data: Path) -> None:
    """Test whether low-level image features give categories away.

    SOURCE is a folder with a sub-folder of images for each category, or a study. A classifier
    that knows only small patches is trained on half of the images, and tested on the rest.
    """
    require_paper("jensen")
    with working("Training the classifier"):
        from catlab.app.design import builtin_names
        from catlab.app.papers.jensen import image_classifier
        from catlab.app.papers.jensen.labelled_images import images_in_folder, images_of_study
        from catlab.app.report.files import REPORT_FILE, report_folder, write_sections

        if source in builtin_names() or not Path(source).is_dir():
            labelled = images_of_study(source, condition, data)
        elif condition:
            raise InputError(f"--condition is for a study, and {source} is a folder.")
        else:
            labelled = images_in_folder(Path(source))
        images = image_classifier.read_images(labelled, seed)
        outcome = images.classify()
        verdict = image_classifier.verdict_section(images, outcome)
    for paragraph in verdict.prose:
        click.echo(click.wrap_text(paragraph) + "\n")
    for category, count, accuracy in verdict.tables[0].frame.itertuples(index=False):
        click.echo(f"{accuracy:5.0%} of {count:<4} {category}")
    if out:
        with working("Simulating"), report_folder(out) as staging:
            sections = [verdict, *image_classifier.simulation_sections(images, outcome)]
            write_sections(f"Low-level features of {Path(source).name}", sections, staging)
        click.echo(f"\nWrote {out / REPORT_FILE}")
