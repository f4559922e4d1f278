"""Recruitment platforms: the link that they are given, who arrives by it, and the way back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import quote

from catlab.app.design.recruitment import Recruitment
from catlab.app.errors import InputError

MAX_ID_LENGTH = 128
UNFILLED_PLACEHOLDER = re.compile(r"\{\{.*\}\}|%?[A-Z_]+%")
# SONA's completion URL comes with a stand-in where the survey code belongs.
SONA_STAND_IN = re.compile(r"(?<=survey_code=)[^&]*")


@dataclass(frozen=True)
class Platform:
    label: str
    id_parameter: str
    submission_parameter: str = ""
    link_query: str = ""  # empty where the platform adds its parameters itself
    finish_url: str = ""


PLATFORMS = {
    "link": Platform("Plain link", "id"),
    "prolific": Platform(
        "Prolific",
        "PROLIFIC_PID",
        "SESSION_ID",
        "{id}={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&{submission}={{%SESSION_ID%}}",
        "https://app.prolific.com/submissions/complete?cc={code}",
    ),
    "sona": Platform("SONA", "survey_code", link_query="{id}=%SURVEY_CODE%"),
    "connect": Platform("CloudResearch Connect", "participantId", "assignmentId"),
}


@dataclass(frozen=True)
class Arrival:
    platform_id: str | None = None
    submission_id: str = ""


class BadLinkError(InputError):
    pass


def platform_of(recruitment: Recruitment) -> Platform:
    usual = PLATFORMS[recruitment.platform]
    return replace(
        usual,
        id_parameter=recruitment.id_parameter or usual.id_parameter,
        submission_parameter=recruitment.submission_parameter or usual.submission_parameter,
    )


def recruitment_link(recruitment: Recruitment, study_url: str) -> str:
    platform = platform_of(recruitment)
    query = platform.link_query.replace("{id}", platform.id_parameter).replace(
        "{submission}", platform.submission_parameter
    )
    return f"{study_url}?{query}" if query else study_url


def read_arrival(recruitment: Recruitment, query: Mapping[str, str]) -> Arrival:
    """The person's and the submission's ids, as the platform put them in the link."""
    platform = platform_of(recruitment)
    submission_id = _read_id(query, platform.submission_parameter)
    platform_id = _read_id(query, platform.id_parameter)
    if not platform_id and recruitment.platform != "link":
        raise BadLinkError(f"The link has no {platform.id_parameter}.")
    return Arrival(platform_id or None, submission_id)


def _read_id(query: Mapping[str, str], parameter: str) -> str:
    value = query.get(parameter, "").strip() if parameter else ""
    if len(value) > MAX_ID_LENGTH or not value.isprintable():
        raise BadLinkError(f"The link's {parameter} is not {MAX_ID_LENGTH} or fewer characters.")
    if UNFILLED_PLACEHOLDER.fullmatch(value):
        raise BadLinkError(f"The link's {parameter} was not filled in by the platform.")
    return value


@dataclass(frozen=True)
class Ending:
    """What a person is given as they leave: a code, and a link that sends it."""

    code: str | None = None
    url: str | None = None
    completed: bool = False


# Anyone can open a draft's link, so a pilot must not show the code or link that earns pay.
PILOT_ENDING = Ending(code="PILOT", completed=True)


def completed_ending(recruitment: Recruitment, participant: str, platform_id: str | None) -> Ending:
    code = recruitment.completion_code or participant
    url = recruitment.finish_url or platform_of(recruitment).finish_url
    if recruitment.platform == "sona":
        url = SONA_STAND_IN.sub("{id}", url)
    url = url.replace("{code}", code).replace("{id}", quote(platform_id or "", safe=""))
    return Ending(code, url or None, completed=True)


def early_ending(recruitment: Recruitment, code: str) -> Ending:
    """The ending for someone who leaves unfinished. Never `finish_url`, which grants credit."""
    if not code:
        return Ending()
    return Ending(code, platform_of(recruitment).finish_url.replace("{code}", code) or None)
