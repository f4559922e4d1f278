"""Writing a file so that a crash leaves all of it or none."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

# How a file system, such as a network share, says that it has no such way to flush.
UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once the block ends. Only its owner can read it."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as partial:
            yield partial
            partial.flush()
            os.fsync(descriptor)  # which every file system must take
            _flush_fully(descriptor)
        Path(name).replace(path)  # once closed, since Windows renames no open file
    finally:
        Path(name).unlink(missing_ok=True)
    if sys.platform != "win32":  # which cannot open a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            _flush_fully(folder)  # or a power cut could undo the renaming
        finally:
            os.close(folder)


def write_durably(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def _flush_fully(descriptor: int) -> None:
    try:
        if sys.platform == "darwin":  # whose fsync stops at the drive's cache
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        else:
            os.fsync(descriptor)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise
