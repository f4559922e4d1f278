import json

import pytest

from catlab.app.design import StudyError
from catlab.app.design.recruitment import BadLinkError, Recruitment, read_arrival, recruitment_link
from catlab.app.store import tables
from catlab.app.store.studies import require_study
from tests.support.dashboard import Admin, run_path
from tests.support.forms import form_values
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

SONA = "https://x.sona-systems.com/webstudy_credit.aspx?credit_token=SECRET&survey_code="


@pytest.mark.parametrize(
    ("recruitment", "query", "url"),
    [
        ({}, "", None),
        (
            {"platform": "prolific"},
            "PROLIFIC_PID=abc&SESSION_ID=s",
            "https://app.prolific.com/submissions/complete?cc=SECRET",
        ),
        ({"platform": "sona", "finish_url": f"{SONA}XXXX"}, "survey_code=42", f"{SONA}42"),
        (
            {"platform": "connect", "finish_url": "https://example.org/done?who={id}"},
            "participantId=a%26b",
            "https://example.org/done?who=a%26b",
        ),
    ],
)
def test_each_platform_gets_its_ending_and_only_at_the_end(lab, client, recruitment, query, url):
    recruitment = recruitment | {"completion_code": "SECRET"}
    add_study(lab, study_source(phases=blocks(1), recruitment=recruitment))
    assert "SECRET" not in client.get(f"/s/semi-supervised?{query}").text
    person = Participant(client, query=query).begin()
    assert "SECRET" not in str(person.script)
    assert person.complete() == {"code": "SECRET", "url": url, "completed": True}


def test_neither_a_pilot_nor_an_early_withdrawal_earns_credit(lab, client):
    source = study_source(phases=blocks(1), recruitment={"platform": "sona", "finish_url": SONA})
    add_study(lab, source, status="draft")
    ending = Participant(client).begin().complete()
    assert (ending["code"], ending["url"]) == ("PILOT", None)
    add_study(lab, source)
    person = Participant(client, query="survey_code=7").begin()
    assert person.post("withdraw").json["ending"]["url"] is None
    assert person.finish().json["ending"]["url"] is None


def test_withdrawing_after_the_end_keeps_the_code(lab, client):
    add_study(lab, study_source(phases=blocks(1)))
    person = Participant(client).begin()
    assert person.complete() == person.post("withdraw").json["ending"]
    assert person.run.exclusion_reasons == ("withdrawn",)


@pytest.mark.parametrize(
    ("platform", "query"),
    [
        ("prolific", {}),
        ("prolific", {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}),
        ("prolific", {"PROLIFIC_PID": "a\x00"}),
        ("sona", {"survey_code": "%SURVEY_CODE%"}),
    ],
)
def test_a_link_without_a_real_id_admits_no_one(platform, query):
    with pytest.raises(BadLinkError):
        read_arrival(Recruitment(platform=platform), query)


def test_the_prolific_link_carries_its_placeholders():
    assert recruitment_link(Recruitment(platform="prolific"), "https://example.org/s/x") == (
        "https://example.org/s/x?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"
        "&SESSION_ID={{%SESSION_ID%}}"
    )


def test_a_new_study_cannot_name_mturk(lab):
    with pytest.raises(StudyError, match=r"MTurk has closed\. Set platform to"):
        lab.checked_design(study_source(recruitment={"platform": "mturk"}))


def test_a_stored_mturk_study_opens_and_its_runs_can_finish(lab, app, client):
    old = {
        "phases": blocks(1),
        "recruitment": {"platform": "mturk", "completion_code": "C0DE"},
        "text": {"preview_heading": "Vorschau", "preview": "Bitte annehmen."},
    }
    small = {"body_steps": 4, "indicative_per_block": 2, "variants": 1}
    add_study(lab, study_source(stimuli=small, **old))
    with lab.db.writing() as connection:
        design = json.loads(connection.execute(tables.versions.select()).one().design)
        design["study"]["recruitment"] |= {"platform": "mturk", "id_parameter": ""}
        connection.execute(tables.versions.update().values(design=json.dumps(design)))
    lab.db.cache.clear()

    person = Participant(client, query="workerId=W1&assignmentId=A1").begin()
    assert person.run.platform_id == "W1"
    assert person.complete() == {"code": "C0DE", "url": None, "completed": True}
    admin, study = Admin(app), "/admin/studies/semi-supervised"
    for page in ("", "/setup", "/runs", "/pay", "/versions", "/file"):
        admin.page(study + page)
    admin.page(run_path(person))
    assert admin.post(f"{study}/export").status_code == 200
    form = form_values(admin.page(f"{study}/settings"))
    assert admin.post(f"{study}/settings", **form | {"title": "New"}).status_code == 302
    assert require_study(lab.db, "semi-supervised").version == 2
