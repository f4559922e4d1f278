"""What the set-up pages share: reading a version's file, and saving the next one."""

import hashlib

from flask import abort, flash, request

from catlab.app.design import StudyError, parse_study
from catlab.app.design.files import MAX_STUDY_BYTES
from catlab.app.design.readiness import describe_cell_changes, unfilled_names
from catlab.app.errors import InputError
from catlab.app.store.studies import StoredStudy, design_of, source_of
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import author
from catlab.app.web.dashboard.funnel import count_places

# A browser may send a line end as %0D%0A.
MAX_FORM_BYTES = 6 * MAX_STUDY_BYTES


class CellsChangeError(InputError):
    """An edit would change who counts. It is saved once the form sends `token` as `accepted`."""

    def __init__(self, message: str, token: str) -> None:
        super().__init__(message)
        self.token = token


def source_or_404(study: StoredStudy, number: int | None = None) -> str:
    number = study.version if number is None else number
    known = 0 < number <= study.version
    source = source_of(current_lab().db, study.id, number) if known else None
    return source or abort(404, "There is no such version.")


def edited_version(study: StoredStudy) -> int:
    """The version that the posted form was made from."""
    number = request.form.get("version", 0, type=int)
    if not 0 < number <= study.version:
        abort(400, "The form is incomplete. Reload the page.")
    return number


def save_next(study: StoredStudy, source: str) -> None:
    """Saves a study's next version. Raises InputError if it is invalid, or someone saved first."""
    if source == source_or_404(study):
        flash("Nothing has changed, so there is no new version.", "info")
        return
    if problems := unfilled_names(parse_study(source)):
        raise StudyError(problems)
    _check_cells(study, source)
    saved = current_lab().save_study(source, author(), after=study.version)
    note = "" if study.status == "draft" else " People who have begun finish their own version."
    flash(f"Saved version {saved.version}.{note}")


def _check_cells(study: StoredStudy, source: str) -> None:
    """Asks first, because a full study recruits, and so costs money, the moment it has room."""
    old = design_of(current_lab().db, study.version_id)
    before = count_places(study, old)
    if not before.taken:
        return
    new = current_lab().checked_design(source)
    changes = describe_cell_changes(old, new)
    token = hashlib.sha256(changes.encode()).hexdigest()
    if changes and request.form.get("accepted") != token:
        after = count_places(study, new)
        left = ["no limit" if each.left is None else f"{each.left:,}" for each in (before, after)]
        raise CellsChangeError(
            f"{changes} People who count: {before.taken:,} now, {after.taken:,} after saving. "
            f"Places left: {left[0]} now, {left[1]} after saving.",
            token,
        )


def problems_in(error: InputError) -> list[tuple[str, str]]:
    return error.problems if isinstance(error, StudyError) else [("", str(error))]
