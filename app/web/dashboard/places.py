"""How many places a study's people hold, and how many are left."""

from dataclasses import dataclass

from catlab.app.design.plans import Design
from catlab.app.store.monitoring import Selection, count_cells
from catlab.app.store.studies import StoredStudy
from catlab.app.web.context import current_lab


@dataclass(frozen=True)
class Places:
    usable: int
    held: int
    left: int | None  # None without a target

    @property
    def taken(self) -> int:
        return self.usable + self.held


def count_places(study: StoredStudy, design: Design) -> Places:
    """In the cells of this design, which need not be saved yet."""
    counts = count_cells(current_lab().db, Selection(study.id, pilots=False), design)
    cells = [counts.get(cell.key, (0, 0)) for cell in design.cells]
    usable, held = map(sum, zip(*cells, strict=True))
    target = design.study.recruitment.target_per_cell
    return Places(usable, held, target and sum(max(0, target - sum(n)) for n in cells))
