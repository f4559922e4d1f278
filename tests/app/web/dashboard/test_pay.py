import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catlab.app.errors import InputError
from catlab.app.store.payments import Payment, payments_of, record_batch
from catlab.app.store.runs import overrule
from catlab.app.store.submissions import Submission
from catlab.app.web.recruitment.prolific import read_export
from catlab.app.web.recruitment.reconciling import read_amount
from tests.support.dashboard import fall_silent, run_path, words
from tests.support.participant import Participant
from tests.support.pay import RATES, PayTab, add_prolific_study, arrive
from tests.support.studies import add_study, blocks, study_source

EXPORT = (
    "s1,good,AWAITING REVIEW,30,C0DE\n"
    "s2,excluded,AWAITING REVIEW,30,NOCODE\n"
    "s3,dropout,RETURNED,CONSENT_REVOKED,\n"
    "s4,stranger,AWAITING REVIEW,30,C0DE\n"
    "s5,twice,TIMED-OUT,30,\n"
    "s6,Twice,AWAITING REVIEW,30,C0DE\n"
    "s7,paid,APPROVED,30,C0DE\n"
    "s8,playing,ACTIVE,30,\n"
    's9,"=1+<b>,9",AWAITING REVIEW,30,C0DE\n'
)


@pytest.fixture
def pay(admin):
    return PayTab(admin)


@pytest.fixture
def people(lab, client, pay):
    add_prolific_study(lab)
    names = ("good", "excluded", "dropout", "twice", "paid", "playing", "absent", "=1%2B<b>,9")
    people = {name: arrive(client, f"PROLIFIC_PID={name}") for name in names}
    for name, person in people.items():
        if name in ("dropout", "playing"):
            person.send(*person.records()[:5])
        else:
            person.complete(technical_problem=name == "excluded")
    assert pay.load(EXPORT).status_code == 302
    return people


@pytest.fixture
def ada(lab, client):
    add_prolific_study(lab)
    return arrive(client, "PROLIFIC_PID=ada")


def test_each_person_is_shown_once_with_what_they_did_and_will_get(pay, people):
    rows = pay.rows(**RATES)
    for person, (status, code, work, note, gets) in {
        "good": ("Awaiting review", "C0DE", "16 correct", "", "Approval Bonus 0.74"),
        "excluded": ("Awaiting review", "NOCODE", "10 min", "another", "Approval Bonus 0.74"),
        "dropout": ("Returned", "", "5 of 16 trials", "", "Bonus 0.05"),
        "stranger": ("Awaiting review", "C0DE", "No run", "has no run", "Decide"),
        "Twice": ("Awaiting review", "C0DE", "Finished", "2 submissions", "Approval Bonus 0.74"),
        "paid": ("Approved", "C0DE", "Finished", "", "Bonus 0.74"),
        "playing": ("Active", "", "5 of 16 trials", "under way", "Nothing"),
        "absent": ("Not listed", "", "Finished", "not in the export", "Decide"),
        "=1+<b>,9": ("Awaiting review", "C0DE", "Finished", "by hand", "Nothing"),
    }.items():
        cells = rows.pop(person)
        assert (cells[0], cells[1], cells[-1]) == (status, code, gets)
        assert work in cells[2] and note in cells[3]
    assert rows == {}


@pytest.mark.both_databases
def test_the_lists_ignore_exclusion_and_never_repeat_anyone(pay, people):
    assert pay.make(**RATES) == [
        ["good", "excluded", "Twice"],
        ["good,0.74", "excluded,0.74", "dropout,0.05", "Twice,0.74", "paid,0.74"],
    ]
    assert pay.make(finished="9", per_trial_unfinished="1") is None
    everyone = {f"choice:{name}": "approve" for name in ("stranger", "good", "paid", "=1+<b>,9")}
    assert pay.make(**RATES, **everyone) == [["stranger"], []]


