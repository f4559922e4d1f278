"""catlab simplicity"""

import json
from pathlib import Path

import click

from catlab.app.cli.model_options import column_option
from catlab.app.errors import InputError
from catlab.app.papers import require_paper
from catlab.app.progress import show_progress, working
from catlab.models import ModelError

QUICK_ITEMS = 50


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--kind",
    type=click.Choice(["features", "sorts", "ratings", "distances", "similarities"]),
    help="What FILE holds, if its columns do not show that.",
)
@click.option("--rescale", is_flag=True, help="Give features in different units the same range.")
@click.option("--most-alike", type=click.Choice(["low", "high"]), help="Which end of the ratings.")
@column_option("--item", help="The items' names.")
@column_option("--participant", help="Who sorted.")
@column_option("--group", help="The group that an item was put in.")
@column_option("--first", help="One item of a rated pair.")
@column_option("--second", help="The other item.")
@column_option("--rating", help="Their rating.")
def command(
    file: Path, kind: str | None, rescale: bool, most_alike: str | None, **columns: str | None
) -> None:
    """Find the simplest grouping of a set of items (Pothos & Chater), and print it as JSON.

    \b
    FILE is a table of one of these kinds:
      features   a row an item: item, feature_*
      sorts      items by people, either way round; or participant, stimulus, group
      ratings    a row a rating: first, second, rating
      a matrix   of distances or similarities, with items as rows and as columns
    """
    require_paper("pothos")
    try:
        with working("Reading the items"):
            from catlab.app.papers.pothos.dissimilarity import read_dissimilarity
            from catlab.models.simplicity.code import pair_ranks
            from catlab.models.simplicity.search import EXHAUSTIVE_ITEMS, simplest_grouping

            items, matrix, kind, source = read_dissimilarity(
                file, kind, columns, rescale, most_alike
            )
        if not pair_ranks(matrix).any():
            raise ModelError("all pairs of items are equally alike, so no grouping stands out")
        click.echo(f"Read {len(items)} items from {source}.", err=True)
        with working("Looking for the simplest grouping"):
            progress = show_progress if len(items) > QUICK_ITEMS else None
            grouping = simplest_grouping(matrix, progress)
    except ModelError as error:
        raise InputError(f"{file.name}: {error}.") from error
    result = {
        "groups": [[items[item] for item in group] for group in grouping.groups],
        "bits": round(grouping.bits, 4),
        "percent": round(grouping.percent, 4),
        "raw_bits": grouping.raw_bits,
        "constraints": grouping.constraints,
        "errors": grouping.errors,
        "kind": kind,
        "exhaustive": len(items) <= EXHAUSTIVE_ITEMS,
    }
    click.echo(json.dumps(result, indent=2, ensure_ascii=False))
