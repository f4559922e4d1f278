"""A lab member, through Flask's test client or in a browser."""

import re
import time
from html import unescape

from werkzeug.security import generate_password_hash

from catlab.app.jobs.fit_worker import fit_due_runs
from catlab.app.store import tables
from catlab.app.store.accounts import accept_invitation, find_account, invite

NAME = "experimenter"
PASSWORD = "a long test password"


def add_account(lab, name=NAME):
    """The hash is a cheap one, so that logging in takes no time."""
    quick_hash = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
    return find_account(lab.db, name) or accept_invitation(
        lab.db, invite(lab.db, "test"), name, quick_hash
    )


def csrf_token(html):
    return re.search(r'name="csrf_token" value="([^"]+)"', html)[1]


class Admin:
    """A test client that is logged in, and whose posts carry the CSRF token."""

    def __init__(self, app, name=NAME):
        add_account(app.extensions["catlab"], name)
        self.client = app.test_client()
        self.get = self.client.get
        self.token = csrf_token(self.get("/admin/login").text)
        assert self.post("/admin/login", name=name, password=PASSWORD).status_code == 302
        self.token = csrf_token(self.page("/admin/members"))

    def page(self, path):
        response = self.get(path)
        assert response.status_code == 200, response.text
        return response.text

    def post(self, path, /, **fields):
        return self.client.post(path, data={"csrf_token": self.token, **fields})


def log_in(page, server):
    """Logs a Playwright page in to a running Server."""
    add_account(server.lab)
    page.goto(f"{server.url}/admin")
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("heading", name="Studies", exact=True).wait_for()


def words(html):
    """A page's text on one line, as a reader meets it."""
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def fit_everything(lab):
    for lane in ("live", "full"):
        while fit_due_runs(lab, lane):
            pass


def fall_silent(lab, person, seconds):
    this_run = tables.runs.update().where(tables.runs.c.id == person.run.id)
    with lab.db.writing() as connection:
        connection.execute(this_run.values(last_seen_at=time.time() - seconds))


def run_path(person):
    return f"/admin/studies/{person.study}/runs/{person.run.participant}"
