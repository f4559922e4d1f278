"""Locks on files, by which a lab's processes take turns. Windows has none of this kind."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from catlab.app.errors import InputError

if sys.platform != "win32":
    import fcntl


def require_locks() -> None:
    if sys.platform == "win32":
        raise InputError(
            "A lab's server and database need Linux or macOS; on Windows, use Docker or WSL. "
            "Commands that work on files, such as `catlab fit` and `catlab analyze`, run here."
        )


@contextmanager
def locked(path: Path, *, shared: bool = False, refusal: str | None = None) -> Iterator[None]:
    """Holds a lock on a file. It waits for its turn, unless there is a `refusal` to raise."""
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with path.open("ab", buffering=0) as file:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB if refusal else kind)
        except BlockingIOError as error:
            raise InputError(refusal) from error
        yield
