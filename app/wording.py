"""Numbers and lists in running text."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Writes a number with its noun: 1 trial, 1,200 trials."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def people(number: int) -> str:
    """Writes a number of people."""
    return count(number, "person", "people")


def listed(words: Iterable[str]) -> str:
    """Joins words with commas and a last 'and'."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def block_span(numbers: Sequence[int]) -> str:
    """Names a block, or a run of blocks by its ends."""
    if len(numbers) == 1:
        return f"block {numbers[0]}"
    return f"blocks {numbers[0]}\N{EN DASH}{numbers[-1]}"
