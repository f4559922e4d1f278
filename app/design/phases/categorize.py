"""The timed trial: a brief stimulus, a mask, a key press, and perhaps feedback."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, StringConstraints, model_validator

from catlab.app.design.phases.base import (
    Assignment,
    Materials,
    Milliseconds,
    Phase,
    PlannedTrial,
    Record,
    Row,
    StoredRecord,
    item_columns,
)
from catlab.app.settings import Settings
from catlab.stimuli.family import ITEM_FACTORS, Item

KeyText = Annotated[str, StringConstraints(max_length=64)]
Count = Annotated[int, Field(ge=0, le=10**9)]
TWIN_KEYS = {
    f"{row}{digit}": f"{other}{digit}"
    for row, other in (("Digit", "Numpad"), ("Numpad", "Digit"))
    for digit in range(10)
}

MEASURED_COLUMNS = {
    "key": "The character that the key press produced.",
    "code": "The physical key that was pressed.",
    "warned": "Whether the player showed a warning after this trial.",
    "stimulus_ms": "How long the stimulus was up, by the browser's frame clock, in milliseconds. "
    "For a sound, the length of its file.",
    "stimulus_frames": "For how many frames the stimulus was up.",
    "dropped_frames": "Frames that the browser missed while the stimulus was up.",
    "frame_ms": "The measured length of one frame, in milliseconds.",
    "display_width_px": "The width at which the stimulus was shown, in CSS pixels.",
}


class CategorizeRecord(Record):
    key: KeyText | None = None
    code: KeyText | None = None
    feedback_shown: bool
    warned: bool = False
    stimulus_ms: Milliseconds | None = None
    stimulus_frames: Count | None = None
    dropped_frames: Count | None = None
    frame_ms: Milliseconds | None = None
    display_width_px: Annotated[float, Field(ge=0, le=1e6)] | None = None


def label_of_key(code: str | None, cell: Assignment) -> str | None:
    """Gives the category that a key stands for. A digit counts on the top row and on the keypad,
    unless each has a meaning of its own."""
    labels = cell.label_of_code
    return labels.get(code or "") or labels.get(TWIN_KEYS.get(code or "", ""))


def response_and_feedback(
    trial: PlannedTrial, record: StoredRecord, cell: Assignment
) -> tuple[str | None, str | None]:
    """Gives the label that the person chose, and the one that they were really shown."""
    shown = trial.feedback if record["feedback_shown"] else None
    answered = record["outcome"] == "answered"
    return label_of_key(record["code"], cell) if answered else None, shown


class Adaptive(Settings):
    """The closed loop: feedback stops once the forecast for this person is good enough."""

    min_blocks: int = Field(ge=1, description="Blocks of feedback that everyone gets.")
    max_blocks: int = Field(ge=1, description="Blocks after which feedback stops regardless.")
    threshold: float = Field(
        gt=0, lt=1, description="The forecast probability of ending aligned that stops feedback."
    )


class Categorize(Phase):
    record_type = CategorizeRecord
    uses_keys = True
    columns: ClassVar = {
        "stimulus": "The id of the image or sound.",
        "category": "The true label.",
        **ITEM_FACTORS,
        "feedback": "The label that was taught on this trial; empty if none.",
        "response": "The label chosen; empty if missing or invalid.",
        "correct": "Whether the response was the true label. Missing and invalid ones are not.",
        **MEASURED_COLUMNS,
    }

    blocks: int = Field(ge=1, le=200, description="How many blocks of the list it takes.")
    feedback_share: float = Field(
        1, ge=0, le=1, description="The share of each block's trials that give feedback."
    )
    feedback_validity: float = Field(
        1, ge=0, le=1, description="The probability that feedback teaches the true label."
    )
    adaptive: Adaptive | None = Field(None, description="Withdraw feedback person by person.")

    @model_validator(mode="after")
    def _adaptive_fits(self) -> Self:
        if self.adaptive and not (
            self.adaptive.min_blocks <= self.adaptive.max_blocks < self.blocks
        ):
            raise ValueError("adaptive needs min_blocks <= max_blocks < blocks")
        return self

    @property
    def blocks_needed(self) -> int:
        return self.blocks

    def plan(self, materials: Materials) -> list[PlannedTrial]:
        taught_blocks = self.adaptive.max_blocks if self.adaptive else self.blocks
        trials = []
        for number in range(1, self.blocks + 1):
            block = next(materials.blocks)
            share = self.feedback_share if number <= taught_blocks else 0
            taught = materials.rng.permutation(len(block)) < round(share * len(block))
            trials += [
                PlannedTrial((item,), self._label(item, materials) if teach else None, number)
                for item, teach in zip(block, taught, strict=True)
            ]
        return trials

    def _label(self, item: Item, materials: Materials) -> str | None:
        if materials.rng.random() < self.feedback_validity:
            return item.category
        return str(
            materials.rng.choice([name for name in materials.categories if name != item.category])
        )

    def script(
        self, trials: Sequence[PlannedTrial], cell: Assignment, url_of: Callable[[Item], str]
    ) -> dict[str, Any]:
        return {
            **cell.timing.model_dump(),
            "adaptive": self.adaptive and self.adaptive.model_dump(exclude={"threshold"}),
            "trials": [
                {
                    "trial": trial.trial,
                    "block": trial.block,
                    "stimulus": url_of(trial.items[0]),
                    "feedback_code": trial.feedback and cell.code_of_label[trial.feedback],
                }
                for trial in trials
            ],
        }

    def check(self, trial: PlannedTrial, record: CategorizeRecord, cell: Assignment) -> None:
        answered = record.outcome == "answered"
        # Either outcome stands for a key's twin: it is what the person was told.
        possible = {record.code in cell.label_of_code, label_of_key(record.code, cell) is not None}
        if answered not in possible:
            raise ValueError("outcome must be 'answered' exactly when code is a response key")
        if (record.outcome == "timeout") != (record.rt_ms is None):
            raise ValueError("rt_ms must be null exactly when outcome is 'timeout'")
        if record.feedback_shown and not (answered and trial.feedback):
            raise ValueError("feedback_shown is true, but this trial had no feedback to show")

    def rows(self, trial: PlannedTrial, record: StoredRecord | None, cell: Assignment) -> list[Row]:
        item = trial.items[0]
        row = {**item_columns(item), **item.factors, "feedback": trial.feedback}
        if record is not None:
            response, row["feedback"] = response_and_feedback(trial, record, cell)
            row["response"] = response
            row["correct"] = response is not None and response == item.category
            for name in MEASURED_COLUMNS:
                row[name] = record[name]
        return [row]

    def shortest_trial_ms(self, cell: Assignment) -> float:
        timing = cell.timing
        pause_ms = min(timing.feedback_ms + timing.blank_ms, timing.blank_without_feedback_ms)
        return timing.stimulus_ms + pause_ms
