"""What counts as a response, and what follows it."""

import json
from pathlib import Path

import pytest

from catlab.app.design.phases.categorize import CategorizeRecord
from tests.support.studies import blocks

WARNING_CASES = json.loads(
    (Path(__file__).parents[1] / "app/design/warning_cases.json").read_text()
)
SHIFT = 8  # in DevTools' bit field of modifiers

# The latest stimulus's first frame, in ms since 1970, overheard from the frame loop.
WATCH_ONSETS = """{
    let origin_ms, started_ms;
    Worker = class extends Worker {
        constructor(...given) {
            super(...given);
            this.addEventListener("message", ({data}) => {
                origin_ms ??= data.origin_ms;
                started_ms = origin_ms + data.at_ms;
            });
        }
    };
    new MutationObserver(() => {
        if (document.body.dataset.screen !== "stimulus") return;
        window.onset_ms = started_ms;
        dispatchEvent(new Event("onset"));
    }).observe(document, {subtree: true, attributeFilter: ["data-screen"]});
}"""


def send_key(player, code, key, **fields):
    """A real event from the browser's own input, as another keyboard would make it."""
    devtools = player.page.context.new_cdp_session(player.page)
    for kind in ("keyDown", "keyUp"):
        devtools.send("Input.dispatchKeyEvent", {"type": kind, "code": code, "key": key, **fields})


def values(records, *names):
    return [tuple(record[name] for name in names) for record in records]


def test_feedback_is_given_until_it_is_withdrawn_without_a_pause(player, new_study):
    player.begin(new_study(phases=blocks(1, 1)))
    wrong_key = ({"KeyF", "KeyJ"} - {player.right_key(2)}).pop()
    player.answer(1)
    player.answer(2, key=wrong_key)
    player.answer(*range(3, 9))
    assert player.finish() == player.run.participant

    feedback = player.screens_seen("feedback")
    assert [seen["trial"] for seen in feedback] == [1, 2, 3, 4]
    assert feedback[0]["caption"] == f"CorrectThe answer was{player.right_key(1)[-1]}"
    assert feedback[1]["caption"] == f"WrongThe answer was{player.right_key(2)[-1]}"
    assert len(player.screens_seen("ready")) == 1
    records = player.records()
    assert [record["feedback_shown"] for record in records] == [True] * 4 + [False] * 4
    assert set(values(records, "outcome", "trusted", "interrupted", "gap_ms")) == {
        ("answered", True, False, 0)
    }
    assert player.run.accuracy == 7 / 8
    assert player.events("frame_loop")[0]["detail"] == {"thread": "worker"}


def test_only_a_fresh_press_is_a_response(player, new_study):
    keyboard = player.begin(new_study()).page.keyboard
    player.wait_for_trial(1)
    keyboard.down("KeyF")
    player.wait_for_trial(2)
    for _ in range(3):
        keyboard.down("KeyF")  # auto-repeat
    for key in ("Shift", "CapsLock", "Alt", "Control+KeyB", "KeyJ"):
        keyboard.press(key)
    keyboard.up("KeyF")
    player.answer(3, key="KeyK")
    assert values(player.records(3), "outcome", "code", "feedback_shown") == [
        ("answered", "KeyF", True),
        ("answered", "KeyJ", True),
        ("invalid_key", "KeyK", False),
    ]
    player.wait_for_trial(4)
    assert [seen["trial"] for seen in player.screens_seen("invalid-key")] == [3]


def test_the_same_physical_keys_work_in_any_layout(player, new_study):
    player.open(new_study(phases=blocks(2))).go_to("key-check")
    send_key(player, "KeyY", "f")  # where Dvorak has its F
    assert "different key" in player.text
    send_key(player, "KeyF", "u")
    assert player.screen == "key-check"
    send_key(player, "KeyJ", "h")
    player.wait_for("ready")
    assert player.page.locator("#page kbd").all_inner_texts() == ["U", "H"]

    player.click()
    presses = [
        ("KeyF", "u", {}),
        ("KeyJ", "о", {}),  # Cyrillic
        ("KeyF", "F", {}),  # Caps Lock
        ("KeyJ", "J", {"modifiers": SHIFT}),
        ("KeyF", "Process", {"windowsVirtualKeyCode": 229}),  # an input method
        ("KeyQ", "a", {}),  # AZERTY, and no response key
    ]
    for number, (code, key, fields) in enumerate(presses, 1):
        player.wait_for_trial(number)
        send_key(player, code, key, **fields)
    records = player.records(6)
    assert values(records, "code", "key") == [press[:2] for press in presses]
    assert [record["outcome"] for record in records] == ["answered"] * 5 + ["invalid_key"]


def test_a_press_is_judged_by_its_own_time(player, new_study):
    """Both keys arrive after the deadline. Only the first was pressed before it."""
    player.page.add_init_script(WATCH_ONSETS)
    player.begin(new_study(timing={"deadline_ms": 500, "message_ms": 60_000})).wait_for("timeout")
    assert "Too slow" in player.text

    def press(after_ms):
        pressed_s = (player.page.evaluate("onset_ms") + after_ms) / 1000
        send_key(player, "KeyF", "f", timestamp=pressed_s)

    press(after_ms=300)
    (record,) = player.records(1)
    assert (record["outcome"], record["feedback_shown"]) == ("answered", True)
    assert record["rt_ms"] == pytest.approx(300, abs=100)

    player.wait_for_element('[data-trial="2"][data-screen="timeout"]')
    press(after_ms=700)
    player.page.keyboard.press("Escape")
    assert values(player.records(2)[1:], "outcome", "rt_ms") == [("timeout", None)]


