"""From an experimenter's folder or zip of images, with its table, to a [stimuli] table."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from catlab.app.disk import write_durably
from catlab.app.errors import InputError
from catlab.app.progress import Progress
from catlab.app.studies.upload_files import MB, list_files
from catlab.app.studies.upload_pixels import count_pixels, letterbox, measure, shown_size
from catlab.app.studies.upload_table import read_listing

MAX_TOTAL_PIXELS = 2_000_000_000
MAX_STORED_BYTES = 100 * MB
SMALLEST_FRAME_PX = 16

T = TypeVar("T")


def import_images(
    source: Path, asset_dir: Path, progress: Progress | None = None
) -> dict[str, Any]:
    """Store the images that the upload's table lists. Nothing is written unless all are valid."""
    table, column, listed, images = read_listing(list_files(source), source.name)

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
    frame = _frame([on_image(row, measure) for row in listed])
    stored: dict[str, bytes] = {}
    for row in progress(listed, "Importing images", len(listed)) if progress else listed:
        content = on_image(row, partial(letterbox, frame=frame))
        images[row]["file"] = name = hashlib.sha256(content).hexdigest()[:32] + ".webp"
        stored[name] = content
        if sum(map(len, stored.values())) > MAX_STORED_BYTES:
            raise InputError(
                f"The images are over the limit of {MAX_STORED_BYTES // MB} MB once compressed."
            )

    asset_dir.mkdir(parents=True, exist_ok=True)
    for name, content in stored.items():
        write_durably(asset_dir / name, content)
    width, height = frame
    return {
        "family": "images",
        "width_px": width,
        "height_px": height,
        "images": [*images.values()],
    }


def _frame(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    """The smallest size that holds every image as it will be shown."""
    widths, heights = zip(*map(shown_size, sizes), strict=True)
    return max(SMALLEST_FRAME_PX, *widths), max(SMALLEST_FRAME_PX, *heights)
