from playwright.sync_api import expect

from catlab.app.store.accounts import find_account, set_password
from catlab.app.store.payments import batches_of
from catlab.app.store.studies import design_of, require_study
from catlab.app.web.factory import create_app
from tests.support.browser import serious_violations
from tests.support.dashboard import NAME, PASSWORD, log_in
from tests.support.pay import HEADER, add_prolific_study, arrive


def test_paying_survives_a_double_click_and_the_back_button(new_page, server):
    study, client = add_prolific_study(server.lab, "pay"), create_app(server.lab).test_client()
    for name in ("ada", "bo"):
        arrive(client, f"PROLIFIC_PID={name}", "pay").complete()
    export = f"{HEADER}s1,ada,AWAITING REVIEW,30,C0DE\ns2,bo,TIMED-OUT,30,\n".encode()
    page = new_page()
    log_in(page, server)
    page.goto(f"{server.url}/admin/studies/pay/pay")
    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": export}
    page.get_by_label("Prolific's export").set_input_files(file)
    page.get_by_role("button", name="Compare with the runs").click()
    page.get_by_label("Bonus for finishing").fill("£0.50")
    page.get_by_label("Whole bonus for bo").fill("2")
    page.get_by_label("Whole bonus for bo").press("Enter")
    expect(page.locator("#totals")).to_contain_text("2 approvals, and bonuses of 2.50")
    assert serious_violations(page) == []

    def lose_the_first_answer(route):
        assert route.fetch(max_redirects=0).status == 302
        route.continue_()

    page.route("**/pay/review", lose_the_first_answer, times=1)
    page.get_by_role("button", name="Make the lists").click()
    expect(page.get_by_label("Bonus list")).to_have_value("ada,0.50\nbo,2.00\n")
    page.go_back()
    expect(page.locator("#totals")).to_contain_text("0 approvals, and bonuses of 0.00")
    assert [batch.number for batch in batches_of(server.lab.db, study.id)] == [1]


def test_settings_typed_after_the_login_has_ended_are_saved(new_page, server, new_study):
    name, db = new_study().rpartition("/")[2], server.lab.db
    page = new_page()
    log_in(page, server)
    page.goto(f"{server.url}/admin/studies/{name}/settings")
    account = find_account(db, NAME)
    set_password(db, account, account.password_hash, "test")
    typed = 'Typed "late" & <b>kept</b>'
    page.locator('[name="title"]').fill(typed)
    page.locator('[name="title"]').press("Enter")
    for password in ("mistyped", PASSWORD):
        expect(page.get_by_text("Your login has ended")).to_be_visible()
        page.get_by_label("Name").fill(NAME)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Log in").click()
    assert serious_violations(page) == []
    page.get_by_role("button", name="Send it now").click()
    page.wait_for_url("**/setup")
    assert design_of(db, require_study(db, name).version_id).study.title == typed
