"""A day in a lab, run against a copy of the package: `python -m` this, with a folder and a study.

It prints the names of the report's tables.
"""

import sys
from pathlib import Path

from catlab.app.cli import COMMANDS
from catlab.app.jobs.summaries import build_due_summary
from catlab.app.store.lab import open_lab
from catlab.app.store.runs import overrule
from catlab.app.web.factory import create_app
from tests.support.dashboard import Admin, run_path
from tests.support.exports import run_command
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

folder, name = Path(sys.argv[1]), sys.argv[2]
for command in COMMANDS:
    run_command(command, "--help")

lab = open_lab(folder / "lab")
add_study(lab, study_source(name, phases=blocks(1, 1)))
app = create_app(lab)
someone = Participant(app.test_client(), name).begin()
someone.complete()
overrule(lab.db, someone.run, True, "looked fine", "test")

admin, study = Admin(app), f"/admin/studies/{name}"
pages = [study + page for page in ("", "/stimuli", "/settings", "/analysis")]
for page in ("/admin/", "/admin/new", run_path(someone), *pages):
    admin.page(page)
while build_due_summary(lab):
    pass
assert "worked out" not in admin.page(f"{study}/stimuli")
assert "Learning curves" in admin.page(f"{study}/analysis/report.html")

run_command("export", name, "--data", lab.folder, "--out", folder / "export")
run_command("analyze", folder / "export", "--no-models", "--out", folder / "report")
print(*(path.stem for path in folder.glob("report/tables/*.csv")))
