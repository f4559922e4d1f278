"""Images sent from a browser: one zip, or the files of a folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile, ZipInfo

from flask import Blueprint, request
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename

from catlab.app.data.images.files import MAX_FILES, MAX_ZIP_BYTES, MB
from catlab.app.design.files import MAX_STUDY_BYTES, TomlTable
from catlab.app.errors import InputError
from catlab.app.web.context import current_lab

# With room for a study file, and for the headers of each file of a folder.
MAX_UPLOAD_BYTES = MAX_ZIP_BYTES + MAX_STUDY_BYTES + 3 * MB
MAX_PATH_CHARACTERS = 1000


def take_uploads(blueprint: Blueprint) -> None:
    @blueprint.url_value_preprocessor
    def allow_folders(*_: Any) -> None:
        # This runs before the CSRF check reads the form.
        request.max_form_parts = MAX_FILES + 10

    @blueprint.context_processor
    def limits() -> dict[str, int]:
        return {"max_upload_bytes": MAX_ZIP_BYTES, "max_upload_files": MAX_FILES}


def sent_files(field: str) -> list[FileStorage]:
    return [file for file in request.files.getlist(field) if file.filename]


def has_images() -> bool:
    return bool(sent_files("zip") or sent_files("folder"))


@contextmanager
def imported_images() -> Iterator[TomlTable]:
    """The upload's [stimuli] table. Its images are kept if the block ends well."""
    zips, files = sent_files("zip"), sent_files("folder")
    if len(zips) + bool(files) != 1:
        raise InputError("Choose either one zip or one folder.")
    name = str((zips or files)[0].filename).partition("/")[0]
    with TemporaryDirectory(prefix="catlab-") as temporary:
        path = Path(temporary, secure_filename(name)[:100] or "upload")
        if zips:
            zips[0].save(path)
        else:
            _pack(files, path)
        from catlab.app.data.images.importing import importing  # which loads pandas

        with importing(current_lab(), path) as stimuli:
            yield stimuli


def _pack(files: list[FileStorage], path: Path) -> None:
    """Into a zip, so that no name from the browser becomes a path on this disk."""
    with ZipFile(path, "w") as archive:
        for file in files:
            entry = ZipInfo(str(file.filename)[:MAX_PATH_CHARACTERS])
            if entry.filename in archive.NameToInfo:
                raise InputError(f"The folder holds {entry.filename} twice.")
            with archive.open(entry, "w") as packed:
                shutil.copyfileobj(file.stream, packed)
