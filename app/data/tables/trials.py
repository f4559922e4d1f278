"""The validated trial table, from a file, an export or a DataFrame."""

import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from catlab.app.data.tables.cells import column_key
from catlab.app.data.tables.labels import commonest_spellings, fold, read_labels
from catlab.app.data.tables.layout import (
    ROLES,
    Layout,
    feature_columns,
    feature_sources,
    find_roles,
    read_features,
    stated_ranges,
)
from catlab.app.data.tables.reading import check_size, read_table
from catlab.app.data.tables.table import Table, as_number, is_missing, map_values
from catlab.app.errors import InputError

EXPORTED_TRIALS = ("data/*_task-categorize_data.csv", "data/*_task-reveal_data.csv")
OUTCOMES = ("answered", "timeout", "invalid_key")
NUMBER_COLUMNS = (
    "rt_ms", "stimulus_ms", "stimulus_frames", "dropped_frames", "gap_ms", "frame_ms",
    "display_width_px", "started_at_ms",
)  # fmt: skip
BOOLEAN_COLUMNS = ("indicative", "interrupted", "warned", "trusted", "simulated")

Source = Path | str | bytes | pd.DataFrame


@dataclass(frozen=True)
class TrialTable:
    rows: pd.DataFrame
    """Each participant's trials together and in order. Empty labels are missing values."""
    notes: list[str]
    """What was assumed in reading it, for the user to see."""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The stated range of each feature that has one, by its column in `rows`."""


def read_trials(source: Source, layout: Layout | None = None) -> TrialTable:
    layout, notes = layout or Layout(), list[str]()
    table = _open(source, layout)
    roles = find_roles(table, layout, notes)
    _require_roles(table, roles, layout)
    table = _trial_rows(table, roles, layout, notes)
    columns = {
        **{role: table.cells[column] for role, column in roles.items()},
        "participant": _participants(table, roles),
        **_one_spelling(read_features(table, layout), notes),
        **read_labels(table, roles, layout, notes),
    }
    if "block" in roles:
        columns["block"] = _blocks(table, roles["block"], columns["participant"])
    columns["outcome"] = _outcomes(table, columns["response"])
    right = (columns["response"] == columns["category"]).astype("boolean")
    columns["correct"] = right.mask(columns["category"].isna())
    used = {*columns, *roles.values(), *feature_columns(table.cells.columns)}
    columns |= {key: _other_column(table, key) for key in table.headers if key not in used}
    rows = _in_order(pd.DataFrame(columns, copy=False), table, roles, notes)
    return TrialTable(rows, notes, stated_ranges(table, layout, columns))


def _open(source: Source, layout: Layout) -> Table:
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise InputError("The table has no rows.")
        return Table.from_frame(source)
    expect = [*ROLES, *filter(None, layout.columns.values()), *layout.features]
    if isinstance(source, bytes):
        return read_table(source, expect=expect)
    path = Path(source)
    if path.is_dir():
        names = [f"data/{file.name}" for file in path.glob("data/*")]
        return read_table(path / _exported_trials(names, path), expect=expect)
    if path.suffix.lower() != ".zip":
        return read_table(path, expect=expect)
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo(_exported_trials(archive.namelist(), path))
            check_size(member.file_size, member.filename)
            return read_table(archive.read(member), member.filename, expect)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{path.name} cannot be read as a zip file: {error}") from None


def _exported_trials(names: list[str], path: Path) -> str:
    # macOS adds a hidden twin of each file to the zips that it makes.
    files = [file for file in map(PurePosixPath, names) if not file.name.startswith("._")]
    matches = ([file for file in files if file.match(pattern)] for pattern in EXPORTED_TRIALS)
    found = next(filter(None, matches), [])
    if len(found) != 1:
        raise InputError(
            f"{path} should hold one trial table, {EXPORTED_TRIALS[0]}, but has {len(found)}."
        )
    return str(found[0])


def _require_roles(table: Table, roles: dict[str, str], layout: Layout) -> None:
    if "participant" not in roles and not layout.one_participant:
        missing, fix = "participant", "--participant COLUMN, or use --one-participant"
    elif "response" not in roles:
        missing, fix = "response", "--response COLUMN"
    elif not {"feedback", "category"} & {*roles, *layout.columns}:
        missing, fix = "feedback", '--feedback COLUMN, or use --feedback "" if there was none'
    else:
        return
    raise InputError(
        f"{table.name} has no {missing} column. Name it with {fix}. {table.list_columns()}"
    )


def _trial_rows(table: Table, roles: dict[str, str], layout: Layout, notes: list[str]) -> Table:
    """Leave out instructions, fixations and the like, which other programs log among the trials."""
    keep = pd.Series(True, index=table.cells.index)
    for column, value in layout.where.items():
        table.require(column_key(column))
        keep &= map_values(table.cells[column_key(column)], fold) == fold(value)
    if "revealed" in table.headers and "round" in table.headers:
        # The reveal task labels many figures on each trial, and teaches one of them.
        keep &= table.booleans("revealed").fillna(False).astype(bool)
    sources = feature_sources(table, layout)
    describing = [*sources, *(roles[role] for role in ("category", "feedback") if role in roles)]
    if not layout.names_features:
        # In our own format an answered row is a trial, and its empty features are a fault.
        describing.append(roles["response"])
    if sources or "category" in roles:
        keep &= ~np.all([is_missing(table.cells[column]) for column in describing], axis=0)
    if not keep.any():
        raise InputError(f"{table.name} has no trials: check --where and the feature columns.")
    if keep.all():
        return table
    notes.append(
        f"{(~keep).sum()} rows are not trials and are left out; the first is row {keep.idxmin()}."
    )
    return replace(table, cells=table.cells[keep])


def _participants(table: Table, roles: dict[str, str]) -> pd.Series:
    if "participant" not in roles:
        return pd.Series("1", index=table.cells.index, dtype=object)
    ids = table.filled(roles["participant"])
    usual = {text.casefold(): text for text in ids.value_counts().index[::-1]}
    table.refuse(
        ~ids.isin(usual.values()),
        roles["participant"],
        "differs from another participant only in letter case. Spell them alike, or apart.",
    )
    return ids


def _one_spelling(features: dict[str, pd.Series], notes: list[str]) -> dict[str, pd.Series]:
    for name, values in features.items():
        if values.dtype == object:
            spellings = commonest_spellings(values)
            if len(spellings) < values.nunique():
                features[name] = map_values(map_values(values, fold), spellings.get)
                notes.append(f"Values of {name} that differ only in letter case are taken as one.")
    return features


def _blocks(table: Table, column: str, participants: pd.Series) -> pd.Series:
    cells = table.filled(column)
    if map_values(cells, as_number, float).notna().mean() >= 0.5:
        return table.whole_numbers(column)
    changes = cells != cells.groupby(participants).shift()
    return changes.groupby(participants).cumsum()


def _outcomes(table: Table, responses: pd.Series) -> pd.Series:
    implied = responses.notna().map({True: "answered", False: "timeout"}).astype(object)
    if "outcome" not in table.headers:
        return implied
    stated = map_values(table.cells["outcome"], column_key)
    ours = stated.isin(OUTCOMES)
    if not ours.any():  # Another program's column of the same name.
        return implied
    table.refuse(~ours & (stated != ""), "outcome", f"is not one of {', '.join(OUTCOMES)}.")
    clash = ours & ((stated == "answered") != responses.notna())
    table.refuse(clash, "outcome", "disagrees with the response on that row.")
    return stated.where(ours, implied)


def _other_column(table: Table, column: str) -> pd.Series:
    if column in NUMBER_COLUMNS:
        return table.numbers(column)
    return table.booleans(column) if column in BOOLEAN_COLUMNS else table.cells[column]


def _in_order(
    rows: pd.DataFrame, table: Table, roles: dict[str, str], notes: list[str]
) -> pd.DataFrame:
    order = pd.DataFrame({"person": pd.factorize(rows["participant"])[0]}, index=rows.index)
    if "trial" in roles:
        order["trial"] = table.whole_numbers(roles["trial"])
        if "block" in roles and order.duplicated().any():
            order.insert(1, "block", rows["block"])
            notes.append("Trial numbers restart in each block, so they are counted afresh from 1.")
        table.refuse(
            order.duplicated(),
            roles["trial"],
            'is a trial that this participant already has. To go by row order, use --trial "".',
        )
    order = order.sort_values(list(order.columns), kind="stable")
    numbered = "trial" in order and "block" not in order
    rows["trial"] = order["trial"] if numbered else order.groupby("person").cumcount() + 1
    if not order.index.equals(rows.index):
        rows = rows.loc[order.index]
    return rows.reset_index(drop=True)
