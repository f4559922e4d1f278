"""Reconciling a study with its platform, and the lists to pay from."""

from flask import Blueprint, Response, abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from catlab.app.errors import InputError
from catlab.app.store import payments
from catlab.app.store.studies import StoredStudy
from catlab.app.store.submissions import load_export, loaded_export
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import author, body_limit
from catlab.app.web.dashboard.formats import counted
from catlab.app.web.dashboard.layout import download_of, render_study
from catlab.app.web.dashboard.pay_sheet import PaySheet
from catlab.app.web.participant.pages import study_or_404
from catlab.app.web.recruitment.prolific import MAX_EXPORT_BYTES, read_export
from catlab.app.web.recruitment.reconciling import payment_lists

blueprint = Blueprint("pay", __name__)
BATCH = "/studies/<name>/pay/<int(max=1000000):number>"


@blueprint.get("/studies/<name>/pay")
def start(name: str) -> str:
    return _start_page(study_or_404(name))


def _start_page(study: StoredStudy, *errors: str) -> str:
    db = current_lab().db
    batches, (_, loaded_at) = payments.batches_of(db, study.id), loaded_export(db, study.id)
    return render_study("pay.html", study, batches=batches, loaded_at=loaded_at, errors=errors)


@blueprint.post("/studies/<name>/pay")
@body_limit(MAX_EXPORT_BYTES)
def load(name: str) -> ResponseReturnValue:
    study, upload = study_or_404(name), request.files.get("export")
    if not upload:
        return _start_page(study, "Choose the file."), 400
    try:
        submissions = read_export(upload.read(), upload.filename or "The file")
    except InputError as error:
        return _start_page(study, str(error)), 400
    if withdrawn := load_export(current_lab().db, study, submissions, author()):
        flash(
            f"Withdrawn on Prolific, and now left out of every analysis and export: "
            f"{counted(withdrawn, 'run')}. Make any earlier export again.",
            "warning",
        )
    return redirect(url_for(".review", name=name))


@blueprint.route("/studies/<name>/pay/review", methods=["GET", "POST"])
@body_limit(MAX_EXPORT_BYTES)
def review(name: str) -> ResponseReturnValue:
    db, study = current_lab().db, study_or_404(name)
    sheet, shown = PaySheet(db, study.id, request.form), request.form.get("make")
    if shown and not sheet.errors:
        if shown == sheet.digest and sheet.due:
            payments.record_batch(db, study, sheet.number, sheet.due, shown, author())
        # Made just now, or by the first click of a double one.
        for made in payments.batches_of(db, study.id):
            if made.digest == shown:
                return redirect(url_for(".batch", name=name, number=made.number))
        sheet = PaySheet(db, study.id, request.form)
        flash(
            "No lists were made yet, because what is due has changed. Check it, then make them."
            if sheet.due
            else "No lists were made, because nobody is due anything.",
            "warning",
        )
    return render_study("pay_review.html", study, sheet=sheet), 400 if sheet.errors else 200


def _batch_or_404(study: StoredStudy, number: int) -> payments.Batch:
    found = (b for b in payments.batches_of(current_lab().db, study.id) if b.number == number)
    return next(found, None) or abort(404, "There are no such payment lists.")


def _lists(study: StoredStudy, number: int) -> dict[str, str]:
    return payment_lists(payments.payments_of(current_lab().db, study.id, number))


@blueprint.get(BATCH)
def batch(name: str, number: int) -> str:
    study = study_or_404(name)
    summary = _batch_or_404(study, number)
    return render_study("pay_lists.html", study, batch=summary, lists=_lists(study, number))


@blueprint.get(f"{BATCH}/<any(approval, bonus):kind>.txt")
def download(name: str, number: int, kind: str) -> Response:
    study = study_or_404(name)
    if _batch_or_404(study, number).cancelled:
        abort(410, f"Lists {number} were cancelled, and must not be paid.")
    return download_of(_lists(study, number)[kind], f"{name}-{kind}-{number}.txt")


@blueprint.post(f"{BATCH}/cancel")
def cancel(name: str, number: int) -> ResponseReturnValue:
    study = study_or_404(name)
    try:
        payments.cancel_batch(
            current_lab().db, study.id, _batch_or_404(study, number).number, author()
        )
        flash(f"Cancelled lists {number}. Their people can be listed again.")
    except InputError as error:
        flash(str(error), "warning")
    return redirect(url_for(".start", name=name))
