"""Progress on standard error, so that standard output stays fit for piping."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


@cache
def _console() -> Console:
    """One for all displays, so that they can nest."""
    return Console(stderr=True, markup=False, highlight=False)


def show_progress(steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    console = _console()
    if not console.is_terminal:
        # A log shows no live bar, so it gets a line at the start.
        console.print(f"{description} ({total})")
    return track(steps, description, total=total, console=console)


@contextmanager
def working(description: str) -> Iterator[None]:
    """A spinner on a terminal, for work whose steps cannot be counted.

    Bars may run inside it. Text must wait until it ends, or the two would share a line.
    """
    with _console().status(description):
        yield
