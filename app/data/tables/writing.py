"""The one CSV writer. It does not load pandas, which would add a third to an export's memory."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from catlab.app.data.tables.cells import guard, spell


def write_table(
    target: Path | IO[bytes],
    rows: Iterable[Any],
    columns: Sequence[str] | None = None,
    *,
    for_excel: bool = True,
) -> int:
    """Write a DataFrame, or a stream of DataFrames or of dicts, and return the number of rows.

    `columns` defaults to those of the first frame or dict. The target is not touched until every
    row has been made, so a failure on the way leaves an earlier file whole.
    """
    parts = iter([rows] if hasattr(rows, "iloc") else rows)
    first = list(islice(parts, 1))
    names = list(chain(*first) if columns is None else columns)
    field = lru_cache(10_000, typed=True)(lambda value: guard(spell(value)))
    count, is_ascii = -1, True
    with TextIOWrapper(TemporaryFile(), "utf-8", errors="replace", newline="") as spool:
        plain = csv.writer(spool, lineterminator="\n")
        quoted = csv.writer(spool, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for values in chain([names], _records(chain(first, parts), names)):
            text = "".join(cells := list(map(field, values)))
            # A spreadsheet in another locale would split a cell at these, unless it is quoted.
            (quoted if ";" in text or "\t" in text or "\r" in text else plain).writerow(cells)
            count, is_ascii = count + 1, is_ascii and text.isascii()
        spool.seek(0)
        if isinstance(target, Path):
            target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
            # Excel needs the mark to read UTF-8. Scripts trip on it, so ASCII goes without.
            file.write(codecs.BOM_UTF8 if for_excel and not is_ascii else b"")
            file.writelines(spool.buffer)
    return count


def _records(parts: Iterable[Any], columns: list[str]) -> Iterator[Iterable[Any]]:
    for part in parts:
        if hasattr(part, "iloc"):
            yield from part.reindex(columns=columns).itertuples(index=False, name=None)
        else:
            yield map(part.get, columns)
