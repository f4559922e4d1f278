"""Reconciling a study with its platform, and the lists to pay from."""

from flask import Blueprint, Response, abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError

from catlab.app.dashboard.access import author, body_limit
from catlab.app.dashboard.layout import download_of, render_study
from catlab.app.errors import InputError
from catlab.app.participant.pages import study_or_404
from catlab.app.recruitment import reconciling
from catlab.app.recruitment.prolific import MAX_EXPORT_BYTES, Submission, read_export
from catlab.app.server.context import current_lab
from catlab.app.settings import problems_of
from catlab.app.store import payments
from catlab.app.store.studies import StoredStudy

blueprint = Blueprint("pay", __name__)
SUBMISSIONS = TypeAdapter(list[Submission])
BATCH = "/studies/<name>/pay/<int(max=1000000):number>"


@blueprint.get("/studies/<name>/pay")
def start(name: str) -> str:
    return _start_page(study_or_404(name))


def _start_page(study: StoredStudy, *errors: str) -> str:
    batches = payments.batches_of(current_lab().db, study.id)
    return render_study("pay.html", study, batches=batches, errors=errors)


@blueprint.post("/studies/<name>/pay/review")
@body_limit(MAX_EXPORT_BYTES)
def review(name: str) -> ResponseReturnValue:
    study, upload = study_or_404(name), request.files.get("export")
    if upload is None:
        payees = payments.payees_of(current_lab().db, study.id)
        return _review_page(study, reconciling.assumed_submissions(payees))
    try:
        return _review_page(study, read_export(upload.read(), upload.filename or "The file"))
    except InputError as error:
        return _start_page(study, str(error)), 400


def _matches(study: StoredStudy, submissions: list[Submission]) -> list[reconciling.Match]:
    db = current_lab().db
    return reconciling.reconcile(
        submissions, payments.payees_of(db, study.id), payments.payments_of(db, study.id)
    )


def _review_page(
    study: StoredStudy, submissions: list[Submission], errors: dict[str, str] | None = None
) -> str:
    return render_study(
        "pay_review.html",
        study,
        matches=_matches(study, submissions),
        submissions=SUBMISSIONS.dump_json(submissions).decode(),
        errors=errors or {},
    )


@blueprint.post("/studies/<name>/pay")
@body_limit(MAX_EXPORT_BYTES)
def make_lists(name: str) -> ResponseReturnValue:
    study, form = study_or_404(name), request.form
    try:
        submissions = SUBMISSIONS.validate_json(form.get("submissions", ""))
    except ValidationError:
        abort(400, "The form is incomplete. Load the export again.")
    try:
        amounts = {field: form.get(field, "") for field in reconciling.Bonuses.model_fields}
        bonuses = reconciling.Bonuses.model_validate(amounts)
    except ValidationError as error:
        return _review_page(study, submissions, dict(problems_of(error))), 400
    paid = payments.payments_of(current_lab().db, study.id)
    due = reconciling.payments_due(
        _matches(study, submissions), paid, set(form.getlist("also")), bonuses
    )
    if number := payments.record_batch(current_lab().db, study, due, author()):
        return redirect(url_for(".batch", name=name, number=number))
    flash("Nobody is due who has not been listed before.", "warning")
    return redirect(url_for(".start", name=name))


def _lists(study: StoredStudy, number: int) -> dict[str, str]:
    listed = payments.payments_of(current_lab().db, study.id, number)
    if not listed:
        abort(404, "There are no such payment lists.")
    return reconciling.payment_lists(listed)


@blueprint.get(BATCH)
def batch(name: str, number: int) -> str:
    study = study_or_404(name)
    lists = _lists(study, number)
    (summary,) = (b for b in payments.batches_of(current_lab().db, study.id) if b.number == number)
    return render_study("pay_lists.html", study, batch=summary, lists=lists)


@blueprint.get(f"{BATCH}/<any(approval, bonus):kind>.txt")
def download(name: str, number: int, kind: str) -> Response:
    return download_of(_lists(study_or_404(name), number)[kind], f"{name}-{kind}-{number}.txt")


@blueprint.post(f"{BATCH}/cancel")
def cancel(name: str, number: int) -> ResponseReturnValue:
    payments.cancel_batch(current_lab().db, study_or_404(name).id, number, author())
    flash(f"Cancelled lists {number}. Their people can be listed again.")
    return redirect(url_for(".start", name=name))
