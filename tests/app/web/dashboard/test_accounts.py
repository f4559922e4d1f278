import html
import re
import time

import pytest
from click.testing import CliRunner

from catlab.app.cli import main
from catlab.app.store.accounts import list_accounts
from catlab.app.web.dashboard import first_account_path
from catlab.app.web.dashboard.passwords import TRIES_AT_AN_ACCOUNT, TRIES_FROM_AN_ADDRESS
from tests.support.dashboard import NAME, PASSWORD, Admin, add_account, csrf_token
from tests.support.participant import Participant
from tests.support.studies import add_study

NEW_PASSWORD = "another long password"


def submit(client, path, address="127.0.0.1", **fields):
    token = csrf_token(client.get(path).text)
    environ = {"REMOTE_ADDR": address}
    return client.post(path, data={"csrf_token": token, **fields}, environ_base=environ)


def join(client, path, name="Ada", password=PASSWORD, repeated=PASSWORD):
    return submit(client, path, name=name, password=password, repeated=repeated)


def log_in(client, password=PASSWORD, path="/admin/login", address="127.0.0.1"):
    return submit(client, path, address, name=NAME, password=password)


def is_logged_in(client):
    return client.get("/admin").status_code == 200


def invitation(admin):
    page = admin.post("/admin/members/invite").text
    return html.unescape(re.search(r'value="http://localhost(/admin/join[^"]+)"', page)[1])


def admin_routes(app):
    for rule in app.url_map.iter_rules():
        if rule.rule.startswith("/admin"):
            first_choices = re.sub(r"<any\('?([\w.]+)[^>]*>", r"\1", rule.rule)
            path = re.sub(r"<[^>]+>", "1", first_choices)
            yield from ((method, path) for method in rule.methods - {"HEAD", "OPTIONS"})


def test_every_route_needs_a_login_but_the_two_that_give_one(app, client):
    app.add_url_rule("/admin/added-later", view_func=lambda: "secret")
    open_paths = {
        path
        for method, path in admin_routes(app)
        if not (client.open(path, method=method).location or "").startswith("/admin/login")
    }
    assert open_paths == {"/admin/login", "/admin/join"}


def test_the_bare_address_and_a_dead_link_lead_to_the_dashboard(client):
    assert client.get("/").location == "/admin/"
    assert 'href="/admin/"' in client.get("/admin/join?token=old").text
    assert "/admin" not in client.get("/s/no-such-study").text


def test_every_post_needs_the_csrf_token(app, admin):
    posts = [path for method, path in admin_routes(app) if method == "POST"]
    assert len(posts) >= 6
    for path in posts:
        response = admin.client.post(path)
        assert (response.status_code, "CSRF" in response.text) == (400, True), path


def test_participants_meet_neither_sessions_nor_csrf(lab, client):
    add_study(lab)
    response = Participant(client).apply()
    assert response.status_code == 200
    assert not {"Set-Cookie", "Vary"} & set(response.headers.keys())


@pytest.mark.both_databases
def test_the_first_account_ends_every_link_printed_before(lab, app, client):
    assert "no account yet" in client.get("/admin", follow_redirects=True).text
    earlier, path = first_account_path(lab), first_account_path(lab)
    assert join(client, path).status_code == 302
    assert is_logged_in(client)
    (account,) = list_accounts(lab.db)
    assert (account.name, account.password_hash[:7]) == ("ada", "scrypt:")
    assert first_account_path(lab) is None
    for used in (path, earlier, "/admin/join", "/admin/join?token=guess"):
        assert app.test_client().get(used).status_code == 410


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": "short", "repeated": "short"}, "between 10 and"),
        ({"repeated": NEW_PASSWORD}, "passwords differ"),
        ({"name": "(terminal)"}, "Use letters"),
        ({"name": "a\x00b"}, "Use letters"),
        ({"name": " Experimenter"}, "already has this name"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_the_link_usable(admin, client, changes, message):
    path = invitation(admin)
    response = join(client, path, **changes)
    assert response.status_code == 400
    assert message in response.text
    assert client.get(path).status_code == 200


def test_an_invitation_expires(admin, client, monkeypatch):
    path, now = invitation(admin), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 8 * 86_400)
    assert client.get(path).status_code == 410


@pytest.mark.both_databases
def test_removing_a_member_ends_their_session_and_their_invitations(app, admin, client):
    other = Admin(app, "grace")
    path = invitation(other)
    admin.post("/admin/members/remove", name="grace")
    assert not is_logged_in(other.client)
    assert client.get(path).status_code == 410


