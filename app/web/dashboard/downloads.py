"""The export as a download. It is made afresh each time, by a process of its own."""

import subprocess
import sys
from collections.abc import Iterator

from flask import Blueprint, Response, request
from pydantic_core import to_json

from catlab.app.store.lab import Lab, sqlite_url
from catlab.app.store.monitoring import note_export
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import author
from catlab.app.web.participant.pages import study_or_404

blueprint = Blueprint("downloads", __name__)

EXTRAS = {"pilots": "pilots", "platform_ids": "platform ids", "free_text": "free text"}
CHUNK_BYTES = 1 << 16


@blueprint.post("/studies/<name>/export")
def export(name: str) -> Response:
    lab, study = current_lab(), study_or_404(name)
    contents = {extra: extra in request.form for extra in EXTRAS}
    extras = ", ".join(label for extra, label in EXTRAS.items() if contents[extra])
    note_export(lab.db, study.id, author(), f"With {extras}" if extras else "")
    response = Response(_relay(lab, study.name, contents), mimetype="application/zip")
    response.headers.set("Content-Disposition", "attachment", filename=f"{study.name}-data.zip")
    return response


def _relay(lab: Lab, study_name: str, contents: dict[str, bool]) -> Iterator[bytes]:
    url = lab.db.engine.url.render_as_string(hide_password=False)
    order = {
        "database_url": sqlite_url(lab.folder) if lab.db.is_sqlite else url,
        "study_name": study_name,
        "contents": contents,
    }
    command = [sys.executable, "-P", "-m", "catlab.app.web.dashboard.export_job"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdin and job.stdout
        with job.stdin:
            job.stdin.write(to_json(order))  # not as arguments, where others could read a password
        while chunk := job.stdout.read(CHUNK_BYTES):
            yield chunk
    if job.returncode:
        # This breaks the connection, so that the browser does not keep half a file.
        raise RuntimeError(f"The export of {study_name} failed")
