"""The one gate before every dashboard route: a login, then a CSRF check."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from flask import Flask, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf.csrf import CSRFError, CSRFProtect

from catlab.app.store.accounts import (
    LOGIN_DAYS,
    Account,
    account_by_login,
    begin_login,
    list_accounts,
)
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.forms import LoginForm
from catlab.app.web.dashboard.unsent import UnsentForm, offer_to_resend, unsent_form

PREFIX = "/admin"
OPEN_ENDPOINTS = frozenset({"login.log_in", "login.join"})
View = TypeVar("View", bound=Callable[..., Any])


@dataclass(eq=False)
class Member(UserMixin):
    account: Account
    token: str  # of this login

    def get_id(self) -> str:
        return self.token


def admit(account: Account) -> None:
    login_user(Member(account, begin_login(current_lab().db, account)))


def author() -> str:
    """The name of the member who is logged in, for the log."""
    return current_user.account.name


def body_limit(max_bytes: int) -> Callable[[View], View]:
    """Lets members send a view larger requests than the server otherwise takes."""

    def mark(view: View) -> View:
        vars(view)["max_bytes"] = max_bytes
        return view

    return mark


def init_access(app: Flask) -> None:
    app.config.update(
        PERMANENT_SESSION_LIFETIME=timedelta(days=LOGIN_DAYS),
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,  # a page may stay open all day
    )
    CSRFProtect(app)
    manager = LoginManager()
    manager.user_loader(_load_member)
    # `init_app` would also add hooks that read the session in every participant's request.
    vars(app)["login_manager"] = manager
    app.before_request(_guard)


def _load_member(token: str) -> Member | None:
    account = account_by_login(current_lab().db, token)
    return Member(account, token) if account else None


def login_page(form: LoginForm, unsent: UnsentForm | None) -> str:
    has_accounts = bool(list_accounts(current_lab().db))
    return render_template(
        "dashboard/login.html", form=form, unsent=unsent, has_accounts=has_accounts
    )


def _guard() -> ResponseReturnValue | None:
    if not request.path.startswith(PREFIX) or request.endpoint is None:
        return None
    if request.endpoint not in OPEN_ENDPOINTS and not current_user.is_authenticated:
        if unsent := unsent_form():
            return login_page(LoginForm(formdata=None), unsent), 401
        wanted = request.full_path.removesuffix("?") if request.method == "GET" else None
        return redirect(url_for("login.log_in", next=wanted))
    if max_bytes := getattr(current_app.view_functions[request.endpoint], "max_bytes", None):
        request.max_content_length = request.max_form_memory_size = max_bytes
    try:
        current_app.extensions["csrf"].protect()
    except CSRFError as error:
        if unsent := unsent_form():
            return offer_to_resend(unsent), 400
        abort(400, f"{error.description} Go back, reload the page and try again.")
    return None
