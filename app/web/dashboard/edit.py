"""Editing a study, in a form or as a file, and its versions. Others' changes meanwhile are kept."""

import difflib

from flask import Response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from catlab.app.design import StudyError, parse_study
from catlab.app.design.editing.entries import (
    Entries,
    apply_entries,
    entries_of,
    reshape_entries,
    tidy_entries,
)
from catlab.app.design.editing.merging import merge_edits, merge_files
from catlab.app.design.editing.toml_writing import rewrite
from catlab.app.design.files import decode_source, parse_table, validate_study
from catlab.app.errors import InputError
from catlab.app.store.studies import StoredStudy, list_versions
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import body_limit
from catlab.app.web.dashboard.layout import download_of, render_study, study_blueprint
from catlab.app.web.dashboard.saving import (
    MAX_FORM_BYTES,
    CellsChangeError,
    edited_version,
    problems_in,
    save_next,
    source_or_404,
)
from catlab.app.web.dashboard.settings_form import SettingsForm

blueprint = study_blueprint("edit")
OVERTAKEN = (
    "Someone else saved the changes below while you were editing. Copy in those that you want to "
    "keep, then save again."
)


@blueprint.get("/studies/<name>/settings")
def form(study: StoredStudy) -> str:
    return _page(study, SettingsForm(_entries(study, study.version), study.version))


@blueprint.post("/studies/<name>/settings")
@body_limit(MAX_FORM_BYTES)
def save(study: StoredStudy) -> ResponseReturnValue:
    version = edited_version(study)
    base, newest = _entries(study, version), _entries(study, study.version)
    # A checkbox follows a hidden "false" of the same name.
    typed = tidy_entries({key: values[-1] for key, values in request.form.lists()}, base)
    if action := request.form.get("action"):
        return _page(study, SettingsForm(reshape_entries(typed, action), version, is_changed=True))
    entries, clashes = merge_edits(base, typed, newest)
    settings = SettingsForm(entries, study.version, is_changed=True)
    if clashes:
        settings.problems = {entry: [message] for entry, message in clashes.items()}
        return _page(study, settings), 409
    try:
        source = source_or_404(study)
        table = apply_entries(entries, parse_table(source))
        validate_study(table)
        save_next(study, rewrite(source, table))
    except CellsChangeError as change:
        return render_study("edit.html", study, form=settings, change=change), 409
    except InputError as error:
        settings.complain(problems_in(error))
        return _page(study, settings), 400
    return redirect(url_for("launch.page", name=study.name))


def _page(study: StoredStudy, settings: SettingsForm) -> str:
    return render_study("edit.html", study, form=settings)


def _entries(study: StoredStudy, number: int) -> Entries:
    db, key = current_lab().db, ("entries", study.version_id, number)
    return db.cached(key, lambda: entries_of(parse_table(source_or_404(study, number))))


@blueprint.get("/studies/<name>/file")
def file(study: StoredStudy) -> str:
    start = request.args.get("from", study.version, type=int)
    return render_study("file.html", study, source=source_or_404(study, start), start=start)


@blueprint.post("/studies/<name>/file")
@body_limit(MAX_FORM_BYTES)
def save_file(study: StoredStudy) -> ResponseReturnValue:
    version, source = edited_version(study), request.form.get("source", "")
    if version != study.version:
        merged = merge_files(source_or_404(study, version), source, source_or_404(study))
        if merged is None:
            return _overtaken(study, version, source), 409
        source = merged
    try:
        source = decode_source(source.encode())
        if parse_study(source).name != study.name:
            problem = f"It must stay {study.name}. For another name, copy the study."
            raise StudyError([("name", problem)])
        save_next(study, source)
    except CellsChangeError as change:
        return render_study("file.html", study, source=source, change=change), 409
    except InputError as error:
        return render_study("file.html", study, source=source, problems=problems_in(error)), 400
    return redirect(url_for("launch.page", name=study.name))


def _overtaken(study: StoredStudy, version: int, source: str) -> str:
    theirs = _changes(study, version, study.version)
    return render_study(
        "file.html", study, source=source, problems=[("", OVERTAKEN)], changes=theirs
    )


@blueprint.get("/studies/<name>/versions")
def versions(study: StoredStudy) -> str:
    shown = request.args.get("show", study.version, type=int)
    return render_study(
        "versions.html",
        study,
        versions=list_versions(current_lab().db, study.id),
        shown=shown,
        changes=_changes(study, shown - 1, shown) if shown != 1 else [],
    )


@blueprint.get("/studies/<name>/versions/<int:number>.toml")
def download(study: StoredStudy, number: int) -> Response:
    return download_of(source_or_404(study, number), f"{study.name}.toml")


def _changes(study: StoredStudy, earlier: int, later: int) -> list[str]:
    def compare() -> list[str]:
        old, new = (source_or_404(study, number).splitlines() for number in (earlier, later))
        return list(difflib.unified_diff(old, new, lineterm="", n=2))[3:]

    return current_lab().db.cached(("changes", study.version_id, earlier, later), compare)
