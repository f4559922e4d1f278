"""`make bench`. It prints a Markdown table, and fails if any case does. See docs/speed.md."""

import os
import secrets
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.scaling import commands, library, pages, participants
from benchmarks.scaling.cases import HEADINGS, Case, Clock, Result, best_timing
from benchmarks.scaling.inputs import LARGE, Inputs

# The Python API comes first, and so leaves every model compiled for the commands.
CASES = [*library.CASES, *pages.CASES, *participants.CASES, *commands.CASES]
SPEED_PAGE = Path(__file__).parents[2] / "docs" / "speed.md"


def measure(case: Case, sizes: Sequence[Inputs], clock: Clock) -> Result:
    sizes = sizes if case.usual else sizes[:1]
    for inputs in sizes:
        inputs.begin(case.name)
    if case.warms_up:
        case.run(sizes[0])

    def attempt() -> Result:
        return Result(case, [best_timing(case, inputs, clock) for inputs in sizes], clock)

    # Linear work has a ratio near 10, which one stall of the machine can carry past the limit.
    result = attempt()
    return attempt() if result.is_too_steep else result


def print_row(cells: Iterable[str]) -> None:
    click.echo(f"| {' | '.join(cells)} |")


def run_case(case: Case, sizes: Sequence[Inputs], clock: Clock) -> list[str]:
    """Prints its row, and gives its faults."""
    try:
        with redirect_stderr(StringIO()):  # progress bars would break up the table
            result = measure(case, sizes, clock)
    except Exception as error:  # the other cases are still worth having
        print_row([case.name, case.usual, *[""] * (len(HEADINGS) - 3), "FAILED to run"])
        return [f"{case.name}: {error!r}"]
    print_row(result.cells)
    return [f"{case.name}: {fault}" for fault in result.faults]


def gaps(inputs: Inputs) -> list[str]:
    missed = library.left_out() | pages.left_out(inputs) | commands.left_out()
    reasons, docs = {case.grows_faster for case in CASES}, SPEED_PAGE.read_text()
    return [
        *(f"{name} has no case" for name in sorted(missed)),
        *(f"{SPEED_PAGE.name} does not say: {why}" for why in sorted(reasons) if why not in docs),
    ]


@click.command()
@click.argument("names", nargs=-1)
@click.option("--seed", type=click.IntRange(0), help="[default: a fresh one]")
@click.option("--cpu", is_flag=True, help="Judge by CPU time, as on a busy machine.")
def main(names: tuple[str, ...], seed: int | None, cpu: bool) -> None:
    """Time the cases whose names hold any of NAMES, or else all."""
    chosen = [case for case in CASES if not names or any(name in case.name for name in names)]
    if not chosen:
        raise click.UsageError("No case has such a name.")
    os.environ.pop("CATLAB_DATABASE_URL", None)  # it may name a real lab
    seed, began_s = secrets.randbelow(10**6) if seed is None else seed, time.perf_counter()
    clock: Clock = "cpu_s" if cpu else "wall_s"
    click.echo(f"Seed {seed}. Ratios are of {'CPU' if cpu else 'wall'} time.\n")
    print_row(HEADINGS)
    print_row("---" for _ in HEADINGS)
    with TemporaryDirectory(prefix="catlab-bench-") as folder:
        sizes = [Inputs(Path(folder), size, seed) for size in (1, LARGE)]
        faults = gaps(sizes[0])
        for case in chosen:
            faults += run_case(case, sizes, clock)
    took_s = time.perf_counter() - began_s
    click.echo(f"\n{len(chosen)} cases in {took_s:.0f} s. Faults: {len(faults)}.")
    for fault in faults:
        click.echo(f"- {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
