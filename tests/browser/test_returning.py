"""Whoever comes back finds their own run as they left it, and nobody else's."""

import re

import pytest

from catlab.app.store.studies import require_study
from tests.support.browser import Player, quick_source, serious_violations
from tests.support.runs import runs_of_study
from tests.support.studies import add_study

PROLIFIC = {"platform": "prolific", "completion_code": "DONE1"}
FIRST_PAGES = ("consent", "bad-link", "welcome-back", "instructions", "ready", "interrupted")


def edit(server, link, status="open", **changes):
    source = quick_source(name=link.split("/")[-1], **changes)
    add_study(server.lab, source, status=status, draw=True)


def runs_at(server, link):
    study = require_study(server.lab.db, link.split("/")[-1])
    return runs_of_study(server.lab.db, study.id, include_pilots=True)


@pytest.mark.parametrize(
    ("before", "after", "query", "again"),
    [
        (PROLIFIC, PROLIFIC | {"platform": "connect"}, "PROLIFIC_PID=ann", "PROLIFIC_PID=ann"),
        ({}, {"id_parameter": "who"}, "id=ann", "id=ann"),
        ({}, {"id_parameter": "who"}, "who=ann", "who=ann"),
        ({}, {"id_parameter": "who"}, "id=ann&who=7", "id=ann&who=7"),
        ({}, {}, "id=fast1", "id=FAST1"),
    ],
)
def test_a_run_resumes_however_its_link_is_read_now(
    player, new_study, server, before, after, query, again
):
    link = new_study(recruitment=before)
    player.begin(f"{link}?{query}").answer(1)
    player.wait_for_trial(2)
    run = player.run
    edit(server, link, recruitment=after)
    assert player.open(f"{link}?{again}").wait_for(*FIRST_PAGES) not in ("consent", "bad-link")
    player.go_to("stimulus", "mask").answer(3, 4, key="KeyF")
    assert player.finish() == before.get("completion_code", run.participant)
    assert [(each.id, each.trial_count) for each in runs_at(server, link)] == [(run.id, 4)]


def test_a_token_that_began_no_run_does_not_pass_one_on_to_the_next_id(
    player, new_page, new_study, server
):
    link = new_study()
    Player(new_page(), server.lab).open(link).go_to("instructions")
    refusal = {"status": 409, "json": {"error": "full", "message": "Full."}}
    player.page.route(re.compile("/runs$"), lambda route: route.fulfill(**refusal), times=1)
    player.open(link).go_to("full")
    edit(server, link, recruitment=PROLIFIC)
    player.open(f"{link}?PROLIFIC_PID=ann").go_to("instructions")
    assert player.open(f"{link}?PROLIFIC_PID=bob").wait_for(*FIRST_PAGES) == "consent"


def test_a_pilot_resumes_only_the_newest_version(player, new_study, server):
    link = new_study("draft")
    player.begin(link).answer(1)
    player.records(1)
    assert player.open(link).wait_for(*FIRST_PAGES) == "welcome-back"
    edit(server, link, "draft", text={"instructions": "Newer words."})
    assert player.open(link).wait_for(*FIRST_PAGES) == "consent"
    assert "Newer words." in player.go_to("instructions").text


def test_closing_answers_outlast_a_reload(player, new_study):
    player.begin(new_study()).answer(1, 2, 3, 4)
    player.wait_for("questions")
    player.page.fill('[name="strategy"]', "\nBy the <b>tail")
    player.page.check('[name="technical_problem"]')
    player.page.reload()
    player.finish()
    answers = {"technical_problem": True, "strategy": "\nBy the <b>tail", "comments": ""}
    assert player.run.answers == answers


def test_a_half_done_run_is_dropped_only_on_confirmation(player, new_study):
    link = new_study()
    player.begin(link).answer(1)
    player.records(1)
    run = player.run
    player.open(link).click("restart", on="welcome-back")
    assert player.page.locator("dialog").is_visible()
    assert not serious_violations(player.page)
    for back_out in (lambda: player.click("cancel"), lambda: player.page.keyboard.press("Escape")):
        back_out()
        player.page.locator("dialog").wait_for(state="detached")
        assert player.run.id == run.id
        player.click("restart")
    player.click("confirm")
    player.wait_for("consent")
    assert player.go_to("instructions").run.id != run.id
