"""A study file that spells out every setting and text, each with its meaning."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

from catlab.app.design.editing.catalogue import Setting, fixed_tables, general_settings, settings_of
from catlab.app.design.editing.toml_writing import readable_value, toml_value
from catlab.app.design.files import Table, validate_study
from catlab.app.design.phases import phase_class
from catlab.app.design.text import text_groups

WIDTH = 100
TEXT_NOTE = (
    "Every word that participants see. To translate the study, translate these and the title, and "
    "set `language`. An empty line starts a paragraph. Keep the {placeholders}."
)


def complete_source(table: Table, original: str = "") -> str:
    """Writes the study in full. The comment that opens `original`, its credit, is kept."""
    study = validate_study(table)
    kinds = {phase.kind for condition in study.all_conditions for phase in condition.phases}
    credit = list(takewhile(lambda line: line.startswith("#"), original.splitlines()))
    stimuli = ["[stimuli]", *_lines(settings_of(type(study.stimuli)), table["stimuli"])]
    parts = [credit, list(_lines(general_settings(), table)), stimuli]
    parts += [_phase("phases", phase) for phase in table.get("phases", ())]
    for condition in table.get("conditions", ()):
        own = [f"{k} = {toml_value(v)}" for k, v in condition.items() if k != "phases"]
        parts.append(["[[conditions]]", *own])
        parts += [_phase("conditions.phases", phase) for phase in condition.get("phases", ())]
    for name, settings in fixed_tables().items():
        parts.append([f"[{name}]", *_lines(settings, table.get(name, {}))])
    parts += _text(study.text, kinds)
    if "images" in table["stimuli"]:  # a long list, which nobody should have to scroll past
        parts.append(parts.pop(2))
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _phase(header: str, phase: Table) -> list[str]:
    return [f"[[{header}]]", *_lines(settings_of(phase_class(phase["kind"])), phase)]


def _lines(settings: Sequence[Setting], values: Table) -> Iterator[str]:
    for setting in settings:
        notes = [setting.description]
        if setting.choices:
            notes.append(f"One of: {', '.join(map(str, setting.choices))}.")
        if setting.kind == "table":
            notes += [f"{part.name}: {part.description}" for part in setting.parts]
        yield from _comment(" ".join(notes))
        value = values.get(setting.name, setting.default)
        if value is not None:
            yield f"{setting.name} = {readable_value(value)}"
        elif setting.kind == "table":
            yield f"# {setting.name} = {{ {', '.join(f'{p.name} = ...' for p in setting.parts)} }}"
        else:
            yield f"# {setting.name} = ..."


def _text(own: dict[str, str], kinds: Collection[str]) -> Iterator[list[str]]:
    yield ["[text]", *_comment(TEXT_NOTE)]
    for group in text_groups():
        if group.applies_to(kinds) or own.keys() & group.defaults.keys():
            yield [
                *_comment(group.title),
                *(f"{k} = {readable_value(own.get(k, v))}" for k, v in group.defaults.items()),
            ]


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent="# ", subsequent_indent="# ")
