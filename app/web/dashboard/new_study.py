"""Making a study: a copy, one from a study file, or one from the experimenter's images."""

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from catlab.app.design import StudyError, builtin_names, parse_study, read_source
from catlab.app.design.editing.starting import (
    check_name,
    complete_source,
    copy_settings,
    image_study,
    with_images,
)
from catlab.app.design.editing.toml_writing import rewrite
from catlab.app.design.files import MAIN_STUDY, MAX_STUDY_BYTES, decode_source, parse_table
from catlab.app.errors import InputError
from catlab.app.store.studies import find_study, list_studies
from catlab.app.web.context import current_lab
from catlab.app.web.dashboard.access import author, body_limit
from catlab.app.web.dashboard.layout import download_of
from catlab.app.web.dashboard.saving import problems_in, source_or_404
from catlab.app.web.dashboard.uploading import (
    MAX_UPLOAD_BYTES,
    has_images,
    imported_images,
    sent_files,
    take_uploads,
)

blueprint = Blueprint("new_study", __name__)
take_uploads(blueprint)
BUILT_IN = "built-in:"
EXAMPLE_TABLE = (
    "file,category,feature_size,feature_colour\r\n"
    "finch1.png,finch,1.5,red\r\n"
    "wren1.jpg,wren,0.9,brown\r\n"
)


@blueprint.get("/new")
def form() -> str:
    return _page(None, [])


def _page(way: str | None, problems: list[tuple[str, str]]) -> str:
    originals = {each.name: each.name for each in list_studies(current_lab().db)}
    originals |= {BUILT_IN + name: f"{name} (as built in)" for name in builtin_names()}
    return render_template(
        "dashboard/new_study.html",
        originals=originals,
        main=BUILT_IN + MAIN_STUDY,
        way=way,
        problems=problems,
        example=EXAMPLE_TABLE,
    )


@blueprint.get("/new/images.csv")
def example_table() -> Response:
    return download_of(EXAMPLE_TABLE, "images.csv")


@blueprint.post("/new/<any(copy, file, images):way>")
@body_limit(MAX_UPLOAD_BYTES)
def create(way: str) -> ResponseReturnValue:
    make = {"copy": _copy, "file": _from_file, "images": _from_images}[way]
    try:
        source = make(request.form.get("name", "").strip())
        study = current_lab().save_study(source, author(), after=0)
    except InputError as error:
        return _page(way, problems_in(error)), 400
    flash(f"Made {study.name}, as a draft.")
    return redirect(url_for("launch.page", name=study.name))


def _check_free(name: str) -> None:
    check_name(name)
    if find_study(current_lab().db, name):
        raise StudyError([("name", f"The lab already has a study named {name}.")])


def _copy(name: str) -> str:
    _check_free(name)
    original = request.form.get("original", "")
    if stored := find_study(current_lab().db, original):
        source = source_or_404(stored)
    elif original.removeprefix(BUILT_IN) in builtin_names():
        source = read_source(original.removeprefix(BUILT_IN))
    else:
        raise InputError("Choose a study to copy.")
    return rewrite(source, copy_settings(source, name))


def _from_file(name: str) -> str:
    if not (files := sent_files("file")):
        raise InputError("Choose a study file.")
    source = decode_source(files[0].read(MAX_STUDY_BYTES + 1))
    study = parse_study(source)
    name = name or study.name
    _check_free(name)
    table = parse_table(source) | {"name": name}
    if not has_images():
        return rewrite(source, table)
    with imported_images() as stimuli:
        source = rewrite(source, with_images(table, stimuli))
        current_lab().checked_design(source)
    return source


def _from_images(name: str) -> str:
    _check_free(name)
    with imported_images() as stimuli:
        source = complete_source(image_study(name, stimuli))
        current_lab().checked_design(source)
    return source
