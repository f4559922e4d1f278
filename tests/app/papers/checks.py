"""What the tests of several papers share."""

from unittest.mock import patch

import numpy as np
import pandas as pd

from catlab.app.data.export import Contents, export_folder
from catlab.app.data.from_files import load_dataset
from catlab.app.data.from_store import dataset_from_store
from catlab.app.fitting.simulated_runs import simulate_run
from catlab.app.jobs.summaries import build_due_summary
from catlab.app.papers.analyses import analyse
from tests.support.dashboard import Admin
from tests.support.exports import check_psych_ds, run_command
from tests.support.learners import tables_of
from tests.support.participant import Participant
from tests.support.studies import add_study, study_source

LENIENT = {"fast_ms": 0, "key_run_trials": 100}


def take_part(client, study, people, **answers):
    rng = np.random.default_rng(people)
    for _ in range(people):
        person = Participant(client, study).begin(simulated=True)
        records = simulate_run(person.cell, rng)
        person.complete([record | {"started_at_ms": 1.7e12} for record in records], **answers)


def report_and_export(app, lab, study, folder):
    admin, path = Admin(app), f"/admin/studies/{study}/analysis"
    admin.page(path)
    while build_due_summary(lab):
        pass
    run_command("export", study, "--data", lab.folder, "--out", folder)
    check_psych_ds(folder)
    return admin.page(path), admin.page(f"{path}/report.html")


def check_own_analyses(lab, app, tmp_path, study, names, titles, **changes):
    """They are in the dashboard and the report, and an export gives the same tables."""
    stored = add_study(lab, study_source(study, rules=LENIENT, **changes))
    take_part(app.test_client(), study, 4)
    take_part(app.test_client(), study, 1, technical_problem=True)

    admin, path = Admin(app), f"/admin/studies/{study}/analysis"
    admin.page(path)
    # The analyses that all studies share have their own tests, and would take most of the time.
    with patch("catlab.app.report.registry.in_order", lambda own: {n: own[n] for n in names}):
        assert build_due_summary(lab)
    for html in (admin.page(path), admin.page(f"{path}/report.html")):
        assert all(title in html for title in titles)

    export_folder(lab.db, stored, Contents(), tmp_path / "export")
    live = tables_of(analyse(dataset_from_store(lab.db, stored), names))
    exported = tables_of(analyse(load_dataset(tmp_path / "export"), names))
    assert len(live[f"{names[-1]}-people"]) == 4
    assert live.keys() == exported.keys()
    for name, frame in live.items():
        pd.testing.assert_frame_equal(frame, exported[name])
