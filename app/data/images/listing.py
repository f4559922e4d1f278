"""An upload's table: which file each row means, and what it says of that image."""

import re
import unicodedata
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pandas as pd
from pydantic import ValidationError

from catlab.app.data.images.files import MB, UploadedFile
from catlab.app.data.tables.cells import MISSING_WORDS
from catlab.app.data.tables.labels import commonest_spellings, fold
from catlab.app.data.tables.layout import FEATURE_PREFIXES
from catlab.app.data.tables.reading import read_table
from catlab.app.data.tables.table import Table
from catlab.app.errors import InputError
from catlab.app.settings import describe_problems, problems_of
from catlab.stimuli.images import MAX_FEATURES, MAX_IMAGES, Picture

MAX_TABLE_BYTES = 2 * MB
FILE_COLUMNS = ("file", "image", "filename", "file_name", "image_file", "path", "stimulus")
ID_COLUMNS = ("id", "item", "stimulus")


class Listing(NamedTuple):
    table: Table
    file_column: str
    files: dict[int, UploadedFile]  # by row
    images: dict[int, dict[str, Any]]


def read_listing(files: list[UploadedFile], upload_name: str) -> Listing:
    table_file = _only_table(files, upload_name)
    table = _read_table(table_file)
    column = _file_column(table)
    listed = _listed_files(table, column, files, table_file.path.parent, upload_name)
    return Listing(table, column, listed, _describe(table, column))


def _only_table(files: list[UploadedFile], upload_name: str) -> UploadedFile:
    tables = [file for file in files if file.path.suffix.lower() in (".csv", ".tsv")]
    if not tables:
        raise InputError(
            f"{upload_name} has no .csv or .tsv table. Add one with the columns file, category "
            'and feature_<name>; from a spreadsheet, save it as "CSV UTF-8".'
        )
    if len(tables) > 1:
        raise InputError(
            f"{upload_name} should hold one table, but has {len(tables)}, "
            f"such as {tables[0].path} and {tables[1].path}."
        )
    return tables[0]


def _read_table(file: UploadedFile) -> Table:
    try:
        content = file.read()
    except InputError as error:
        raise InputError(f"{file.path} {error}") from error
    table = read_table(content, file.path.name, (*FILE_COLUMNS, "category"), MAX_TABLE_BYTES)
    if len(table.cells) > MAX_IMAGES:
        raise InputError(f"{table.name} lists more than the limit of {MAX_IMAGES:,} images.")
    return table


def _file_column(table: Table) -> str:
    column = next((key for key in FILE_COLUMNS if key in table.headers), FILE_COLUMNS[0])
    table.require(column)
    return column


def _comparable(path: str | PurePosixPath) -> PurePosixPath:
    """Without what differs between systems: letter case, slashes and the form of accents."""
    return PurePosixPath(unicodedata.normalize("NFC", str(path)).replace("\\", "/").casefold())


def _listed_files(
    table: Table,
    column: str,
    files: list[UploadedFile],
    table_folder: PurePosixPath,
    upload_name: str,
) -> dict[int, UploadedFile]:
    """The file of each row, if just one fits.

    A cell may leave out folders and the extension, or begin with folders that the upload was in.
    """
    outer = "" if table_folder.parts else re.sub(r"(?i)\.zip$", "", upload_name)
    by_name: dict[str, list[tuple[tuple[str, ...], UploadedFile]]] = {}
    for file in files:
        path = _comparable(outer / file.path)
        for name in {path.name, path.stem}:
            by_name.setdefault(name, []).append(((*path.parent.parts, name), file))
    listed = {}
    for row, text in zip(table.cells.index, table.filled(column), strict=True):
        wanted, exact = _comparable(text), table_folder / text.replace("\\", "/")
        fitting = [
            file
            for parts, file in by_name.get(wanted.name, [])
            if parts[-len(wanted.parts) :] == wanted.parts[-len(parts) :]
        ]
        fitting = [file for file in fitting if file.path == exact] or fitting
        if not fitting:
            raise table.error(row, column, f"{text[:200]!r} is not among the files.")
        if len(fitting) > 1:
            choices = f"{fitting[0].path} or {fitting[1].path}"
            raise table.error(row, column, f"{text[:200]!r} could be {choices}.")
        listed[row] = fitting[0]
    if _id_column(table, column) == column:
        repeated = pd.Series([file.path for file in listed.values()], list(listed)).duplicated()
        problem = "is listed twice. If that is meant, tell the rows apart in an id column."
        table.refuse(repeated, column, problem)
    return listed


def _id_column(table: Table, file_column: str) -> str:
    return next((key for key in ID_COLUMNS if key in table.headers), file_column)


def _describe(table: Table, file_column: str) -> dict[int, dict[str, Any]]:
    """Each row as an entry of `images`, but for its file."""
    id_column = _id_column(table, file_column)
    ids = table.filled(id_column)
    table.refuse(ids.duplicated(), id_column, "is listed twice.")
    categories = _categories(table)
    for key in table.headers:
        if key in (id_column, "category") or key.startswith(FEATURE_PREFIXES):
            broken = table.cells[key].str.contains(r"[\x00-\x1f]")
            table.refuse(broken, key, "holds a line break, tab or other control character.")
    features, subtle = _features(table, "feature_"), _features(table, "subtle_")
    if not features:
        raise InputError(
            f"{table.name} has no feature. Begin the name of each feature's column with feature_, "
            f"as in feature_size. {table.list_columns()}"
        )
    flags = table.booleans("indicative") if "indicative" in table.headers else pd.Series()
    indicative = flags.dropna().to_dict()
    images = {}
    for row in table.cells.index:
        image = {"id": ids[row], "category": categories[row]}
        for key, columns in (("features", features), ("subtle", subtle)):
            if columns:
                image[key] = {name: values[row] for name, values in columns.items()}
        if row in indicative:
            image["indicative"] = bool(indicative[row])
        try:
            Picture.model_validate(image | {"file": "0" * 32 + ".webp"})
        except ValidationError as error:
            problem = describe_problems(problems_of(error)[-1:])
            raise InputError(f"{table.name}, row {row}: {problem}") from error
        images[row] = image
    return images


def _categories(table: Table) -> pd.Series:
    categories = _one_spelling(table.filled("category"))
    # In an exported table such a label would be read as no answer.
    reserved = categories.str.lower().isin(MISSING_WORDS - {"none"})
    table.refuse(reserved, "category", "means a missing value. Give the image a category.")
    bare = categories.str.normalize("NFKC").str.casefold().str.rstrip(".,;:")
    usual = categories.groupby(bare).transform(lambda names: names.value_counts().index[0])
    table.refuse(categories != usual, "category", "is nearly another category. Spell both alike.")
    if categories.nunique() < 2:
        raise InputError(f"{table.name} has one category, but a study needs at least two.")
    return categories


def _features(table: Table, prefix: str) -> dict[str, dict[Any, int | float | str]]:
    """The values of each column with the prefix, by row."""
    keys = [key for key in table.headers if key.startswith(prefix)]
    if len(keys) > MAX_FEATURES:
        raise InputError(f"{table.name} has over the limit of {MAX_FEATURES} {prefix} columns.")
    features = {}
    for key in keys:
        values = table.feature(key)
        if values.dtype != float:
            values = _one_spelling(values)
        elif ((values % 1 == 0) & (values.abs() < 2**53)).all():
            values = values.astype(int)
        features[key.removeprefix(prefix)] = values.to_dict()
    return features


def _one_spelling(cells: pd.Series) -> pd.Series:
    return cells.map(fold).map(commonest_spellings(cells))
