import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from catlab.app.cli import main
from catlab.app.data.export import Contents, export_folder
from catlab.app.data.from_files import load_dataset
from catlab.app.data.from_store import dataset_from_store
from catlab.app.data.from_table import dataset_from_tables
from catlab.app.design import load_study
from catlab.app.design.plans import build_design
from catlab.app.fitting.simulated_runs import simulate_run
from catlab.app.jobs.summaries import build_due_summary
from catlab.app.papers.analyses import analyse, analyse_stimuli
from catlab.app.papers.pothos import reproduction as pothos
from catlab.app.papers.pothos import sorting
from tests.support.dashboard import Admin
from tests.support.participant import Participant
from tests.support.studies import add_study, study_source

LENIENT = {"fast_ms": 0, "key_run_trials": 100}
SHORT_TRAINING = [{"kind": "categorize", "blocks": 1}, {"kind": "match"}]


def take_part(client, study, people, **answers):
    rng = np.random.default_rng(people)
    for _ in range(people):
        person = Participant(client, study).begin(simulated=True)
        records = simulate_run(person.cell, rng)
        person.complete([record | {"started_at_ms": 1.7e12} for record in records], **answers)


def tables(sections):
    return {table.name: table.frame for section in sections for table in section.tables}


def sort_rows(*sorts, block=1, items="abcdef", first_person=0):
    return pd.DataFrame(
        {"participant": f"p{n}", "condition": "c", "block": block, "stimulus": item, "group": group}
        for n, sort in enumerate(sorts, first_person)
        for item, group in zip(items, sort, strict=True)
    )


@pytest.mark.parametrize(
    ("study", "changes", "names", "titles"),
    [
        ("free-sort", {}, ["sorting"], ["Free sorting", "Similarity ratings"]),
        (
            "many-categories",
            {"phases": SHORT_TRAINING},
            ["guessing", "matching"],
            ["Known, or a lucky guess?", "The matching test"],
        ),
    ],
)
def test_a_study_has_its_own_analysis_in_dashboard_report_and_export(
    lab, app, client, tmp_path, monkeypatch, study, changes, names, titles
):
    stored = add_study(lab, study_source(study, rules=LENIENT, **changes))
    take_part(client, study, 4)
    take_part(client, study, 1, technical_problem=True)
    # The analyses that all studies share have their own tests, and would take most of the time.
    monkeypatch.setattr(
        "catlab.app.report.registry.in_order", lambda own: {name: own[name] for name in names}
    )

    admin, path = Admin(app), f"/admin/studies/{study}/analysis"
    admin.page(path)
    assert build_due_summary(lab)
    for html in (admin.page(path), admin.page(f"{path}/report.html")):
        assert all(title in html for title in titles)

    export_folder(lab.db, stored, Contents(), tmp_path / "export")
    live = tables(analyse(dataset_from_store(lab.db, stored)))
    exported = tables(analyse(load_dataset(tmp_path / "export")))
    assert len(live[f"{names[-1]}-people"]) == 4
    assert live.keys() == exported.keys()
    for name, frame in live.items():
        pd.testing.assert_frame_equal(frame, exported[name])


def test_the_exported_tables_can_be_given_to_the_simplicity_command(lab, client, tmp_path):
    stored = add_study(lab, study_source("free-sort"))
    take_part(client, "free-sort", 2)
    take_part(client, "free-sort", 1, technical_problem=True)
    export_folder(lab.db, stored, Contents(), tmp_path / "export")
    for task, read in (("sort", "2 sorts"), ("rate", "220 ratings")):
        [path] = tmp_path.glob(f"export/data/*task-{task}_data.csv")
        result = CliRunner().invoke(main, ["simplicity", str(path)])
        assert f"Read 11 items from {read}" in result.stderr
        assert sum(map(len, json.loads(result.stdout)["groups"])) == 11


def test_sorts_are_compared_whatever_their_groups_are_called():
    rows = sort_rows("111222", "222111", "555333", "112233")
    found = tables(sorting.sections(dataset_from_tables({"sort": rows})))
    assert found["sorting-sorts"][["groups", "people"]].to_numpy().tolist() == [
        ["(1–3) (4–6)", 3],
        ["(1–2) (3–4) (5–6)", 1],
    ]
    assert found["sorting-people"]["rand_with_prediction"].tolist() == [1, 1, 1, 10 / 15]


def test_sorts_before_and_after_and_of_other_items_are_not_pooled():
    before, after = sort_rows("111222", "111222"), sort_rows("121212", "121212", block=9)
    other = sort_rows("111222", items="uvwxyz", first_person=2)
    first, second = sorting.sections(
        dataset_from_tables({"sort": pd.concat([before, after, other])})
    )
    assert (first.title, second.title) == ("Free sorting: c, time 1", "Free sorting: c, time 2")
    assert first.prose[-1] == "Left out: 1 person who had other items."
    assert tables([second])["sorting-sorts-2"]["groups"].tolist() == ["(1, 3, 5) (2, 4, 6)"]


def test_one_person_who_finds_everything_alike_is_no_error():
    ratings = pd.DataFrame({"first": list("aab"), "second": list("bcc"), "rating": 1})
    ratings = ratings.assign(participant="p0", condition="c", block=2)
    dataset = dataset_from_tables({"sort": sort_rows("111", items="abc"), "rate": ratings})
    for section in sorting.sections(dataset):
        assert "grouping" in section.prose[1]
        assert all(figure.render() for figure in section.figures)


@pytest.mark.parametrize(
    ("study", "verdict"), [("free-sort", "find these categories"), ("supervised", "cuts across")]
)
def test_the_predicted_grouping_is_set_against_the_categories(study, verdict):
    assert verdict in analyse_stimuli(build_design(load_study(study)))[0].prose[1]


def test_the_reproduction_finds_the_papers_grouping():
    squares, *simulated = sections = pothos.reproduce(None, seed=0)
    found = tables(sections)
    for name in ("code-lengths", "sorting-groupings", "sorting-sorts"):
        assert found[name]["groups"].iloc[0] == "(1–4) (5–8) (9–11)"
    assert all(figure.simulated for section in simulated for figure in section.figures)
    assert squares.figures[0].render()
