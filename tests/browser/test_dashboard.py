import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from catlab.app.store.accounts import find_account, set_password
from catlab.app.web.factory import create_app
from tests.support.browser import PATIENCE_MS, Player, quick_source, serious_violations
from tests.support.dashboard import NAME, PASSWORD, fit_everything, log_in, run_path
from tests.support.participant import Participant
from tests.support.server import Server
from tests.support.studies import add_study, blocks, study_source

SLOW_MS = 200_000  # figures and fits run at low priority
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def page(new_page, server):
    page = new_page()
    log_in(page, server)
    return page


@pytest.fixture
def arrive(server, request):
    """Someone begins a study that belongs to this test alone."""
    name = f"dashboard-{request.node.name[5:30]}"
    models = {"compare": ["delta", "delta-frozen", "guess"]}
    add_study(server.lab, study_source(name=name, phases=blocks(1, 1), models=models))
    client = create_app(server.lab).test_client()
    return lambda: Participant(client, name).begin()


def test_a_newcomer_sets_up_an_account_and_watches_a_pilot(tmp_path, new_page):
    source = quick_source(name="first", phases=blocks(2))
    with Server(tmp_path, source, "--web-workers", "1") as server:
        page = new_page()
        page.goto(re.search(r"http\S+/admin/join\S+", server.log())[0])
        assert serious_violations(page) == []
        page.get_by_label("Name").fill("Ada")
        page.get_by_label("New password").fill(PASSWORD)
        page.get_by_label("again").fill(PASSWORD)
        page.get_by_role("button", name="Make the account").click()
        page.get_by_role("link", name="first").click()
        link = page.get_by_role("link", name="Take part yourself").get_attribute("href")
        assert serious_violations(page) == []

        player = Player(new_page(), server.lab).begin(server.url + link)
        page.get_by_role("link", name=player.run.participant).click()
        alignments = set()
        for trial in range(1, 5):
            player.answer(trial)
            estimate = page.wait_for_selector(f'[data-fitted-trials="{trial}"]', timeout=SLOW_MS)
            alignments.add(float(estimate.get_attribute("data-alignment")))
            assert player.run.alignment in alignments
        assert len(alignments) > 1
        expect(page.get_by_role("img", name="Alignment by trial")).to_be_visible()


def test_updates_keep_the_focus_and_what_is_typed(page, server, arrive):
    first = arrive()
    page.goto(f"{server.url}/admin/studies/{first.study}/runs")
    link = page.get_by_role("link", name=first.run.participant)
    link.focus()
    second = arrive()
    expect(page.locator("tbody th")).to_have_text([second.run.participant, first.run.participant])
    expect(link).to_be_focused()

    search = page.get_by_label("Search")
    search.press_sequentially(first.run.participant)
    expect(page.locator("tbody th")).to_have_text([first.run.participant])
    expect(search).to_be_focused()

    link.click()
    reason = page.get_by_label("Reason")
    reason.fill("Half a <b>thought")
    first.send(*first.records()[:3])
    expect(page.locator(".tile").first).to_have_text("Trials 3 of 32")
    expect(reason).to_be_focused()
    reason.press("Enter")
    expect(page.locator("#log")).to_contain_text("Excluded the run Half a <b>thought")


def test_a_page_says_when_it_has_stopped_updating(page, server, arrive):
    page.goto(server.url + run_path(arrive()))
    page.context.set_offline(True)
    expect(page.locator("#connection")).to_contain_text("does not answer")
    page.context.set_offline(False)
    expect(page.locator("#connection")).to_be_hidden()
    account = find_account(server.lab.db, NAME)
    set_password(server.lab.db, account, account.password_hash, "test")
    expect(page.locator("#connection")).to_contain_text("logged out")


def test_every_page_is_accessible_and_fits_a_laptop(page, server, arrive):
    usable, excluded = arrive(), arrive()
    usable.complete(comments="x" * 5000)
    excluded.complete(technical_problem=True)
    fit_everything(server.lab)
    study = f"/admin/studies/{usable.study}"
    paths = ("/admin/login", "/admin", "/admin/members", f"{study}/runs", f"{study}/log")
    for path in (*paths, run_path(excluded), run_path(usable), study, f"{study}/analysis"):
        page.goto(server.url + path)
        if path in (study, f"{study}/analysis"):
            page.wait_for_selector('[data-freshness="current"]', timeout=SLOW_MS)
            page.locator("figure img").first.evaluate("image => image.decode()")
        assert serious_violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    with page.expect_download() as report:
        page.get_by_role("link", name="Download the report").click()
    assert "Learning curves" in Path(report.value.path()).read_text()
    with page.expect_download(timeout=SLOW_MS) as export:
        page.get_by_role("button", name="Download the data").click(timeout=SLOW_MS)
    with zipfile.ZipFile(export.value.path()) as archive:
        assert any(name.endswith("task-categorize_data.csv") for name in archive.namelist())
