"""The one CSV writer. It does not load pandas, which would add a third to an export's memory."""

from __future__ import annotations

import codecs
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from types import NoneType
from typing import IO, TYPE_CHECKING, Any

from catlab.app.data.tables.cells import guard, spell

if TYPE_CHECKING:
    import pandas as pd

    Rows = pd.DataFrame | Iterable[Mapping[str, Any]] | Iterable[pd.DataFrame]

# Dicts are read once for each column, so a chunk of them should fit the processor's cache.
CHUNK_DICTS, CHUNK_FRAME_ROWS = 500, 20_000
# Semicolons and tabs too: a spreadsheet in another locale splits on them.
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')

Chunk = list[list[Any]]  # some rows, column by column


def write_table(
    target: Path | IO[bytes],
    rows: Rows,
    columns: Sequence[str] | None = None,
    *,
    for_excel: bool = True,
) -> int:
    """Write a frame, or a stream of frames or of dicts, and return the number of rows.

    `columns` defaults to those of the first frame or dict. The target is not touched until every
    row has been made, so a failure on the way leaves an earlier file whole.
    """
    parts: Iterator[Any] = iter([rows] if _is_frame(rows) else rows)
    first = list(islice(parts, 1))
    if columns is None:
        columns = list(first[0]) if first else []
    chunks_of = _frame_chunks if any(map(_is_frame, first)) else _dict_chunks
    header = [[name] for name in columns]
    count, plain = -1, True
    with TemporaryFile() as spool:
        for chunk in chain([header], chunks_of(chain(first, parts), columns)):
            lines = list(map(",".join, zip(*map(_fields, chunk), strict=True))) or [""]
            text = "\n".join(lines) + "\n"
            count, plain = count + len(lines), plain and text.isascii()
            spool.write(text.encode("utf-8", errors="replace"))
        spool.seek(0)
        with _opened(target) as file:
            # Excel needs the mark to read UTF-8. Scripts trip on it, so ASCII goes without.
            file.write(codecs.BOM_UTF8 if for_excel and not plain else b"")
            shutil.copyfileobj(spool, file)
    return count


def _is_frame(rows: object) -> bool:
    return hasattr(rows, "iloc")


def _opened(target: Path | IO[bytes]) -> Any:
    if not isinstance(target, Path):
        return nullcontext(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.open("wb")


def _dict_chunks(rows: Iterator[Any], columns: Sequence[str]) -> Iterator[Chunk]:
    while chunk := list(islice(rows, CHUNK_DICTS)):
        yield [[row.get(column) for row in chunk] for column in columns]


def _frame_chunks(frames: Iterator[Any], columns: Sequence[str]) -> Iterator[Chunk]:
    for frame in frames:
        for start in range(0, len(frame), CHUNK_FRAME_ROWS):
            chunk = frame.iloc[start : start + CHUNK_FRAME_ROWS].reindex(columns=list(columns))
            yield [values.tolist() for _, values in chunk.items()]


def _fields(values: list[Any]) -> Iterable[str]:
    """Each distinct value is spelled once, since most columns hold few."""
    distinct = set(values)
    # In a set, True and 1 are one value.
    if distinct & {0, 1} and len(set(map(type, values)) - {NoneType}) > 1:
        return map(_field, values)
    if len(distinct) == len(values):
        return map(_field, values)
    if len(distinct) == 1:
        return [_field(values[0])] * len(values)
    return map({value: _field(value) for value in distinct}.__getitem__, values)


def _field(value: object) -> str:
    if type(value) is float or type(value) is int:
        return spell(value)
    text = guard(spell(value))
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
