"""A new study: the settings that it starts from, and a file that spells them all out."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from itertools import takewhile
from math import gcd

from pydantic import TypeAdapter, ValidationError

from catlab.app.design.editing.catalogue import Setting, fixed_tables, general_settings, settings_of
from catlab.app.design.editing.toml_writing import readable_value, toml_value
from catlab.app.design.files import StudyError, TomlTable, parse_table, validate_study
from catlab.app.design.phases import phase_class
from catlab.app.design.recruitment import SECRET_SETTINGS
from catlab.app.design.text import text_groups
from catlab.app.errors import InputError
from catlab.app.settings import Slug

NAME_RULE = "Use up to 48 lower-case letters, digits, - and _, and begin with a letter or digit."
MAX_WHOLE_BLOCK = 60
SAMPLED_BLOCK_TRIALS = 24
TRIALS_WITH_FEEDBACK = 96
DIGITS = [f"Digit{digit}" for digit in "1234567890"]
LETTERS = [f"Key{letter}" for letter in "QWERTYUIOPASDFGHJKLZXCVBNM"]
# Longer than the paper's, whose stimuli are meant to be hard to see.
TIMING = {"stimulus_ms": 1500, "deadline_ms": 5000, "blank_ms": 500}
WIDTH = 100
TEXT_NOTE = (
    "Every word that participants see. To translate the study, translate these and the title, and "
    "set `language`. An empty line starts a paragraph. Keep the {placeholders}."
)


def check_name(name: str) -> None:
    try:
        TypeAdapter(Slug).validate_python(name)
    except ValidationError as error:
        raise StudyError([("name", NAME_RULE)]) from error


def copy_settings(source: str, name: str) -> TomlTable:
    """Copies a study's settings, less its codes and finish link, which earn pay for it."""
    table = parse_table(source)
    validate_study(table)
    recruitment = table.get("recruitment", {})
    recruitment |= dict.fromkeys(recruitment.keys() & SECRET_SETTINGS, "")
    return table | {"name": name}


def image_study(name: str, stimuli: TomlTable) -> TomlTable:
    """A study of these images: about 100 trials with feedback, then half as many without."""
    sizes = _category_sizes(stimuli)
    stimuli = stimuli | _block_length(sizes)
    block_trials = stimuli.get("block_trials", sizes.total())
    blocks = max(2, min(12, round(TRIALS_WITH_FEEDBACK / block_trials)))
    return {
        "name": name,
        "title": "Sorting pictures",
        "contact": "PLACEHOLDER: the researcher's name and email address",
        "stimuli": stimuli,
        "phases": [
            {"kind": "categorize", "blocks": blocks},
            {"kind": "categorize", "blocks": blocks // 2, "feedback_share": 0},
        ],
        "timing": TIMING | {"blank_without_feedback_ms": 1500},
        "keys": {"codes": _keys(len(sizes))},
    }


def with_images(table: TomlTable, stimuli: TomlTable) -> TomlTable:
    """A study's settings with these images in place of its stimuli, and a key for each category."""
    study, table = validate_study(table), deepcopy(table)
    categories = _category_sizes(stimuli)
    kept = table["stimuli"] if study.stimuli.family == stimuli["family"] else {}
    if set(study.stimuli.categories) != set(categories):
        kept.pop("category_order", None)
    before = _category_sizes(kept) if kept else Counter()
    if "per_category" in kept and _are_even(before) and not _are_even(categories):
        # It set only the length of a block, but would now overrule the table's proportions.
        kept["block_trials"] = kept.pop("per_category") * len(before)
    has_length = kept.keys() & {"block_trials", "per_category"} or before.total() > MAX_WHOLE_BLOCK
    table["stimuli"] = kept | stimuli | ({} if has_length else _block_length(categories))
    if len(study.keys.codes) != len(categories):
        table.setdefault("keys", {})["codes"] = _keys(len(categories))
    return table


def _category_sizes(stimuli: TomlTable) -> Counter[str]:
    return Counter(image["category"] for image in stimuli["images"])


def _are_even(sizes: Counter[str]) -> bool:
    return len(set(sizes.values())) == 1


def _block_length(sizes: Counter[str]) -> TomlTable:
    """A large set is spread over several blocks, each of whole multiples of its ratio if short."""
    if sizes.total() <= MAX_WHOLE_BLOCK:
        return {}
    ratio_sum = sizes.total() // gcd(*sizes.values())
    step = ratio_sum if ratio_sum <= MAX_WHOLE_BLOCK else 1
    return {"block_trials": max(1, SAMPLED_BLOCK_TRIALS // step) * step}


def _keys(count: int) -> list[str]:
    if count > len(LETTERS):
        raise InputError(f"The table has {count} categories, over the limit of {len(LETTERS)}.")
    return ["KeyF", "KeyJ"] if count == 2 else (DIGITS if count <= len(DIGITS) else LETTERS)[:count]


def complete_source(table: TomlTable, original: str = "") -> str:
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


def _phase(header: str, phase: TomlTable) -> list[str]:
    return [f"[[{header}]]", *_lines(settings_of(phase_class(phase["kind"])), phase)]


def _lines(settings: Sequence[Setting], values: TomlTable) -> Iterator[str]:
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
