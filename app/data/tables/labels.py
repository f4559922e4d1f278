"""The three columns that name categories, in one spelling and checked against each other."""

import re
from collections.abc import Mapping

import pandas as pd

from catlab.app.data.tables.cells import MISSING_WORDS, column_key
from catlab.app.data.tables.layout import Layout
from catlab.app.data.tables.table import Table, map_values

LABEL_ROLES = ("category", "feedback", "response")
# In a table this long, a label that is used once and never chosen is a slip of the keyboard.
ROWS_TO_SPOT_A_SLIP = 30


def fold(text: str) -> str:
    """What two spellings of one value share: `a` and `A`, or `1` and `1.0`."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text.casefold())


def commonest_spellings(cells: pd.Series) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for text in cells.value_counts().index:
        spellings.setdefault(fold(text), text)
    return spellings


def read_labels(
    table: Table, roles: Mapping[str, str], layout: Layout, notes: list[str]
) -> dict[str, pd.Series]:
    """`category`, `feedback` and `response`, with None where there is none."""
    empty = pd.Series("", index=table.cells.index, dtype=object)
    cells = {role: table.cells[roles[role]] if role in roles else empty for role in LABEL_ROLES}
    keys = {fold(key): label for key, label in layout.keys.items()}
    spellings = {fold(label): label for label in keys.values()}
    for role in LABEL_ROLES:
        spellings = commonest_spellings(cells[role]) | spellings
    # PsychoPy writes None for no key, but it may also be the name of a category.
    missing = MISSING_WORDS - ({"none"} & commonest_spellings(cells["category"]).keys())
    meanings: dict[str, str | None] = {**spellings, **dict.fromkeys(missing)}
    known = {fold(label) for label in keys.values()}
    # A category column may hold the right key; yet a category named like a key keeps its name.
    as_label = meanings | {key: label for key, label in keys.items() if key not in known}
    labels = {
        role: _translated(cells[role], meanings | keys if role == "response" else as_label)
        for role in LABEL_ROLES
    }
    if layout.feedback_when:
        shown = table.booleans(column_key(layout.feedback_when)).fillna(False).astype(bool)
        taught = labels["feedback" if "feedback" in roles else "category"]
        labels["feedback"] = taught.where(shown, None)
    elif "feedback" not in roles and "feedback" not in layout.columns:
        labels["feedback"] = labels["category"]
        notes.append(
            "There is no feedback column, so the category is taken as the feedback on every "
            "trial. If it was not always shown, use --feedback or --feedback-when."
        )
    if keys:
        _drop_other_keys(labels, set(keys.values()), notes)
    _check(table, roles, labels, set(keys.values()))
    return labels


def _translated(cells: pd.Series, meanings: Mapping[str, str | None]) -> pd.Series:
    return map_values(cells, lambda text: meanings[fold(text)])


def _drop_other_keys(labels: dict[str, pd.Series], named: set[str], notes: list[str]) -> None:
    response = labels["response"]
    other = response.notna() & ~response.isin([*named, *labels["category"].dropna().unique()])
    # When most keys are unknown the mapping is at fault, and the check that follows says so.
    if 0 < other.sum() < response.count() / 4:
        labels["response"] = response.where(~other, None)
        notes.append(f"{other.sum()} responses with other keys are taken as missing.")


def _check(
    table: Table, roles: Mapping[str, str], labels: dict[str, pd.Series], named: set[str]
) -> None:
    category, feedback, response = (set(labels[role].dropna()) for role in LABEL_ROLES)
    if category and "feedback" in roles:
        table.refuse(
            labels["feedback"].isin(feedback - category - response - named),
            roles["feedback"],
            "is not a category. Feedback is the label that was taught. For a column that says "
            'whether it was shown use --feedback-when; to ignore one use --feedback "" as well.',
        )
    taught = category | feedback | named
    if len(taught) > 1:
        table.refuse(
            labels["response"].isin(response - taught),
            roles["response"],
            f"is not one of the categories ({', '.join(sorted(taught))[:200]}). "
            "If responses are keys, give each its category, as in --key f=A --key j=B.",
        )
    if labels["response"].count() >= ROWS_TO_SPOT_A_SLIP * len(taught):
        for role in {"category", "feedback"} & roles.keys():
            counts = labels[role].value_counts()
            slips = set(counts.index[counts == 1]) - response - named
            problem = "is a category on this row alone, and nobody chose it."
            table.refuse(labels[role].isin(slips), roles[role], problem)
