import re

import numpy as np
import pytest

from catlab.app.simulation.records import simulate_run
from catlab.app.store.fits import Decision, Outcome, fit_of, save_outcomes
from catlab.app.studies import builtin_names
from tests.support.dashboard import NAME, fit_everything, run_path, words
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

FEW_MODELS = {"compare": ["delta", "guess"]}
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def person(lab, client):
    add_study(lab, study_source(phases=blocks(2, 4), models=FEW_MODELS))
    return Participant(client).begin()


def live_estimate(page):
    trials, alignment = re.search(r'fitted-trials="(\d+)" data-alignment="(.*?)"', page).groups()
    return int(trials), float(alignment) if alignment else None


def test_the_page_follows_the_live_fit(lab, admin, person):
    assert "No trials yet" in admin.page(run_path(person))
    person.send(*person.records()[:5])
    page = admin.page(run_path(person))
    assert live_estimate(page) == (0, None)
    assert "Waiting for the fit worker" in page
    for trials in (6, 32):
        person.send(*person.records()[:trials])
        fit_everything(lab)
        assert live_estimate(admin.page(run_path(person))) == (trials, person.run.alignment)
    assert "Made from the first 32 trials alone" in words(admin.page(run_path(person)))


def test_a_finished_run_shows_its_fit_beside_what_happened(lab, admin, person):
    person.complete()
    fit_everything(lab)
    page, result = words(admin.page(run_path(person))), fit_of(lab.db, person.run.id, "full").result
    threshold = result["models"][0]["parameters"]["threshold"]
    for expected in (
        result["verdict"]["text"],
        "Posterior of delta",
        "threshold {mean:.3g} {median:.3g} {low:.3g} to {high:.3g}".format(**threshold),
        "Forecast when feedback stopped Made from the first 32 trials alone.",
        "What happened: 100% correct",
        "Median stimulus 200.0 ms",
        "60 Hz; 0 frames dropped",
    ):
        assert expected in page


def by_body(person):
    """Right on unindicative items, and wrong on indicative ones."""
    other = {"A": "B", "B": "A"}
    items = [trial.items[0] for trial in person.cell.trials]
    return [other[item.category] if item.indicative else item.category for item in items]


def test_learning_curves_split_by_type_of_item_and_count_timeouts_as_wrong(admin, person):
    records = [person.record(number, label) for number, label in enumerate(by_body(person), 1)]
    missed = next(t.trial for t in person.cell.trials if not t.items[0].indicative)
    records[missed - 1] = person.timeout(missed)
    person.send(*records[:32])
    expected = "unindicative 1 90% unindicative 2 100% indicative 1 0% indicative 2 0%"
    assert expected in words(admin.page(run_path(person)))


def test_someone_who_chose_the_other_keys_is_not_shown_as_wrong(lab, client, admin):
    add_study(lab, study_source(phases=blocks(0, 1)))
    person = Participant(client).begin()
    swapped = [{"A": "B", "B": "A"}[label] for label in by_body(person)]
    person.complete([person.record(number, label) for number, label in enumerate(swapped, 1)])
    page = words(admin.page(run_path(person)))
    assert "unindicative 1 100% indicative 1 0%" in page
    usual = sum(not trial.items[0].indicative for trial in person.cell.trials) / len(swapped)
    assert person.run.accuracy == usual
    assert f"Accuracy {usual:.0%} by the keys they chose" in page


def test_the_charts_stop_at_a_trial_that_has_not_arrived(admin, person):
    person.send(*person.records()[:16], *person.records()[17:32])
    page = words(admin.page(run_path(person)))
    assert "unindicative 1 100% indicative 1 100%" in page


def test_a_failed_fit_shows_its_error_and_can_be_repeated(lab, admin, person):
    person.send(*person.records()[:16])
    for lane in ("live", "full"):
        save_outcomes(lab.db, lane, [Outcome(person.run.id, 16, error=f"ValueError: {MARKUP}")])
    assert f"The live fit failed. The trials are safe. ValueError: {MARKUP}" in words(
        admin.page(run_path(person))
    )
    admin.post(f"{run_path(person)}/refit")
    fit_everything(lab)
    assert "fit failed" not in admin.page(run_path(person))


def test_decisions_stand_beside_the_feedback_really_shown(lab, admin, person):
    person.send(*person.records()[:20])
    decision = Decision(1, True, {"forecast": {"ends_aligned": 0.9312}, "threshold": 0.9})
    save_outcomes(lab.db, "live", [Outcome(person.run.id, 16, decision=decision)])
    assert "1 Withdraw feedback 0.931 0.9 4 times" in words(admin.page(run_path(person)))


def test_overruling_needs_a_reason_and_is_logged(admin, person):
    person.complete(technical_problem=True)
    path = f"{run_path(person)}/ruling"
    assert "Left out of the analysis: Reported a technical" in words(admin.page(run_path(person)))
    for ruling, reason in (("keep", " "), ("keep", "x" * 1001), ("keep", "\x00"), ("maybe", "x")):
        assert admin.post(path, ruling=ruling, reason=reason).status_code == 400
    assert not person.run.usable
    admin.post(path, ruling="keep", reason="Only the sound failed")
    assert person.run.usable
    for page in (run_path(person), "/admin/studies/semi-supervised/log"):
        assert f"{NAME} Kept the run Only the sound failed" in words(admin.page(page))
    admin.post(path, ruling="rules", reason="On second thoughts")
    assert not person.run.usable
    person.post("withdraw")
    assert "withdrew" in admin.post(path, ruling="keep", reason="Please").text


def test_a_run_is_found_only_under_its_own_study(lab, admin, person):
    add_study(lab, study_source(name="other", phases=blocks(1)))
    assert admin.get(run_path(person).replace("semi-supervised", "other")).status_code == 404
    assert admin.get(f"{run_path(person)}%00").status_code == 404


def test_markup_stays_text_on_every_page(lab, client, admin):
    add_study(lab, study_source(title=MARKUP, description=MARKUP, phases=blocks(1)))
    person = Participant(client).begin(device={"user_agent": MARKUP})
    event = {"id": "0" * 16, "kind": "hidden", "at_ms": 1, "detail": {MARKUP: MARKUP}}
    assert person.post("trials", events=[event]).status_code == 200
    person.complete(strategy=MARKUP, comments=MARKUP)
    admin.post(f"{run_path(person)}/ruling", ruling="exclude", reason=MARKUP)
    study = "/admin/studies/semi-supervised"
    for path in ("/admin", study, f"{study}/runs?search={MARKUP}", f"{study}/log"):
        assert "<img src=x" not in admin.page(path)
    assert words(admin.page(run_path(person))).count(MARKUP) == 7


@pytest.mark.parametrize("name", builtin_names())
def test_every_built_in_study_has_working_pages(lab, client, admin, name):
    add_study(lab, study_source(name, models={"live": [], "compare": ["guess"]}))
    person = Participant(client, name).begin(simulated=True)
    records = simulate_run(person.cell, np.random.default_rng(1))
    person.complete([record | {"started_at_ms": 0} for record in records])
    fit_everything(lab)
    page = admin.page(run_path(person))
    for kind in person.cell.kinds:
        assert ("Learning curves" if kind == "categorize" else f"Task: {kind}") in page
    assert "Usable 1" in words(admin.page(f"/admin/studies/{name}"))
