"""Feedback stops when the server says so in time, and the task never waits to hear."""

import re

from catlab.app.store.fits import Decision, FitUpdate, save_updates

DECISIONS = re.compile("/run/decisions$")
ADAPTIVE = {"min_blocks": 1, "max_blocks": 3, "threshold": 0.9}
PHASES = [{"kind": "categorize", "blocks": 4, "adaptive": ADAPTIVE}]


def decide(player, block, withdraw):
    outcome = FitUpdate(player.run.id, 4 * block, decision=Decision(block, withdraw, {}))
    save_updates(player.db, "live", [outcome])


def taught(records):
    return [record["trial"] for record in records if record["feedback_shown"]]


def test_a_decision_in_time_stops_feedback_for_good(player, new_study):
    player.begin(new_study(phases=PHASES)).answer(1, 2, 3)
    player.wait_for_trial(4)
    player.page.keyboard.press("Escape")  # the pause makes any decision one in time
    player.records(4)
    decide(player, 1, withdraw=True)
    assert player.events("decision_applied")[0]["detail"] == {"block": 1, "decision": "withdraw"}
    player.go_to("stimulus", "mask").answer(5, 6)
    player.wait_for_trial(7)
    assert [seen["trial"] for seen in player.screens_seen("feedback")] == [1, 2, 3]

    player.page.route(DECISIONS, lambda route: route.abort())
    player.page.reload()
    player.go_to("stimulus", "mask").answer(*range(8, 17))
    assert taught(player.records(16)) == [1, 2, 3]


def test_a_late_decision_is_ignored_and_feedback_ends_at_the_maximum(player, new_study):
    player.begin(new_study(phases=PHASES)).answer(1, 2, 3, 4, 5)
    decide(player, 1, withdraw=True)
    decide(player, 2, withdraw=False)
    player.answer(*range(6, 17))
    assert taught(player.records(16)) == list(range(1, 13))
    assert player.events("decision_late")[0]["detail"] == {"block": 1}
