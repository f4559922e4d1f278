"""The Set up tab: what it checks, what it says of the places, and deleting a draft."""

import pytest

from catlab.app.design import parse_study, read_source
from catlab.app.design.outline import cautions
from catlab.app.design.plans import build_design
from catlab.app.design.text import default_text
from catlab.app.store import tables
from catlab.app.store.log import read_log
from catlab.app.store.studies import find_study, require_study
from tests.support.dashboard import NAME, words
from tests.support.forms import form_values, invalid_fields, pressed
from tests.support.own_images import image_files, upload_of
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

STUDY = "/admin/studies/small"
# Two cells, which differ in their keys.
SMALL = {
    "name": "small",
    "stimuli": {"per_category": 2, "block_trials": 4, "sampled_lists": 1, "reversed_lists": False},
    "conditions": [],
    "phases": blocks(1),
    "recruitment": {"target_per_cell": 1},
}


def small(**changes):
    return study_source("rb-ii", **SMALL | changes)


def saying(instructions):
    return [blocks(1)[0] | {"instructions": instructions}]


def save(admin, changes, page=None, form="settings"):
    values = form_values(page or admin.page(f"{STUDY}/{form}"))
    return admin.post(f"{STUDY}/{form}", **values | changes)


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"phases": saying("PLACEHOLDER: say")}, "phases.1.instructions", "Replace the"),
        ({"phases": saying("Press {key}")}, "phases.1.instructions", "Nothing fills in {key}"),
        (
            {"conditions": [{"name": "a"}, {"name": "b", "phases": saying("PLACEHOLDER")}]},
            "conditions.2.phases.1.instructions",
            "Condition 2, Phase 1, Instructions : Replace the",
        ),
        ({"title": "PLACEHOLDER"}, "title", "Replace the"),
        ({"text": {"consent": "Press {keys}"}}, "text.consent", "Nothing fills in {keys}"),
        ({"text": {"debrief": "All {total}"}}, "text.debrief", "Nothing fills in {total}"),
    ],
)
def test_a_placeholder_in_any_text_keeps_a_draft_from_opening(lab, admin, changes, field, cause):
    add_study(lab, small(**changes), status="draft")
    page = admin.page(f"{STUDY}/setup")
    assert cause in words(page)
    assert (page.count(">Needed<"), f'#{field}"' in page) == (1, True)
    assert f'id="{field}"' in admin.page(f"{STUDY}/settings")
    admin.post(f"{STUDY}/status", status="open", version=1)
    assert require_study(lab.db, "small").status == "draft"


def test_a_name_that_nothing_fills_in_is_refused_where_it_is_typed(lab, admin):
    add_study(lab, small(), status="draft")
    answer = save(admin, {"phases.1.instructions": "Press {key}"})
    assert invalid_fields(answer.text) == ["phases.1.instructions"]
    assert "This text can have {contact}, {keys}, {participant}." in answer.text
    filled = {"phases.1.instructions": "{participant}: {keys}", "text.consent": "Ask {contact}"}
    assert save(admin, filled).status_code == 302


def test_a_study_that_opened_before_these_checks_runs_on(lab, admin, client):
    add_study(lab, small(phases=saying("PLACEHOLDER {key}")), status="draft")
    with lab.db.writing() as connection:
        connection.execute(tables.studies.update().values(status="open"))
    lab.db.cache.clear()
    Participant(client, "small").begin().complete()
    assert "Nothing fills in {key}" in admin.page(f"{STUDY}/setup")
    assert save(admin, {"phases.1.instructions": "Mended"}).status_code == 302


GERMAN = "Sie sehen Bilder in zwei Kategorien. Was war die richtige Antwort? Fragen an {contact}."


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({}, None),
        ({"text": {"debrief": parse_study(read_source("rb-ii")).text["debrief"]}}, "text.debrief"),
        ({"text": {"debrief": f"{GERMAN}\n\nWe hope you liked the finches."}}, "text.debrief"),
        ({"text": {"continue": "Continue"}}, "text.continue"),
        ({"title": "Sorting striped patterns"}, "title"),
        ({"phases": saying("Now the birds will fly past more quickly.")}, "phases.1.instructions"),
    ],
)
def test_english_is_pointed_out_wherever_it_came_from(changes, field):
    text = dict.fromkeys(default_text(), GERMAN) | changes.get("text", {})
    source = small(**{"language": "de", "title": "Muster sortieren"} | changes | {"text": text})
    expected = [(field, f"Texts still in English: 1 ({field}).")] if field else []
    assert cautions(build_design(parse_study(source))) == expected


@pytest.fixture
def full(lab, client):
    add_study(lab, small())
    for _ in range(2):
        Participant(client, "small").begin().complete()


def test_set_up_says_when_the_study_is_full(lab, admin, client):
    add_study(lab, small())
    Participant(client, "small").begin().complete()
    assert "1 place left. 1 usable, 0 held" in words(admin.page(f"{STUDY}/setup"))
    Participant(client, "small").begin()
    page = words(admin.page(f"{STUDY}/setup"))
    assert "The study is open, but full" in page
    assert "Every cell is full. 1 usable, 1 held" in page
    assert Participant(client, "small").apply().json["error"] == "full"


@pytest.mark.parametrize("second", ["127.0.0.1", "127.0.0.2"])
def test_set_up_says_whether_a_full_study_still_admits_anyone(lab, admin, client, second):
    add_study(lab, small())
    for address in ("127.0.0.1", second, "127.0.0.3"):
        page = admin.page(f"{STUDY}/setup")
        client.environ_base["REMOTE_ADDR"] = address
        admitted = Participant(client, "small").apply().status_code == 200
    assert admitted == (second == "127.0.0.1")
    assert ("can still begin" in page, "turned away" in page) == (admitted, not admitted)


