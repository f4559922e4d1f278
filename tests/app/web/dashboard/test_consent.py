"""Withdrawing through Prolific, and being erased."""

import io
import zipfile

import pytest
import sqlalchemy as sa

from catlab.app.jobs.fit_worker import fit_due_runs
from catlab.app.store import tables
from catlab.app.store.log import read_log
from catlab.app.store.runs import overrule
from catlab.app.store.studies import require_study
from tests.support.pay import PayTab, add_prolific_study, arrive

STUDY = "/admin/studies/semi-supervised"
GONE, STAYS = "5f0c1e77aa01", "5f0c1e77aa02"


@pytest.fixture
def pay(admin):
    return PayTab(admin)


@pytest.fixture
def people(lab, client):
    add_prolific_study(lab)
    people = [arrive(client, f"PROLIFIC_PID={id_}&SESSION_ID=s{id_[-1]}") for id_ in (GONE, STAYS)]
    people[0].complete(comments="words of the first")
    people[1].complete(comments=f"I had begun as {GONE}.", strategy="I counted 12 legs")
    return people


def exported(admin):
    ticks = {"platform_ids": "true", "free_text": "true"}
    with admin.post(f"{STUDY}/export", **ticks) as response:
        archive = zipfile.ZipFile(io.BytesIO(response.data))
    return "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "row", ["RETURNED,CONSENT_REVOKED,C0DE", "Returned,30,", "AWAITING REVIEW,CONSENT_REVOKED,C0DE"]
)
def test_a_returned_submission_withdraws_a_finished_run(admin, pay, people, row):
    gone, stays = people
    pay.load(f"s1,{GONE.upper()},{row}\ns2,{STAYS},TIMED-OUT,DATA_EXPIRED,\n")
    assert "every analysis and export: 1 run" in admin.page(f"{pay.path}/review")
    assert (gone.run.state, gone.run.usable, stays.run.usable) == ("withdrawn", False, True)
    files = exported(admin)
    assert stays.run.participant in files and gone.run.participant not in files


def test_only_another_submission_brings_a_returned_run_back(pay, people):
    gone = people[0]
    pay.load(f"s1,{GONE},RETURNED,,\n")
    pay.load(f"s1,{GONE},AWAITING REVIEW,30,C0DE\n")
    assert gone.run.state == "withdrawn"
    again = f"s1,{GONE},RETURNED,,\ns3,{GONE},AWAITING REVIEW,30,C0DE\n"
    pay.load(again)
    assert gone.run.usable
    gone.post("withdraw")
    pay.load(again)
    assert gone.run.state == "withdrawn"


def test_someone_who_came_back_after_the_export_was_made_can_finish(lab, client, pay):
    add_prolific_study(lab)
    person = arrive(client, "PROLIFIC_PID=ada&SESSION_ID=second")
    pay.load("first,ada,RETURNED,CONSENT_REVOKED,\n")
    assert person.complete()["code"] == "C0DE"


@pytest.mark.both_databases
@pytest.mark.parametrize("by", ["platform_id", "participant"])
def test_erasing_leaves_only_a_count(admin, pay, people, lab, by):
    gone, stays = people
    run = gone.run
    pay.load(f"s1,{GONE},AWAITING REVIEW,30,C0DE\n")
    assert pay.make(finished="1")[0] == [GONE]
    fit_due_runs(lab, "live")
    overrule(lab.db, run, True, "a note about them", "test")
    overrule(lab.db, stays.run, False, f"Same as {GONE.upper()} ({run.participant})", "test")
    assert admin.post(f"{STUDY}/erase", id="nobody").status_code == 400
    assert admin.post(f"{STUDY}/erase", id=f" {getattr(run, by).upper()} ").status_code == 302

    assert require_study(lab.db, "semi-supervised").erased_count == 1
    assert (stays.run.trial_count, stays.run.override_reason) == (16, "Same as [erased] ([erased])")
    assert gone.post("trials", trials=gone.records()).status_code == 401
    with lab.db.reading() as connection:
        stored = {t: connection.execute(sa.select(t)).all() for t in tables.metadata.sorted_tables}
    assert not [
        t for t, rows in stored.items() if "run_id" in t.c for r in rows if r.run_id == run.id
    ]
    on_disk = b"".join(path.read_bytes() for path in lab.folder.glob("catlab.sqlite*"))
    everything = f"{list(stored.values())}{on_disk}{exported(admin)}".lower()
    for trace in (GONE, run.participant, "words of the first", "a note about them"):
        assert trace not in everything


def test_an_id_that_is_left_only_in_a_ruling_can_be_erased(admin, people, lab):
    overrule(lab.db, people[1].run, False, "Same as 77aa99bb, it seems", "test")
    assert admin.post(f"{STUDY}/erase", id="seems").status_code == 400
    assert admin.post(f"{STUDY}/erase", id="77aa99bb").status_code == 302
    run = people[1].run
    assert [each.note for each in read_log(lab.db, run.study_id, run.id)] == [run.override_reason]
    assert run.override_reason == "Same as [erased], it seems"


def test_a_short_id_is_not_taken_out_of_other_peoples_answers(admin, people, client):
    arrive(client, "PROLIFIC_PID=12")
    assert admin.post(f"{STUDY}/erase", id="12").status_code == 302
    assert people[1].run.answers["strategy"] == "I counted 12 legs"
