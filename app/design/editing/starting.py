"""The settings that a new study starts from: another study's, or those that suit its images."""

from collections import Counter
from copy import deepcopy
from math import gcd

from pydantic import TypeAdapter, ValidationError

from catlab.app.design.files import StudyError, Table, parse_table, validate_study
from catlab.app.design.recruitment import SECRET_SETTINGS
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


def check_name(name: str) -> None:
    try:
        TypeAdapter(Slug).validate_python(name)
    except ValidationError as error:
        raise StudyError([("name", NAME_RULE)]) from error


def copy_settings(source: str, name: str) -> Table:
    """Copies a study's settings, less its codes and finish link, which earn pay for it."""
    table = parse_table(source)
    validate_study(table)
    recruitment = table.get("recruitment", {})
    recruitment |= dict.fromkeys(recruitment.keys() & SECRET_SETTINGS, "")
    return table | {"name": name}


def image_study(name: str, stimuli: Table) -> Table:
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


def with_images(table: Table, stimuli: Table) -> Table:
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


def _category_sizes(stimuli: Table) -> Counter[str]:
    return Counter(image["category"] for image in stimuli["images"])


def _are_even(sizes: Counter[str]) -> bool:
    return len(set(sizes.values())) == 1


def _block_length(sizes: Counter[str]) -> Table:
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
