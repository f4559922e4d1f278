"""Study files for tests, as changes to the built-in ones."""

import tomllib

import tomlkit

from catlab.app.design import parse_study, read_source
from catlab.app.design.plans import build_design
from catlab.app.store.studies import save_version, set_status

READY_TO_OPEN = {"contact": "lab@example.org", "text": {"consent": "This is a test. Take part?"}}


def merged(table, changes):
    return table | {
        key: merged(table.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }


def study_source(base="semi-supervised", **changes):
    """Tables in `changes` are merged into the study's; lists, such as `phases`, replace its own."""
    return tomlkit.dumps(merged(merged(tomllib.loads(read_source(base)), READY_TO_OPEN), changes))


def blocks(with_feedback, without=0):
    return [
        {"kind": "categorize", "blocks": count, "feedback_share": share}
        for count, share in ((with_feedback, 1), (without, 0))
        if count
    ]


def add_study(lab, source=None, *, status="open", draw=False):
    """Stimuli are drawn only on request, since only a browser needs them."""
    source = source or study_source()
    if draw:
        study = lab.save_study(source, "test")
    else:
        design = build_design(parse_study(source))
        for plan in design.plans:  # empty files, since a study that lacks any enrols nobody
            for name in {*plan.files.values(), plan.mask} - {None}:
                (lab.asset_folder / name).touch()
        study = save_version(lab.db, source, design, "test")
    if status != "draft":
        set_status(lab.db, study.name, "open", "test")
        if status != "open":
            set_status(lab.db, study.name, status, "test")
    return study
