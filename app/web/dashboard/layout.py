"""What every page shares: a study's tabs, paging and downloads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from flask import Blueprint, Flask, Response, flash, render_template, request, send_file
from flask_login import current_user

from catlab.app.design.exclusions import REASONS
from catlab.app.design.flags import FLAGS
from catlab.app.errors import InputError
from catlab.app.store.missing import missing_notice
from catlab.app.store.studies import StoredStudy, design_of
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.formats import FILTERS
from catlab.app.web.participant.pages import study_or_404
from catlab.app.wording import count

# By endpoint; each takes the study's `name`.
STUDY_TABS = {
    "overview.page": "Overview",
    "launch.page": "Set up",
    "runs.table": "Runs",
    "analysis.page": "Analysis",
    "pay.start": "Pay",
    "overview.log": "Log",
    "runs.erase_form": "Erase",
}
PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    """One page of a long table, from row `start` up to `stop`."""

    number: int
    start: int
    stop: int
    total: int

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)


def init_layout(app: Flask) -> None:
    app.jinja_env.globals.update(current_user=current_user, study_tabs=STUDY_TABS)
    app.jinja_env.filters.update(reason=REASONS.__getitem__, flag=FLAGS.__getitem__, counted=count)
    for show in FILTERS:
        app.add_template_filter(show)


def study_blueprint(name: str) -> Blueprint:
    """A blueprint whose views take the `study` in place of the `<name>` in their address."""
    blueprint = Blueprint(name, __name__)

    @blueprint.before_request  # after the login gate, so that strangers learn no study's name
    def look_up_study() -> None:
        if request.view_args and "name" in request.view_args:
            request.view_args["study"] = study_or_404(request.view_args.pop("name"))

    return blueprint


@contextmanager
def flashing_refusals(tone: str = "error") -> Iterator[None]:
    """Ends the block at an InputError, and shows its message on the next page."""
    try:
        yield
    except InputError as error:
        flash(str(error), tone)


def render_study(template: str, study: StoredStudy, **context: Any) -> str:
    """Renders a page that extends study.html. It also gets the newest version's `design`."""
    design = design_of(current_lab().db, study.version_id)
    context["missing_stimuli"] = missing_notice(current_lab(), study.version_id)
    return render_template(f"dashboard/{template}", study=study, design=design, **context)


def download_of(content: str | bytes, name: str) -> Response:
    data = content.encode() if isinstance(content, str) else content
    return send_file(BytesIO(data), as_attachment=True, download_name=name)


def requested_page(total: int, size: int = PAGE_SIZE) -> Page:
    """The page that the link asks for; past the end, the last, since a live table may shrink."""
    last = max(1, -(-total // size))
    page = min(max(request.args.get("page", 1, int), 1), last)
    return Page(page, (page - 1) * size, min(page * size, total), total)
