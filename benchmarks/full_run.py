"""A scripted learner does `semi-supervised` in Chromium at its real timing, on a 10 Mbit/s line.

The export is checked row by row against what was pressed, and a second browser, logged in to the
dashboard, notes when the run's page first shows each trial's fit.
"""

import csv
import random
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from playwright.sync_api import Page

from catlab.app.design.plans import Cell
from catlab.app.store.studies import set_status
from tests.support.browser import Player, chromium, guarded_context
from tests.support.dashboard import log_in
from tests.support.server import CATLAB, Server
from tests.support.studies import blocks, study_source

STUDY = "semi-supervised"
LINE = {"offline": False, "latency": 20, "downloadThroughput": 1.25e6, "uploadThroughput": 1.25e5}
SLIPS = {7: None, 11: "KeyK", 100: None}  # no key, or a wrong one
# The script's own clock is this far from the page's, at worst, on a busy machine.
RT_TOLERANCE_MS = 250
WATCH_FITS = """() => {
    window.fitsSeen = [];
    new MutationObserver(() => {
        const {fittedTrials, alignment} = document.querySelector("[data-fitted-trials]").dataset;
        if (Number(fittedTrials) === fitsSeen.at(-1)?.[1]) return;
        fitsSeen.push([Date.now() / 1000, Number(fittedTrials), alignment]);
    }).observe(document, {subtree: true, childList: true, attributes: true});
}"""


@dataclass(frozen=True)
class Press:
    code: str | None
    rt_ms: float
    at_s: float


def get_ready(player: Player, link: str) -> None:
    page, requests = player.page, []
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", LINE)
    page.on("requestfinished", lambda request: requests.append(request))
    began = time.perf_counter()
    player.open(link).go_to("ready")
    ready_s = time.perf_counter() - began
    sizes = [request.sizes() for request in list(requests)]
    size_mb = sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes) / 1e6
    print(f"Ready after {ready_s:.1f} s and {size_mb:.2f} MB in {len(sizes)} requests", flush=True)


def learn(player: Player, cell: Cell, rng: random.Random) -> list[Press]:
    """It begins by following the body, and comes to follow the category."""
    presses = []
    for trial in cell.trials:
        item = trial.items[0]
        knows = rng.random() < 1 - np.exp(-trial.trial / 20)
        right = (knows or not item.indicative) != (rng.random() < 0.05)
        labels = [label for label in cell.code_of_label if (label == item.category) == right]
        code = SLIPS.get(trial.trial, cell.code_of_label[labels[0]])
        player.wait_for_trial(trial.trial)
        seen_s = time.time()
        time.sleep(rng.uniform(0.4, 0.9))
        presses.append(Press(code, 1000 * (time.time() - seen_s), time.time()))
        if code:
            player.page.keyboard.press(code)
    return presses


def exported_rows(server: Server) -> list[dict[str, str]]:
    out = server.folder / "export"
    command = [CATLAB, "export", STUDY, "--data", server.data, "--out", out]
    subprocess.run(command, check=True, capture_output=True)
    (table,) = out.glob("data/*_task-categorize_data.csv")
    return list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))


def wrong_rows(rows: list[dict[str, str]], cell: Cell, presses: list[Press]) -> list[str]:
    wrong = []
    for row, trial, press in zip(rows, cell.trials, presses, strict=True):
        item, response = trial.items[0], cell.label_of_code.get(press.code or "", "")
        expected = {
            "trial": str(trial.trial),
            "stimulus": item.id,
            "category": item.category,
            "code": press.code or "",
            "response": response,
            "outcome": "answered" if response else "invalid_key" if press.code else "timeout",
            "correct": str(response == item.category).lower(),
            "feedback": (response and trial.feedback) or "",
            "interrupted": "false",
        }
        found = {name: row[name] for name in expected}
        rt_error_ms = abs(float(row["rt_ms"] or "inf") - press.rt_ms) if press.code else 0
        if found != expected or rt_error_ms > RT_TOLERANCE_MS:
            wrong.append(f"{found}, {row['rt_ms']} ms; expected {expected}, {press.rt_ms:.0f} ms")
    return wrong


def report_fits(dashboard: Page, presses: list[Press]) -> None:
    dashboard.wait_for_selector(f'[data-fitted-trials="{len(presses)}"]', state="attached")
    seen = dashboard.evaluate("fitsSeen")
    delays_s = [
        min(at_s for at_s, fitted, _ in seen if fitted >= number) - press.at_s
        for number, press in enumerate(presses, 1)
        if press.code
    ]
    print(
        f"From a key to its fit on the dashboard: median {np.median(delays_s):.2f} s, "
        f"at most {max(delays_s):.2f} s; {sum(delay > 2 for delay in delays_s)} over 2 s"
    )
    shown = [float(alignment) for _, _, alignment in seen if alignment]
    print(f"Alignment took {len(set(shown))} values, from {shown[0]:.2f} to {shown[-1]:.2f}")


@click.command(help=__doc__)
@click.option("--short", is_flag=True, help="One block in place of ten.")
def main(short: bool) -> None:
    source = study_source(STUDY, **({"phases": blocks(1)} if short else {}))
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), source) as server,
        chromium() as browser,
        guarded_context(browser) as theirs,
        guarded_context(browser) as ours,
    ):
        set_status(server.lab.db, STUDY, "open", "benchmark")
        dashboard, player = ours.new_page(), Player(theirs.new_page(), server.lab)
        log_in(dashboard, server)
        server.wait_until_idle()
        get_ready(player, f"{server.url}/s/{STUDY}")
        dashboard.goto(f"{server.url}/admin/studies/{STUDY}/runs/{player.run.participant}")
        dashboard.evaluate(WATCH_FITS)
        cell = player.cell
        player.click()
        presses = learn(player, cell, random.Random(1))
        player.finish()
        report_fits(dashboard, presses)
        rows = exported_rows(server)
    wrong = wrong_rows(rows, cell, presses)
    print(f"{len(rows) - len(wrong)} of {len(presses)} exported rows are right", *wrong, sep="\n")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
