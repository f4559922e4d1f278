"""Reads an order from standard input, and writes the study's export to standard output."""

import json
import os
import signal
import sys

from catlab.app.data.export import Contents, stream_zip
from catlab.app.store.database import Database
from catlab.app.store.studies import require_study


def write_export(database_url: str, study_name: str, contents: dict[str, bool]) -> None:
    db = Database(database_url)
    sys.stdout.buffer.writelines(
        stream_zip(db, require_study(db, study_name), Contents(**contents))
    )


if __name__ == "__main__":
    os.nice(10)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a cancelled download ends it quietly
    write_export(**json.load(sys.stdin))
