"""An interruption and its gap mean the same in every kind of phase."""

import pytest

from catlab.app.store.trials import records_of
from tests.support.browser import Player, windowed_chromium
from tests.support.server import wait_for

HOUR_MS = 3_600_000
PROLIFIC = {"platform": "prolific", "completion_code": "DONE1"}
FIVE_TILES = {"per_category": 1, "training_items": 1, "held_out": 2}
ONE_BLOCK = {"kind": "categorize", "blocks": 1}
MATCH = {"kind": "match", "trials": 1}
RATE = {"kind": "rate", "items": 3, "item_ms": 20, "fixation_ms": 20, "blank_ms": 20}
SELF_PACED = {
    "sort": ("free-sort", {"phases": [{"kind": "sort", "items": 4}]}),
    "rate": ("free-sort", {"phases": [RATE]}),
    "match": ("many-categories", {"phases": [MATCH], "stimuli": FIVE_TILES}),
    "reveal": (
        "transfer",
        {"phases": [{"kind": "reveal", "rounds": 1}], "stimuli": {"sampled_lists": 1}},
    ),
}

# The computer's calendar, which a test moves on and a reload keeps.
MOVABLE_CLOCK = """{
    const now = Date.now;
    Date.now = () => now() + Number(sessionStorage.ahead_ms ?? 0);
}"""
# Without Playwright, the window's title is all that can be read of a page.
STATE_IN_TITLE = """() => {
    let hidden = 0;
    addEventListener("visibilitychange", () => (hidden += document.hidden));
    setInterval(() => {
        const {screen, trial} = document.body.dataset;
        const focus = document.hasFocus();
        document.title = `${screen} ${trial}, times hidden: ${hidden}, focus: ${focus}`;
    }, 50);
}"""


@pytest.fixture
def player(player):
    player.page.add_init_script(MOVABLE_CLOCK)
    return player


def let_pass(player, time_ms):
    player.page.evaluate(
        "ms => sessionStorage.ahead_ms = Number(sessionStorage.ahead_ms ?? 0) + ms", time_ms
    )


def start(player, shortened, kind):
    base, changes = SELF_PACED[kind]
    return player.open(shortened(base, **changes)).go_to(kind)


def first_record(player, kind):
    """Does the first trial of a self-paced phase."""
    page = player.go_to(kind).page
    if kind != "rate":
        page.locator("#page .card, #page input").first.focus()
        page.keyboard.type({"sort": "1111", "match": "12345", "reveal": "1" * 16}[kind])
    player.click("1" if kind == "rate" else "continue")
    return player.records(1)[0]


@pytest.mark.parametrize("kind", SELF_PACED)
def test_time_in_another_tab_is_a_gap_that_a_reload_does_not_erase(player, shortened, kind):
    start(player, shortened, kind).set_hidden(True)
    assert player.wait_for("interrupted", kind) == "interrupted"
    let_pass(player, HOUR_MS)
    player.set_hidden(False)
    player.go_to(kind).page.reload()
    record = first_record(player, kind)
    assert record["interrupted"]
    assert HOUR_MS <= record["gap_ms"] < 2 * HOUR_MS


@pytest.mark.parametrize("kind", SELF_PACED)
def test_time_spent_thinking_is_no_gap_and_a_reload_is_marked(player, shortened, kind):
    start(player, shortened, kind)
    let_pass(player, HOUR_MS)
    player.page.reload()
    record = first_record(player, kind)
    assert record["interrupted"]
    assert 0 < record["gap_ms"] < HOUR_MS


@pytest.mark.parametrize("kind", ["sort", "reveal"])
def test_a_self_paced_response_time_has_the_work_and_not_the_gap(player, shortened, kind):
    skip_an_hour = (
        f"{{const now = performance.now(); performance.now = () => now + {HOUR_MS}}} null"
    )
    start(player, shortened, kind).page.evaluate(skip_an_hour)
    player.page.reload()
    player.go_to("interrupted", "ready")
    let_pass(player, HOUR_MS)
    assert HOUR_MS <= first_record(player, kind)["rt_ms"] < 2 * HOUR_MS


def test_a_crash_does_not_turn_thinking_into_a_gap(player, shortened, server):
    page = start(player, shortened, "sort").page
    link = page.url
    let_pass(player, HOUR_MS)
    page.evaluate("new Promise((done) => setTimeout(done, 1500))")  # a heartbeat is due first
    kept = page.evaluate("({...localStorage})")
    page.goto(f"{server.url}/healthz")
    page.evaluate("kept => { localStorage.clear(); Object.assign(localStorage, kept) }", kept)
    assert first_record(player.open(link), "sort")["gap_ms"] < HOUR_MS


