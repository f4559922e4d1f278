"""What an edit does to the counts. A run counts in its cell, whichever version it did."""

from collections import Counter

from catlab.app.design.plans import Design


def describe_cell_changes(old: Design, new: Design) -> str:
    """Empty if both have the same cells."""
    sentences = []
    if dropped := _cells_only_in(old, new):
        sentences.append(
            f"This drops {dropped}. The people in them stay in the data, but no longer count "
            "toward the target or the balance."
        )
    if added := _cells_only_in(new, old):
        sentences.append(f"This adds {added}. Newcomers go to the emptiest cells first.")
    names = [condition.name for condition in new.study.all_conditions]
    if not old.study.conditions and old.study.name not in names:
        sentences.append(f"To carry the counts on, name one condition “{old.study.name}”.")
    return " ".join(sentences)


def _cells_only_in(design: Design, other: Design) -> str:
    totals = Counter(cell.condition for cell in design.cells)
    only = Counter(cell.condition for cell in design.cells if cell.key not in other.cell_by_key)
    return " and ".join(
        f"the cells of “{name}”"
        if count == totals[name]
        else f"{count} of the {totals[name]} cells of “{name}”"
        for name, count in only.items()
    )
