"""What a run's page shows of the tasks other than categorizing: scores, groups and rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from catlab.app.design.phases.base import Row, StoredRecord
from catlab.app.design.plans import Cell
from catlab.app.design.rows import columns_in, run_rows
from catlab.models.guessing import known_share_in_matching, matching_chance

SHOWN_ROWS = 200
SAME_ON_EVERY_ROW = ("condition", "list", "started_at_ms")


@dataclass(frozen=True)
class Task:
    kind: str
    results: list[Any]  # one for each phase of this kind, as its summary below gives them
    columns: list[str]
    rows: list[Row]  # the latest
    total: int


def tasks_of(cell: Cell, records: Sequence[StoredRecord]) -> list[Task]:
    tasks = []
    for kind in cell.kinds:
        if kind != "categorize" and (rows := run_rows(cell, records, kind)):
            phases = _split(rows, lambda row: cell.trials[row["trial"] - 1].phase)
            results = list(map(SUMMARIES[kind], phases)) if kind in SUMMARIES else []
            latest = rows[-SHOWN_ROWS:]
            columns = [name for name in columns_in(latest) if name not in SAME_ON_EVERY_ROW]
            tasks.append(Task(kind, results, columns, latest, len(rows)))
    return tasks


def _split(rows: Sequence[Row], key: Callable[[Row], Any]) -> list[list[Row]]:
    parts: dict[Any, list[Row]] = {}
    for row in rows:
        parts.setdefault(key(row), []).append(row)
    return [parts[name] for name in sorted(parts)]


def _by(column: str, rows: Sequence[Row]) -> list[list[Row]]:
    return _split(rows, lambda row: row[column])


def _accuracy(rows: Sequence[Row]) -> float:
    return fmean(row["correct"] for row in rows)


def _rounds(rows: Sequence[Row]) -> list[Row]:
    """As in the report, a round's score is the mean over its trials."""
    rounds = [_by("trial", own) for own in _by("round", rows)]
    return [
        {"round": own[0][0]["round"], "trials": len(own), "score": fmean(map(_accuracy, own))}
        for own in rounds
    ]


def _groups(rows: Sequence[Row]) -> list[list[Row]]:
    return _by("group", rows)


def _ratings(rows: Sequence[Row]) -> dict[str, list[int]]:
    ratings = {"All pairs": [row["rating"] for row in rows]}
    for row in rows:
        if None not in (pair := {row["first_category"], row["second_category"]}):
            name = "Pairs from one category" if len(pair) == 1 else "Pairs from two categories"
            ratings.setdefault(name, []).append(row["rating"])
    return dict(sorted(ratings.items()))


def _tests(rows: Sequence[Row]) -> Row:
    size, accuracy = rows[0]["test_size"], _accuracy(rows)
    return {
        "size": size,
        "scores": [sum(row["correct"] for row in test) for test in _by("trial", rows)],
        "chance": matching_chance(size),
        "accuracy": accuracy,
        "known": known_share_in_matching(accuracy, size),
    }


SUMMARIES: dict[str, Callable[[Sequence[Row]], Any]] = {
    "reveal": _rounds,
    "sort": _groups,
    "rate": _ratings,
    "match": _tests,
}
