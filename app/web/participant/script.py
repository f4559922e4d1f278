"""What the player is told about one run."""

from typing import Any

from flask import current_app, url_for

from catlab.app.design.plans import Cell, Design
from catlab.app.design.recruitment import PILOT_ENDING, Ending, completed_ending, early_ending
from catlab.app.design.text import default_text
from catlab.app.store.database import Database
from catlab.app.store.runs import Run, cell_of
from catlab.app.store.studies import design_of
from catlab.app.store.trials import stored_trials
from catlab.app.web.participant.assets import public_name

# Stored studies hold these earlier defaults, which would contradict the step that follows them.
OUTDATED_TEXT = {
    ("declined", "Thank you for considering it. You can close this page."),
    ("incompatible", "Thank you for trying. You can close this page."),
    (
        "already_taken_part",
        "Each person can do this study once. If you began and did not finish, open the link in "
        "the browser in which you began.",
    ),
}


def text_of(design: Design) -> dict[str, str]:
    # A later release's player may need words that an older version lacks.
    return default_text() | dict(each for each in design.text.items() if each not in OUTDATED_TEXT)


def ending_of(db: Database, run: Run) -> Ending | None:
    """A run's code and link. None until it is over, so that every trial is stored first."""
    if run.state == "active":
        return None
    if run.pilot:
        return Ending() if run.finished_at is None else PILOT_ENDING
    recruitment = cell_of(db, run).study.recruitment
    if run.finished_at is None:
        return early_ending(recruitment, recruitment.declined_code)
    return completed_ending(recruitment, run.participant, run.platform_id)


def _asset_urls(cell: Cell) -> dict[str, str]:
    """By stored name. `url_for` is too slow to call for each."""
    folder = url_for("pages.asset", name="").rpartition("/")[0]
    key = current_app.config["SECRET_KEY"]
    names = filter(None, {*cell.files.values(), cell.mask})
    return {name: f"{folder}/{public_name(key, name)}" for name in names}


def script_of(db: Database, run: Run) -> dict[str, Any]:
    """All that the player needs to conduct a run: its texts, keys, stimuli and phases."""
    cell = cell_of(db, run)
    study, family = cell.study, cell.family
    urls = _asset_urls(cell)
    return {
        "participant": run.participant,
        "version_id": run.version_id,
        "platform": study.recruitment.platform,
        "state": run.state,
        "ending": ending_of(db, run),
        "stored": stored_trials(db, run.id),
        "text": text_of(design_of(db, run.version_id)),
        "contact": study.contact,
        "keys": [
            {"code": code, "name": cell.label_of_code[code] if study.keys.show_names else None}
            for code in study.keys.codes
            if code in cell.label_of_code
        ],
        "warnings": study.rules.model_dump(
            include={"fast_ms", "window_trials", "max_lapses", "warning_ms"}
        ),
        "stimuli": {
            **family.model_dump(include={"width_px", "height_px", "background"}),
            "mask": cell.mask and urls[cell.mask],
        },
        "assets": sorted(urls.values()),  # any other order could be worked out
        "phases": [
            {
                "kind": phase.kind,
                "instructions": phase.instructions,
                **phase.script(
                    [trial for trial in cell.trials if trial.phase == index],
                    cell,
                    lambda item: urls[cell.files[item.id]],
                ),
            }
            for index, phase in enumerate(cell.phases)
        ],
    }
