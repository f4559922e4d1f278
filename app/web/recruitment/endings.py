"""What a person is given as they leave: a code, and a link that sends it."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from catlab.app.design.links import platform_of
from catlab.app.design.recruitment import Recruitment

# SONA's completion URL comes with a stand-in where the survey code belongs.
SONA_STAND_IN = re.compile(r"(?<=survey_code=)[^&]*")


@dataclass(frozen=True)
class Ending:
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
    """For someone who leaves unfinished. Never the study's `finish_url`, which grants credit."""
    if not code:
        return Ending()
    return Ending(code, platform_of(recruitment).finish_url.replace("{code}", code) or None)
