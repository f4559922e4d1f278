"""The one reader of users' delimited files."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from catlab.app.data.tables.cells import column_key, tidy
from catlab.app.data.tables.table import Table, map_values, name_columns
from catlab.app.errors import InputError

MAX_BYTES = 500_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
DELIMITERS = "\t;,|"
SAMPLE_ROWS = 60
CHUNK_CELLS = 200_000


class Header(NamedTuple):
    fit: tuple[int, int]
    """Expected names in this row, then the rows that are as wide as it."""
    delimiter: str
    row: int


def read_table(
    source: Path | bytes,
    name: str | None = None,
    expect: Collection[str] = (),
    max_bytes: int = MAX_BYTES,
) -> Table:
    """Read a UTF-8 table. Column names to `expect` help to find the header under a title."""
    name = name or (source.name if isinstance(source, Path) else "The file")
    check_size(source.stat().st_size if isinstance(source, Path) else len(source), name, max_bytes)
    data = source.read_bytes() if isinstance(source, Path) else source
    try:
        with io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="") as text:
            header = _find_header(text, {column_key(column) for column in expect}, name)
            return _read_body(text, header, name, ends_in_newline=data.endswith((b"\n", b"\r")))
    except UnicodeDecodeError:
        raise InputError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def check_size(size_bytes: int, name: str, max_bytes: int = MAX_BYTES) -> None:
    if size_bytes > max_bytes:
        raise InputError(f"{name} is larger than the limit of {max_bytes / 1e6:g} MB.")


def _records(text: IO[str], delimiter: str, strict: bool) -> Iterator[list[str]]:
    text.seek(0)
    return csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(text: IO[str], expect: set[str], name: str) -> Header:
    candidates = []
    for delimiter in DELIMITERS:
        sample: list[list[str]] = []
        # The wrong delimiter may well fail to parse; the right one's faults are reported later.
        with suppress(csv.Error):
            sample.extend(islice(_records(text, delimiter, strict=False), SAMPLE_ROWS))
        rows = {number: row for number, row in enumerate(sample, 1) if _width(row)}
        if not rows:
            continue
        usual = median_low(_width(row) for row in rows.values())
        ranks = {
            number: (len(expect.intersection(map(column_key, row))), _width(row) >= usual)
            for number, row in rows.items()
        }
        number = max(ranks, key=ranks.__getitem__)
        alike = sum(len(row) == len(rows[number]) > 1 for row in rows.values())
        candidates.append(Header((ranks[number][0], alike), delimiter, number))
    if not candidates:
        raise InputError(f"{name} is empty, or is not a table.")
    return max(candidates, key=lambda header: header.fit)


def _width(row: list[str]) -> int:
    return max((position for position, cell in enumerate(row, 1) if cell.strip()), default=0)


def _read_body(text: IO[str], header: Header, name: str, ends_in_newline: bool) -> Table:
    records = islice(_records(text, header.delimiter, strict=True), header.row - 1, None)
    number, chunks, rows = header.row - 1, [], {}
    try:
        names = next(records)
        number, width, last = header.row, _width(names), names
        if width > MAX_COLUMNS:
            raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
        for number, last in enumerate(records, header.row + 1):
            if number * width > MAX_CELLS:
                raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
            rows[number] = last if len(last) == width else _fitted(last, width, name, number)
            if len(rows) * width >= CHUNK_CELLS:
                chunks.append(_tidied(rows, width))
                rows = {}
    except csv.Error as error:
        raise InputError(f"{name}, row {number + 1}: {error}. Check its quote marks.") from None
    if not ends_in_newline and _width(last) and len(last) < width:
        raise InputError(f"{name}, row {number}: the file ends in the middle of this row.")
    cells = pd.concat([*chunks, _tidied(rows, width)])
    chunks.clear()
    return _named(cells, [tidy(cell) for cell in names[:width]], name, header.delimiter)


def _fitted(row: list[str], width: int, name: str, number: int) -> list[str]:
    if _width(row) > width:
        raise InputError(
            f"{name}, row {number}: {_width(row)} cells, but the header names {width} columns. "
            "A value that holds the separator needs quote marks."
        )
    return row[:width] + [""] * (width - len(row))


def _tidied(rows: dict[int, list[str]], width: int) -> pd.DataFrame:
    """Equal cells come to share one string, which keeps a large table small."""
    flat = np.array(list(rows.values()), dtype=object).ravel()
    cells = map_values(pd.Series(flat, dtype=object), tidy).to_numpy().reshape(len(rows), width)
    frame = pd.DataFrame(cells, index=pd.Index(list(rows), dtype=int), dtype=object)
    return frame[(cells != "").any(axis=1)]


def _named(cells: pd.DataFrame, names: list[str], name: str, delimiter: str) -> Table:
    if cells.empty:
        raise InputError(f"{name} has a header but no rows.")
    kept = [place for place, text in enumerate(names) if text or (cells[place] != "").any()]
    headers = name_columns([names[place] for place in kept], name)
    cells = cells[kept].set_axis(list(headers), axis=1)
    table = Table(name, cells, headers, delimiter)
    first = cells.columns[0]
    totals = cells[first].iloc[-1:].str.lower().isin(["total", "totals", "grand total"])
    table.refuse(totals, first, "begins a row of totals. Remove that row.")
    # Files that were joined end to end repeat their header.
    repeats = (cells[cells[first] == headers[first]] == pd.Series(headers)).all(axis=1)
    if len(headers) == 1 or not repeats.any():
        return table
    return Table(name, cells.drop(repeats.index[repeats]), headers, delimiter)
