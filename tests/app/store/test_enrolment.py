import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from catlab.app.design import StudyError, read_source
from catlab.app.store import tables
from catlab.app.store.runs import overrule
from catlab.app.store.studies import set_status
from tests.support.participant import Participant
from tests.support.runs import runs_of_study
from tests.support.studies import add_study, blocks, study_source

pytestmark = pytest.mark.both_databases
ONE_A_CELL = {"phases": blocks(1), "recruitment": {"target_per_cell": 1}}


def begin_together(people):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda person: person.apply().status_code, people))


def test_ten_pilots_then_forty_simultaneous_starts_give_ten_a_list(lab, app):
    study = add_study(lab, study_source(phases=blocks(1)), status="draft")
    for _ in range(10):
        assert Participant(app.test_client()).begin().run.pilot
    set_status(lab.db, study.name, "open", "test")
    assert begin_together([Participant(app.test_client()) for _ in range(40)]) == [200] * 40
    runs = runs_of_study(lab.db, study.id)
    assert Counter(run.list for run in runs) == {1: 10, 2: 10, 3: 10, 4: 10}
    assert set(Counter((run.list, run.key_order) for run in runs).values()) == {5}


def test_a_small_sample_is_balanced_over_conditions_and_lists(lab, client):
    conditions = [{"name": name} for name in "abc"]
    add_study(lab, study_source(phases=blocks(1), conditions=conditions))
    cells = [Participant(client).begin().cell for _ in range(12)]
    assert {cell.condition for cell in cells[:3]} == {"a", "b", "c"}
    assert len({(cell.condition, cell.list) for cell in cells}) == 12


def test_simultaneous_starts_do_not_overfill_a_study(lab, app):
    add_study(lab, study_source(**ONE_A_CELL))
    statuses = begin_together([Participant(app.test_client()) for _ in range(20)])
    assert Counter(statuses) == {200: 8, 409: 12}


def test_a_double_click_makes_one_run(lab, client):
    study = add_study(lab, study_source(phases=blocks(1)))
    assert begin_together([Participant(client)] * 4) == [200] * 4
    assert len(runs_of_study(lab.db, study.id)) == 1


def test_opening_the_link_uses_no_place(lab, client):
    study = add_study(lab, study_source(**ONE_A_CELL))
    assert client.get("/s/semi-supervised?id=scanner").status_code == 200
    assert runs_of_study(lab.db, study.id, include_pilots=True) == []


def fall_silent(person):
    with person.db.writing() as connection:
        this_run = tables.runs.c.id == person.run.id
        silence = tables.runs.c.last_seen_at - 15 * 60 - 1
        connection.execute(tables.runs.update().where(this_run).values(last_seen_at=silence))


def test_the_places_of_people_who_drop_out_or_are_excluded_are_refilled(lab, client):
    add_study(lab, study_source(**ONE_A_CELL))
    people = [Participant(client).begin() for _ in range(8)]
    people[0].complete()
    fall_silent(people[0])
    ways_out = [
        fall_silent,
        lambda person: person.complete(technical_problem=True),
        lambda person: person.post("withdraw"),
        lambda person: overrule(lab.db, person.run, False, "a bot", "test"),
    ]
    for person, leave in zip(people[1:], ways_out, strict=False):
        assert Participant(client).apply().json["error"] == "full"
        leave(person)
        assert Participant(client).begin().cell.key == person.cell.key
    assert people[1].complete()["code"]
    assert people[2].finish().json["ending"]["code"]


def client_at(app, address):
    client = app.test_client()
    client.environ_base["REMOTE_ADDR"] = address
    return client


def statuses_from_many_addresses(app, count):
    clients = (client_at(app, f"198.51.100.{number}") for number in range(count))
    return [Participant(client).apply().status_code for client in clients]


@pytest.mark.parametrize("trick", ["idles", "posts whole runs", "says it is simulated"])
def test_one_address_fills_a_study_for_itself_alone(lab, app, trick):
    add_study(lab, study_source(**ONE_A_CELL))
    script, other = client_at(app, "203.0.113.9"), client_at(app, "192.0.2.1")
    for _ in range(8):
        person = Participant(script).begin(simulated=trick == "says it is simulated")
        if trick != "idles":
            person.complete()
    assert Participant(script).apply().json["error"] == "full"
    assert '"state": "full"' in script.get("/s/semi-supervised").text
    assert '"state": "open"' in other.get("/s/semi-supervised").text
    assert statuses_from_many_addresses(app, 9) == [200] * 8 + [409]


