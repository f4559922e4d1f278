"""A run that was begun under the last release is finished under this one.

The zip holds that release's data folder and its player's local storage, taken at one moment: trials
1 and 2 of 8 are stored, trial 3 is answered but unsent, and trial 4 is on screen. Never remake it.
"""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from catlab.app.store.lab import DATABASE_FILE
from tests.support.browser import Player
from tests.support.server import Server


def test_a_browser_with_an_unsent_trial_finishes_after_an_upgrade(tmp_path, new_page):
    data = tmp_path / "data"
    with zipfile.ZipFile(Path(__file__).with_name("run_under_way.zip")) as archive:
        archive.extractall(data)
    with closing(sqlite3.connect(data / DATABASE_FILE)) as database:
        ((source,),) = database.execute("SELECT source FROM versions")
        ((participant,),) = database.execute("SELECT participant FROM runs")
        stored = database.execute("SELECT trial, rt_ms FROM trials ORDER BY trial").fetchall()
    kept = json.loads((data / "local_storage.json").read_text())
    (unsent,) = (json.loads(value) for name, value in kept.items() if ":outbox:trial:" in name)
    assert [trial for trial, _ in stored] == [1, 2]

    with Server(tmp_path, source, "--no-fit-worker", "--web-workers", "1") as server:
        entries = [{"name": name, "value": value} for name, value in kept.items()]
        state = {"origins": [{"origin": server.url, "localStorage": entries}]}
        player = Player(new_page(storage_state=state), server.lab)
        player.begin(f"{server.url}/s/carried-over?PROLIFIC_PID=ann")
        assert not player.screens_seen("consent", "instructions", "key-check")
        player.answer(5, 6, 7, 8)
        assert player.finish() == "FINISHED"
        run, records = player.run, player.records()

    assert (run.participant, run.state) == (participant, "complete")
    assert [each["trial"] for each in records] == list(range(1, 9))
    assert [(each["trial"], each["rt_ms"]) for each in records[:2]] == stored
    assert unsent.items() <= records[2].items()
    assert (records[3]["outcome"], records[3]["interrupted"]) == ("timeout", True)
    assert {each["outcome"] for each in records[4:]} == {"answered"}
