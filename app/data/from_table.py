"""A Dataset from bare tables, with the exclusion rules applied to them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from catlab.app.data.dataset import TRIAL_TASK, Dataset, plain_booleans
from catlab.app.data.schedule import commonest, is_ragged, withdrawals
from catlab.app.data.scores import PAPER_BLOCK_TRIALS, score
from catlab.app.data.tables.table import BOOLEANS, map_values
from catlab.app.design import Study
from catlab.app.design.exclusions import exclusion_reasons
from catlab.app.design.plans import build_design
from catlab.app.design.rules import Rules
from catlab.app.errors import InputError

MAX_CONDITIONS = 60
PAPER_RULES = Rules()
# Feedback regulates responding, so the paper is stricter where it never stops.
PAPER_RULES_SUPERVISED = Rules(key_run_trials=12)
RULE_COLUMNS = ("response", "outcome", "rt_ms", "gap_ms")

INFERRED = (
    "The table came without its study file, so the paper's exclusion rules were applied: more "
    f"than {PAPER_RULES.max_warnings} warnings; one key, or two in turn, for "
    f"{PAPER_RULES_SUPERVISED.key_run_trials} trials where feedback never stopped and otherwise "
    f"for {PAPER_RULES.key_run_trials}; or fewer trials than is usual in the condition. For other "
    "rules give --study, or add a column named excluded."
)
STATED = "Exclusions are those of the table's own excluded column; no rule was applied."
NO_ANSWERS = "A trial table holds no closing answers, so nobody is excluded for those."
RAGGED = "The runs here have no usual length, so nobody is excluded as incomplete."
EXCLUSION_NOTES = (INFERRED, RAGGED, STATED, NO_ANSWERS)
NO_BLOCKS = f"The table has no block column, so a block is taken as {PAPER_BLOCK_TRIALS} trials."


def dataset_from_tables(
    tasks: Mapping[str, pd.DataFrame],
    study: Study | None = None,
    name: str = "Trial table",
    notes: Sequence[str] = (),
) -> Dataset:
    """Each table has a person's rows together and in order."""
    tasks = {kind: plain_booleans(rows) for kind, rows in tasks.items()}
    participants = _participants(list(tasks.values()), study)
    reasons: Mapping[str, str] = {}
    if (trials := tasks.get(TRIAL_TASK)) is not None:
        if (stated := stated_exclusions(trials)) is not None:
            reasons, notes = _stated_reasons(trials, stated), [*notes, STATED]
        else:
            conditions = participants.set_index("participant")["condition"]
            lengths = _planned_lengths(study) if study else _usual_lengths(trials, conditions)
            reasons = _rule_reasons(
                trials, {str(who): lengths.get(name, 0) for who, name in conditions.items()}, study
            )
            inferred = [] if study else [INFERRED] if lengths else [INFERRED, RAGGED]
            notes = [*notes, *inferred, NO_ANSWERS]
        notes = [*notes, *([] if "block" in trials else [NO_BLOCKS])]
    participants["exclusion_reason"] = [reasons.get(who, "") for who in participants["participant"]]
    participants["excluded"] = participants["exclusion_reason"] != ""
    studies = {1: study} if study else {}
    return Dataset(study.name if study else name, participants, tasks, studies, notes=notes)


def stated_exclusions(rows: pd.DataFrame) -> pd.Series | None:
    """Who the table itself says is excluded. A column that varies within a person, or that holds
    more than true and false, is taken to be about something else."""
    if "excluded" not in rows:
        return None
    meanings = BOOLEANS | {"": False}
    stated = map_values(
        rows["excluded"].fillna(False), lambda cell: meanings.get(str(cell).lower())
    )
    by_person = stated.groupby(rows["participant"], sort=False)
    if stated.hasnans or (by_person.nunique() > 1).any():
        return None
    return by_person.first().astype(bool)


