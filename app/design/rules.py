"""A study file's [rules] table."""

from pydantic import Field

from catlab.app.settings import Settings


class Rules(Settings):
    fast_ms: float = Field(300, ge=0, description="A response faster than this is a lapse.")
    window_trials: int = Field(12, ge=1, le=1000, description="How far back lapses are counted.")
    max_lapses: int = Field(6, ge=0, description="More lapses in the window bring a warning.")
    warning_ms: int = Field(10_000, ge=0, le=120_000, description="How long a warning is shown.")
    max_warnings: int = Field(2, ge=0, description="More warnings exclude the run.")
    key_run_trials: int = Field(
        18, ge=4, description="Repeating or alternating keys for this many trials excludes the run."
    )
    max_gap_s: float = Field(60, ge=0, description="A longer interruption excludes the run.")
