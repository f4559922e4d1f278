"""What names and passwords may be, and how passwords are kept."""

import unicodedata

from werkzeug.security import check_password_hash, generate_password_hash

from catlab.app.errors import InputError
from catlab.app.store.accounts import Account, find_account
from catlab.app.web.context import current_lab
from catlab.app.web.limits import throttle

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 1000
THROTTLE_WINDOW_S = 15 * 60
TRIES_FROM_AN_ADDRESS = 20
TRIES_AT_AN_ACCOUNT = 60  # more, so that one address cannot lock a member out


def plain_name(name: str | None) -> str:
    """Names differ neither by letter case nor by the spaces around them."""
    return unicodedata.normalize("NFKC", name or "").strip().lower()


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise InputError(
            f"A password needs {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH:,} characters."
        )
    return generate_password_hash(password)


def authenticate(name: str, password: str) -> Account | None:
    """The account, if this is its password. Too many tries end the request with a 429."""
    throttle("login", TRIES_FROM_AN_ADDRESS, THROTTLE_WINDOW_S)
    throttle("account", TRIES_AT_AN_ACCOUNT, THROTTLE_WINDOW_S, who=name)
    account = find_account(current_lab().db, name)
    if account is None:
        generate_password_hash(password)  # takes as long, so timing tells no one who has an account
        return None
    return account if check_password_hash(account.password_hash, password) else None
