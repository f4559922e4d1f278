"""Options that the modelling commands share, and those that describe another program's table."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

out_folder_option = click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder."
)
seed_option = click.option("--seed", default=1, show_default=True, type=click.IntRange(min=0))
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 512), help="Processes.  [default: one a core]"
)
fitting_jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 512), help="Processes.  [default: one, on up to 4 cores]"
)
preset_option = click.option(
    "--preset", metavar="fast|slow", help="Fixed parameters, in place of draws from the prior."
)


def planning_options(command: Command) -> Command:
    scheduler_option = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
    )
    return seed_option(out_folder_option(jobs_option(scheduler_option(command))))


ROLES = {
    "participant": "who responded",
    "response": "the label or key chosen",
    "feedback": 'the label that was taught ("" if never)',
    "category": "the true label",
    "trial": 'the trial number ("" to go by row order)',
    "block": "the block",
    "condition": "the condition",
    "stimulus": "the stimulus's id",
}


def _pairs(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(left and right for left, _, right in pairs):
        raise click.BadParameter(f"write it as {option.metavar}")
    return {left: right for left, _, right in pairs}


def _ranges(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, tuple[float, float]]:
    ends = {name: text.partition(":") for name, text in _pairs(context, option, values).items()}
    try:
        return {name: (float(low), float(high)) for name, (low, _, high) in ends.items()}
    except ValueError:
        raise click.BadParameter(f"write it as {option.metavar}") from None


def _column(*names: str, help: str, multiple: bool = False) -> Callable[[Command], Command]:
    return click.option(*names, metavar="COLUMN", multiple=multiple, help=help)


def _mapping(
    *names: str, metavar: str, help: str, parse: Command = _pairs
) -> Callable[[Command], Command]:
    return click.option(*names, metavar=metavar, multiple=True, callback=parse, help=help)


LAYOUT_OPTIONS = (
    *(_column(f"--{role}", help=f"The column of {meaning}.") for role, meaning in ROLES.items()),
    _column("--feature", "features", multiple=True, help="A feature; repeat for each."),
    _column("--nominal", multiple=True, help="A feature whose numbers are only names."),
    _column("--subtle", multiple=True, help="A feature that people do not notice at first."),
    _column("--bits", help="A stimulus number whose binary digits are the features."),
    _mapping(
        "--range",
        "ranges",
        metavar="COLUMN=LOW:HIGH",
        help="The ends of a feature's scale.",
        parse=_ranges,
    ),
    _mapping("--key", "keys", metavar="KEY=LABEL", help="The category that a key stands for."),
    _mapping("--where", metavar="COLUMN=VALUE", help="Only such rows are trials."),
    _column("--feedback-when", help="True on the trials that gave feedback."),
    click.option("--one-participant", is_flag=True, help="The file is one person's."),
)


def layout_options(command: Command) -> Command:
    """Gives the command one argument, `layout`, in place of all these options."""

    @wraps(command)
    def with_layout(**options: Any) -> Any:
        from catlab.app.data.tables.layout import Layout

        named = {role: options.pop(role) for role in ROLES}
        columns = {role: column for role, column in named.items() if column is not None}
        rest = {name: options.pop(name) for name in Layout.__annotations__ if name != "columns"}
        return command(layout=Layout(columns, **rest), **options)

    wrapped: Command = with_layout
    for option in reversed(LAYOUT_OPTIONS):
        wrapped = option(wrapped)
    return wrapped
