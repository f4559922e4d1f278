"""Every page, command and file gives one account of the sample."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catlab.app.data.export import Contents, export_folder
from catlab.app.data.from_files import load_dataset
from catlab.app.data.from_store import dataset_from_store
from catlab.app.jobs.summaries import build_due_summary
from catlab.app.papers.analyses import analyse
from catlab.app.store import monitoring
from catlab.app.store.erasure import erase_person
from catlab.app.store.runs import overrule
from catlab.app.store.studies import require_study
from catlab.app.store.summaries import ask_for_summary
from tests.support.dashboard import Admin, fall_silent, words
from tests.support.exports import check_psych_ds, read_exported, run_command
from tests.support.learners import tables_of
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

NAME = "semi-supervised"
SHORT = {"phases": blocks(1), "models": {"compare": []}, "recruitment": {"stale_minutes": 30}}
# What someone does, and where that leaves them.
STORIES = {
    "finishes": "usable",
    "has a problem": "excluded",
    "has a problem, is kept": "usable",
    "finishes, is ruled out": "excluded",
    "pauses": "playing",
    "pauses, is ruled out": "playing",
    "leaves": "excluded",
    "finishes, withdraws": "withdrawn",
    "finishes, is erased": "erased",
}
ACCOUNT = (
    "Of 9 people, 2 went into the analysis, 3 were excluded, 2 were still playing, 1 withdrew and "
    "1 had their data erased. The reasons for exclusion were: excluded by the experimenter (1), "
    "incomplete data (1) and reported a technical problem (1)."
)


def act(lab, client, study, story, pilot=False):
    query = f"?pilot={study.pilot_key}" if pilot else ""
    person = Participant(client, study.name).begin(url_query=query)
    steps = {
        "finishes": person.complete,
        "has a problem": lambda: person.complete(technical_problem=True),
        "pauses": lambda: (person.send(person.record(1)), fall_silent(lab, person, 29 * 60)),
        "leaves": lambda: fall_silent(lab, person, 31 * 60),
        "withdraws": lambda: person.post("withdraw"),
        "is kept": lambda: overrule(lab.db, person.run, True, "Why not", "test"),
        "is ruled out": lambda: overrule(lab.db, person.run, False, "A colleague", "test"),
        "is erased": lambda: erase_person(lab.db, study, person.run.participant, "test"),
    }
    for step in story.split(", "):
        steps[step]()
    return person


@pytest.fixture
def study(lab, client):
    study = add_study(lab, study_source(**SHORT))
    for story in STORIES:
        act(lab, client, study, story)
        act(lab, client, study, story, pilot=True)
    return require_study(lab.db, NAME)


@pytest.mark.both_databases
def test_the_dashboard_gives_one_account(lab, app, study):
    admin, path = Admin(app), f"/admin/studies/{NAME}"
    overview = words(admin.page(path))
    for expected in (ACCOUNT, "Playing now 2 Usable 2 Excluded 3", "Consented 9", "Erased 1"):
        assert expected in overview
    for group, count in (("usable", 2), ("excluded", 3), ("playing", 2), ("withdrawn", 1)):
        page = admin.page(f"{path}/runs?show={group}")
        assert re.findall(r'<td>\s*<span class="badge[^>]*>(\w+)', page) == [group.title()] * count
    assert "Open 2 2 8 8" in words(admin.page("/admin"))
    sample, methods = analyse(dataset_from_store(lab.db, study), ["sample", "methods"])
    assert ACCOUNT in sample.prose[0] and ACCOUNT in methods.prose[0]
    sizes = tables_of([sample])["sample"][["analysed", "excluded", "playing"]]
    assert sizes.sum().tolist() == [2, 3, 2]


@pytest.mark.parametrize("options", [(), ("--include-pilots",)])
def test_the_commands_and_the_export_give_the_same(lab, study, tmp_path, options):
    out, data = tmp_path / "export", ("--data", lab.folder)
    assert ACCOUNT in run_command("status", NAME, *data)
    assert ACCOUNT in run_command("export", NAME, *data, "--out", out, *options)
    assert ACCOUNT in run_command("analyze", out, "--out", tmp_path / "report", "--no-models")
    facts = check_psych_ds(out)
    assert {name: facts[f"participants_{name}"] for name in STORIES.values()} == Counter(
        STORIES.values()
    )
    people = read_exported(out, "participants").query("not pilot")
    playing = people[people["exclusion_reason"] == "playing"]
    assert len(playing) == 2 and playing["excluded"].all() and playing["rules_broken"].isna().all()


def test_an_export_that_counts_only_the_withdrawn_and_erased_is_read(lab, study, tmp_path):
    export_folder(lab.db, study, Contents(), tmp_path / "export")
    path = tmp_path / "export/dataset_description.json"
    description = json.loads(path.read_text())
    description["additionalProperty"] = [
        fact
        for fact in description["additionalProperty"]
        if fact["name"] in ("participants_withdrawn", "participants_erased")
    ]
    path.write_text(json.dumps(description))
    assert load_dataset(path.parent).heads.describe() == ACCOUNT


def test_a_summary_falls_behind_when_someone_falls_silent(lab, client):
    add_study(lab, study_source(**SHORT))
    study = require_study(lab.db, NAME)
    person = act(lab, client, study, "pauses")
    ask_for_summary(lab.db, study, "overview")
    assert build_due_summary(lab)
    assert not ask_for_summary(lab.db, study, "overview").behind
    fall_silent(lab, person, 31 * 60)
    assert ask_for_summary(lab.db, study, "overview").behind


@settings(max_examples=12)
@given(stories=st.lists(st.tuples(st.sampled_from(list(STORIES)), st.booleans()), max_size=5))
def test_everyone_is_counted_once_and_alike_everywhere(lab, client, tmp_path_factory, stories):
    out = tmp_path_factory.mktemp("study-")
    study = add_study(lab, study_source(name=out.name, **SHORT))
    for story, pilot in [("finishes", False), *stories]:
        act(lab, client, study, story, pilot)
    study = require_study(lab.db, study.name)
    heads = monitoring.count_heads(lab.db, study, pilots=False)
    expected = Counter(["usable", *(STORIES[story] for story, pilot in stories if not pilot)])
    assert Counter({name: getattr(heads, name) for name in STORIES.values()}) == expected
    assert export_folder(lab.db, study, Contents(pilots=True), out).heads == heads
    assert load_dataset(out).heads == dataset_from_store(lab.db, study).heads == heads
