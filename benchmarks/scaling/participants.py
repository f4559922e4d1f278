"""Taking part: each call of the API, and the player in Chromium."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.scaling.cases import Case, Timing, timed
from benchmarks.scaling.inputs import LONG, MAIN, RUNS, TRIALS, Inputs
from catlab.app.web.config import ServerConfig
from catlab.app.web.factory import create_app
from tests.support.browser import Player, chromium, guarded_context
from tests.support.participant import Participant
from tests.support.server import Server


def save_each(person: Any) -> Any:
    for trial in person.cell.trials:
        record = person.record if trial.trial % 20 else person.timeout
        response = person.post("trials", trials=[record(trial.trial)])
    return response


def visit(person: Any) -> Any:
    body = {"visit": person.token[:32], "stage": "arrived"}
    return person.client.post(f"/api/studies/{person.study}/visits", json=body)


# In the order of a run. Each is timed after those before it have been made.
CALLS: dict[str, Callable[[Any], Any]] = {
    "POST visits": visit,
    "POST runs": lambda person: person.apply(),
    "POST trials, every one singly": save_each,
    "GET run": lambda person: person.client.get("/api/run", headers=person.headers),
    "GET decisions": lambda person: person.client.get("/api/run/decisions", headers=person.headers),
    "POST finish": lambda person: person.finish(),
    "POST withdraw": lambda person: person.post("withdraw"),
}


def call(name: str, study: str, inputs: Inputs) -> Timing:
    app = create_app(inputs.lab, ServerConfig(starts_per_hour=10**6))
    person = Participant(app.test_client(), inputs.study(study))
    step = list(CALLS).index(name)
    if step > 1:
        person.begin()
    if step > 2:
        person.send(*person.records())
    responses = []
    timing = timed(lambda: responses.append(CALLS[name](person)))
    if responses[0].status_code >= 300:
        raise RuntimeError(responses[0].text)
    person.post("withdraw")  # so that it is in no later case's data
    return timing


def load_in_browser(inputs: Inputs) -> Timing:
    """From the link to the first trial, through gunicorn. The CPU time is only the script's."""
    (folder := inputs.new_path()).mkdir()
    server = Server(folder, inputs.long_source(), "--no-fit-worker")
    with server, chromium() as browser, guarded_context(browser) as context:
        player = Player(context.new_page(), server.lab)
        return timed(lambda: player.begin(f"{server.url}/s/{LONG}").wait_for_trial(1))


CASES = [
    *(Case(f"API {name}, large study", RUNS, partial(call, name, MAIN)) for name in CALLS),
    *(Case(f"API {name}, long run", TRIALS, partial(call, name, LONG)) for name in CALLS),
    Case("Chromium, link to first trial", TRIALS, load_in_browser, warms_up=False),
]