@pytest.mark.parametrize("instructions", ["", "Now match them."])
def test_time_on_instructions_between_phases_is_no_gap(player, shortened, instructions):
    phases = [ONE_BLOCK, MATCH | {"instructions": instructions}]
    player.begin(shortened("many-categories", phases=phases, stimuli=FIVE_TILES))
    player.answer(1, 2, 3, 4, 5)
    player.wait_for("instructions")
    let_pass(player, HOUR_MS)
    player.page.reload()
    assert player.go_to("ready", "interrupted").screen == "ready"
    first_record(player, "match")
    player.finish()
    assert [(each["interrupted"], each["gap_ms"]) for each in player.records(6)] == [(False, 0)] * 6
    assert player.run.usable


def test_after_a_reload_the_page_says_to_carry_on_at_once(player, new_study):
    player.begin(new_study(recruitment=PROLIFIC) + "?PROLIFIC_PID=ann").answer(1)
    player.wait_for_trial(2)
    player.page.reload()
    assert player.wait_for("ready", "interrupted") == "interrupted"
    assert "carry on straight away" in player.text


def test_a_clock_that_is_set_back_loses_no_trial(player, new_study):
    player.begin(new_study()).wait_for_trial(1)
    player.page.keyboard.press("Escape")
    player.wait_for("interrupted")
    let_pass(player, -HOUR_MS)
    player.click()
    player.answer(2)
    assert player.records(2)[1]["gap_ms"] == 0


def test_a_click_from_before_a_trial_gives_no_negative_time(player, shortened):
    """A busy page handles a click some time after it was made."""
    page = start(player, shortened, "reveal").page
    page.evaluate("void Object.defineProperty(MouseEvent.prototype, 'timeStamp', {value: 0})")
    assert first_record(player, "reveal")["rt_ms"] == 0


def test_a_click_from_before_the_scale_is_no_rating(player, shortened):
    start(player, shortened, "rate").page.evaluate("""() => {
        const early = Object.defineProperty(new MouseEvent("click"), "timeStamp", {value: 0});
        document.querySelector('[data-action="9"]').dispatchEvent(early);
    }""")
    assert first_record(player, "rate")["rating"] == 1


@pytest.mark.parametrize("kind", ["categorize", "sort"])
def test_escape_offers_withdrawal_as_the_ready_page_says(player, new_study, shortened, kind):
    link = shortened("free-sort", **SELF_PACED[kind][1]) if kind == "sort" else new_study()
    assert "withdraw at any time, press Escape" in player.open(link).go_to("ready").text
    player.click()
    player.wait_for("mask", "sort")
    player.page.keyboard.press("Escape")
    player.click("withdraw", on="interrupted")
    player.click("confirm")
    player.wait_for("withdrawn")
    assert player.run.state == "withdrawn"


def test_a_real_change_of_tab_or_of_focus_stops_the_task(browser, server, new_study, tmp_path):
    with windowed_chromium(browser.browser_type, tmp_path) as (page, xdotool):
        player = Player(page, server.lab).open(new_study()).go_to("ready")
        db, run_id = player.db, player.run.id
        window = xdotool("search", "--sync", "--onlyvisible", "--name", page.title())
        desktop = xdotool("search", "--maxdepth", "0", "--name", "")
        xdotool("windowfocus", "--sync", window)
        page.evaluate(STATE_IN_TITLE)
        page.context.browser.close()

        def sees(state):
            wait_for(lambda: state in xdotool("getwindowname", window), state)

        def carry_on(trial):
            sees("focus: true")
            xdotool("key", "Tab", "Return")
            sees(f"mask {trial}")

        carry_on(1)
        xdotool("key", "ctrl+t")
        sees("New Tab")
        wait_for(lambda: records_of(db, run_id), "the trial that was cut off")
        xdotool("key", "ctrl+w")
        sees("interrupted 1, times hidden: 1")

        carry_on(2)
        xdotool("mousemove", "1365", "767", "windowfocus", desktop)
        sees("interrupted 2, times hidden: 1, focus: false")
        xdotool("windowfocus", "--sync", window)

        carry_on(3)
        xdotool("key", "f")
        wait_for(lambda: len(records_of(db, run_id)) == 3, "the answer")
    marks = [(r["outcome"], r["interrupted"], r["gap_ms"] > 0) for r in records_of(db, run_id)[:3]]
    assert marks == [("timeout", True, False), ("timeout", True, True), ("answered", False, True)]