@pytest.mark.parametrize(
    ("changes", "cells", "people", "places"),
    [
        ({"conditions": [{"name": "a"}, {"name": "b"}]}, "drops the cells of “small”", 0, 4),
        ({"conditions": [{"name": "small"}, {"name": "b"}]}, "adds the cells of “b”", 2, 2),
        ({"stimuli": SMALL["stimuli"] | {"sampled_lists": 2}}, "adds 2 of the 4 cells", 2, 2),
        ({"keys": {"counterbalance": False}}, "drops 1 of the 2 cells of “small”", 1, 0),
    ],
)
def test_an_edit_that_changes_who_counts_says_so_before_it_is_saved(
    lab, admin, client, full, changes, cells, people, places
):
    asked = save(admin, {"source": small(**changes)}, form="file")
    assert (asked.status_code, require_study(lab.db, "small").version) == (409, 1)
    assert cells in asked.text
    assert f"2 now, {people} after saving. Places left: 0 now, {places} after" in asked.text
    assert save(admin, {}, asked.text, "file").status_code == 409, "as by a double click"
    assert save(admin, pressed(asked.text, "accepted"), asked.text, "file").status_code == 302
    assert cells in words(admin.page(f"{STUDY}/log"))
    admitted = [Participant(client, "small").apply().status_code for _ in range(places + 1)]
    assert admitted.count(200) == places


def test_the_form_asks_too_and_again_if_the_cells_are_then_others(lab, admin, full):
    page = save(admin, {"action": "add conditions"}).text
    asked = save(admin, {"conditions.1.name": "a"}, page).text
    assert "To carry the counts on, name one condition “small”." in asked
    accepted = pressed(asked, "accepted")
    assert save(admin, accepted | {"conditions.1.name": "b"}, asked).status_code == 409
    assert save(admin, accepted, asked).status_code == 302


def test_new_images_that_change_the_cells_need_no_second_upload(lab, admin, full):
    asked = admin.post(f"{STUDY}/stimuli", zip=upload_of(image_files())).text
    assert f'action="{STUDY}/file"' in asked
    assert save(admin, pressed(asked, "accepted"), asked, "file").status_code == 302
    assert "finch, robin, wren" in admin.page(f"{STUDY}/setup")


def test_other_edits_keep_the_counts_and_ask_nothing(admin, full):
    assert save(admin, {"seed": "5", "phases.1.blocks": "2"}).status_code == 302
    assert "open, but full" in admin.page(f"{STUDY}/setup")


def test_a_file_that_changes_the_cells_says_so_in_the_terminal(lab, full, tmp_path, caplog):
    (tmp_path / "small.toml").write_text(small(conditions=[{"name": "a"}]))
    lab.add_study(str(tmp_path / "small.toml"))
    assert "This drops the cells of “small”" in caplog.text


def delete(admin, page=None, **ticked):
    version_id = form_values(page or admin.page(f"{STUDY}/setup"))["version_id"]
    return admin.post(f"{STUDY}/delete", version_id=version_id, **ticked)


@pytest.mark.both_databases
def test_a_deleted_draft_leaves_a_log_entry_and_nothing_to_its_successor(lab, admin):
    add_study(lab, small(name="other"), status="draft")
    for title in ("Mistaken", "Still mistaken"):
        add_study(lab, small(title=title), status="draft")
    old_tab, *_ = (admin.page(f"{STUDY}/{page}") for page in ("setup", "settings", "versions"))
    assert "Deleted the draft small" in admin.page(delete(admin).location)
    assert admin.get(f"{STUDY}/setup").status_code == 404
    entry = read_log(lab.db, None)[0]
    assert (entry.author, entry.action) == (NAME, "deleted the draft small")

    for title in ("New", "Newer"):
        add_study(lab, small(title=title), status="draft")
    for page in ("setup", "settings", "versions"):
        assert "istaken" not in admin.page(f"{STUDY}/{page}")
    delete(admin, old_tab)
    assert find_study(lab.db, "small")
    assert find_study(lab.db, "other")


@pytest.mark.both_databases
def test_pilots_trials_are_deleted_only_if_each_was_agreed_to(lab, admin, client):
    add_study(lab, small(), status="draft")
    pilot = Participant(client, "small").begin()
    pilot.send(*pilot.records()[:2])
    assert "Also delete 2 trials of 1 pilot" in admin.page(f"{STUDY}/setup")
    delete(admin)
    pilot.send(pilot.record(3))
    assert "nothing was deleted" in admin.page(delete(admin, trials=2).location)
    assert pilot.run.trial_count == 3
    delete(admin, trials=3)
    assert (find_study(lab.db, "small"), pilot.run) == (None, None)
    assert pilot.post("trials", trials=[pilot.record(4)]).status_code == 401


@pytest.mark.parametrize("status", ["open", "paused", "closed"])
def test_a_study_that_has_been_opened_cannot_be_deleted(lab, admin, status):
    study = add_study(lab, small(), status=status)
    assert "Delete" not in admin.page(f"{STUDY}/setup")
    answer = admin.post(f"{STUDY}/delete", version_id=study.version_id)
    assert "cannot be deleted" in admin.page(answer.location)


def test_a_deleted_built_in_study_comes_back_only_by_name(lab, admin, monkeypatch):
    monkeypatch.setattr("catlab.app.store.lab.builtin_names", lambda: ["free-sort"])
    lab.install_builtins()
    version_id = require_study(lab.db, "free-sort").version_id
    admin.post("/admin/studies/free-sort/delete", version_id=version_id)
    lab.install_builtins()
    assert not find_study(lab.db, "free-sort")
    assert find_study(lab.db, lab.add_study("free-sort"))
