"""Exports and analyses a study of 5,000 simulated runs, each step in a process of its own."""

import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

import click

STUDY = "semi-supervised"
ORIGINALS = 12
TARGET_S, TARGET_MB = 30, 300

OPEN = f"""
import sys, pathlib
from catlab.app.store.lab import open_lab
from catlab.app.store.studies import require_study
db = open_lab(pathlib.Path(sys.argv[1])).db
study = require_study(db, {STUDY!r})
"""
ZIP = """
from catlab.app.data.export import Contents, stream_zip
for chunk in stream_zip(db, study, Contents()): pass
"""
LOAD = """
from catlab.app.data.from_store import dataset_from_store
dataset = dataset_from_store(db, study)
"""
ANALYSE = """
from catlab.app.papers.analyses import analyse
analyse(dataset)
"""


def fill(folder: Path, runs: int) -> None:
    import numpy as np

    from benchmarks.labs import copy_runs, simulate_people
    from catlab.app.store.lab import open_lab
    from tests.support.dashboard import fit_everything
    from tests.support.studies import add_study

    lab = open_lab(folder)
    add_study(lab)
    simulate_people(lab, STUDY, ORIGINALS, np.random.default_rng(1))
    fit_everything(lab)
    copy_runs(lab, STUDY, runs)


def measure(label: str, *arguments: str, has_target: bool = False) -> None:
    began = time.perf_counter()
    child = os.posix_spawn(sys.executable, [sys.executable, *arguments], os.environ)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise click.ClickException(f"{label} failed")
    wall_s, peak_mb = time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6
    line = (
        f"{label}: {wall_s:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} CPU s), {peak_mb:.0f} MB"
    )
    ratios = (
        f"; {wall_s / TARGET_S:.2f} of {TARGET_S} s, {peak_mb / TARGET_MB:.2f} of {TARGET_MB} MB"
    )
    print(line + (ratios if has_target else ""), flush=True)


@click.command()
@click.option("--runs", type=click.IntRange(ORIGINALS, 50_000), default=5000)
def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "data"), Path(folder, "export")
        # Elsewhere, since a child's peak memory starts from its parent's.
        filling = multiprocessing.Process(target=fill, args=(data, runs))
        filling.start()
        filling.join()
        print(f"{runs:,} simulated runs of 160 trials, with their fits, on SQLite", flush=True)
        export = ("export", STUDY, "--data", str(data), "--out", str(out))
        command = "from catlab.app.cli import main; main()"
        measure("catlab export", "-c", command, *export, has_target=True)
        measure("Streamed zip", "-c", OPEN + ZIP, str(data), has_target=True)
        measure("Dataset from the store", "-c", OPEN + LOAD, str(data))
        measure("That, and every analysis", "-c", OPEN + LOAD + ANALYSE, str(data))


if __name__ == "__main__":
    main()
