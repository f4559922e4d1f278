"""How many people a server takes: more are added until saves or alignment miss their target.

People are spread over the whole study, at the real pace, and whoever finishes is replaced. Live
fits run and a dashboard is open. Nobody loads images.
"""

import asyncio
import random
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import click
import numpy as np

from benchmarks.crowd import Crowd, database_option, open_server
from tests.support.postgres import Postgres
from tests.support.studies import study_source

TRIALS = 160
ARRIVALS_A_SECOND = 25
SETTLE_S, MOST_SETTLING_S, MEASURE_S = 3, 20, 15


async def hold_a_seat(crowd: Crowd, after_s: float) -> None:
    await crowd.take_part(after_s, played=random.randrange(1, TRIALS))
    while True:
        await crowd.take_part(0)


async def saturate(crowd: Crowd, steps: range) -> int:
    """The most people at which both targets were met."""
    seats: list[asyncio.Task[None]] = []
    most = 0
    async with crowd.watched() as tasks:
        for people in steps:
            delays_s = np.arange(people - len(seats)) / ARRIVALS_A_SECOND
            seats += [tasks.create_task(hold_a_seat(crowd, after_s)) for after_s in delays_s]
            await asyncio.sleep(delays_s[-1])
            await settle(crowd, people)
            since = time.time()
            await asyncio.sleep(MEASURE_S)
            measured = crowd.measure(since)
            print(f"{people} people: {measured}", flush=True)
            if not measured.on_target:
                break
            most = people
        for seat in seats:
            seat.cancel()
    return most


async def settle(crowd: Crowd, people: int) -> None:
    """Newcomers bring many trials at once, which is work that no real crowd would make."""
    while len(crowd.cells) - crowd.finished < 0.99 * people:
        await asyncio.sleep(0.2)
    await asyncio.sleep(SETTLE_S)
    until = time.time() + MOST_SETTLING_S
    while time.time() < until and not crowd.measure(time.time() - 2).on_target:
        await asyncio.sleep(1)


@click.command()
@database_option
@click.option("--start", type=click.IntRange(10, 5000), default=1000, help="People at first.")
@click.option("--step", type=click.IntRange(10, 1000), default=250)
@click.option("--steps", "step_count", type=click.IntRange(1, 10), default=6)
def main(database: str, start: int, step: int, step_count: int) -> None:
    steps = range(start, start + step * step_count, step)
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(durable=True) if database == "postgres" else nullcontext() as postgres,
        open_server(Path(folder), study_source(), postgres) as server,
    ):
        most = asyncio.run(saturate(Crowd(server), steps))
    if most == steps[-1]:
        print(f"On {database}, {most} people did not saturate it. Begin higher, with --start.")
    else:
        too_many = most + step if most else start
        print(f"On {database}, it saturates between {most} and {too_many} people.")


if __name__ == "__main__":
    main()
