"""Whoever is turned away, withdraws or is erased is told what to do next."""

import pytest

from catlab.app.store.erasure import erase_person
from catlab.app.store.studies import require_study, set_status
from tests.support.browser import Player, serious_violations
from tests.support.studies import blocks

SONA = "https://x.sona-systems.com/webstudy_credit.aspx?survey_code="
PROLIFIC = {"platform": "prolific", "completion_code": "DONE1"}
# What a study needs in order to open, the id's parameter, the next step, and a word on pay.
PLATFORMS = {
    "prolific": (PROLIFIC, "PROLIFIC_PID", "return your submission", "reward on Prolific"),
    "sona": ({"finish_url": SONA}, "survey_code", "cancel your sign-up", "SONA will not credit"),
    "connect": ({"completion_code": "C"}, "participantId", "return the project", "on Connect"),
    "link": ({}, "id", "you can close this page", "offered payment or credit"),
}


def study_at(server, link):
    return require_study(server.lab.db, link.split("/")[-1])


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_way_out_gives_the_platforms_next_step(player, new_page, new_study, server, platform):
    settings, parameter, step, pay = PLATFORMS[platform]
    recruitment = settings | {"platform": platform, "target_per_cell": 1}
    link = new_study(recruitment=recruitment, keys={"counterbalance": False})
    study, who = study_at(server, link), f"{link}?{parameter}="
    other = Player(new_page(), server.lab)
    phone = Player(new_page(is_mobile=True, has_touch=True), server.lab)
    small = Player(new_page(screen={"width": 800, "height": 600}), server.lab)

    def gives_the_step(person, screen):
        assert step in person.go_to(screen).text, screen

    gives_the_step(phone.open(who + "1"), "incompatible")
    small.open(who + "1").click("leave", on="small-screen")
    gives_the_step(small, "incompatible")
    gives_the_step(player.open(who + "1" * 200), "bad-link")
    player.open(who + "1").click("decline", on="consent")
    gives_the_step(player, "declined")
    player.click("back")
    player.go_to("instructions").click("withdraw")
    assert pay in player.page.inner_text("dialog")
    player.click("confirm")
    gives_the_step(player, "withdrawn")
    gives_the_step(other.open(who + "1"), "already-taken-part")

    for number in "2345":
        player.open(who + number).go_to("instructions")
    gives_the_step(other.open(who + "6"), "full")
    erase_person(server.lab.db, study, "5", "test")
    gives_the_step(player.open(who + "5"), "erased")
    other.open(who + "6").wait_for("consent")
    for status, screen in (("paused", "not-open"), ("paused", "paused"), ("closed", "closed")):
        set_status(server.lab.db, study.name, status, "test")
        gives_the_step(other if screen == "not-open" else other.open(who + "6"), screen)


def test_an_older_translated_study_gives_the_next_step_too(player, new_study):
    link = new_study(recruitment=PROLIFIC, language="de", text={"declined": "Danke."})
    player.open(f"{link}?PROLIFIC_PID=ann").click("decline", on="consent")
    assert "Danke." in player.text
    assert "return your submission" in player.text


@pytest.mark.parametrize(
    ("platform", "step"), [("prolific", "Press the button"), ("connect", "enter this code")]
)
def test_nobody_with_a_code_to_send_is_told_to_close_the_page(player, new_study, platform, step):
    earlier_default = {"declined": "Thank you for considering it. You can close this page."}
    codes = {"platform": platform, "completion_code": "DONE1", "declined_code": "NO1"}
    link = new_study(recruitment=codes, text=earlier_default)
    player.open(f"{link}?{PLATFORMS[platform][1]}=ann").click("decline", on="consent")
    assert "close this page" not in player.text
    assert step in player.text
    assert PLATFORMS[platform][2] not in player.text


def test_withdrawing_after_the_end_says_that_the_pay_stands(player, new_study):
    player.begin(new_study(recruitment=PROLIFIC) + "?PROLIFIC_PID=ann").answer(1, 2, 3, 4)
    player.finish()
    player.click("withdraw")
    assert "you keep your code" in player.page.inner_text("dialog")
    player.click("confirm")
    player.wait_for("withdrawn")
    assert player.page.inner_text("[data-code]") == "DONE1"
    assert "you keep your code" in player.text
    assert "return your submission" not in player.text


def test_someone_erased_midway_is_stopped_and_told(player, new_study, server):
    link = new_study(phases=blocks(2))
    player.begin(link).answer(1)
    player.records(1)
    erase_person(server.lab.db, study_at(server, link), player.run.participant, "test")
    player.answer(2, key="KeyF")
    player.wait_for("erased")
    assert not serious_violations(player.page)
    player.page.reload()
    player.click("restart", on="erased")
    player.wait_for("consent")
    assert player.go_to("instructions").run.trial_count == 0