def test_the_deadline_does_not_outlive_the_response(player, new_study):
    """The key comes while the stimulus is up, and the deadline falls during feedback."""
    player.page.add_init_script(WATCH_ONSETS)
    player.page.add_init_script("""addEventListener("onset", () => {
        const press = new KeyboardEvent("keydown", {code: "KeyF", key: "f"});
        Object.defineProperty(press, "timeStamp", {value: onset_ms - performance.timeOrigin + 100});
        dispatchEvent(press);
    })""")
    timing = {"stimulus_ms": 200, "deadline_ms": 400, "feedback_ms": 500}
    record = player.begin(new_study(timing=timing)).records(2)[0]
    assert (record["outcome"], record["feedback_shown"]) == ("answered", True)
    assert not player.screens_seen("timeout")
    assert record["stimulus_ms"] >= 200 - record["frame_ms"] / 2 - 0.01


def test_synthetic_keys_are_flagged_and_the_run_still_counts(player, new_study):
    player.begin(new_study())
    for number in range(1, 5):
        player.wait_for_trial(number)
        event = {"code": player.right_key(number), "key": "x"}
        player.page.evaluate("init => dispatchEvent(new KeyboardEvent('keydown', init))", event)
    player.finish()
    assert set(values(player.records(), "outcome", "trusted")) == {("answered", False)}
    assert "synthetic_input" in player.run.flags
    assert player.run.usable


def test_timeouts_bring_a_warning_that_the_server_counts_too(player, new_study):
    rules = {"max_lapses": 2, "warning_ms": 50}
    player.begin(new_study(timing={"deadline_ms": 30}, rules=rules)).finish()
    assert values(player.records(), "outcome", "code", "feedback_shown", "warned") == [
        ("timeout", None, False, number == 3) for number in range(1, 5)
    ]
    assert [seen["trial"] for seen in player.screens_seen("warning")] == [3]
    assert not player.screens_seen("feedback")
    assert player.run.warnings == 1


def test_the_player_passes_the_shared_warning_cases(player, new_study):
    found = player.open(new_study()).page.evaluate(
        """async cases => {
            const { Warnings } = await import("/static/player/categorize/warnings.js");
            const results = {
                ".": {outcome: "answered", rt_ms: 600},
                e: {outcome: "answered", rt_ms: 300},
                f: {outcome: "answered", rt_ms: 299},
                t: {outcome: "timeout", rt_ms: null},
                i: {outcome: "invalid_key", rt_ms: 600},
            };
            const rules = {fast_ms: 300, window_trials: 12, max_lapses: 6};
            return cases.map(({trials}) => {
                const warnings = new Warnings(rules, new Map());
                return [...trials].flatMap((letter, index) => {
                    warnings.count(index + 1, results.t);  // as each trial is drafted
                    return warnings.count(index + 1, results[letter]) ? [index + 1] : [];
                });
            });
        }""",
        WARNING_CASES,
    )
    assert found == [case["warnings_after"] for case in WARNING_CASES]


def test_a_digit_counts_on_the_top_row_and_on_the_keypad(player, new_study):
    player.open(new_study(keys={"codes": ["Digit1", "Numpad2"]})).go_to("key-check")
    twins = {"Digit1": "Numpad1", "Numpad2": "Digit2"}
    for code in twins.values():
        player.page.keyboard.press(code)
    assert player.screen != "key-check"
    player.click(on="ready")
    pressed = [twins[player.right_key(number)] for number in range(1, 5)]
    for number, code in enumerate(pressed, 1):
        player.answer(number, key=code)
    player.finish()
    assert values(player.records(), "outcome", "code") == [("answered", code) for code in pressed]
    assert {seen["caption"][:7] for seen in player.screens_seen("feedback")} == {"Correct"}
    assert player.run.accuracy == 1


def test_the_two_keys_of_a_digit_may_mean_different_things(player, new_study):
    player.begin(new_study(keys={"codes": ["Digit1", "Numpad1"]})).answer(1, 2, 3, 4)
    player.finish()
    assert {seen["caption"][:7] for seen in player.screens_seen("feedback")} == {"Correct"}
    assert player.run.accuracy == 1


def test_a_keypad_press_that_was_refused_stays_no_response(player, new_study):
    cell = player.open(new_study(keys={"codes": ["Digit1", "Digit2"]})).go_to("ready").cell
    refused = {"outcome": "invalid_key", "code": "Numpad1", "feedback_shown": False}
    record = CategorizeRecord(trial=1, started_at_ms=0, rt_ms=500, **refused)
    cell.phases[0].check(cell.trials[0], record, cell)
    assert cell.phases[0].rows(cell.trials[0], record.model_dump(), cell)[0]["response"] is None
