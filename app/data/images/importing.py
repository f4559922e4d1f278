"""From an experimenter's folder or zip of images, with its table, to a [stimuli] table."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from catlab.app.data.images.files import MB, list_files
from catlab.app.data.images.listing import read_listing
from catlab.app.data.images.pixels import count_pixels, fit_frame, letterbox, measure
from catlab.app.disk import write_durably
from catlab.app.errors import InputError
from catlab.app.progress import Progress
from catlab.app.store.lab import DataFolder

MAX_TOTAL_PIXELS = 2_000_000_000
MAX_STORED_BYTES = 100 * MB
SMALLEST_FRAME_PX = 16

T = TypeVar("T")


def import_images(
    source: Path, asset_dir: Path, progress: Progress | None = None
) -> dict[str, Any]:
    """Store the images that the upload's table lists. Nothing is written unless all are valid."""
    upload_name = source.name or source.resolve().name
    table, column, listed, images = read_listing(list_files(source), upload_name)

    def on_image(row: int, work: Callable[[bytes], T]) -> T:
        try:
            return work(listed[row].read())
        except InputError as error:
            raise table.error(row, column, f"{listed[row].path} {error}") from error

    if sum(on_image(row, count_pixels) for row in listed) > MAX_TOTAL_PIXELS:
        raise InputError(
            f"The images are over the limit of {MAX_TOTAL_PIXELS // 10**6:,} megapixels in all. "
            "Save them at a smaller size."
        )
    sizes = {row: on_image(row, measure) for row in listed}
    frame, scale = fit_frame(sizes.values())
    width, height = (max(SMALLEST_FRAME_PX, side) for side in frame)
    stored: dict[str, bytes] = {}
    first_rows: dict[str, int] = {}
    for row in progress(listed, "Importing images", len(listed)) if progress else listed:
        content = on_image(row, partial(letterbox, frame=(width, height), scale=scale))
        images[row]["file"] = name = hashlib.sha256(content).hexdigest()[:32] + ".webp"
        stored[name] = content
        twin = first_rows.setdefault(name, row)
        if scale < 1 and sizes[twin] != sizes[row]:
            raise table.error(
                row,
                column,
                f"{listed[row].path} would look the same as {listed[twin].path}, once the set is "
                f"shrunk to fit {width} by {height} pixels. Make their sizes differ by more.",
            )
        if sum(map(len, stored.values())) > MAX_STORED_BYTES:
            raise InputError(
                f"The images are over the limit of {MAX_STORED_BYTES // MB} MB once compressed."
            )

    asset_dir.mkdir(parents=True, exist_ok=True)
    for name, content in stored.items():
        write_durably(asset_dir / name, content)
    return {
        "family": "images",
        "width_px": width,
        "height_px": height,
        "images": [*images.values()],
    }


@contextmanager
def importing(
    lab: DataFolder, source: Path, progress: Progress | None = None
) -> Iterator[dict[str, Any]]:
    """Gives the [stimuli] table of a folder or zip, and keeps its images if the block ends well."""
    with TemporaryDirectory(prefix="catlab-") as staging:
        yield import_images(source, Path(staging), progress)
        lab.create()
        for file in Path(staging).iterdir():
            write_durably(lab.asset_folder / file.name, file.read_bytes())