def test_anyone_can_be_changed(pay, people):
    changes = {
        "choice:good": "nothing",
        "choice:excluded": "bonus",
        "bonus:twice": "£2",
        "bonus:paid": "0",
        "choice:playing": "bonus",
        "choice:dropout": "approve",
    }
    assert pay.make(**RATES, **changes) == [
        ["dropout", "Twice"],
        ["excluded,0.74", "Twice,2.00", "playing,0.05"],
    ]
    assert pay.make(**changes) is None
    assert pay.make(**changes | {"bonus:twice": "2.50"}) == [[], ["Twice,0.50"]]


def test_a_finisher_who_timed_out_is_due(pay, ada):
    ada.complete()
    pay.load("s1,ada,TIMED-OUT,30,\n")
    assert pay.make(finished="1") == [["ada"], ["ada,1.00"]]


@pytest.mark.parametrize("status", ["APPROVED", "PARTIALLY APPROVED", "SCREENED OUT"])
def test_a_drop_out_who_has_the_reward_gets_no_pay_for_their_trials(lab, pay, ada, status):
    ada.send(*ada.records()[:5])
    fall_silent(lab, ada, 3600)
    pay.load(f"s1,ada,{status},30,\n")
    assert pay.make(**RATES) is None
    pay.load("s1,ada,AWAITING REVIEW,30,\n")
    assert pay.make(**RATES) is None
    assert pay.make(**RATES, **{"choice:ada": "approve"}) == [["ada"], []]
    assert pay.make(**RATES) is None


def test_a_drop_out_who_may_come_back_is_shown_and_then_gets_the_rest(lab, pay, ada):
    ada.send(*ada.records()[:5])
    fall_silent(lab, ada, 8 * 60)
    pay.load("s1,ada,TIMED-OUT,30,\n")
    assert "8 min ago Still under way" in " ".join(pay.rows(**RATES)["ada"])
    fall_silent(lab, ada, 16 * 60)
    pay.load("s1,ada,ACTIVE,30,\n")
    assert pay.make(**RATES) is None
    pay.load("s1,ada,TIMED-OUT,30,\n")
    assert pay.make(**RATES) == [[], ["ada,0.05"]]
    ada.complete()
    assert pay.make(**RATES) == [["ada"], ["ada,0.69"]]


def test_a_bonus_without_feedback_is_the_same_whichever_keys_were_chosen(admin, pay, lab, client):
    add_study(lab, study_source(phases=blocks(0, 1)))
    for name, labels in (("one", {"A": "A", "B": "B"}), ("two", {"A": "B", "B": "A"})):
        person = arrive(client, f"id={name}")
        records = [person.record(t.trial, labels[t.items[0].category]) for t in person.cell.trials]
        person.complete([person.timeout(1), *records[1:]])
        assert "Accuracy 94% by the keys they chose" in words(admin.page(run_path(person)))
    assert pay.make(per_correct="0.01")[1] == ["one,0.15", "two,0.15"]


def test_people_from_a_plain_link_are_listed_by_whatever_id_they_have(pay, lab, client):
    add_study(lab, study_source(phases=blocks(1)))
    named, nameless = arrive(client, "id=ada@example.org"), arrive(client, "")
    named.complete()
    code = nameless.complete()["code"]
    assert pay.make() == [["ada@example.org", code], []]


@pytest.mark.both_databases
def test_cancelling_in_an_old_tab_leaves_newer_lists_alone(admin, pay, people):
    old_form = pay.form(finished="50")
    pay.cancel(pay.send(old_form))
    assert pay.send(pay.form(finished="0.5")) == 2
    pay.cancel(1)
    assert "cancelled already" in admin.page(pay.path)
    assert "good,0.50" in pay.lists(2)[1]
    assert pay.make(finished="0.5") is None
    assert "must not be paid" in admin.page(f"{pay.path}/{pay.send(old_form)}")
    assert admin.get(f"{pay.path}/1/bonus.txt").status_code == 410


def test_a_second_click_leads_to_the_lists_that_the_first_made(pay, people):
    form = pay.form(**RATES)
    assert [pay.send(form), pay.send(form)] == [1, 1]


