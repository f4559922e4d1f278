"""Stimuli and labels look as designed, whatever the browser would rather do with them."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.browser.test_gaps import SELF_PACED
from tests.support.browser import Player, serious_violations

RESTYLE = """css => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    document.adoptedStyleSheets = [sheet];
}"""
DARK = "#stage, .card, img { background-color: #181a1b !important }"
# Dark Reader's usual mode leaves a page with this tag alone. Its other modes need not.
DARK_READER = f"""() => {{
    if (!document.querySelector('meta[name="darkreader-lock"]')) ({RESTYLE})("{DARK}");
}}"""
UNSTOPPABLE = {
    "recoloured": DARK,
    "covered": "#caption { background-color: #181a1b !important }",
    "filtered": "html { filter: invert(100%) hue-rotate(180deg) !important }",
}


def alike(screenshot, shown):
    """A repaint can round an edge differently."""
    before, now = (Image.open(BytesIO(each)) for each in (screenshot, shown.screenshot()))
    return np.abs(np.asarray(before, int) - np.asarray(now, int)).max() <= 10


@pytest.mark.parametrize("kind", ["categorize", "sort", "reveal"])
def test_dark_modes_leave_stimuli_alone(new_page, server, new_study, shortened, kind):
    player = Player(new_page(color_scheme="dark"), server.lab)
    page = player.page
    if kind == "categorize":
        player.begin(new_study()).wait_for("mask")
        shown = page.locator("#stage")
    else:
        base, changes = SELF_PACED[kind]
        player.open(shortened(base, **changes)).go_to(kind)
        shown = page.locator("#page img").first
    designed = player.wait_until(lambda: alike(shot := shown.screenshot(), shown) and shot)

    page.evaluate(DARK_READER)
    assert alike(designed, shown)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    assert alike(designed, shown)
    page.emulate_media(forced_colors="active")
    assert alike(designed, shown)


@pytest.mark.parametrize("css", UNSTOPPABLE.values(), ids=UNSTOPPABLE)
def test_the_task_waits_while_its_colours_are_altered(player, new_study, css):
    player.begin(new_study()).wait_for_trial(1)
    player.page.evaluate(RESTYLE, css)
    player.click(on="interrupted")
    player.wait_for("colours")
    assert player.events("colours_altered")[0]["trial"] == 1
    player.page.evaluate(RESTYLE, "")
    assert not serious_violations(player.page)
    player.click()
    player.answer(2)
    assert [record["interrupted"] for record in player.records(2)] == [True, False]


def test_no_key_cap_or_label_is_offered_for_translation(player, new_study):
    player.open(new_study(keys={"show_names": True})).go_to("ready")
    offered = player.page.locator("#page :is(kbd, bdi)").evaluate_all(
        "nodes => nodes.map((node) => node.translate)"
    )
    assert offered == [False] * 4
