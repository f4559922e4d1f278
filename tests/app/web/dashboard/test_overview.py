import re

import pytest

from catlab.app.store.enrolment import note_visit
from catlab.app.store.runs import overrule
from catlab.app.store.studies import set_status
from catlab.app.web.config import ServerConfig
from catlab.app.web.factory import create_app
from tests.support.dashboard import NAME, PASSWORD, add_account, csrf_token, fall_silent, words
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

STUDY = "/admin/studies/semi-supervised"


def add_short_study(lab, status="open", **changes):
    return add_study(lab, study_source(phases=blocks(1, 1), **changes), status=status)


@pytest.mark.both_databases
def test_the_overview_accounts_for_every_run(lab, client, admin):
    study = add_short_study(lab, recruitment={"target_per_cell": 2})
    for number in range(12):
        note_visit(lab.db, study.id, f"{number}", "arrived", pilot=False)
    note_visit(lab.db, study.id, "0", "declined", pilot=False)
    good, late, troubled, kept, dropped, playing, gone, withdrawn = (
        Participant(client).begin() for _ in range(8)
    )
    good.complete()
    late.complete([record | {"stimulus_ms": 250, "trusted": False} for record in late.records()])
    for person in (troubled, kept):
        person.complete(technical_problem=True)
    dropped.complete()
    overrule(lab.db, kept.run, True, "A small problem", NAME)
    overrule(lab.db, dropped.run, False, "Knew the design", NAME)
    playing.send(playing.record(1))
    fall_silent(lab, gone, 3600)
    withdrawn.post("withdraw")
    Participant(client).begin(url_query=f"?pilot={study.pilot_key}").complete()

    page = words(admin.page(STUDY))
    for expected in (
        "Playing now 1 Usable 3 of 16 wanted Excluded 3",
        "Opened the link 12 Consented 8 Began the trials 6 Finished 5 Usable 3",
        "Device turned away 0 Declined to take part 1 Withdrew 1",
        "Reported a technical problem 1",
        "Excluded by the experimenter 1",
        "Incomplete data 1",
        "Responses were made by a script 1",
        "Good: 99% or more 4 Fair: 95% to 99% 0 Poor: under 95% 1",
        "1 pilot, not counted",
    ):
        assert expected in page
    cells = sorted(re.findall(r"F = \w, J = \w (\d) (\d)", page))
    assert cells == [("0", "0")] * 4 + [("0", "1")] + [("1", "0")] * 3
    assert "Open 1 3 8 1" in words(admin.page("/admin"))


def test_a_draft_shows_its_pilots_until_it_opens(lab, client, admin):
    add_short_study(lab, "draft")
    assert "No one has tried this study yet" in admin.page(STUDY)
    pilot = Participant(client).begin()
    pilot.complete()
    for path in (STUDY, f"{STUDY}/runs"):
        assert pilot.run.participant in admin.page(path)
    set_status(lab.db, "semi-supervised", "open", NAME)
    for path in (STUDY, f"{STUDY}/runs"):
        assert pilot.run.participant not in admin.page(path)
    assert "Usable 0" in words(admin.page(STUDY))
    assert pilot.run.participant in admin.page(f"{STUDY}/runs?of=pilots")


def test_simulated_runs_are_labelled(lab, client, admin):
    add_short_study(lab)
    Participant(client).begin()
    assert "Simulated" not in admin.page(STUDY)
    person = Participant(client).begin(simulated=True)
    person.complete()
    for path in (STUDY, f"{STUDY}/analysis"):
        assert "Simulated data. 1 of 2 runs" in words(admin.page(path))
    assert "Simulated" in admin.page(f"{STUDY}/runs/{person.run.participant}")


def test_runs_in_a_cell_that_an_edit_removed_still_show(lab, client, admin):
    add_short_study(lab, conditions=[{"name": "old"}])
    Participant(client).begin().complete()
    add_short_study(lab, conditions=[{"name": "new"}])
    assert re.search(r"old \d order \d Earlier version 1 0", words(admin.page(STUDY)))


def test_every_link_stays_under_a_sub_path(lab, client):
    add_short_study(lab)
    add_account(lab)
    person = Participant(client).begin()
    person.complete()
    visitor = create_app(lab, ServerConfig(public_url="http://localhost/lab")).test_client()
    login = visitor.get(f"/lab{STUDY}").location
    fields = {"name": NAME, "password": PASSWORD, "csrf_token": csrf_token(visitor.get(login).text)}
    assert visitor.post(login, data=fields).location == f"/lab{STUDY}"
    tabs = ("", "/runs", f"/runs/{person.run.participant}", "/analysis", "/log")
    for path in ("/admin/", "/admin/members", *(STUDY + tab for tab in tabs)):
        page = visitor.get(f"/lab{path}")
        assert page.status_code == 200
        assert not re.findall(r'(?:href|src|action)="(?!/lab/|#)[^"]*', page.text)
