"""What a run's page says of its timing, its lapses and the closed loop's decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from catlab.app.design.exclusions import is_lapse
from catlab.app.design.phases.base import Row
from catlab.app.design.phases.categorize import Categorize
from catlab.app.design.plans import Cell
from catlab.app.store.fits import Decision


@dataclass(frozen=True)
class Timing:
    """A run's timing and lapses. Times are medians, but for the range."""

    stimulus_ms: float | None
    stimulus_range_ms: tuple[float, float] | None
    refresh_hz: float | None
    dropped_frames: int
    rt_ms: float | None
    timeouts: int
    invalid_keys: int
    too_fast: int
    interrupted: int


@dataclass(frozen=True)
class BlockEnd:
    """A point at which the closed loop could stop feedback."""

    block: int
    decision: Decision | None  # None if the server made none
    forced: bool  # feedback stops here whatever the forecast
    late: bool
    feedback_after: int  # trials of the next block that showed it


def timing_of(cell: Cell, rows: Sequence[Row]) -> Timing:
    def known(column: str) -> list[float]:
        return [row[column] for row in rows if row[column] is not None]

    # A sound's `stimulus_ms` is the length of its file, and no measurement.
    durations_ms, rts_ms = [] if cell.family.is_sound else known("stimulus_ms"), known("rt_ms")
    frames_ms = [frame_ms for frame_ms in known("frame_ms") if frame_ms > 0]
    lapses = [row["outcome"] for row in rows if is_lapse(row, cell.study.rules)]
    return Timing(
        stimulus_ms=median(durations_ms) if durations_ms else None,
        stimulus_range_ms=(min(durations_ms), max(durations_ms)) if durations_ms else None,
        refresh_hz=1000 / median(frames_ms) if frames_ms else None,
        dropped_frames=int(sum(known("dropped_frames"))),
        rt_ms=median(rts_ms) if rts_ms else None,
        timeouts=lapses.count("timeout"),
        invalid_keys=lapses.count("invalid_key"),
        too_fast=lapses.count("answered"),
        interrupted=sum(row["interrupted"] for row in rows),
    )


def has_practice(cell: Cell) -> bool:
    """Whether any block is without feedback, which is what a forecast is about."""
    trials = cell.trials_of("categorize")
    return bool({t.block for t in trials} - {t.block for t in trials if t.feedback})


def block_ends(
    cell: Cell, rows: Sequence[Row], decisions: Sequence[Decision], events: Sequence[Row]
) -> Iterator[BlockEnd]:
    """The block ends at which a closed-loop decision was made, was missed, or was not needed."""

    def logged(kind: str) -> list[object]:
        return [event["detail"].get("block") for event in events if event["kind"] == kind]

    made = {decision.block: decision for decision in decisions}
    applied, missed = logged("decision_applied"), logged("decision_late")
    first_blocks = {trial.phase: trial.block for trial in reversed(cell.trials)}
    last_taught = {
        first_blocks[index] + phase.adaptive.max_blocks - 1
        for index, phase in enumerate(cell.phases)
        if isinstance(phase, Categorize) and phase.adaptive
    }
    taught = [row["block"] for row in rows if row["feedback"]]
    played = {row["block"] for row in rows}
    for block in sorted(played | set(made)):
        decision, after = made.get(block), taught.count(block + 1)
        ran_its_course = block in taught and block + 1 in played
        forced = block in last_taught and (decision is not None or ran_its_course)
        ignored = bool(decision and decision.withdraw and after)
        late = not forced and (ignored or (block in missed and block not in applied))
        if decision or forced or late:
            yield BlockEnd(block, decision, forced, late, after)
