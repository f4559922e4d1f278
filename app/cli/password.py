"""catlab password"""

from pathlib import Path

import click

from catlab.app.cli.options import data_option
from catlab.app.errors import InputError


@click.command("password")
@click.argument("name")
@data_option
def command(name: str, data: Path) -> None:
    """Reset the password of the dashboard account NAME, and end its logins and invitations."""
    from catlab.app.store.accounts import find_account, list_accounts, set_password
    from catlab.app.store.lab import TERMINAL, open_lab
    from catlab.app.web.dashboard.passwords import hash_password, plain_name

    db = open_lab(data, create=False).db
    click.get_current_context().call_on_close(db.close)
    account = find_account(db, plain_name(name))
    if account is None:
        names = ", ".join(each.name for each in list_accounts(db))
        hint = f"It has: {names}." if names else "`catlab serve` prints a link to make the first."
        raise InputError(f"This lab has no account named {name}. {hint}")
    password = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    set_password(db, account, hash_password(password), TERMINAL)
    click.echo(f"Set the password of {account.name}, who is now logged out everywhere.")
