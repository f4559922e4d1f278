import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.random import default_rng

from catlab.app.design.rows import run_rows
from catlab.app.fitting.simulated_runs import simulate_run
from catlab.app.store.erasure import erase_person
from catlab.app.store.runs import backdate_run
from catlab.app.store.studies import require_study
from catlab.app.store.trials import events_of, records_of, save_trials
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

pytestmark = pytest.mark.both_databases


@pytest.fixture
def person(lab, client):
    add_study(lab)
    return Participant(client).begin()


def rows_of(person):
    return run_rows(person.cell, records_of(person.db, person.run.id))


def test_batches_sent_twice_and_out_of_order_give_exactly_160_rows(person):
    records = person.records()
    batches = [records[start : start + 7] for start in range(0, 160, 5)] * 2
    random.Random(1).shuffle(batches)
    for batch in batches:
        assert person.post("trials", trials=batch).json["trials"] == [r["trial"] for r in batch]
    rows = rows_of(person)
    assert [row["trial"] for row in rows] == list(range(1, 161))
    assert [row["rt_ms"] for row in rows] == [record["rt_ms"] for record in records]
    assert person.run.trial_count == 160
    assert events_of(person.db, person.run.id) == []


def test_saves_at_the_same_moment_are_each_stored_once(person, app):
    people = [person, *(Participant(app.test_client()).begin() for _ in range(3))]
    sends = [(each, record) for each in people for record in each.records()[:20] for _ in "12"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda send: send[0].send(send[1]), sends))
    for each in people:
        assert [row["trial"] for row in rows_of(each)] == list(range(1, 21))
        assert (each.run.trial_count, events_of(each.db, each.run.id)) == (20, [])


def test_the_first_record_stands_and_a_different_one_is_kept_aside(person):
    person.send(person.record(1, "A"))
    person.send(person.record(1, "B"))
    assert [row["response"] for row in rows_of(person)] == ["A"]
    (event,) = events_of(person.db, person.run.id)
    assert event["kind"] == "conflicting_record"
    assert event["detail"]["code"] == person.cell.code_of_label["B"]


def test_a_trial_that_is_twice_in_one_batch_is_stored_once(person):
    person.send(person.record(1, "A"), person.record(2), person.record(1, "B"))
    assert (rows_of(person)[0]["response"], person.run.trial_count) == ("A", 2)
    assert [event["trial"] for event in events_of(person.db, person.run.id)] == [1]


def test_a_large_commit_is_stored_whole(person):
    record = person.record(1)
    assert save_trials(person.db, person.run.id, [record | {"trial": n} for n in range(1, 2401)])
    assert person.run.trial_count == 2400


def test_numbers_and_text_are_stored_exactly(person):
    sent = person.record(1, rt_ms=0.1 + 0.2, started_at_ms=1e15 / 7, key='\x00"\\%s分')
    person.send(sent, person.timeout(2))
    first, second = records_of(person.db, person.run.id)
    assert sent.items() <= first.items()
    assert second["rt_ms"] is None


def test_an_erased_run_takes_no_more_trials(person, lab):
    person.send(person.record(1))
    run, late = person.run, person.record(2)
    erase_person(lab.db, require_study(lab.db, person.study), run.participant, "test")
    assert person.post("trials", trials=[late]).status_code == 401
    assert records_of(lab.db, run.id) == []


def test_the_server_works_out_response_correctness_and_feedback(person):
    truth = [trial.items[0].category for trial in person.cell.trials]
    wrong = {"A": "B", "B": "A"}[truth[1]]
    invalid = person.record(4, outcome="invalid_key", code="KeyQ", feedback_shown=False)
    person.send(person.record(1), person.record(2, wrong), person.timeout(3), invalid)
    person.send(person.record(49))
    assert [(r["response"], r["correct"], r["feedback"]) for r in rows_of(person)] == [
        (truth[0], True, truth[0]),
        (wrong, False, truth[1]),
        (None, False, None),
        (None, False, None),
        (truth[48], True, None),
    ]


def test_no_ending_until_the_server_has_every_trial(person):
    records = person.records()
    person.send(*records[:-1])
    refusal = person.finish()
    assert (refusal.status_code, refusal.json["missing"]) == (409, [160])
    assert person.client.get("/api/run", headers=person.headers).json["ending"] is None
    assert person.complete(records)["code"] == person.run.participant
    assert person.run.usable


def test_finishing_again_changes_nothing(person):
    ending = person.complete(comments="first")
    assert person.finish(comments="second", technical_problem=True).json["ending"] == ending
    assert person.run.answers["comments"] == "first"
    assert person.run.usable


def test_a_whole_run_posted_at_once_is_stored_and_flagged(person):
    person.complete()
    assert (person.run.trial_count, person.run.flags, person.run.usable) == (160, "too_quick", True)


