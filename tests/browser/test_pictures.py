"""The sort, rate and match phases, in the built-in studies that use them."""

from playwright.sync_api import expect

from catlab.app.design.rows import run_rows
from tests.support.browser import serious_violations

QUICK_RATINGS = {"kind": "rate", "items": 3, "item_ms": 50, "fixation_ms": 20, "blank_ms": 20}


def card(page, number):
    return page.locator(f'[data-item="{number}"]')


def place(page, number):
    return page.locator(f'[data-place="{number}"]')


def drag(page, item, target):
    card(page, item).drag_to(place(page, target), target_position={"x": 12, "y": 12})


def places(page):
    """Of each card in turn; 0 is the tray."""
    return page.evaluate("""() => [...document.querySelectorAll("[data-item]")]
        .sort((a, b) => a.dataset.item - b.dataset.item)
        .map((card) => Number(card.closest("[data-place]").dataset.place))""")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def reload_to(player, screen):
    player.page.reload()
    player.go_to(screen)


def test_free_sort_from_consent_to_code(player, shortened):
    phases = [{"kind": "sort", "items": 6}, QUICK_RATINGS]
    page = player.open(shortened("free-sort", phases=phases)).go_to("sort").page
    drag(page, 1, 1)
    drag(page, 2, 2)
    card(page, 3).click()
    card(page, 1).click()
    assert places(page) == [1, 2, 1, 0, 0, 0]
    assert page.is_disabled('[data-action="continue"]')
    assert not serious_violations(page)

    reload_to(player, "sort")
    assert places(page) == [1, 2, 1, 0, 0, 0]
    drag(page, 3, 0)
    card(page, 3).drag_to(page.locator("h1"))
    assert places(page) == [1, 2, 0, 0, 0, 0]
    card(page, 3).focus()
    press(page, "3", "Enter", "ArrowRight", "Enter", "9", "1", "3", "Backspace", "2")
    assert places(page) == [1, 2, 3, 2, 1, 2]
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator('[data-action="continue"]')).to_be_in_viewport(ratio=1)
    player.click()

    player.go_to("rate")
    assert not serious_violations(page)
    ratings = [1, 9, 5, 2, 3, 4]
    for number, rating in enumerate(ratings, 2):
        player.wait_for_element(f'[data-screen="rate"][data-trial="{number}"]')
        if number == 4:
            shown = player.screens_seen("first", "fixation", "second")
            assert [each["screen"] for each in shown] == ["first", "fixation", "second"] * 3
            reload_to(player, "rate")
        if number % 2:
            press(page, "0", "x", str(rating))
        else:
            player.click(str(rating))
    assert player.finish()

    sort, *rated = records = player.records(7)
    assert (sort["groups"], sort["moves"], sort["interrupted"]) == ([1, 2, 3, 2, 1, 2], 10, True)
    assert [record["rating"] for record in rated] == ratings
    assert [record["trial"] for record in rated if record["interrupted"]] == [4]
    assert all(each["trusted"] and each["rt_ms"] > 0 for each in records)
    assert min(record["first_ms"] for record in rated) > 30
    assert player.run.usable


def test_many_categories_from_consent_to_code(player, shortened):
    phases = [{"kind": "categorize", "blocks": 1}, {"kind": "match", "trials": 2}]
    stimuli = {"per_category": 1, "training_items": 1, "held_out": 2}
    player.begin(shortened("many-categories", phases=phases, stimuli=stimuli))
    player.answer(1, 2, 3, 4, 5)
    page, cell = player.go_to("match").page, player.cell

    drag(page, 1, 1)
    drag(page, 2, 2)
    drag(page, 1, 2)
    drag(page, 3, 1)
    assert places(page) == [2, 0, 1, 0, 0]
    assert not serious_violations(page)
    reload_to(player, "match")
    assert places(page) == [2, 0, 1, 0, 0]
    card(page, 2).focus()
    press(page, "3", "Numpad4", "5")
    player.click()

    player.wait_for_element('[data-trial="7"] .tray [data-item="5"]')
    keys = [cell.code_of_label[item.category] for item in cell.trials[6].items]
    press(page, "ArrowRight", *keys, "Tab")
    player.click()
    assert player.finish()

    records = player.records(7)
    assert records[5]["slots"] == [2, 3, 1, 4, 5]
    assert all(row["correct"] for row in run_rows(cell, records[6:], "match"))
    assert player.run.usable