def _stated_reasons(rows: pd.DataFrame, stated: pd.Series) -> dict[str, str]:
    firsts = rows.drop_duplicates("participant").set_index("participant")
    given = firsts["exclusion_reason"].dropna().to_dict() if "exclusion_reason" in rows else {}
    return {who: given.get(who) or "experimenter" for who in stated.index[stated]}


def _participants(tables: list[pd.DataFrame], study: Study | None) -> pd.DataFrame:
    names = ["participant", "condition", "simulated"]
    rows = pd.concat([table.filter(names).drop_duplicates() for table in tables])
    rows = rows.reindex(columns=names)
    conditions = [each.name for each in study.all_conditions] if study else ["all"]
    rows["condition"] = rows["condition"].astype(object).fillna("").replace("", conditions[0])
    rows["simulated"] = rows["simulated"].astype("boolean").fillna(False).astype(bool)
    if study and len(conditions) == 1 and rows["condition"].nunique() == 1:
        rows["condition"] = conditions[0]  # a copy of a study, under another name
    by_person = rows.groupby("participant", sort=False)
    # A condition that changes within a run names its phases or its items, not a group of people.
    if (by_person["condition"].nunique() > 1).any():
        raise InputError(
            "A participant has trials in more than one condition. Give each run its own "
            'participant id, or use --condition "" to analyse all trials together.'
        )
    if study and (unknown := set(rows["condition"]) - set(conditions)):
        raise InputError(f"The study {study.name} has no condition named {min(unknown)!r}.")
    if rows["condition"].nunique() > MAX_CONDITIONS:
        raise InputError(f"The table has more than the limit of {MAX_CONDITIONS} conditions.")
    people = by_person.agg(condition=("condition", "first"), simulated=("simulated", "any"))
    return people.reset_index().assign(**({"version": 1} if study else {}))


def _rule_reasons(
    trials: pd.DataFrame, needed: Mapping[str, int], study: Study | None
) -> dict[str, str]:
    names = [name for name in RULE_COLUMNS if name in trials]
    values = np.where(trials[names].isna(), np.array(None), trials[names].to_numpy(object))
    untaught = trials["response"].notna() & trials["feedback"].isna()
    if "interrupted" in trials:
        untaught &= ~trials["interrupted"].fillna(False).astype(bool)
    reasons, lacks_feedback = {}, untaught.to_numpy()
    for who, places in trials.groupby("participant", sort=False).indices.items():
        inferred = PAPER_RULES if lacks_feedback[places].any() else PAPER_RULES_SUPERVISED
        rows = [dict(zip(names, row, strict=True)) for row in values[places].tolist()]
        short = ["incomplete"] if len(rows) < needed[str(who)] else []
        broken = exclusion_reasons(rows, study.rules if study else inferred)
        reasons[str(who)] = ";".join([*short, *broken])
    return reasons


def _planned_lengths(study: Study) -> dict[str, int]:
    lengths: dict[str, list[int]] = {}
    for cell in build_design(study).cells:
        lengths.setdefault(cell.condition, []).append(len(cell.trials_of(TRIAL_TASK)))
    return {condition: min(counts) for condition, counts in lengths.items()}


def _usual_lengths(trials: pd.DataFrame, conditions: pd.Series) -> dict[str, int]:
    """Feedback that returns at the end is not counted: the paper added it for some people only."""
    # Counted as if every trial had a category, since here only their number matters.
    scores = score(trials.assign(category=trials["category"].astype(object).fillna("")))
    so_far = np.cumsum(scores.shown.sum(axis=2), axis=1)
    ends = [stretch.stop - 1 if len(stretch) > 1 else -1 for stretch in withdrawals(scores)]
    lengths = pd.Series(so_far[np.arange(len(ends)), ends], scores.people)
    usual = {str(name): commonest(own) for name, own in lengths.groupby(conditions)}
    return {} if is_ragged((lengths == conditions[lengths.index].map(usual)).to_numpy()) else usual
