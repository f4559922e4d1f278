"""What every page shares: a study's tabs, paging and downloads."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

from flask import Flask, Response, render_template, request, send_file
from flask_login import current_user

from catlab.app.design.exclusions import REASONS
from catlab.app.design.flags import FLAGS
from catlab.app.store.missing import missing_notice
from catlab.app.store.studies import StoredStudy, design_of
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.formats import FILTERS

# By endpoint; each takes the study's `name`.
STUDY_TABS = {
    "overview.study": "Overview",
    "launch.page": "Set up",
    "runs.table": "Runs",
    "analysis.page": "Analysis",
    "pay.start": "Pay",
    "overview.log": "Log",
    "erase.form": "Erase",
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
    app.jinja_env.filters.update(reason=REASONS.__getitem__, flag=FLAGS.__getitem__)
    for show in FILTERS:
        app.add_template_filter(show)


def render_study(template: str, study: StoredStudy, **context: Any) -> str:
    """Renders a page that extends study.html. It also gets the newest version's `design`."""
    design = design_of(current_lab().db, study.version_id)
    context["missing_stimuli"] = missing_notice(current_lab(), study.version_id)
    return render_template(f"dashboard/{template}", study=study, design=design, **context)


def download_of(content: str | bytes, name: str) -> Response:
    data = content.encode() if isinstance(content, str) else content
    return send_file(BytesIO(data), as_attachment=True, download_name=name)


def requested_page(total: int, size: int = PAGE_SIZE) -> Page:
    """A live table may shrink, so a page past the end gives the last."""
    last = max(1, -(-total // size))
    page = min(max(request.args.get("page", 1, int), 1), last)
    return Page(page, (page - 1) * size, min(page * size, total), total)
