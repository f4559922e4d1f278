"""The built-in studies `transfer`, `rb-ii` and `rb-ii-tones`, shortened."""

import pytest

from catlab.app.design.rows import run_rows
from tests.browser.test_sounds import LISTEN, pass_volume_check
from tests.support.browser import QUICK, serious_violations
from tests.support.studies import add_study, study_source

SMALLEST_SCREEN = {"width": 1200, "height": 600}


def link_to(server, base, **changes):
    source = study_source(base, name=f"short-{base}", **changes)
    return f"{server.url}/s/{add_study(server.lab, source, draw=True).name}"


def test_transfer_by_mouse_and_keyboard_through_a_reload(player, server):
    phases = [{"kind": "reveal", "rounds": 2, "pause_ms": 0}]
    page = player.page
    page.set_viewport_size(SMALLEST_SCREEN)
    player.begin(link_to(server, "transfer", phases=phases, stimuli={"sampled_lists": 1}))
    player.wait_for("reveal")
    trials = player.cell.trials

    def reveal(*numbers):
        for number in numbers:
            player.wait_for_element(f'body[data-trial="{number}"]')
            page.keyboard.press("Enter")

    button = page.locator('[data-action="continue"]')
    assert button.bounding_box()["y"] + button.bounding_box()["height"] <= SMALLEST_SCREEN["height"]
    assert page.evaluate("[...document.querySelectorAll('#page img')].every(i => i.naturalWidth)")
    player.click()
    player.wait_until(lambda: "still need a label: 16" in player.text)
    page.locator(".reveal-card input").first.focus()
    page.keyboard.type("1" * 16)
    page.click('[data-reveal="5"] [data-label="1"]')
    player.click()
    player.wait_for_element('[data-reveal="1"].latest')
    assert f"The outlined figure is in category {trials[0].feedback}" in player.text
    assert page.locator(".reveal-known").all_text_contents() == [f"Revealed: {trials[0].feedback}"]
    assert not serious_violations(page)

    page.click('[data-reveal="6"] [data-label="1"]')
    page.reload()
    player.go_to("reveal")
    assert page.locator(".reveal-known").count() == 1
    button.focus()
    reveal(*range(2, 17))
    player.wait_until(lambda: "last of this round" in player.text)
    page.keyboard.press("Enter")

    player.wait_for_element('body[data-trial="17"]')
    assert ("Round 2 of 2" in player.text, page.locator("input:checked").count()) == (True, 0)
    page.keyboard.press("Tab")
    page.keyboard.type("2" * 16)
    reveal(*range(17, 33))
    player.wait_until(lambda: "last of this round" in player.text)
    player.click()
    player.finish()

    rows = run_rows(player.cell, player.records(32), "reveal")
    labels = {n: "".join(r["response"] for r in rows if r["trial"] == n) for n in (1, 2, 16, 17)}
    assert labels == {1: "AAAAB" + "A" * 11, 2: "AAABB" + "A" * 10, 16: "A", 17: "B" * 16}
    assert (player.run.state, all(row["trusted"] for row in rows)) == ("complete", True)


@pytest.mark.parametrize("study", ["rb-ii", "rb-ii-tones"])
def test_rb_ii_through_a_reload(player, server, study):
    page = player.page
    page.add_init_script(LISTEN)

    def start():
        if study == "rb-ii-tones":
            pass_volume_check(player)
        player.go_to("ready", "interrupted")
        assert not serious_violations(page)
        player.click()

    def answer(*numbers):
        for number in numbers:  # a key that comes before a sound has begun is ignored
            player.wait_for_element(f'[data-trial="{number}"][data-screen="mask"]')
            player.answer(number)

    shortened = QUICK | {"stimuli": {"per_category": 3, "block_trials": 6}}
    player.open(link_to(server, study, **shortened))
    start()
    answer(1, 2)
    player.wait_for_trial(3)
    page.reload()
    start()
    answer(4, 5, 6)
    player.finish()

    rows = run_rows(player.cell, player.records(6))
    assert [row["correct"] for row in rows] == [True, True, False, True, True, True]
    assert [row["interrupted"] for row in rows] == [False, False, True, False, False, False]
    assert len(page.evaluate("played_s")) == (4 if study == "rb-ii-tones" else 0)
