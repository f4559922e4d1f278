"""The words that participants see: English defaults, which a study's [text] table overrides."""

import difflib
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PLACEHOLDER = re.compile(r"\{(\w+)\}")
REMOVED_KEYS = ("preview_heading", "preview")  # which stored studies and their files may hold
PHASE_FOLDER = Path(__file__).with_name("phases")


@dataclass(frozen=True)
class TextGroup:
    title: str
    defaults: dict[str, str]
    kind: str | None = None  # of the phase that shows it; None if any study may

    def applies_to(self, kinds: Collection[str]) -> bool:
        """A phase may borrow another's words, and its file then names the borrower."""
        return self.kind is None or any(f"the {kind} phase" in self.title for kind in kinds)


@cache
def text_groups() -> tuple[TextGroup, ...]:
    """The common text under each of its comments, then that of each kind of phase."""
    groups = [TextGroup(*part) for part in _parts(Path(__file__).with_name("text.toml"))]
    for path in sorted(PHASE_FOLDER.glob("*.toml")):
        for index, (title, defaults) in enumerate(_parts(path)):
            own = f"In the {path.stem} phase"
            groups.append(TextGroup(f"{own}. {title}" if index else own, defaults, path.stem))
    return tuple(groups)


def _parts(path: Path) -> list[tuple[str, dict[str, str]]]:
    pieces = ["", *re.split(r"^# (.*)$", path.read_text("utf-8"), flags=re.MULTILINE)]
    tables = zip(pieces[::2], map(tomllib.loads, pieces[1::2]), strict=True)
    return [(title, table) for title, table in tables if table]


@cache
def default_text() -> dict[str, str]:
    return {key: value for group in text_groups() for key, value in group.defaults.items()}


def check_text(text: dict[str, str]) -> dict[str, str]:
    defaults = default_text()
    text = {key: value for key, value in text.items() if key not in REMOVED_KEYS}
    known = {name for value in defaults.values() for name in PLACEHOLDER.findall(value)}
    for key, value in text.items():
        if key not in defaults:
            near = difflib.get_close_matches(key, defaults, n=1)
            raise ValueError(f"there is no text {key!r}" + (f"; try {near[0]!r}" if near else ""))
        if unknown := set(PLACEHOLDER.findall(value)) - known:
            raise ValueError(f"{key} has {{{min(unknown)}}}, which nothing fills in")
    return text


def names_filled_in(key: str) -> set[str]:
    """The placeholders that the player fills in where it shows this text."""
    own = {"contact", *PLACEHOLDER.findall(default_text()[key])}
    for group in text_groups():
        if key in group.defaults:
            return own
        if "consent" in group.defaults:
            break
    return own | {"participant", "keys"}
