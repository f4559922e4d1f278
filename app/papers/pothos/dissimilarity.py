"""Reading how alike some items are: from their features, people's sorts, ratings or a matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from catlab.app.data.tables.cells import column_key
from catlab.app.data.tables.reading import read_table
from catlab.app.data.tables.table import Table, as_number, is_missing, map_values
from catlab.app.errors import InputError
from catlab.models.simplicity import dissimilarity
from catlab.models.simplicity.code import Matrix, check_item_count

MAX_BYTES = 200_000_000
NAME_COLUMNS = ("item", "stimulus")
RATING_COLUMNS = ("first", "second", "rating")
SORT_COLUMNS = ("participant", "stimulus", "group")
MIN_SORTERS_TO_RECOGNISE = 5
CHOOSE = "Say what the table holds with --kind"


@dataclass(frozen=True)
class Likeness:
    items: list[str]
    dissimilarity: Matrix
    kind: str
    source: str  # what was read, in words


def read_likeness(path: Path, kind: str | None = None, *, rescale: bool = False) -> Likeness:
    table = read_table(path, None, (*NAME_COLUMNS, *RATING_COLUMNS, *SORT_COLUMNS), MAX_BYTES)
    kind = kind or _recognise(table)
    if rescale and kind != "features":
        raise InputError(f"--rescale is for features, and {table.name} holds {kind}.")
    readers: dict[str, Callable[[], tuple[list[str], Matrix, str]]] = {
        "features": lambda: _features(table, rescale),
        "sorts": lambda: _sorts(table),
        "ratings": lambda: _ratings(table),
        "distances": lambda: (*_square(table), "a matrix of distances"),
        "similarities": lambda: (*_square(table, -1), "a matrix of similarities"),
    }
    items, matrix, source = readers[kind]()
    for first, second in np.argwhere(np.isnan(matrix))[:1]:
        raise InputError(f"{table.name} has no value for {items[first]} with {items[second]}.")
    return Likeness(items, matrix, kind, source)


def _recognise(table: Table) -> str:
    columns = set(table.headers)
    if columns.issuperset(("first", "second")):
        return "ratings"
    if columns.issuperset(SORT_COLUMNS):
        return "sorts"
    if any(column.startswith("feature_") for column in columns):
        return "features"
    names, others = table.cells[_name_column(table)], _other_columns(table)
    keys = sorted(map(column_key, names))
    with_numbers = [c for c in others if map_values(table.cells[c], as_number, float).notna().any()]
    if keys in (sorted(others), sorted(with_numbers)):  # a matrix may have a column of remarks
        return _matrix_kind(table)
    cells = pd.Series(table.cells[others].to_numpy().ravel())
    # Anything less plain could as well be features whose columns lack their prefix.
    if len(others) >= MIN_SORTERS_TO_RECOGNISE and _are_group_names(cells, len(names)):
        return "sorts"
    if 0 < len(unpaired := set(keys) ^ set(with_numbers)) <= len(keys) / 2:
        raise InputError(
            f"{table.name} looks like a matrix, but these are not both a row and a column of "
            f"numbers: {', '.join(sorted(unpaired))}."
        )
    raise InputError(
        f"{table.name} has no column named feature_<name>. {table.list_columns()} "
        f"{CHOOSE} features, or --kind sorts if each column is one person's groups."
    )


def _are_group_names(cells: pd.Series, items: int) -> bool:
    numbers = map_values(cells, as_number, float).dropna()
    return numbers.empty or bool(numbers.isin(range(1, items + 1)).all())


def _matrix_kind(table: Table) -> str:
    matrix = _matrix(table)[1]
    own, others = np.diag(matrix), matrix[~np.eye(len(matrix), dtype=bool) & ~np.isnan(matrix)]
    if (own[:, None] <= others).all():
        return "distances"
    if (own[:, None] >= others).all():
        return "similarities"
    raise InputError(
        f"The diagonal of {table.name} does not show whether larger values mean more alike. "
        f"{CHOOSE} distances or --kind similarities."
    )


def _name_column(table: Table) -> str:
    """The one that is called so, or else the first of distinct words, or else the first."""
    named = (column for column in NAME_COLUMNS if column in table.headers)
    words = (
        column
        for column, cells in table.cells.items()
        if cells.is_unique and map_values(cells, as_number, float).isna().all()
    )
    return str(next(chain(named, words, table.headers)))


def _other_columns(table: Table) -> list[str]:
    return table.cells.columns.drop(_name_column(table)).tolist()


def _names(table: Table) -> list[str]:
    column = _name_column(table)
    if column.startswith("feature_"):
        table.require("item")
    names = table.filled(column)
    table.refuse(names.duplicated(), column, "is listed twice.")
    check_item_count(len(names))
    return names.tolist()


def _features(table: Table, rescale: bool) -> tuple[list[str], Matrix, str]:
    names, others = _names(table), _other_columns(table)
    columns = [column for column in others if column.startswith("feature_")] or others
    features = {column: table.feature(column).tolist() for column in columns}
    listed = ", ".join(table.headers[column] for column in columns)
    return names, dissimilarity.from_features(features, rescale=rescale), f"features ({listed})"


def _group_names(table: Table, column: str) -> pd.Series:
    """Groups 1 and 1.0 are one group, and so are a and A."""
    table.refuse(is_missing(table.cells[column]), column, "names no group. Every item needs one.")
    return map_values(table.feature(column), lambda name: str(name).casefold())


def _usable(table: Table) -> Table:
    """An export marks the rows of excluded people."""
    if "excluded" not in table.headers:
        return table
    kept = table.cells[~table.booleans("excluded").fillna(False).astype(bool)]
    return Table(table.name, kept, table.headers, table.delimiter)


def _sorts(table: Table) -> tuple[list[str], Matrix, str]:
    if set(table.headers).issuperset(SORT_COLUMNS):
        groups = _sorts_by_row(_usable(table))
    else:
        people = {column: _group_names(table, column) for column in _other_columns(table)}
        groups = pd.DataFrame(people).set_axis(_names(table)).T
    matrix = dissimilarity.from_sorts(groups.to_numpy().tolist())
    return groups.columns.tolist(), matrix, f"{len(groups)} sorts"


def _sorts_by_row(table: Table) -> pd.DataFrame:
    sort = [column for column in ("participant", "trial") if column in table.headers]
    rows = pd.DataFrame({column: table.filled(column) for column in (*sort, "stimulus")})
    table.refuse(rows.duplicated(), "stimulus", "is sorted twice by this participant.")
    check_item_count(rows["stimulus"].nunique())
    rows["group"] = _group_names(table, "group")
    groups = rows.pivot(index=sort, columns="stimulus", values="group")
    for person, item in np.argwhere(groups.isna().to_numpy())[:1]:
        who = groups.index.get_level_values("participant")[person]
        raise InputError(f"{table.name}: participant {who} did not sort {groups.columns[item]}.")
    return groups


def _ratings(table: Table) -> tuple[list[str], Matrix, str]:
    table = _usable(table)
    ratings = table.numbers("rating").dropna()
    if ratings.empty:
        raise InputError(f"{table.name} has no ratings, or only those of excluded people.")
    first, second = (table.filled(column)[ratings.index] for column in ("first", "second"))
    names = pd.Index(sorted({*first, *second}))
    check_item_count(len(names))
    matrix = dissimilarity.from_ratings(
        names.get_indexer(first), names.get_indexer(second), ratings, len(names)
    )
    return names.tolist(), matrix, f"{len(ratings)} ratings, of which the lowest is most alike"


def _matrix(table: Table) -> tuple[list[str], Matrix]:
    names = _names(table)
    return names, np.column_stack([table.numbers(column_key(name)) for name in names])


def _square(table: Table, sign: int = 1) -> tuple[list[str], Matrix]:
    """Either triangle may be empty."""
    names, matrix = _matrix(table)
    first, second = np.nonzero(~np.isnan(matrix))
    return names, dissimilarity.from_ratings(
        first, second, sign * matrix[first, second], len(names)
    )