def test_no_one_removes_their_own_account(admin):
    admin.post("/admin/members/remove", name=NAME)
    assert "cannot remove your own" in admin.page("/admin/members")


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions(app, admin, client):
    elsewhere, new = Admin(app), {"password": NEW_PASSWORD, "repeated": NEW_PASSWORD}
    assert admin.post("/admin/members/password", current="wrong", **new).status_code == 400
    assert is_logged_in(elsewhere.client)
    admin.post("/admin/members/password", current=PASSWORD, **new)
    assert is_logged_in(admin.client)
    assert not is_logged_in(elsewhere.client)
    assert log_in(client).status_code == 400
    assert log_in(client, NEW_PASSWORD).status_code == 302


@pytest.mark.both_databases
def test_logging_out_ends_that_cookie_and_no_other(app, admin, client):
    elsewhere = Admin(app)
    client.set_cookie("catlab", admin.client.get_cookie("catlab", path="/admin").value)
    assert is_logged_in(client)
    admin.post("/admin/logout")
    assert [is_logged_in(c) for c in (admin.client, client, elsewhere.client)] == [
        False,
        False,
        True,
    ]


def test_a_new_password_ends_ones_own_invitations(app, admin, client):
    own, others = invitation(admin), invitation(Admin(app, "grace"))
    new = {"password": NEW_PASSWORD, "repeated": NEW_PASSWORD}
    admin.post("/admin/members/password", current=PASSWORD, **new)
    assert [client.get(path).status_code for path in (own, others)] == [410, 200]


def test_an_invitation_can_be_seen_and_cancelled(app, admin, client):
    path = invitation(Admin(app, "grace"))
    listing = admin.page("/admin/members").partition("Open invitation by")[2]
    assert "grace" in listing and path.partition("=")[2] not in listing
    chosen = re.search(r'name="invitation" value="(\w+)"', listing)[1]
    admin.post("/admin/members/cancel-invitation", invitation=chosen)
    assert client.get(path).status_code == 410
    assert "Open invitation by" not in admin.page("/admin/members")


def test_only_our_own_forms_are_kept_through_a_login_and_never_a_password(lab, admin, client):
    add_study(lab)
    erase, typed = "/admin/studies/semi-supervised/erase", {"id": "typed-here"}
    for sender in (client, admin.client):
        assert "typed-here" in sender.post(erase, data=typed).text
        foreign = sender.post(erase, data=typed, headers={"Origin": "https://example.org"})
        assert "typed-here" not in foreign.text
        assert PASSWORD not in sender.post("/admin/members/password", data={"a": PASSWORD}).text
    away = '{"path": "//example.org/admin/a", "fields": []}'
    assert (
        submit(client, "/admin/login", name=NAME, password=PASSWORD, unsent=away).status_code == 400
    )


def test_the_terminal_resets_a_password(lab, admin, client):
    def reset(name, password):
        arguments = ["password", name, "--data", str(lab.folder)]
        return CliRunner().invoke(main, arguments, input=f"{password}\n" * 2)

    assert f"It has: {NAME}" in reset("nobody", NEW_PASSWORD).stderr
    assert "needs 10 to" in reset(NAME, "short").stderr
    assert is_logged_in(admin.client)
    assert reset(NAME.upper(), NEW_PASSWORD).exit_code == 0
    assert not is_logged_in(admin.client)
    assert log_in(client, NEW_PASSWORD).status_code == 302


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/admin/members?a=1", "/admin/members?a=1"),
        ("https://example.org/admin/", "/admin/"),
        ("//example.org/admin/", "/admin/"),
        ("/admin/../..//example.org", "/admin/"),
        ("/admin/%0Aheader", "/admin/"),
    ],
)
def test_a_login_leads_only_into_the_dashboard(lab, client, wanted, reached):
    add_account(lab)
    assert log_in(client, path=f"/admin/login?next={wanted}").location == reached


@pytest.fixture
def one_window(monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)


def test_wrong_passwords_shut_out_an_address_but_not_the_member(lab, client, one_window):
    add_account(lab)
    tries = [log_in(client, "wrong").status_code for _ in range(TRIES_FROM_AN_ADDRESS)]
    assert set(tries) == {400}
    assert log_in(client).status_code == 429
    assert log_in(client, address="127.0.0.2").status_code == 302


def test_wrong_passwords_from_many_addresses_are_throttled_too(lab, client, one_window):
    add_account(lab)
    for number in range(TRIES_AT_AN_ACCOUNT):
        assert log_in(client, "wrong", address=f"127.0.1.{number}").status_code == 400
    assert log_in(client).status_code == 429
