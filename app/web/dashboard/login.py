"""Logging in and out, and joining by a one-time link."""

from flask import Blueprint, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from catlab.app.errors import InputError
from catlab.app.store.accounts import (
    Account,
    accept_invitation,
    end_login,
    is_invited,
    list_accounts,
)
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import PREFIX, admit, login_page
from catlab.app.web.dashboard.forms import JoinForm, LoginForm
from catlab.app.web.dashboard.passwords import authenticate, hash_password
from catlab.app.web.dashboard.unsent import carried_form, offer_to_resend

blueprint = Blueprint("login", __name__)


@blueprint.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    form = LoginForm()
    if form.validate_on_submit():
        if account := authenticate(form.name.data, form.password.data):
            return _begin_session(account)
        form.password.errors.append("The name or the password is wrong.")
    return login_page(form, carried_form()), 400 if form.errors else 200


@blueprint.route("/join", methods=["GET", "POST"])
def join() -> ResponseReturnValue:
    db, form, token = current_lab().db, JoinForm(), request.args.get("token", "")
    if not is_invited(db, token):
        abort(410, "This link has been used already, or has expired. Log in, or ask for a new one.")
    if form.validate_on_submit():
        password_hash = hash_password(form.password.data)
        try:
            return _begin_session(accept_invitation(db, token, form.name.data, password_hash))
        except InputError as error:
            form.name.errors.append(str(error))
    page = render_template("dashboard/join.html", form=form, is_first=not list_accounts(db))
    return page, 400 if form.errors else 200


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    end_login(current_lab().db, current_user.token)
    session.clear()
    return redirect(url_for("login.log_in"))


def _begin_session(account: Account) -> ResponseReturnValue:
    session.clear()
    g.pop("csrf_token", None)  # the form made one for the session that has just ended
    admit(account)
    if unsent := carried_form():
        return offer_to_resend(unsent)
    wanted = request.args.get("next", "")
    if wanted.startswith(f"{PREFIX}/") and wanted.isprintable() and ".." not in wanted:
        return redirect(request.script_root + wanted)
    return redirect(url_for("overview.studies"))
