"""The study file."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializeAsAny,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from catlab.app.design.analysis import Analysis
from catlab.app.design.phases import KINDS, Phase, phase_class
from catlab.app.design.phases.base import Keys, Timing
from catlab.app.design.recruitment import Recruitment
from catlab.app.design.rules import Rules
from catlab.app.design.text import check_text
from catlab.app.settings import Prose, Settings, Slug
from catlab.stimuli import FAMILIES, Family, family_class

Line = Annotated[str, StringConstraints(max_length=300, pattern=r"^[^\x00-\x1f]*$")]
ModelName = Annotated[str, StringConstraints(pattern=r"^[\w][\w.:+-]*$", max_length=80)]


def _chosen_by(key: str, names: Mapping[str, str], class_of: Callable[[str], Any]) -> Any:
    """Validates a table as the registered class that its `key` names."""

    def validate(table: Any) -> Any:
        if isinstance(table, Family | Phase):
            return table
        name = table.get(key) if isinstance(table, dict) else None
        if not isinstance(name, str) or name not in names:
            raise ValueError(f"{key} must be one of: {', '.join(names)}")
        return class_of(name).model_validate(table)

    return BeforeValidator(validate)


AnyFamily = Annotated[SerializeAsAny[Family], _chosen_by("family", FAMILIES, family_class)]
AnyPhase = Annotated[SerializeAsAny[Phase], _chosen_by("kind", KINDS, phase_class)]
Phases = Annotated[tuple[AnyPhase, ...], Field(max_length=32)]


class Device(Settings):
    min_width_px: int = Field(1200, ge=0, description="The narrowest screen, in CSS pixels.")
    min_height_px: int = Field(600, ge=0, description="The lowest screen, in CSS pixels.")
    allow_phones: bool = Field(False, description="Admit phones and tablets.")
    full_screen: bool = Field(True, description="Ask for full screen during the task.")


class Models(Settings):
    live: tuple[ModelName, ...] = Field(
        ("delta", "prototype", "guess"),
        max_length=8,
        description="Fitted after every trial, for alignment and the closed loop.",
    )
    compare: tuple[ModelName, ...] | None = Field(
        None,
        max_length=24,
        description="Fitted as time allows, for model comparison. If unset, those of `catlab fit`.",
    )


class Condition(Settings):
    name: Slug = Field(description="The value of the `condition` column.")
    stimuli: AnyFamily = Field(description="Settings that differ from the study's [stimuli].")
    phases: Phases = Field(min_length=1, description="Phases in place of the study's own.")


class Study(Settings):
    name: Slug = Field(description="The study's name in links and commands.")
    title: Line = Field(min_length=1, description="The title that participants see.")
    description: Prose = Field("", description="For the dashboard and the export.")
    contact: Line = Field("PLACEHOLDER", description="Whom participants can write to.")
    language: str = Field(
        "en", pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$", description="The text's language."
    )
    direction: Literal["ltr", "rtl"] = Field("ltr", description="The text's direction.")
    seed: int = Field(1, ge=0, lt=2**63, description="Fixes the lists and the stimuli.")
    stimuli: AnyFamily
    phases: Phases = ()
    conditions: tuple[Condition, ...] = Field((), max_length=16)
    timing: Timing = Timing()
    keys: Keys = Keys()
    rules: Rules = Rules()
    device: Device = Device()
    recruitment: Recruitment = Recruitment()
    models: Models = Models()
    analysis: Analysis = Analysis()
    text: Annotated[dict[str, Prose], AfterValidator(check_text)] = Field(default_factory=dict)

    @field_validator("conditions", mode="before")
    @classmethod
    def _inherit(cls, conditions: Any, info: ValidationInfo) -> Any:
        if "stimuli" not in info.data or "phases" not in info.data:
            return ()  # their own errors are reported, and would only be repeated here
        if not isinstance(conditions, list) or not all(
            isinstance(own, dict) and isinstance(own.get("stimuli", {}), dict) for own in conditions
        ):
            return conditions
        shared = info.data["stimuli"].model_dump(exclude_unset=True)
        return [
            {"phases": info.data["phases"], **own, "stimuli": shared | own.get("stimuli", {})}
            for own in conditions
        ]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.conditions and not self.phases:
            raise ValueError("a study needs at least one [[phases]] table")
        if len({condition.name for condition in self.conditions}) < len(self.conditions):
            raise ValueError("each condition needs a name of its own")
        for condition in self.all_conditions:
            categories = condition.stimuli.categories
            uses_keys = any(phase.uses_keys for phase in condition.phases)
            if uses_keys and len(categories) != len(self.keys.codes):
                raise ValueError(
                    f"keys.codes lists {len(self.keys.codes)} keys, but the stimuli have "
                    f"{len(categories)} categories ({', '.join(categories)})"
                )
        return self

    @property
    def all_conditions(self) -> tuple[Condition, ...]:
        """The study's conditions. Without [[conditions]] it has one, which bears its name."""
        return self.conditions or (
            Condition(name=self.name, stimuli=self.stimuli, phases=self.phases),
        )

    @property
    def own_texts(self) -> dict[str, str]:
        """What the file gives participants to read, by the name of its setting."""
        texts = {"title": self.title} | {f"text.{key}": text for key, text in self.text.items()}
        for place, condition in enumerate(self.all_conditions, 1):
            path = "phases" if condition.phases == self.phases else f"conditions.{place}.phases"
            for number, phase in enumerate(condition.phases, 1):
                texts[f"{path}.{number}.instructions"] = phase.instructions
        return texts
