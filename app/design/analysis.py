"""A study file's [analysis] table."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from catlab.app import settings

Percent = Annotated[int, Field(ge=0, le=100)]
BlockNumber = Annotated[int, Field(ge=1, le=500)]
ColumnName = Annotated[str, Field(min_length=1, max_length=200)]


class Analysis(settings.Settings):
    papers: tuple[settings.Slug, ...] | None = Field(
        None,
        max_length=24,
        description="The papers whose analyses the report holds, by their names in `catlab "
        "reproduce`. If unset, each whose columns the data have.",
    )
    item_factors: tuple[ColumnName, ...] = Field(
        (),
        max_length=8,
        description="Columns of the trial table, such as `category`, by each of which the "
        "learning curves are also split.",
    )
    above_percent: Percent = Field(
        60, description="Conformant learners are strictly above this accuracy on both item types."
    )
    below_percent: Percent = Field(
        40,
        description="Non-conformant learners are strictly below this accuracy on items whose "
        "salient feature misleads, and above `above_percent` on the rest.",
    )
    stricter: tuple[tuple[Percent, Percent], ...] = Field(
        ((70, 30), (80, 20)),
        max_length=8,
        description="Pairs of [above, below] under which the analysis is repeated.",
    )
    final_blocks: BlockNumber = Field(4, description="How many blocks decide a person's group.")
    last_block: BlockNumber | None = Field(
        None,
        description="The last of those blocks. If unset, the last block before feedback returns "
        "for good after a withdrawal, or else the last of the run.",
    )
    fast_blocks: BlockNumber = Field(
        3,
        description="Fast learners reach `above_percent` on both item types in one of this many "
        "first blocks.",
    )
    list_period_blocks: BlockNumber = Field(
        2,
        description="Blocks this far apart have the same make-up. Change is measured from the "
        "last block with feedback to the last block that matches it.",
    )
    alpha: float = Field(0.05, gt=0, lt=1, description="The significance level.")

    @model_validator(mode="after")
    def _groups_are_distinct(self) -> Self:
        if any(below > above for above, below in self.criteria):
            raise ValueError("a criterion's `below` may not exceed its `above`")
        return self

    @property
    def criteria(self) -> tuple[tuple[int, int], ...]:
        """The main criterion, then the stricter ones."""
        return tuple(dict.fromkeys(((self.above_percent, self.below_percent), *self.stricter)))