def test_a_classroom_fills_a_study_for_all_once_finished_or_kept(lab, app):
    add_study(lab, study_source(**ONE_A_CELL))
    people = [Participant(client_at(app, "203.0.113.9")).begin() for _ in range(8)]
    with lab.db.writing() as connection:
        connection.execute(tables.runs.update().values(started_at=tables.runs.c.started_at - 60))
    for person in people[:4]:
        person.complete()
    for person in people[4:]:
        person.send(person.record(1))
        overrule(lab.db, person.run, True, "seen in class", "test")
    assert statuses_from_many_addresses(app, 1) == [409]
    with lab.db.reading() as connection:
        runs = connection.execute(tables.runs.select()).all()
    assert {run.origin for run in runs if run.state == "complete"} == {None}


def test_a_returning_id_is_not_run_twice_and_both_submissions_are_kept(lab, client):
    recruitment = {"platform": "prolific", "completion_code": "C0DE"}
    add_study(lab, study_source(phases=blocks(1), recruitment=recruitment))
    first = Participant(client, query="?PROLIFIC_PID=abc&SESSION_ID=s1").begin()
    refusal = Participant(client, query="?PROLIFIC_PID=abc&SESSION_ID=s2").apply()
    assert (refusal.status_code, refusal.json["error"]) == (409, "already_taken_part")
    with lab.db.reading() as connection:
        noted = connection.execute(tables.submissions.select()).all()
    assert {(row.run_id, row.submission_id) for row in noted} == {
        (first.run.id, "s1"),
        (first.run.id, "s2"),
    }


def test_an_id_is_the_same_in_any_case(lab, client):
    add_study(lab, study_source(phases=blocks(1), recruitment={"submission_parameter": "s"}))
    first = Participant(client, query="id=fast1").begin()
    again = Participant(client, query="id=FAST1&s=second")
    assert again.apply().json["error"] == "already_taken_part"
    assert again.run is None
    with lab.db.reading() as connection:
        noted = connection.execute(tables.submissions.select()).one()
    assert (noted.run_id, noted.submission_id) == (first.run.id, "second")


def setup_of(client, query):
    page = client.get(f"/s/semi-supervised?{query}").text
    return json.loads(re.search(r'id="setup">(.*?)</script>', page)[1])


def test_runs_stored_under_two_spellings_stay_apart(lab, client):
    study = add_study(lab, study_source(phases=blocks(1)))
    Participant(client, query="id=fast1").begin()
    second = Participant(client, query="id=other").begin()
    with lab.db.writing() as connection:
        this_run = tables.runs.c.id == second.run.id
        connection.execute(tables.runs.update().where(this_run).values(platform_id="FAST1"))
    for spelling in ("fast1", "FAST1"):
        setup = setup_of(client, f"id={spelling}")
        # Browsers that began under an earlier release hold their runs under this name.
        kept_under = sha256(repr((study.pilot_key, False, spelling)).encode()).hexdigest()[:32]
        assert setup["identity"] == kept_under
        assert setup["earlier_identities"] == [{"identity": kept_under, "anonymous": False}]
    assert second.complete()["code"]


def test_whoever_holds_a_place_is_not_told_that_there_is_none(lab, client):
    study = add_study(lab, study_source(**ONE_A_CELL))
    for number in range(8):
        Participant(client, query=f"id=p{number}").begin()
    for status, state in (("open", "full"), ("paused", "paused"), ("closed", "closed")):
        set_status(lab.db, study.name, status, "test")
        assert setup_of(client, "id=new")["state"] == state
        assert setup_of(client, "id=P7")["state"] == "already_taken_part"
    renamed = ONE_A_CELL | {"recruitment": {"id_parameter": "who"}}
    add_study(lab, study_source(**renamed), status="closed")
    for query in ("id=p7", "who=p7"):
        assert setup_of(client, query)["state"] == "already_taken_part"


def test_pausing_stops_new_people_but_not_those_under_way(lab, client):
    study = add_study(lab, study_source(phases=blocks(1)))
    person = Participant(client).begin()
    set_status(lab.db, study.name, "paused", "test")
    assert Participant(client).apply().json["error"] == "not_open"
    assert Participant(client).begin(url_query=f"?pilot={study.pilot_key}").run.pilot
    assert person.complete()["code"]


def test_consent_to_an_older_version_does_not_begin_a_run(lab, client):
    add_study(lab, study_source(phases=blocks(1)))
    add_study(lab, study_source(phases=blocks(2)))
    assert Participant(client).apply(version=1).json["error"] == "study_changed"


def test_a_study_cannot_open_or_stay_open_with_placeholders(lab):
    with pytest.raises(StudyError) as refusal:
        add_study(lab, read_source("semi-supervised"))
    assert {field for field, _ in refusal.value.problems} == {"text.consent", "contact"}
    add_study(lab)
    with pytest.raises(StudyError, match="contact"):
        add_study(lab, study_source(contact=" "), status="draft")
