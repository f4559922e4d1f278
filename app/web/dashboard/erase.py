"""Erasing a person at their request."""

from flask import Blueprint, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from catlab.app.store.erasure import erase_person
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import author
from catlab.app.web.dashboard.layout import render_study
from catlab.app.web.participant.pages import study_or_404

blueprint = Blueprint("erase", __name__)


@blueprint.get("/studies/<name>/erase")
def form(name: str) -> str:
    return render_study("erase.html", study_or_404(name), errors=[])


@blueprint.post("/studies/<name>/erase")
def erase(name: str) -> ResponseReturnValue:
    study = study_or_404(name)
    if not erase_person(current_lab().db, study, request.form.get("id", "").strip(), author()):
        return render_study("erase.html", study, errors=["Nobody in this study has that id."]), 400
    flash("The person is erased. Delete them from your own exports and backups too.")
    return redirect(url_for(".form", name=name))
