"""The participant's link, and the stimulus files. Opening the link uses no place."""

import hashlib
import mimetypes
import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request, url_for

from catlab.app.participant.script import text_of
from catlab.app.recruitment.endings import Ending, early_ending
from catlab.app.recruitment.links import Arrival, BadLinkError, PreviewError, read_arrival
from catlab.app.server.context import current_lab
from catlab.app.server.limits import origin_in
from catlab.app.store.enrolment import is_full
from catlab.app.store.studies import StoredStudy, design_of, find_study

pages = Blueprint("pages", __name__)
KEEP_FOR_EVER = "public, max-age=31536000, immutable"
MOST_FILES_A_PACK = 16
FILE_NAME = re.compile(r"\w{1,100}\.\w{1,10}", re.ASCII)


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
    arrival, state = (Arrival(), "open") if pilot else _admission(stored)
    codes = {"declined": recruitment.declined_code, "incompatible": recruitment.incompatible_code}
    pilot_key = stored.pilot_key if pilot else None
    setup = {
        **study.model_dump(include={"title", "language", "direction", "contact", "device"}),
        "study": name,
        "version": stored.version,
        "pilot": pilot,
        "state": state,
        "identity": hashlib.sha256(
            repr((stored.pilot_key, pilot, arrival.platform_id)).encode()
        ).hexdigest()[:32],
        "anonymous": arrival.platform_id is None,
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


def _admission(study: StoredStudy) -> tuple[Arrival, str]:
    db = current_lab().db
    try:
        arrival = read_arrival(design_of(db, study.version_id).study.recruitment, request.args)
    except PreviewError:
        return Arrival(), "preview"
    except BadLinkError:
        return Arrival(), "bad_link"
    full = study.status == "open" and is_full(db, study, origin_in(study.id))
    return arrival, "full" if full else study.status


@pages.get("/assets/<name>")
def asset(name: str) -> Response:
    """One file, or a pack: several, named with commas between them, and sent end to end.

    A request for each would make a classroom's arrival hold up everyone's saves. No date goes with
    them, since files are drawn or imported in an order that may follow their categories.
    """
    names, folder = name.split(","), current_lab().asset_folder
    if len(names) > MOST_FILES_A_PACK or not all(map(FILE_NAME.fullmatch, names)):
        abort(404)
    paths = [folder / each for each in names]
    try:
        size = sum(path.stat().st_size for path in paths)
    except FileNotFoundError:
        abort(404)
    kind = mimetypes.guess_type(name)[0] if len(names) == 1 else None
    return Response(
        map(Path.read_bytes, paths),
        content_type=kind or "application/octet-stream",
        headers={"Content-Length": str(size), "Cache-Control": KEEP_FOR_EVER},
    )
