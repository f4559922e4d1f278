"""What every kind of phase provides: its trials, its script, its records and its rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints, field_validator, model_validator

from catlab.app.settings import Prose, Settings
from catlab.stimuli.family import Block, Family, Item

Row = dict[str, Any]
StoredRecord = Mapping[str, Any]
Milliseconds = Annotated[float, Field(ge=0, le=1e10)]  # a duration, of up to a few months
# By the calendar of the participant's computer, which may be years out, and may be put right.
CalendarMilliseconds = Annotated[float, Field(ge=0, le=1e15)]

COMMON_COLUMNS = {
    "participant": "A random id given by catlab, never the platform's.",
    "condition": "The condition that the participant was assigned to.",
    "list": "The trial list, from 1.",
    "trial": "The trial's place in the run, from 1.",
    "block": "The block, from 1.",
    "outcome": "answered, timeout or invalid_key.",
    "rt_ms": "Response time in milliseconds, from the first frame of the stimulus.",
    "started_at_ms": "When the trial began by the participant's clock, in ms since 1970.",
    "interrupted": "Whether an interruption, such as a reload or a hidden tab, fell in this trial.",
    "gap_ms": "The longest interruption just before or during this trial, in milliseconds.",
    "trusted": "False if the browser says that a script made the response.",
    "simulated": "Whether the participant was simulated.",
}
KeyCode = Annotated[
    str,
    StringConstraints(pattern=r"^(Key[A-Z]|(Digit|Numpad)[0-9]|Arrow(Left|Right|Up|Down))$"),
]


class Timing(Settings):
    stimulus_ms: int = Field(200, ge=8, le=60_000, description="How long the stimulus is shown.")
    deadline_ms: int = Field(
        1500, ge=8, le=600_000, description="Time to respond, from the stimulus's first frame."
    )
    feedback_ms: int = Field(1000, ge=8, le=60_000, description="How long feedback is shown.")
    message_ms: int = Field(
        1000, ge=8, le=60_000, description="How long a timeout or invalid-key message is shown."
    )
    blank_ms: int = Field(1000, ge=0, le=60_000, description="The blank after feedback.")
    blank_without_feedback_ms: int = Field(
        2000, ge=0, le=60_000, description="The blank after a trial that gives no feedback."
    )

    @model_validator(mode="after")
    def _deadline_follows_stimulus(self) -> Self:
        if self.deadline_ms < self.stimulus_ms:
            raise ValueError("deadline_ms must be at least stimulus_ms")
        return self


class Keys(Settings):
    codes: tuple[KeyCode, ...] = Field(
        ("KeyF", "KeyJ"),
        min_length=2,
        max_length=26,
        description="One physical key for each category, such as KeyF, Digit1 or ArrowLeft.",
    )
    counterbalance: bool = Field(True, description="Rotate the keys among the categories.")
    show_names: bool = Field(False, description="Tell participants the categories' names.")

    @field_validator("codes")
    @classmethod
    def _distinct(cls, codes: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(codes)) < len(codes):
            raise ValueError("each key may be listed only once")
        return codes


class Record(Settings):
    """What the player reports of one trial."""

    trial: int = Field(ge=1)
    outcome: Literal["answered", "timeout", "invalid_key"]
    started_at_ms: CalendarMilliseconds
    rt_ms: Milliseconds | None
    interrupted: bool = False
    gap_ms: CalendarMilliseconds = 0
    trusted: bool = True


@dataclass(frozen=True)
class PlannedTrial:
    items: tuple[Item, ...]
    feedback: str | None = None  # the label to teach
    block: int = 1  # a phase counts its blocks from 1; the design then counts through the run
    trial: int = 0
    phase: int = 0


@dataclass(frozen=True)
class Materials:
    """What a phase makes its trials from."""

    blocks: Iterator[Block]  # the rest of the list; take `blocks_needed` of them
    pool: Sequence[Item]
    categories: tuple[str, ...]
    rng: np.random.Generator
    family: Family
    listed: frozenset[str]  # the ids of the items that the list shows


@dataclass(frozen=True, eq=False)
class Assignment:
    """A trial list with a key mapping: all that a phase needs to know of a cell of the design."""

    list: int
    family: Family
    trials: tuple[PlannedTrial, ...]
    timing: Timing
    keys: Keys
    code_of_label: dict[str, str]

    @cached_property
    def label_of_code(self) -> dict[str, str]:
        return {code: label for label, code in self.code_of_label.items()}


class Phase(Settings, ABC):
    """A phase's fields are one [[phases]] table of a study file."""

    record_type: ClassVar[type[Record]]
    columns: ClassVar[Mapping[str, str]]  # the codebook of its rows, beyond COMMON_COLUMNS
    uses_keys: ClassVar[bool] = False

    kind: str = Field(description="The kind of phase.")
    instructions: Prose = Field("", description="Shown before this phase, if not empty.")

    @property
    def blocks_needed(self) -> int:
        return 0

    @abstractmethod
    def plan(self, materials: Materials) -> list[PlannedTrial]:
        """The phase's trials for one list. Raises ValueError if the stimuli do not suit it."""

    @abstractmethod
    def script(
        self, trials: Sequence[PlannedTrial], cell: Assignment, url_of: Callable[[Item], str]
    ) -> dict[str, Any]:
        """What the player is told. It must hold no label that is not to be taught."""

    def check(self, trial: PlannedTrial, record: Any, cell: Assignment) -> None:
        """Checks a valid record against its trial. Raises ValueError if it cannot be from it."""

    @abstractmethod
    def rows(self, trial: PlannedTrial, record: StoredRecord | None, cell: Assignment) -> list[Row]:
        """The trial's rows in this kind's table, less COMMON_COLUMNS; as planned if no record."""

    @classmethod
    def simulate(
        cls, trials: Sequence[PlannedTrial], cell: Assignment, rng: np.random.Generator
    ) -> list[dict[str, Any]]:
        """One simulated person's record, less `started_at_ms`, of each trial of this kind."""
        raise NotImplementedError

    def shortest_trial_ms(self, cell: Assignment) -> float:
        return 0


def item_columns(item: Item) -> Row:
    """An item's id, features and category, as columns of a trial table."""
    row: Row = {"stimulus": item.id}
    for name, value in item.features.items():
        row["feature_" + name] = value
    for name, value in item.subtle.items():
        row["subtle_" + name] = value
    row["category"] = item.category
    return row
