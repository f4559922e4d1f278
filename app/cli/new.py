"""catlab new"""

from pathlib import Path

import click

from catlab.app.cli.options import data_option
from catlab.app.design.files import MAIN_STUDY


@click.command("new")
@click.argument("name")
@click.option(
    "--from",
    "original",
    metavar="STUDY",
    help=f"A built-in study or a study file to copy.  [default: {MAIN_STUDY}, unless --images]",
)
@click.option(
    "--images",
    type=click.Path(exists=True, path_type=Path),
    metavar="FOLDER_OR_ZIP",
    help="Your own images, with their table. They are imported into the data folder.",
)
@data_option
def command(name: str, original: str | None, images: Path | None, data: Path) -> None:
    """Write NAME.toml, a study file with every setting and text, ready to edit."""
    from catlab.app.design import read_source
    from catlab.app.design.editing.starting import (
        check_name,
        complete_source,
        copy_settings,
        image_study,
        with_images,
    )
    from catlab.app.design.outline import describe_import
    from catlab.app.errors import InputError
    from catlab.app.progress import show_progress, working
    from catlab.app.store.lab import DataFolder

    name = name.removesuffix(".toml")
    check_name(name)
    path, folder = Path(f"{name}.toml"), DataFolder(data)
    if path.exists():
        raise InputError(f"{path} is there already. Choose another name.")
    model = read_source(original or MAIN_STUDY)
    table = copy_settings(model, name)
    if images:
        from catlab.app.data.images.importing import importing  # which loads pandas

        with working("Reading the images"), importing(folder, images, show_progress) as stimuli:
            table = with_images(table, stimuli) if original else image_study(name, stimuli)
            source = complete_source(table, model if original else "")
            design = folder.checked_design(source)
    else:
        source = complete_source(table, model)
    with path.open("x", encoding="utf-8") as file:
        file.write(source)
    click.echo(f"Wrote {path}" + (f", and imported its images into {data}." if images else "."))
    if images:
        click.echo(describe_import(design))
    click.echo(f"Edit it, then run: catlab check {path}")
