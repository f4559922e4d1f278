import html
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from catlab.app.fitting.worker import fit_due_runs
from catlab.app.recruitment.prolific import Submission, read_export
from catlab.app.store import tables
from catlab.app.store.payments import Payment, payments_of, record_batch
from catlab.app.store.runs import overrule
from catlab.app.store.studies import require_study
from tests.support.dashboard import run_path, words
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

STUDY = "/admin/studies/semi-supervised"
HEADER = "Submission id,Participant id,Status,Age,Completion code\n"
EXPORT = HEADER + (
    "s1,good,AWAITING REVIEW,30,C0DE\n"
    "s2,excluded,AWAITING REVIEW,CONSENT_REVOKED,NOCODE\n"
    "s3,dropout,RETURNED,DATA_EXPIRED,\n"
    "s4,stranger,AWAITING REVIEW,30,C0DE\n"
    "s5,twice,TIMED-OUT,30,\n"
    "s6,twice,AWAITING REVIEW,30,C0DE\n"
    "s7,paid,APPROVED,30,C0DE\n"
    "s8,playing,ACTIVE,30,\n"
    's9,"=1+<b>,9",AWAITING REVIEW,30,C0DE\n'
)


@pytest.fixture
def people(lab, client):
    recruitment = {"platform": "prolific", "completion_code": "C0DE"}
    add_study(lab, study_source(phases=blocks(1), recruitment=recruitment))
    names = ("good", "excluded", "dropout", "twice", "paid", "playing", "absent", "=1%2B<b>,9")
    people = {name: Participant(client, query=f"PROLIFIC_PID={name}").begin() for name in names}
    for name, person in people.items():
        if name in ("dropout", "playing"):
            person.send(*person.records()[:5])
        else:
            person.complete(technical_problem=name == "excluded", comments=f"words of {name}")
    people["dropout"].post("withdraw")
    return people


def review(admin, export=EXPORT):
    return admin.post(f"{STUDY}/pay/review", export=(io.BytesIO(export.encode()), "prolific.csv"))


def make_lists(admin, **fields):
    hidden = re.search(r'name="submissions" value="([^"]*)"', review(admin).text)[1]
    return admin.post(f"{STUDY}/pay", submissions=html.unescape(hidden), **fields)


def lists(admin, number):
    return [admin.page(f"{STUDY}/pay/{number}/{kind}.txt") for kind in ("approval", "bonus")]


def test_the_review_shows_each_mismatch(admin, people):
    page = review(admin).text
    rows = dict(re.findall(r"(?s)<bdi>([^<]*)</bdi></th>(.*?)</tr>", page))
    for person, mismatch in {
        "excluded": "another completion code",
        "stranger": "has no run",
        "twice": "2 submissions",
        "absent": "not in the export",
        "=1+&lt;b&gt;,9": "cannot hold",
    }.items():
        assert mismatch in rows.pop(person)
    assert rows == {}


@pytest.mark.both_databases
def test_the_lists_ignore_exclusion_and_never_repeat_anyone(admin, people):
    amounts = {"finished": "0,50", "per_correct": "0.015", "per_trial_unfinished": "0.01"}
    assert make_lists(admin, **amounts).status_code == 302
    assert lists(admin, 1) == [
        "good\nexcluded\ntwice\n",
        "good,0.74\nexcluded,0.74\ndropout,0.05\ntwice,0.74\npaid,0.74\n",
    ]
    assert make_lists(admin, **amounts).location.endswith("/pay")
    make_lists(admin, also=["stranger", "good", "paid"], **amounts)
    assert lists(admin, 2) == ["stranger\n", ""]


