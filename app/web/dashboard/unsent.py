"""A form that was sent after its login had ended is carried through the next, and sent again."""

from urllib.parse import urlsplit

from flask import abort, render_template, request
from pydantic import BaseModel, Field, ValidationError

FORMS_WITH_PASSWORDS = ("login", "members")


class UnsentForm(BaseModel):
    path: str = Field(pattern=r"^/admin(/[\w-]+)+(\?.*)?$")
    fields: list[tuple[str, str]]


def unsent_form() -> UnsentForm | None:
    """What this request's form holds, if it is worth keeping and came from a page of ours."""
    is_foreign = request.origin is not None and urlsplit(request.origin).netloc != request.host
    is_large = (request.content_length or 0) > (request.max_content_length or 0)
    if is_foreign or is_large or request.blueprint in FORMS_WITH_PASSWORDS:
        return None
    fields = [pair for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    path = request.full_path.removesuffix("?")
    return UnsentForm.model_construct(path=path, fields=fields) if fields else None


def carried_form() -> UnsentForm | None:
    """The form that the login page was given to carry."""
    if "unsent" not in request.form:
        return None
    try:
        return UnsentForm.model_validate_json(request.form["unsent"])
    except ValidationError:
        abort(400, "The form that awaited this login is damaged. Log in afresh.")


def offer_to_resend(unsent: UnsentForm) -> str:
    return render_template("dashboard/unsent.html", unsent=unsent)
