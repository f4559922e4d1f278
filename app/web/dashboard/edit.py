"""Editing a study in a form. Changes that others saved in the meantime are kept."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from catlab.app.design.editing.entries import Entries, applied, entries_of, tidied
from catlab.app.design.editing.merging import merge_edits
from catlab.app.design.editing.reshaping import reshaped
from catlab.app.design.editing.toml_writing import rewrite
from catlab.app.design.files import parse_table, validate_study
from catlab.app.errors import InputError
from catlab.app.store.studies import StoredStudy
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import body_limit
from catlab.app.web.dashboard.layout import render_study
from catlab.app.web.dashboard.saving import (
    MAX_FORM_BYTES,
    CellsChangeError,
    edited_version,
    problems_in,
    save_next,
    source_or_404,
)
from catlab.app.web.dashboard.settings_form import SettingsForm
from catlab.app.web.participant.pages import study_or_404

blueprint = Blueprint("edit", __name__)


@blueprint.get("/studies/<name>/settings")
def form(name: str) -> str:
    study = study_or_404(name)
    return _page(study, SettingsForm(_entries(study, study.version), study.version))


@blueprint.post("/studies/<name>/settings")
@body_limit(MAX_FORM_BYTES)
def save(name: str) -> ResponseReturnValue:
    study = study_or_404(name)
    version = edited_version(study)
    base, newest = _entries(study, version), _entries(study, study.version)
    # A checkbox follows a hidden "false" of the same name.
    typed = tidied({key: values[-1] for key, values in request.form.lists()}, base)
    if action := request.form.get("action"):
        return _page(study, SettingsForm(reshaped(typed, action), version, is_changed=True))
    entries, clashes = merge_edits(base, typed, newest)
    settings = SettingsForm(entries, study.version, is_changed=True)
    if clashes:
        settings.problems = {entry: [message] for entry, message in clashes.items()}
        return _page(study, settings), 409
    try:
        source = source_or_404(study)
        table = applied(entries, parse_table(source))
        validate_study(table)
        save_next(study, rewrite(source, table))
    except CellsChangeError as change:
        return render_study("edit.html", study, form=settings, change=change), 409
    except InputError as error:
        settings.complain(problems_in(error))
        return _page(study, settings), 400
    return redirect(url_for("launch.page", name=name))


def _page(study: StoredStudy, settings: SettingsForm) -> str:
    return render_study("edit.html", study, form=settings)


def _entries(study: StoredStudy, number: int) -> Entries:
    cache, key = current_lab().db.cache, ("entries", study.version_id, number)
    if key not in cache:
        cache[key] = entries_of(parse_table(source_or_404(study, number)))
    return cache[key]
