"""A study's design and procedure, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from catlab.app.analysis.cohorts import Cohort
from catlab.app.analysis.wording import block_span, count, listed
from catlab.app.phases import Phase
from catlab.app.phases.categorize import Categorize
from catlab.app.studies import Study
from catlab.app.studies.design import Cell, build_design, key_name

PLATFORMS = {
    "link": "a plain link",
    "prolific": "Prolific",
    "sona": "SONA",
    "connect": "CloudResearch Connect",
    "mturk": "Amazon Mechanical Turk",
}

ANY_PHASE = "{count} trials of the task '{kind}'"
UNTIMED_PHASES = {
    "sort": "a free sort of {shown} items into any number of groups",
    "rate": "{count} similarity ratings from 1 (most alike) to 9, of every pair in both orders "
    "(each item for {item_ms} ms, with a fixation point of {fixation_ms} ms between)",
    "match": "{count} tests without feedback, each matching {shown} items to {shown} categories",
    "reveal": "{count} trials in {rounds} rounds, on each of which they labelled every figure not "
    "yet revealed, and one was then revealed",
}


def describe_study(study: Study) -> str:
    cells, device = build_design(study).cells, study.device
    sentences = [
        f"The study ran in participants' browsers, with recruitment through "
        f"{PLATFORMS[study.recruitment.platform]}. Screens had to be at least "
        f"{device.min_width_px} by {device.min_height_px} CSS pixels"
        f"{'' if device.allow_phones else ', and phones and tablets were turned away'}."
    ]
    sentences += _conditions(study, cells)
    if timed := [cell for cell in cells if "categorize" in cell.kinds]:
        sentences += _trial(study, timed)
    return " ".join(sentences)


def _conditions(study: Study, cells: Sequence[Cell]) -> Iterator[str]:
    """Conditions that would read alike are described together, and then by what differs."""
    own = {
        c.name: [cell for cell in cells if cell.condition == c.name] for c in study.all_conditions
    }
    alike: dict[str, list[str]] = {}
    for name, its_cells in own.items():
        alike.setdefault(f"{_stimuli(its_cells)} {_phases(its_cells[0])}", []).append(name)
    if len(own) > 1:
        yield f"There were {len(own)} conditions, between participants."
    for text, names in alike.items():
        where = f"In the condition{'s' if len(names) > 1 else ''} {listed(names)}, the"
        yield f"{where if len(own) > 1 else 'The'} {text}"
        settings = [own[name][0].family.model_dump() for name in names]
        for setting in settings[0]:
            values = [each[setting] for each in settings]
            if len(set(map(str, values))) > 1:
                plain = all(isinstance(value, str | float | int) for value in values)
                yield (
                    f"Their stimuli differed in the setting '{setting}'"
                    f"{f', which was {listed(map(str, values))} respectively' if plain else ''}."
                )


def _stimuli(cells: list[Cell]) -> str:
    family, lists = cells[0].family, len({cell.list for cell in cells})
    size = f", shown at {family.width_px} by {family.height_px} CSS pixels"
    return (
        f"stimuli were of the family '{family.family}', in "
        f"{count(len(family.categories), 'category', 'categories')}"
        f"{size if family.suffix == '.webp' else ''}. Participants were assigned to "
        f"{f'one of {lists} trial lists, in balance' if lists > 1 else 'one trial list'}."
    )


def _phases(cell: Cell) -> str:
    parts = [_phase(phase, index, cell) for index, phase in enumerate(cell.phases)]
    return f"They did {'; then '.join(parts)}."


def _phase(phase: Phase, index: int, cell: Cell) -> str:
    trials = [trial for trial in cell.trials if trial.phase == index]
    if not isinstance(phase, Categorize):
        facts = {"count": len(trials), "shown": len(trials[0].items), "kind": phase.kind}
        return UNTIMED_PHASES.get(phase.kind, ANY_PHASE).format_map(phase.model_dump() | facts)
    text = f"{count(phase.blocks, 'block')} of {len(trials) / phase.blocks:g} trials"
    if indicative := sum(bool(trial.items[0].indicative) for trial in trials):
        text += f" ({indicative / phase.blocks:g} of them indicative)"
    return f"{text} {_feedback(phase)}"


def _feedback(phase: Categorize) -> str:
    if not phase.feedback_share:
        return "without feedback"
    text = "with feedback"
    if phase.feedback_share < 1:
        text += f" on {phase.feedback_share:.0%} of trials"
    if phase.feedback_validity < 1:
        text += f" that named the true category with probability {phase.feedback_validity:g}"
    if rule := phase.adaptive:
        text += (
            f", which was withdrawn after {rule.min_blocks} to {rule.max_blocks} blocks, once a "
            f"model's forecast that the person would end aligned passed {rule.threshold:g}"
        )
    return text


def _trial(study: Study, cells: list[Cell]) -> Iterator[str]:
    timing, keys = study.timing, study.keys
    masked = ", followed by a mask," if all(cell.mask for cell in cells) else ""
    names = listed(map(key_name, keys.codes))
    yield (
        f"Each stimulus was presented for {timing.stimulus_ms} ms{masked} and was to be answered "
        f"within {timing.deadline_ms} ms of its onset, with the keys {names}"
        f"{', whose mapping to categories was counterbalanced' if keys.counterbalance else ''}."
    )
    taught = {
        trial.feedback is not None for cell in cells for trial in cell.trials_of("categorize")
    }
    if True in taught:
        yield f"Feedback lasted {timing.feedback_ms} ms, and a blank {timing.blank_ms} ms more."
    if False in taught:
        yield f"Without feedback, the blank lasted {timing.blank_without_feedback_ms} ms."


def describe_rules(study: Study) -> str:
    rules = study.rules
    causes = [
        "incomplete data",
        f"an interruption of more than {rules.max_gap_s:g} s",
        "a technical problem reported at the end",
    ]
    warning = ""
    if any(isinstance(p, Categorize) for each in study.all_conditions for p in each.phases):
        warning = (
            f"A warning followed more than {rules.max_lapses} lapses (responses under "
            f"{rules.fast_ms:g} ms, timeouts or invalid keys) in {rules.window_trials} trials. "
        )
        causes[:0] = [
            f"more than {count(rules.max_warnings, 'warning')}",
            f"{rules.key_run_trials} trials of one key or of strict alternation",
        ]
    return f"{warning}The grounds for exclusion were {listed(causes)}."


def describe_cohort(cohort: Cohort) -> str:
    """What the trials themselves show, for a table without its study file."""
    scores, schedule = cohort.scores, cohort.schedule
    per_block = scores.shown.sum(axis=2)
    feedback = {
        "unsupervised": "There was no feedback",
        "supervised": "Feedback was not withdrawn",
        "semi-supervised": "Feedback was withdrawn at different times for different people",
    }[schedule.regime]
    if (last := schedule.common_last_taught) is not None:
        feedback = f"Feedback was withdrawn after {block_span([scores.blocks[last]])}"
    return (
        f"{f'In {cohort.label}, there' if cohort.label else 'There'} were {scores.categories} "
        f"categories, and up to {count(len(scores.blocks), 'block')} of typically "
        f"{np.median(per_block[per_block > 0]):g} trials. {feedback}."
    )
