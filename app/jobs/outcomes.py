"""What each lane makes of one run: a `Track`'s summary when live, `full_account` in full."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from catlab.app.data.review import review_run
from catlab.app.design import load_study
from catlab.app.design.rows import run_rows
from catlab.app.fitting.accounts import full_account
from catlab.app.fitting.schedules import courses_of
from catlab.app.jobs.closed_loop import decide
from catlab.app.jobs.run_cache import Followed, follow
from catlab.app.jobs.sequences import located, played_trials
from catlab.app.store.fits import Outcome
from catlab.app.store.lab import Lab
from catlab.app.store.runs import Run, cell_of
from catlab.app.store.studies import design_of
from catlab.app.store.trials import Records, records_of
from catlab.models.forecast import forecast
from catlab.models.registry import STANDARD_MODELS
from catlab.models.tracking import track

logger = logging.getLogger(__name__)

REVIEW_EVERY_TRIALS_IF_BEHIND = 32


def live_outcomes(lab: Lab, runs: Sequence[Run], behind: bool) -> list[Outcome]:
    return [
        _outcome(run, followed.records, partial(_fit_live, lab, run, followed, behind))
        for run, followed in zip(runs, follow(lab.db, runs), strict=True)
    ]


def full_outcomes(lab: Lab, runs: Sequence[Run]) -> list[Outcome]:
    read = ((run, records_of(lab.db, run.id)) for run in runs)
    return [_outcome(run, rs, partial(_fit_in_full, lab, run, rs)) for run, rs in read]


def _outcome(run: Run, records: Records, fill_in: Callable[[Outcome], None]) -> Outcome:
    outcome = Outcome(run.id, len(records))
    try:
        if records:
            fill_in(outcome)
    except Exception as error:  # a lab's own model may raise anything; other runs must go on
        logger.exception("A fit of %s failed", run.participant)
        outcome.error = f"{type(error).__name__}: {error}"
    return outcome


def _fit_live(lab: Lab, run: Run, followed: Followed, behind: bool, outcome: Outcome) -> None:
    records = followed.records
    design, cell = design_of(lab.db, run.version_id), cell_of(lab.db, run)
    every = REVIEW_EVERY_TRIALS_IF_BEHIND if behind else 1
    if run.state == "active" and len(records) // every != run.live_trials // every:
        outcome.review = review_run(run, cell, records, run_rows(cell, records))
    if not (trials := played_trials(design, cell, records)):
        return
    outcome.decision = decide(cell, trials)
    if not design.study.models.live:
        return
    names = located(design.study.models.live, lab.model_folder)
    latest = track(trials, names, followed.track if behind else None)
    followed.track = latest if trials.played < len(trials) else None
    outcome.result = latest.summary()
    if alignment := outcome.result["alignment"]:
        outcome.alignment = alignment["mean"][-1]


def _fit_in_full(lab: Lab, run: Run, records: Records, outcome: Outcome) -> None:
    design = design_of(lab.db, run.version_id)
    named = design.study.models.compare
    names = located(STANDARD_MODELS if named is None else named, lab.model_folder)
    if names and (trials := played_trials(design, cell_of(lab.db, run), records)):
        outcome.result = full_account(trials, names)


def warm_up() -> None:
    """Compiles the live models before the first participant needs them."""
    labels = ["A", "B"] * 8
    trials = courses_of(load_study("semi-supervised"))[0].plan.with_responses(labels, labels)
    track(trials).summary()
    forecast(trials)
