"""A short study at the real timing in Firefox, WebKit and Chromium, with its measured durations.

Needs geckodriver, WebKitWebDriver and chromedriver on the PATH, and a display:

    xvfb-run -s "-screen 0 1366x768x24" python -m benchmarks.browsers
"""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from typing import Any

import click
import numpy as np
from selenium import webdriver
from selenium.webdriver.common.by import By

from catlab.app.store.runs import cell_of
from catlab.app.store.studies import require_study
from catlab.app.store.trials import events_of, records_of
from tests.support.postgres import free_port
from tests.support.runs import runs_of_study
from tests.support.server import Server, wait_for
from tests.support.studies import blocks, study_source

STUDY = "semi-supervised"
PAGES_TO_CLICK = {"consent", "instructions", "ready", "interrupted", "questions", "debrief"}
STATE = "return [document.body.dataset.screen, Number(document.body.dataset.trial)]"


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise click.ClickException(f"{name} is not on the PATH.")


def firefox() -> Any:
    options = webdriver.FirefoxOptions()
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit() -> Any:
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"), port=free_port())
    options = webdriver.WebKitGTKOptions()
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, service)


def chromium() -> Any:
    options = webdriver.ChromeOptions()
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


BROWSERS: dict[str, Callable[[], Any]] = {
    "firefox": firefox,
    "webkit": webkit,
    "chromium": chromium,
}


def take_part(driver: Any, server: Server) -> dict[int, str]:
    """Presses keys at random until the completion code shows. Gives the key of each trial."""
    driver.set_window_rect(0, 0, 1366, 768)
    driver.get(f"{server.url}/s/{STUDY}")
    rng, pressed = np.random.default_rng(), {}

    def step() -> bool:
        screen, trial = driver.execute_script(STATE)
        if screen in PAGES_TO_CLICK:
            driver.find_element(By.CSS_SELECTOR, '[data-action="continue"]').click()
        elif screen == "key-check":
            webdriver.ActionChains(driver).send_keys("f").pause(0.2).send_keys("j").perform()
        elif screen == "mask" and trial not in pressed:
            pressed[trial] = str(rng.choice(["f", "j"]))
            webdriver.ActionChains(driver).pause(0.15).send_keys(pressed[trial]).perform()
        return screen == "done"

    wait_for(step, "the completion code", timeout_s=400, every_s=0.2)
    return pressed


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BROWSERS)))
def main(names: tuple[str, ...]) -> None:
    # A bare display has no window manager to grant full screen.
    source = study_source(phases=blocks(1, 1), device={"full_screen": False})
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, source, "--no-fit-worker") as server,
    ):
        db = server.lab.db
        for name in names or BROWSERS:
            with BROWSERS[name]() as driver:
                pressed = take_part(driver, server)
                version = driver.capabilities["browserVersion"]
            run = runs_of_study(db, require_study(db, STUDY).id, include_pilots=True)[-1]
            records = records_of(db, run.id)
            right = sum(record["key"] == pressed.get(record["trial"], "") for record in records)
            durations_ms = [record["stimulus_ms"] for record in records if record["stimulus_ms"]]
            frames_ms = [record["frame_ms"] for record in records if record["frame_ms"]]
            events = {event["kind"]: event["detail"] for event in events_of(db, run.id)}
            print(
                f"{name} {version}: {run.state}, {right} of {len(cell_of(db, run).trials)} keys "
                f"stored as pressed; stimulus {np.mean(durations_ms):.1f} ms "
                f"({min(durations_ms):.1f}-{max(durations_ms):.1f}), "
                f"{run.on_time_share:.0%} within half a frame; "
                f"frames {dict(Counter(record['stimulus_frames'] for record in records))} "
                f"at {1000 / np.median(frames_ms):.0f} Hz, "
                f"on the {events['frame_loop']['thread']} thread"
            )


if __name__ == "__main__":
    main()
