"""The pages around the task, each checked with axe-core."""

import re

from catlab.app.store.studies import set_status
from tests.support.browser import quick_source, serious_violations
from tests.support.studies import add_study, blocks


def check(player, screen):
    assert not serious_violations(player.go_to(screen).page), screen
    waits_for_no_click = screen in ("key-check", "feedback", "warning", "done")
    assert player.page.locator('[data-action="continue"]').count() == (not waits_for_no_click)


def test_every_page_of_a_pilot_is_accessible(player, new_study):
    timing = {"feedback_ms": 60_000}
    rules = {"max_lapses": 0, "warning_ms": 60_000}
    player.open(new_study("draft", timing=timing, rules=rules))
    for screen in ("consent", "instructions", "key-check", "ready"):
        check(player, screen)
        assert "Pilot run" in player.text
    player.click()
    player.answer(1)
    check(player, "feedback")
    player.page.keyboard.press("Escape")
    player.go_to("stimulus", "mask").page.keyboard.press("Escape")  # a lapse, warned on return
    check(player, "warning")

    player.open(new_study("draft")).go_to("stimulus", "mask").answer(1, 2, 3, 4)
    for screen in ("questions", "debrief", "done"):
        check(player, screen)
    assert player.finish() == "PILOT"


def test_pages_that_say_why_the_study_cannot_start(player, new_study, server):
    links = {
        "paused": new_study("paused"),
        "closed": new_study("closed"),
        "bad-link": new_study(recruitment={"platform": "prolific", "completion_code": "DONE1"}),
    }
    for screen, link in links.items():
        assert player.open(link).wait_for(*links, "consent") == screen
        assert not serious_violations(player.page)
        assert not player.page.locator("button").count()


def test_a_study_that_changes_or_fills_during_consent(player, new_study, server):
    link = new_study()
    name = link.split("/")[-1]
    player.open(link).wait_for("consent")
    add_study(server.lab, quick_source(name=name, text={"consent": "New terms."}))
    player.go_to("study-changed")
    assert not serious_violations(player.page)
    player.click()
    player.wait_for("consent")
    assert "New terms." in player.text

    set_status(server.lab.db, name, "paused", "test")
    player.go_to("not-open")
    assert not serious_violations(player.page)
    set_status(server.lab.db, name, "open", "test")
    refusal = {"status": 409, "json": {"error": "full", "message": "Full."}}
    player.page.route(re.compile("/runs$"), lambda route: route.fulfill(**refusal))
    player.open(link).go_to("full")
    assert not serious_violations(player.page)


def test_the_page_that_waits_for_the_server_is_accessible(player, new_study):
    held = []
    player.page.route(re.compile("/runs$"), lambda route: held.append(route))
    player.open(new_study()).go_to("connecting")
    assert not serious_violations(player.page)
    player.wait_until(lambda: held)[0].continue_()
    player.wait_for("instructions")


def test_opening_the_link_and_declining_use_no_place(player, new_study):
    calls = []
    player.page.on("request", lambda r: r.method == "POST" and calls.append(r.post_data_json))
    link = new_study(
        recruitment={
            "platform": "prolific",
            "completion_code": "DONE1",
            "declined_code": "NOTHANKS",
        }
    )
    player.open(f"{link}?PROLIFIC_PID=ann").click("decline", on="consent")
    assert player.page.inner_text("[data-code]") == "NOTHANKS"
    assert not serious_violations(player.page)
    player.wait_until(lambda: len(calls) == 2)
    assert [call["stage"] for call in calls] == ["arrived", "declined"]
    player.click("back")
    player.go_to("instructions")


def test_withdrawing_needs_confirmation_and_lasts(player, new_study):
    player.begin(new_study()).wait_for_trial(1)
    player.page.keyboard.press("Escape")
    player.click("withdraw")
    assert not serious_violations(player.page)
    player.click("cancel")
    assert (player.screen, player.run.state) == ("interrupted", "active")
    player.click("withdraw")
    player.click("confirm")
    player.wait_for("withdrawn")
    assert player.run.state == "withdrawn"
    assert not serious_violations(player.page)
    player.page.reload()
    player.wait_for("withdrawn")


def test_text_stays_text_and_may_run_right_to_left(player, new_study):
    markup = '</script><img src=x onerror="alert(1)"> $& &amp;'
    phases = [*blocks(1), *blocks(1)]
    phases[1]["instructions"] = f"שוב {markup}"
    text = {"consent": f"שלום\n\n{markup} {{contact}}", "instructions": "{keys}"}
    hebrew = {"language": "he", "direction": "rtl", "text": text}
    link = new_study(title=markup, contact=markup, phases=phases, **hebrew)
    page = player.open(link).go_to("consent").page
    assert page.locator("#page p").all_inner_texts() == ["שלום", f"{markup} {markup}"]
    assert page.title() == page.inner_text("h1") == markup
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).direction") == "rtl"
    assert re.fullmatch("F ו.?J", player.go_to("instructions").page.inner_text("#page p"))

    left, right = player.go_to("ready").page.locator("#page kbd").all()
    assert left.bounding_box()["x"] < right.bounding_box()["x"]
    player.click()
    player.answer(1, 2, 3, 4)
    player.wait_for("instructions")
    assert page.inner_text("#page p") == f"שוב {markup}"
    player.go_to("stimulus", "mask").answer(5)
    assert player.records(5)[4]["gap_ms"] == 0