def test_lists_are_made_only_as_they_were_shown(pay, people, lab):
    form = pay.form(**RATES)
    typed_since = pay.update(**form | {"finished": "5"}).text
    assert "No lists were made yet" in typed_since and "Bonus 5.24" in typed_since
    pay.load(EXPORT.replace("s1,good,AWAITING REVIEW", "s1,good,APPROVED"))
    assert pay.send(form) is None
    assert payments_of(lab.db, people["good"].run.study_id) == []


@pytest.mark.both_databases
def test_two_members_at_once_list_a_person_once(lab):
    study, due = add_prolific_study(lab), [Payment("abc", "s1", "bonus", 100)]
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda who: record_batch(lab.db, study, 1, due, who, who), "abcd"))
    assert (made.count(True), payments_of(lab.db, study.id)) == (1, due)


@pytest.mark.parametrize("claim", ["nothing", "interrupted", "simulated", "no time at all"])
def test_a_script_is_flagged_whatever_it_claims_and_awaits_a_decision(lab, client, pay, claim):
    add_study(lab)
    script = Participant(client, query="id=bot").begin(simulated=claim == "simulated")
    changes = {"interrupted": {"interrupted": True}, "no time at all": {"rt_ms": 0}}.get(claim, {})
    script.complete([record | changes for record in script.records()])
    assert "too_quick" in script.run.flags
    assert "faster than they can be shown" in pay.rows()["bot"][1]
    assert pay.make(**RATES) is None
    assert pay.make(finished="1", **{"choice:bot": "approve"}) == [["bot"], ["bot,1.00"]]


def test_a_script_that_withdraws_is_not_paid_for_its_trials(lab, client, pay):
    add_study(lab)
    script = Participant(client, query="id=bot").begin()
    script.send(*script.records()[:-1])
    script.post("withdraw")
    assert pay.rows(**RATES)["bot"][-1] == "Decide"


def test_keeping_a_flagged_run_is_a_decision(lab, pay, ada):
    ada.complete([record | {"trusted": False} for record in ada.records()])
    pay.load("s1,ada,AWAITING REVIEW,30,C0DE\n")
    assert pay.make() is None
    overrule(lab.db, ada.run, True, "They use an on-screen keyboard", "test")
    assert pay.make() == [["ada"], []]


@pytest.mark.parametrize(
    "typed", ["0.50", "£0.50", "$ .5", "0,50 €", "US$0.50", "0.5 GBP", "０.５"]
)
def test_amounts_as_people_type_them(typed):
    assert read_amount(typed) == Decimal("0.5")


@pytest.mark.parametrize("typed", ["-1", "101", "a lot", "nan", "50p", "1e2", "0.00001", "1.000,5"])
def test_doubtful_amounts_are_refused(typed):
    with pytest.raises(InputError):
        read_amount(typed)


def test_bad_amounts_and_files_are_named_and_record_nothing(pay, people, lab):
    for field in ("finished", "bonus:good"):
        response = pay.update(**pay.form() | {field: "50p"})
        assert (response.status_code, 'aria-invalid="true"' in response.text) == (400, True)
        assert 'value="50p"' in response.text
    assert "row 3" in pay.load("s1,a,APPROVED,,\n" * 2).text
    assert "good" in pay.rows()
    assert payments_of(lab.db, people["good"].run.study_id) == []


def test_an_export_as_a_spreadsheet_saves_it():
    saved = (
        "\ufeffMy study;;;\r\n\r\n"
        "SUBMISSION ID;Participant ID;status;Completion Code\r\n"
        "s1;007;Awaiting review;C0DE\r\n;;;\r\n"
    )
    expected = Submission("s1", "007", "AWAITING REVIEW", "C0DE", withdrawn=False)
    assert read_export(saved.encode(), "x") == [expected]


