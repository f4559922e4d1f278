"""Simulated participants at the real pace, with live fits and a dashboard open, on loopback.

The first 200 arrive within 10 s and load the player and their images; the rest follow over a
minute. Exits with an error if a trial is damaged or, without faults, a target is missed.
"""

import asyncio
import hashlib
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import click
import numpy as np

from benchmarks.crowd import STUDY, Crowd, database_option, open_server
from benchmarks.faults import LOG_NEEDS_SPACE, Faults, small_disk
from catlab.app.store.database import Database
from catlab.app.store.lab import sqlite_url
from catlab.app.store.studies import require_study
from tests.support.faults import damage
from tests.support.postgres import Postgres
from tests.support.runs import runs_of_study
from tests.support.server import CATLAB, Server, wait_for
from tests.support.studies import blocks, study_source

BURST, BURST_S, RAMP_S = 200, 10, 60
BLOCK_S = 16 * 2.8
FINISHED_BEFORE_BACKUP = 50
PROGRESS_S = 20


async def run_load(crowd: Crowd, people: int, meanwhile: Callable[[], None]) -> dict[str, float]:
    """When each stage ended. `meanwhile` starts in a thread once everyone has begun."""
    ended, burst = {}, min(people, BURST)

    async def stage(name: str, is_over: Callable[[], object]) -> None:
        while not is_over():
            await asyncio.sleep(0.2)
        ended[name] = time.time()

    def arrive(count: int, over_s: float, loads: bool) -> None:
        for after_s in np.linspace(0, over_s, count):
            tasks.create_task(crowd.take_part(after_s, loads=loads))

    async with asyncio.timeout(1800), crowd.watched() as tasks:
        progress = tasks.create_task(show_progress(crowd))
        arrive(burst, BURST_S, loads=True)
        await stage("the first arrive", lambda: len(crowd.loading_s) == burst)
        arrive(people - burst, RAMP_S / crowd.speed, loads=False)
        await stage("the rest arrive", lambda: len(crowd.cells) == people)
        other_work = tasks.create_task(asyncio.to_thread(meanwhile))
        await stage("all play", lambda: crowd.finished)
        await stage("they finish", lambda: crowd.finished == people and other_work.done())
        progress.cancel()
    return ended


async def show_progress(crowd: Crowd) -> None:
    while True:
        await asyncio.sleep(PROGRESS_S)
        click.echo(crowd.measure(time.time() - PROGRESS_S, time.time()), err=True)


def exported_rows(data: Path, env: dict[str, str]) -> dict[str, str]:
    """A digest of the exported trial rows of each participant."""
    with tempfile.TemporaryDirectory() as out:
        command = [CATLAB, "export", STUDY, "--data", str(data), "--out", f"{out}/export"]
        subprocess.run(command, env=env, check=True, capture_output=True)
        (table,) = Path(out).glob("export/data/*_task-categorize_data.csv")
        rows: dict[str, list[str]] = {}
        for line in table.read_text().splitlines()[1:]:
            rows.setdefault(line.partition(",")[0], []).append(line)
    return {
        participant: hashlib.sha256("".join(lines).encode()).hexdigest()
        for participant, lines in rows.items()
    }


def check_backup(server: Server, backup: Path) -> bool:
    elsewhere = {name: value for name, value in server.env.items() if name != "CATLAB_DATABASE_URL"}
    restored = backup.with_name("restored")
    command = [CATLAB, "restore", str(backup), "--data", str(restored)]
    subprocess.run(command, env=elsewhere, check=True, capture_output=True)
    with closing(Database(sqlite_url(restored))) as db:
        runs = runs_of_study(db, require_study(db, STUDY).id)
    complete = [run.participant for run in runs if run.state == "complete"]
    before, after = exported_rows(server.data, server.env), exported_rows(restored, elsewhere)
    same = sum(before[participant] == after[participant] for participant in complete)
    print(f"{same} of the {len(complete)} runs that were complete in the backup export identically")
    return 0 < same == len(complete)


@click.command()
@click.option("--people", type=click.IntRange(1, 5000), default=1000)
@database_option
@click.option("--blocks", "block_count", type=click.IntRange(4, 10), default=10)
@click.option("--speed", type=click.FloatRange(1, 20), default=1, help="Times the real pace.")
@click.option("--faults", "fault_count", type=click.IntRange(0, 200), default=0)
@click.option("--backup", is_flag=True, help="Take a backup once the first people have finished.")
def main(
    people: int, database: str, block_count: int, speed: float, fault_count: int, backup: bool
) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # PostgreSQL runs as another user
        disk = stack.enter_context(small_disk(folder / "data")) if fault_count else None
        postgres = None
        if database == "postgres":
            postgres = stack.enter_context(Postgres(True, LOG_NEEDS_SPACE if disk else (), disk))
        source = study_source(phases=blocks(3, block_count - 3))
        server = stack.enter_context(open_server(folder, source, postgres))
        crowd = Crowd(server, speed, flaky=bool(fault_count))
        faults = Faults(crowd, postgres)

        def meanwhile() -> None:
            faults.inflict(fault_count, (block_count * BLOCK_S - RAMP_S) / speed)
            if backup:
                enough = min(people, FINISHED_BEFORE_BACKUP)
                wait_for(lambda: crowd.finished >= enough, timeout_s=1800, every_s=0.5)
                command = [CATLAB, "backup", str(folder / "b.zip"), "--data", str(server.data)]
                began = time.time()
                subprocess.run(
                    command, env=server.env, check=True, capture_output=True, start_new_session=True
                )
                print(f"During the backup, {time.time() - began:.0f} s:", crowd.measure(began))

        on_target = report(crowd, asyncio.run(run_load(crowd, people, meanwhile)))
        found = damage(server.lab.db, crowd.robots)
        print(f"Damage to {sum(len(robot.acknowledged) for robot in crowd.robots)} trials: {found}")
        if fault_count:
            troubles = sum(getattr(robot, "troubles", 0) for robot in crowd.robots)
            print(f"Faults: {dict(faults.inflicted)}; {faults.while_playing} while people played")
            print(f"Requests dropped or repeated: {troubles}")
            print(f"Saves acknowledged while the disk was full: {faults.saves_while_full}")
        restores = not backup or check_backup(server, folder / "b.zip")
    if any(found.values()) or faults.saves_while_full or not restores:
        raise click.ClickException("Data were damaged.")
    if not (on_target or fault_count):
        raise click.ClickException("A target was missed.")


def report(crowd: Crowd, ended: dict[str, float]) -> bool:
    since = crowd.started_at
    for stage, until in ended.items():
        print(f"While {stage}, {until - since:.0f} s: {crowd.measure(since, until)}")
        since = until
    whole = crowd.measure(crowd.started_at)
    print(f"{len(crowd.robots)} people, the whole run: {whole}")
    print(
        f"First {len(crowd.loading_s)}: each had loaded everything within "
        f"{max(crowd.loading_s):.1f} s of arriving; "
        f"people a cell {sorted(Counter(crowd.cells[:BURST]).values())}"
    )
    return whole.on_target


if __name__ == "__main__":
    main()