def test_a_drop_out_who_comes_back_is_listed_for_the_rest_of_the_bonus(admin, people, lab):
    with lab.db.writing() as connection:
        connection.execute(tables.runs.update().values(last_seen_at=0))
    amounts = {"finished": "1", "per_trial_unfinished": "0.01"}
    make_lists(admin, **amounts)
    assert "playing,0.05\n" in lists(admin, 1)[1]
    people["playing"].complete()
    make_lists(admin, **amounts)
    assert lists(admin, 2) == ["", "playing,0.95\n"]


def test_a_bonus_without_feedback_is_the_same_whichever_keys_were_chosen(admin, lab, client):
    recruitment = {"platform": "prolific", "completion_code": "C0DE"}
    add_study(lab, study_source(phases=blocks(0, 1), recruitment=recruitment))
    for name, labels in (("good", {"A": "A", "B": "B"}), ("twice", {"A": "B", "B": "A"})):
        person = Participant(client, query=f"PROLIFIC_PID={name}").begin()
        records = [person.record(t.trial, labels[t.items[0].category]) for t in person.cell.trials]
        person.complete([person.timeout(1), *records[1:]])
        assert "Accuracy 94% by the keys they chose" in words(admin.page(run_path(person)))
    make_lists(admin, per_correct="0.01")
    assert lists(admin, 1)[1] == "good,0.15\ntwice,0.15\n"


def test_cancelled_lists_can_be_made_again(admin, people):
    make_lists(admin, finished="50")
    admin.post(f"{STUDY}/pay/1/cancel")
    make_lists(admin, finished="0.5")
    assert lists(admin, 1)[1].startswith("good,0.50\n")


@pytest.mark.both_databases
def test_two_members_at_once_list_a_person_once(lab):
    study = add_study(lab, study_source(phases=blocks(1)))
    due = [Payment("abc", "s1", "bonus", 100)]
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(lambda who: record_batch(lab.db, study, due, who), "abcd"))
    assert (numbers.count(1), numbers.count(None)) == (1, 3)


def test_bad_amounts_and_files_are_named_and_record_nothing(admin, people, lab):
    for amount in ("-1", "101", "a lot", "nan"):
        response = make_lists(admin, finished=amount)
        assert (response.status_code, 'aria-invalid="true"' in response.text) == (400, True)
    assert "has no column" in review(admin, "a,b\n1,2\n").text
    assert "row 3" in review(admin, HEADER + "s1,a,APPROVED,,\n" * 2).text
    assert payments_of(lab.db, people["good"].run.study_id) == []


def test_an_export_as_a_spreadsheet_saves_it():
    saved = (
        "\ufeffMy study;;;\r\n\r\n"
        "SUBMISSION ID;Participant ID;status;Completion Code\r\n"
        "s1;007;Awaiting review;C0DE\r\n;;;\r\n"
    )
    assert read_export(saved.encode(), "x") == [Submission("s1", "007", "AWAITING REVIEW", "C0DE")]


@pytest.mark.both_databases
def test_erasing_leaves_only_a_count(admin, people, lab):
    make_lists(admin, finished="1")
    fit_due_runs(lab, "live")
    run = people["excluded"].run
    overrule(lab.db, run, True, "a note about them", "test")
    assert admin.post(f"{STUDY}/erase", id="nobody").status_code == 400
    assert admin.post(f"{STUDY}/erase", id=" EXCLUDED ").status_code == 302
    assert require_study(lab.db, "semi-supervised").erased_count == 1
    assert people["good"].run.trial_count == 16
    assert people["excluded"].post("trials", trials=people["excluded"].records()).status_code == 401
    with lab.db.reading() as connection:
        for table in tables.metadata.sorted_tables:
            if "run_id" in table.c:
                assert connection.execute(sa.select(table).filter_by(run_id=run.id)).all() == []
    assert "excluded" not in {p.platform_id for p in payments_of(lab.db, run.study_id)}
    on_disk = b"".join(path.read_bytes() for path in lab.folder.glob("catlab.sqlite*"))
    for trace in (run.participant, "words of excluded", "a note about them"):
        assert trace.encode() not in on_disk
