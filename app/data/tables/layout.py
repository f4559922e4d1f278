"""Which of a table's columns play which part in the trial table."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from catlab.app.data.tables.cells import column_key
from catlab.app.data.tables.table import Table, as_number, map_values
from catlab.app.errors import InputError

FEATURE_PREFIXES = ("feature_", "subtle_")
MAX_BITS = 16
# Only names with one plain meaning. `rt` is not among them, since its unit is unknown.
ALIASES = {
    "participant": r"(participant|subject|subj|sub|ppt)(_?(id|nr|number))?|pid",
    "response": r"resp|choice|key_resp\.keys",
    "feedback": r"feedback_label",
    "category": r"cat|(true|correct)_(category|label|response|answer|key)|corr_?ans",
    "trial": r"trial_?(nr|num|number)",
    "block": r"block_?(nr|num|number)",
    "condition": r"cond",
    "stimulus": r"[a-z]*_?stim(ulus)?(_id)?|item|image",
}
ROLES = tuple(ALIASES)


@dataclass(frozen=True)
class Layout:
    """How to read a table that was not made by catlab. Each field is an option of `catlab fit`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The table's column for a column of ours, as in `{"participant": "subj"}`; "" for none."""
    features: Sequence[str] = ()
    """Salient features: numbers are a scale, text is nominal."""
    nominal: Sequence[str] = ()
    """Salient features whose numbers are only names."""
    subtle: Sequence[str] = ()
    bits: str | None = None
    """A stimulus number, from 0 or 1, whose binary digits are the features."""
    keys: Mapping[str, str] = field(default_factory=dict)
    """The category that each key stands for."""
    where: Mapping[str, str] = field(default_factory=dict)
    """Only rows with these values are trials."""
    feedback_when: str | None = None
    """A true/false column: whether the category was shown as feedback."""
    one_participant: bool = False
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and highest values that a feature can take, whether or not the table has them."""

    @property
    def names_features(self) -> bool:
        return bool(self.features or self.nominal or self.subtle or self.bits)


def feature_columns(columns: Sequence[str] | pd.Index) -> list[str]:
    return [column for column in columns if column.startswith(FEATURE_PREFIXES)]


def find_roles(table: Table, layout: Layout, notes: list[str]) -> dict[str, str]:
    """The table's column for each role that one plays."""
    named = {role: column_key(column) for role, column in layout.columns.items()}
    table.require(*filter(None, named.values()))
    roles = {role: column for role, column in named.items() if column}
    free = [column for column in table.headers if column not in named.values()]
    for role, pattern in ALIASES.items():
        if role in named:
            continue
        found = [column for column in free if re.fullmatch(pattern, column)]
        if role in free:
            roles[role] = role
        elif len(found) > 1 and role != "stimulus":
            raise InputError(
                f"{table.name}: {' and '.join(found)} could each be the {role}. "
                f"Choose with --{role} COLUMN."
            )
        elif found:
            roles[role] = found[0]
            notes.append(f"Column {table.headers[found[0]]} is taken as the {role}.")
    return roles


def feature_sources(table: Table, layout: Layout) -> list[str]:
    if not layout.names_features:
        return feature_columns(table.cells.columns)
    named = [*layout.features, *layout.nominal, *layout.subtle, *filter(None, [layout.bits])]
    sources = [column_key(column) for column in named]
    table.require(*sources)
    return sources


def read_features(table: Table, layout: Layout) -> dict[str, pd.Series]:
    if not layout.names_features:
        used = [key for key in feature_sources(table, layout) if (table.cells[key] != "").any()]
        return {key: table.feature(key) for key in used}
    features = {}
    for prefix, columns in (("feature_", layout.features), ("subtle_", layout.subtle)):
        for key in map(column_key, columns):
            features[_renamed(prefix, key)] = table.feature(key)
    for key in map(column_key, layout.nominal):
        features[_renamed("feature_", key)] = as_names(table.filled(key))
    if layout.bits:
        features |= _bits(table, column_key(layout.bits))
    return features


def stated_ranges(
    table: Table, layout: Layout, features: Mapping[str, pd.Series]
) -> dict[str, tuple[float, float]]:
    """The layout's ranges by our names for the features, each checked against its values."""
    sources = feature_sources(table, layout)
    ranges = {}
    for column, (low, high) in layout.ranges.items():
        key = column_key(column)
        spellings = [key, *(_renamed(prefix, key) for prefix in FEATURE_PREFIXES)]
        name = next((name for name in spellings if name in features), None)
        if name is None or features[name].dtype != float:
            raise InputError(f"{table.name}: --range needs a feature of numbers, not {column}.")
        if not -math.inf < low < high < math.inf:
            raise InputError(f"The --range of {column} must go from a lower number to a higher.")
        source = next(s for s in (name, *sources) if s in sources and _bare(s) == _bare(name))
        outside = ~features[name].between(low, high)
        table.refuse(outside, source, f"is outside its --range, {low:g} to {high:g}.")
        ranges[name] = (float(low), float(high))
    return ranges


def as_names(cells: pd.Series) -> pd.Series:
    """Values that stay nominal, even when the table is written and read again."""
    return map_values(cells, lambda text: text if pd.isna(as_number(text)) else f"#{text}")


def _renamed(prefix: str, key: str) -> str:
    return prefix + _bare(key)


def _bare(key: str) -> str:
    return key.removeprefix("feature_").removeprefix("subtle_")


def _bits(table: Table, column: str) -> dict[str, pd.Series]:
    numbers = table.whole_numbers(column)
    table.refuse((numbers < 0) | (numbers > 2**MAX_BITS), column, "is no stimulus number.")
    if not (bits := bits_of(numbers)):
        raise InputError(
            f"{table.name}: --bits needs stimuli numbered from 0 or 1 up to a power of two, "
            f"but {table.headers[column]} ends at {numbers.max()}."
        )
    return bits


def bits_of(numbers: pd.Series) -> dict[str, pd.Series]:
    """A feature for each binary digit. None, unless they count from 0 or 1 to a power of two."""
    first, last = int(numbers.min() > 0), int(numbers.max())
    count = (last - first).bit_length()
    if last - first + 1 != 2**count:
        return {}
    return {
        f"feature_bit{bit + 1}": ((numbers - first) // 2**bit % 2).astype(float)
        for bit in range(count)
    }
