"""The participant's link, and the stimulus files. Opening the link uses no place."""

import mimetypes
import secrets
from collections.abc import Mapping
from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request, url_for

from catlab.app.design.links import BadLinkError, read_arrival
from catlab.app.store.enrolment import is_full
from catlab.app.store.missing import missing_files
from catlab.app.store.studies import StoredStudy, design_of, find_study
from catlab.app.web.context import current_lab
from catlab.app.web.limits import origin_in
from catlab.app.web.participant.assets import paths_of, use_public_name
from catlab.app.web.participant.identity import identity_of, returning_ids
from catlab.app.web.participant.script import text_of
from catlab.app.web.recruitment.endings import Ending, early_ending

pages = Blueprint("pages", __name__)
pages.url_defaults(use_public_name)
KEEP_FOR_EVER = "public, max-age=31536000, immutable"
MOST_FILES_A_PACK = 16


def study_or_404(name: str) -> StoredStudy:
    return find_study(current_lab().db, name) or abort(404, "There is no such study.")


def is_pilot(study: StoredStudy, query: Mapping[str, str]) -> bool:
    key = query.get("pilot", "").encode()
    return study.status == "draft" or secrets.compare_digest(key, study.pilot_key.encode())


@pages.get("/s/<name>")
def study_page(name: str) -> str:
    db, stored = current_lab().db, study_or_404(name)
    design = design_of(db, stored.version_id)
    study, recruitment = design.study, design.study.recruitment
    pilot = is_pilot(stored, request.args)
    platform_id, state = (None, "open") if pilot else _admission(stored)
    if state == "open" and missing_files(current_lab(), stored.version_id):
        state = "paused"
    earlier_ids = [] if pilot else returning_ids(db, stored, request.args)
    # If the study is open, enrolment says this, and also notes the second submission.
    if state != "open" and any(earlier_ids):
        state = "already_taken_part"
    codes = {"declined": recruitment.declined_code, "incompatible": recruitment.incompatible_code}
    pilot_key = stored.pilot_key if pilot else None
    setup = {
        **study.model_dump(include={"title", "language", "direction", "contact", "device"}),
        "study": name,
        "version": stored.version,
        "version_id": stored.version_id,
        "platform": recruitment.platform,
        "pilot": pilot,
        "state": state,
        **identity_of(stored, platform_id, pilot),
        "earlier_identities": [identity_of(stored, each, pilot) for each in earlier_ids],
        "text": text_of(design),
        "endings": {
            reason: Ending() if pilot else early_ending(recruitment, code)
            for reason, code in codes.items()
        },
        "urls": {
            # With the key, a page loaded as a pilot stays one if the study opens meanwhile.
            "visits": url_for("api.visits", name=name, pilot=pilot_key),
            "runs": url_for("api.runs", name=name, pilot=pilot_key),
            **{
                call: url_for(f"api.{call}")
                for call in ("run", "trials", "decisions", "finish", "withdraw")
            },
        },
    }
    return render_template("player/page.html", setup=setup)


def _admission(study: StoredStudy) -> tuple[str | None, str]:
    """The id in the link, and whether a newcomer with it may begin: "open", or else why not."""
    db = current_lab().db
    try:
        arrival = read_arrival(design_of(db, study.version_id).study.recruitment, request.args)
    except BadLinkError:
        return None, "bad_link"
    full = study.status == "open" and is_full(db, study, origin_in(study.id))
    return arrival.platform_id, "full" if full else study.status


@pages.get("/assets/<name>")
def asset(name: str) -> Response:
    """One file, or a pack: several, named with commas between them, and sent end to end.

    A request for each would make a classroom's arrival hold up everyone's saves. No date goes with
    them, since files are drawn or imported in an order that may follow their categories.
    """
    names = name.split(",")
    if len(names) > MOST_FILES_A_PACK:
        abort(404)
    try:
        paths = paths_of(names)
        size = sum(path.stat().st_size for path in paths)
    except (KeyError, FileNotFoundError):
        abort(404)
    kind = mimetypes.guess_type(name)[0] if len(names) == 1 else None
    return Response(
        map(Path.read_bytes, paths),
        content_type=kind or "application/octet-stream",
        headers={"Content-Length": str(size), "Cache-Control": KEEP_FOR_EVER},
    )