@pytest.mark.parametrize("rt_ms", [0, 40_000])
def test_self_paced_trials_posted_at_once_are_flagged_too(lab, client, rt_ms):
    add_study(lab, study_source("free-sort"))
    script = Participant(client, "free-sort").begin()
    claims = {"started_at_ms": 1.7e12, "rt_ms": rt_ms}
    script.complete([record | claims for record in simulate_run(script.cell, default_rng(0))])
    assert "too_quick" in script.run.flags


def test_a_run_at_a_persons_pace_is_not_flagged_though_it_was_often_interrupted(person):
    backdate_run(person.db, person.token, 160 * 2.2)
    person.complete([r | {"interrupted": r["trial"] % 3 == 0} for r in person.records()])
    assert person.run.flags == ""


@pytest.mark.parametrize("field", ["rt_ms", "gap_ms", "stimulus_ms", "frame_ms", "started_at_ms"])
def test_impossible_times_are_refused(person, field):
    for value in (-5e14, -1, 5e15):
        refusal = person.post("trials", trials=[person.record(1, **{field: value})])
        assert (refusal.status_code, field in refusal.json["message"]) == (422, True)


def test_scripted_keys_and_constant_times_are_flagged_but_not_excluded(person):
    person.complete([record | {"rt_ms": 500, "trusted": False} for record in person.records()])
    assert {"synthetic_input", "constant_rt"} <= set(person.run.flags.split(";"))
    assert person.run.usable


def test_a_return_gets_the_same_script_and_what_is_stored(person):
    person.send(*person.records()[:50])
    again = person.client.get("/api/run", headers=person.headers).json
    assert again == person.script | {"stored": list(range(1, 51))}


def test_only_the_token_opens_a_run(person, client):
    other = Participant(client).begin()
    for authorization in ("", f"Bearer {person.run.participant}", f"Bearer {'0' * 64}"):
        headers = {"Authorization": authorization}
        assert client.get("/api/run", headers=headers).status_code == 401
        for call in ("trials", "finish", "withdraw"):
            assert client.post(f"/api/run/{call}", json={}, headers=headers).status_code == 401
    other.send(other.record(1))
    assert (person.run.trial_count, other.run.trial_count) == (0, 1)


def test_a_malformed_record_is_refused_with_its_cause_and_nothing_is_stored(person):
    for changes, cause in [
        ({"trial": 161}, "from 1 to 160"),
        ({"trial": "2"}, "from 1 to 160"),
        ({"outcome": "won"}, "outcome"),
        ({"rt_ms": "soon"}, "rt_ms"),
        ({"rt_ms": float("nan")}, "rt_ms"),
        ({"rt_ms": None}, "rt_ms"),
        ({"code": "KeyQ"}, "response key"),
        ({"correct": True}, "correct"),
        ({"trial": 60, "feedback_shown": True}, "no feedback"),
    ]:
        body = json.dumps({"trials": [person.record(1), person.record(2, **changes)]})
        response = person.client.post("/api/run/trials", data=body, headers=person.headers)
        assert response.status_code == 422
        assert cause in response.json["message"]
    assert person.run.trial_count == 0


def test_a_body_that_is_not_json_or_too_large_is_refused(person):
    for data, status, cause in [
        (b"{", 422, "JSON"),
        (b"[" * 100_000, 422, "JSON"),
        (b" " * 1_000_001, 413, "1,000,000 bytes"),
    ]:
        response = person.client.post("/api/run/trials", data=data, headers=person.headers)
        assert response.status_code == status
        assert cause in response.json["message"]


def test_the_script_gives_away_no_label_of_a_trial_without_feedback(person):
    taught, untaught = person.script["phases"]
    assert {trial["feedback_code"] for trial in taught["trials"]} == {"KeyF", "KeyJ"}
    assert {trial["feedback_code"] for trial in untaught["trials"]} == {None}
    assert set(untaught["trials"][0]) == {"trial", "block", "stimulus", "feedback_code"}
    sent = json.dumps(person.script)
    assert not any(trial.items[0].id in sent for trial in person.cell.trials)


def test_a_run_finishes_the_version_that_it_began(person, lab, client):
    add_study(lab, study_source(phases=blocks(1), text={"debrief": "New"}))
    later = Participant(client).begin()
    person.complete()
    later.complete()
    assert (person.run.trial_count, later.run.trial_count) == (160, 16)
    assert person.run.version_id != later.run.version_id
    assert client.get("/api/run", headers=person.headers).json["text"]["debrief"] != "New"


def test_any_text_in_a_comment_is_kept(person):
    comment = "=1+1\n分类 é \x00 <b>'; DROP TABLE runs; --"
    person.complete(comments=comment)
    assert person.run.answers["comments"] == comment