REWARDED = ["APPROVED", "PARTIALLY APPROVED", "SCREENED OUT"]
STATUSES = ["ACTIVE", "AWAITING REVIEW", "TIMED-OUT", "RETURNED", "REJECTED", *REWARDED]
STATES = ["no run", "playing", "silent", "withdrew", "finished", "finished, withdrew", "flagged"]
NAMES = ["ada", "bo", "cy"]
STEPS = st.one_of(
    st.tuples(st.just("make"), st.lists(st.sampled_from(["", "approve", "bonus", "nothing"]))),
    st.tuples(st.sampled_from(["send again", "cancel", "come back", "load"]), st.integers(0, 5)),
)
STUDY_NUMBERS = itertools.count()


def play(lab, client, study, name, state):
    if state == "no run":
        return None
    person = arrive(client, f"PROLIFIC_PID={name}", study)
    records = [record | {"trusted": state != "flagged"} for record in person.records()]
    if state in ("playing", "silent", "withdrew"):
        person.send(*records[:5])
    else:
        person.complete(records)
    if state == "silent":
        fall_silent(lab, person, 3600)
    if "withdrew" in state:
        person.post("withdraw")
    return person


def listed(pay, standing):
    approvals, bonuses = Counter(), Counter()
    for number, (approved, paid) in standing.items():
        assert pay.lists(number) == [approved, paid]
        approvals.update(name.lower() for name in approved)
        for name, amount in (line.split(",") for line in paid):
            bonuses[name.lower()] += Decimal(amount)
    return approvals, bonuses


@pytest.mark.both_databases
@settings(max_examples=60)
@given(
    states=st.tuples(*[st.sampled_from(STATES)] * len(NAMES)),
    statuses=st.tuples(*[st.lists(st.sampled_from(STATUSES), max_size=2)] * len(NAMES)),
    steps=st.lists(STEPS, min_size=3, max_size=10),
)
def test_everyone_who_finished_can_be_paid_and_nobody_twice(
    lab, app, admin, states, statuses, steps
):
    study = add_prolific_study(lab, f"study-{next(STUDY_NUMBERS)}").name
    pay, client = PayTab(admin, study), app.test_client()
    people = [play(lab, client, study, *each) for each in zip(NAMES, states, strict=True)]
    export = "s,other,RETURNED,,\n" + "".join(
        f"{name}{at},{name},{status},30,C0DE\n"
        for name, theirs in zip(NAMES, statuses, strict=True)
        for at, status in enumerate(theirs)
    )
    pay.load(export)
    forms, standing, cancelled = [], {}, set()

    def send(form):
        number = pay.send(form)
        if number and number not in cancelled:
            assert standing.setdefault(number, pay.lists(number)) == pay.lists(number)

    for step, detail in steps:
        if step == "make":
            choices = {f"choice:{n}": choice for n, choice in zip(NAMES, detail, strict=False)}
            forms.append(pay.form(**RATES, **choices))
            send(forms[-1])
        elif step == "send again" and forms:
            send(forms[detail % len(forms)])
        elif step == "cancel" and pay.cancel(detail % 3 + 1).status_code == 302:
            cancelled.add(detail % 3 + 1)
            standing.pop(detail % 3 + 1, None)
        elif (
            step == "come back" and (person := people[detail % 3]) and person.run.state == "active"
        ):
            person.complete()
        elif step == "load":
            pay.load(export.upper() if detail % 2 else export)
        approvals, bonuses = listed(pay, standing)
        assert max(approvals.values(), default=0) <= 1
        assert max(bonuses.values(), default=0) <= Decimal("0.74")

    finishers = [n for n, p in zip(NAMES, people, strict=True) if p and p.run.finished_at]
    rewarded = [n for n, s in zip(NAMES, statuses, strict=True) if set(s) & set(REWARDED)]
    choices = {f"choice:{name}": "bonus" if name in rewarded else "approve" for name in finishers}
    send(pay.form(**RATES, **choices))
    approvals, bonuses = listed(pay, standing)
    for name in finishers:
        assert (approvals[name] + (name in rewarded), bonuses[name]) == (1, Decimal("0.74"))
    assert not approvals.keys() & rewarded
