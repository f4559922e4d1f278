"""Deciding, at the end of a block, whether a person's feedback stops."""

from dataclasses import asdict

from catlab.app.design.phases.categorize import Categorize
from catlab.app.design.plans import Cell
from catlab.app.store.fits import Decision
from catlab.models.closed_loop import should_withdraw
from catlab.models.forecast import forecast
from catlab.models.trials import NONE, Trials


def decide(cell: Cell, trials: Trials) -> Decision | None:
    """None unless the person has just ended a block after which feedback may stop."""
    planned = cell.trials_of("categorize")
    if not 0 < trials.played < len(planned):
        return None
    last = planned[trials.played - 1]
    phase = cell.phases[last.phase]
    assert isinstance(phase, Categorize)
    if not phase.adaptive or planned[trials.played].block == last.block:
        return None
    blocks_done = len({t.block for t in planned[: trials.played] if t.phase == last.phase})
    in_block = sum(trial.block == last.block for trial in planned)
    had_feedback = (trials.feedback[trials.played - in_block : trials.played] != NONE).any()
    if not (had_feedback and phase.adaptive.min_blocks <= blocks_done <= phase.adaptive.max_blocks):
        return None
    outlook = forecast(trials)
    if outlook is None:
        return None
    rule = phase.adaptive.model_dump()
    withdraw = should_withdraw(outlook.ends_aligned, blocks_done, **rule)
    return Decision(last.block, bool(withdraw), {"forecast": asdict(outlook), **rule})
