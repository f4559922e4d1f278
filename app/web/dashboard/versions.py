"""A study's file: editing it as text, its versions, and downloading one."""

import difflib

from flask import Blueprint, Response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from catlab.app.design import StudyError, parse_study
from catlab.app.design.editing.merging import merge_files
from catlab.app.design.files import decode_source
from catlab.app.errors import InputError
from catlab.app.store.studies import StoredStudy, list_versions
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import body_limit
from catlab.app.web.dashboard.layout import download_of, render_study
from catlab.app.web.dashboard.saving import (
    MAX_FORM_BYTES,
    CellsChangeError,
    edited_version,
    problems_in,
    save_next,
    source_or_404,
)
from catlab.app.web.participant.pages import study_or_404

blueprint = Blueprint("versions", __name__)
OVERTAKEN = (
    "Someone else saved the changes below while you were editing. Copy in those that you want to "
    "keep, then save again."
)


@blueprint.get("/studies/<name>/file")
def editor(name: str) -> str:
    study = study_or_404(name)
    start = request.args.get("from", study.version, type=int)
    return render_study("file.html", study, source=source_or_404(study, start), start=start)


@blueprint.post("/studies/<name>/file")
@body_limit(MAX_FORM_BYTES)
def save(name: str) -> ResponseReturnValue:
    study = study_or_404(name)
    version, source = edited_version(study), request.form.get("source", "")
    if version != study.version:
        merged = merge_files(source_or_404(study, version), source, source_or_404(study))
        if merged is None:
            return _overtaken(study, version, source), 409
        source = merged
    try:
        source = decode_source(source.encode())
        if parse_study(source).name != name:
            raise StudyError([("name", f"It must stay {name}. For another name, copy the study.")])
        save_next(study, source)
    except CellsChangeError as change:
        return render_study("file.html", study, source=source, change=change), 409
    except InputError as error:
        return render_study("file.html", study, source=source, problems=problems_in(error)), 400
    return redirect(url_for("launch.page", name=name))


def _overtaken(study: StoredStudy, version: int, source: str) -> str:
    theirs = _changes(study, version, study.version)
    return render_study(
        "file.html", study, source=source, problems=[("", OVERTAKEN)], changes=theirs
    )


@blueprint.get("/studies/<name>/versions")
def table(name: str) -> str:
    study = study_or_404(name)
    shown = request.args.get("show", study.version, type=int)
    return render_study(
        "versions.html",
        study,
        versions=list_versions(current_lab().db, study.id),
        shown=shown,
        changes=_changes(study, shown - 1, shown) if shown != 1 else [],
    )


@blueprint.get("/studies/<name>/versions/<int:number>.toml")
def download(name: str, number: int) -> Response:
    return download_of(source_or_404(study_or_404(name), number), f"{name}.toml")


def _changes(study: StoredStudy, earlier: int, later: int) -> list[str]:
    cache, key = current_lab().db.cache, ("changes", study.version_id, earlier, later)
    if key not in cache:
        old, new = (source_or_404(study, number).splitlines() for number in (earlier, later))
        cache[key] = list(difflib.unified_diff(old, new, lineterm="", n=2))[3:]
    return cache[key]
