"""The result of an analysis. Its text is plain, and is escaped wherever it is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.figure
import numpy as np
import pandas as pd

from catlab.app.report.plotting import GREY, Format, figure_bytes, new_figure

SHOWN_ROWS = 60
STAMP_IN = 0.1
Formatter = Callable[[Any], str]


def format_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def state_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def format_percent(share: float) -> str:
    return f"{share:.0%}"


def format_value(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.2f}"
    return str(value)


@dataclass(frozen=True, eq=False)
class Table:
    """Written whole and unrounded to `<name>.csv`. The frame's index is dropped."""

    name: str
    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, Formatter] = field(default_factory=dict)
    folded: bool = False  # shown on request, since a figure says the same

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each column's heading, and whether it holds numbers."""
        numeric = set(self.frame.select_dtypes("number").columns)
        return [(str(name).replace("_", " "), name in numeric) for name in self.frame.columns]

    @property
    def row_count(self) -> int:
        return len(self.frame)

    @property
    def cells(self) -> list[list[str]]:
        """The first rows, as text."""
        formats = [self.formats.get(name, format_value) for name in self.frame.columns]
        return [
            [
                "" if pd.isna(value) else show(value)
                for show, value in zip(formats, row, strict=True)
            ]
            for row in self.frame.head(SHOWN_ROWS).itertuples(index=False)
        ]


@dataclass(frozen=True, eq=False)
class Figure:
    """Drawn only when it is asked for: `draw` fills an empty matplotlib figure."""

    name: str
    caption: str
    draw: Callable[[matplotlib.figure.Figure], object]
    width_in: float = 7
    height_in: float = 3.2
    simulated: bool = False

    def render(self, file_format: Format = "svg") -> bytes:
        figure = new_figure(self.width_in, self.height_in)
        self.draw(figure)
        if self.simulated:
            # In the figure itself, since figures get copied without their captions.
            figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - STAMP_IN / self.height_in))
            figure.text(0.995, 0.995, "simulated", ha="right", va="top", size=7, color=GREY)
        return figure_bytes(figure, file_format)


@dataclass(frozen=True, eq=False)
class Section:
    """Names are slugs that go into file names and links, so they must be unique in a report."""

    name: str
    title: str
    prose: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
