"""A study file's [recruitment] table."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, model_validator

from catlab.app.settings import Settings

Code = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]*$", max_length=64)]
WebAddress = Annotated[str, StringConstraints(pattern=r"^(https?://\S+)?$", max_length=2000)]
# Whoever knows these can claim pay or credit.
SECRET_SETTINGS = ("completion_code", "declined_code", "incompatible_code", "finish_url")


class Recruitment(Settings):
    platform: Literal["link", "prolific", "sona", "connect"] = Field(
        "link", description="Where participants come from."
    )
    target_per_cell: int | None = Field(
        None, ge=1, le=10**6, description="Usable people wanted in each cell; no limit if unset."
    )
    stale_minutes: float = Field(
        15,
        gt=0,
        le=10_080,
        description="Silence after which an unfinished run's place is refilled.",
    )
    completion_code: Code = Field(
        "", description="Shown at the end. If empty, each person gets their own participant id."
    )
    declined_code: Code = Field("", description="For people who decline or withdraw.")
    incompatible_code: Code = Field("", description="For people whose device is turned away.")
    finish_url: WebAddress = Field(
        "",
        description="Where people go at the end, in place of the platform's usual address. "
        "{code} and {id} are filled in. For SONA, paste the client-side completion URL.",
    )
    id_parameter: Code = Field(
        "", description="The link parameter with the person's id, if not the platform's usual one."
    )
    submission_parameter: Code = Field(
        "", description="The link parameter with the submission's id, if not the usual one."
    )

    @model_validator(mode="before")
    @classmethod
    def _read_mturk_as_a_link(cls, table: Any) -> Any:
        """MTurk has closed, but stored studies and exports may name it."""
        if not isinstance(table, dict) or table.get("platform") != "mturk":
            return table
        return table | {"platform": "link", "id_parameter": table.get("id_parameter") or "workerId"}
