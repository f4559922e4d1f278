"""Drawing the stimulus files that a design's participants load."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from catlab.app.design.plans import Design
from catlab.app.disk import write_durably
from catlab.app.errors import InputError
from catlab.app.progress import Progress

MAX_FILES = 5000


def render_assets(
    designs: Iterable[Design], folder: Path, progress: Progress | None = None
) -> None:
    """Draws every file that the designs need and the folder lacks."""
    renderers: dict[str, Callable[[], bytes | None]] = {}
    for design in designs:
        renderers |= _missing_files(design, folder)

    def draw(name: str) -> None:
        write_durably(folder / name, renderers[name]() or b"")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        drawn = pool.map(draw, renderers)
        list(
            progress(drawn, "Drawing stimuli", len(renderers)) if progress and renderers else drawn
        )


def _missing_files(design: Design, folder: Path) -> dict[str, Callable[[], bytes | None]]:
    missing: dict[str, Callable[[], bytes | None]] = {}
    for cell in design.cells:
        if cell.mask and not (folder / cell.mask).exists():
            missing[cell.mask] = cell.family.render_mask
        items = {item.id: item for trial in cell.trials for item in trial.items}
        for item in items.values():
            name = cell.files[item.id]
            if name in missing or (folder / name).exists():
                continue
            if cell.family.stored_file(item):
                raise InputError(
                    f"The image of {item.id} is not in the data folder; import it. Upload the "
                    "images with the study file, or give both to `catlab new`."
                )
            missing[name] = partial(cell.family.render, item)
    if len(missing) > MAX_FILES:
        raise InputError(f"A study may have at most {MAX_FILES:,} different stimuli.")
    return missing
