"""What edit.html draws the settings form from: its settings, labels and problems."""

import re
from dataclasses import dataclass, field, replace

from catlab.app.design.editing import entries as entry
from catlab.app.design.editing.catalogue import Setting, fixed_tables, general_settings
from catlab.app.design.editing.entries import Entries, drawn_families
from catlab.app.design.phases import KINDS
from catlab.app.design.recruitment import PLATFORMS
from catlab.app.design.text import text_groups

UNITS = {"ms": "ms", "s": "s", "px": "px", "hz": "Hz", "deg": "degrees", "percent": "%"}
WORDS = {"url": "URL"}
CHOICE_LABELS = {
    **{name: platform.label for name, platform in PLATFORMS.items()},
    "ltr": "Left to right",
    "rtl": "Right to left",
}
# The texts that nearly every study changes, which therefore come early in the form.
MAIN_TEXTS = {
    "consent": "The consent text that your ethics committee approved. An empty line starts a "
    "paragraph.",
    "instructions": "Shown after consent. {keys} stands for the response keys.",
    "debrief": "Shown after the task.",
}


@dataclass
class SettingsForm:
    entries: Entries
    version: int  # that the entries were made from
    problems: dict[str, list[str]] = field(default_factory=dict)  # by entry or group of entries
    is_changed: bool = False

    kinds = tuple(KINDS)
    condition_name = entry.CONDITION_NAME

    def complain(self, problems: list[tuple[str, str]]) -> None:
        for name, message in problems:
            messages = self.problems.setdefault(self._place(name, message), [])
            if message not in messages:
                messages.append(message)

    def _place(self, name: str, message: str) -> str:
        # A rule about several settings is reported for their table, and begins with one's name.
        named = f"{name}.{message.partition(' ')[0]}".lstrip(".")
        if named in self.entries:
            return named
        while name and not any(f"{each}.".startswith(f"{name}.") for each in self.entries):
            name = name.rpartition(".")[0]
        return name

    def problems_under(self, path: str) -> bool:
        return any(f"{name}.".startswith(f"{path}.") for name in self.problems)

    def filled_under(self, path: str) -> bool:
        return any(text for name, text in self.entries.items() if name.startswith(f"{path}."))

    def members(self, path: str) -> list[str]:
        return entry.members(self.entries, path)

    def phase_settings(self, path: str) -> list[Setting]:
        # Instructions last, since a phase is mostly its numbers.
        return sorted(entry.phase_settings(self.entries, path), key=lambda s: s.kind == "prose")

    def family_settings(self, path: str) -> list[Setting]:
        return entry.family_settings(self.entries, path)

    @property
    def other_families(self) -> list[str]:
        return [name for name in drawn_families() if name != self.entries["stimuli.family"]]

    @property
    def general(self) -> dict[str, Setting]:
        return {each.name: each for each in general_settings() if each.name != "name"}

    @property
    def tables(self) -> dict[str, tuple[Setting, ...]]:
        return fixed_tables()

    @staticmethod
    def main_text(key: str) -> Setting:
        return replace(entry.text_setting(key), description=MAIN_TEXTS[key])

    @property
    def other_texts(self) -> dict[str, list[Setting]]:
        kinds = {text for name, text in self.entries.items() if name.endswith(".kind")}
        return {
            group.title: [self._text(key) for key in group.defaults if key not in MAIN_TEXTS]
            for group in text_groups()
            if group.applies_to(kinds)
        }

    def _text(self, key: str) -> Setting:
        setting = entry.text_setting(key)
        is_own = self.entries[f"text.{key}"] != setting.default
        return replace(setting, description=f"Usually: {setting.default}" if is_own else "")

    @staticmethod
    def label(name: str) -> str:
        *words, last = (WORDS.get(word, word) for word in name.split("_"))
        label = " ".join([*words, f"({UNITS[last]})" if words and last in UNITS else last])
        return label[:1].upper() + label[1:]

    @classmethod
    def title(cls, name: str) -> str:
        """A setting's name in words: `phases.2.blank_ms` is "Phase 2, Blank (ms)"."""
        parts = re.sub(r"\b(phase|condition)s\.(\d+)", r"\1 \2", name).split(".")
        return ", ".join(map(cls.label, parts))

    @staticmethod
    def choices(setting: Setting) -> dict[str, str]:
        if setting.kind == "boolean":
            choices = {"true": "Yes", "false": "No"}
        else:
            choices = {str(each): CHOICE_LABELS.get(each, str(each)) for each in setting.choices}
        return choices if setting.default is not None else {"": "Not set"} | choices
