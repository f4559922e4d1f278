"""The transfer study, from the participant API to the dashboard, the report and the export."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from catlab.app.data.from_files import load_dataset
from catlab.app.design import load_study
from catlab.app.errors import InputError
from catlab.app.fitting.schedules import schedules_of
from catlab.app.papers.analyses import analyse
from catlab.app.papers.canini import reproduction as canini
from catlab.app.papers.canini.items import read_world
from catlab.models.hdp.sharing import fit_group
from tests.app.papers.checks import report_and_export
from tests.support.exports import read_exported, run_command, take_part
from tests.support.participant import Participant
from tests.support.sequences import person
from tests.support.studies import add_study, study_source

ONE_LIST = study_source("transfer", stimuli={"sampled_lists": 1})


def test_a_reveal_record_must_label_exactly_the_figures_that_are_left(lab, client):
    add_study(lab, ONE_LIST)
    someone = Participant(client, "transfer").begin()
    record = {"trial": 15, "outcome": "answered", "started_at_ms": 1.7e12, "rt_ms": 900}
    for wrong in ([0], [0, 1, 0], [0, 2], [0, -1], []):
        assert someone.post("trials", trials=[record | {"labels": wrong}]).status_code == 422
    someone.send(record | {"labels": [0, 1]})


def test_transfer_reaches_the_dashboard_the_report_and_the_export(app, lab, client, tmp_path):
    add_study(lab, ONE_LIST)
    people = [take_part(client, "transfer", seed) for seed in range(10)]
    export = tmp_path / "export"
    pages = report_and_export(app, lab, "transfer", export)

    rows = read_exported(export, "reveal")
    assert len(rows) == 10 * 3 * sum(range(17))
    own = rows[(rows["participant"] == people[0].run.participant) & rows["revealed"]]
    assert list(own["feedback"]) == [trial.feedback for trial in people[0].cell.trials]
    assert rows["feedback"].notna().equals(rows["revealed"])

    last = rows[rows["round"] == 3].groupby(["condition", "participant", "trial"])["correct"].mean()
    scores = last.groupby(["condition", "participant"]).mean()
    test = ttest_ind(scores["consistent"], scores["inconsistent"], equal_var=False)
    people_section, models_section = analyse(load_dataset(export), ["transfer", "sharing"])
    found = people_section.tables[1].frame.iloc[-1]
    assert (found["p"], found["low"]) == pytest.approx(
        (test.pvalue, test.confidence_interval().low)
    )
    for page in pages:
        assert f"t({test.df:.1f}) = {test.statistic:.2f}" in page
        assert models_section.prose[-1] in page

    run_command("fit", export, "--jobs", 1, "--out", tmp_path / "fits")
    evidence = pd.read_csv(tmp_path / "fits/fits.csv").groupby("model")["log_evidence"].sum()
    assert min(evidence["hdp"], evidence["hdp-unshared"]) > evidence["guess"] + 30


@pytest.mark.parametrize("truth", ["hdp", "hdp-unshared"])
def test_a_groups_sharing_is_recovered(truth):
    plans = [schedule.plan for schedule in schedules_of(load_study("transfer"))[::10]]
    people = [person(truth, plans[seed % 2], seed, "fast", alpha=1) for seed in range(30)]
    held_out = {
        model: fit_group(model, plans[0].coding, people).held_out.sum()
        for model in ("hdp", "hdp-unshared")
    }
    assert held_out.pop(truth) > held_out.popitem()[1] + 10


def test_categories_come_from_their_columns_or_else_from_features(tmp_path):
    number = np.arange(12)
    features = {"Flies": number < 4, "Swims": (number % 2).astype(int), "Weight": number / 2}
    table = pd.DataFrame({"Animal": [f"a{n}" for n in number], **features, "Rare": number == 3})
    table.to_csv(path := tmp_path / "animals.csv", index=False)
    world = read_world(path)
    assert dict(zip(world.coding.categories, world.member.sum(0), strict=True)) == {
        "swims": 6,
        "flies": 4,
    }
    assert [feature.column for feature in world.coding.features] == ["rare", "weight"]

    table.assign(category_pet=number > 6, category_wild=number < 9).to_csv(path, index=False)
    assert read_world(path).member.sum(axis=0).tolist() == [5, 9]
    table.assign(category_pet=number > 9, category_wild=number < 9).to_csv(path, index=False)
    with pytest.raises(InputError, match=r"animals\.csv: category_pet needs 4 or more members"):
        read_world(path)


def test_the_reproduction_writes_its_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(canini, "LISTS", 2)
    kind = np.arange(16) % 4
    pd.DataFrame({f"feature_{n}": (kind == n % 4) for n in range(8)}).to_csv(tmp_path / "items.csv")
    run_command("reproduce", "canini", "--input", tmp_path / "items.csv", "--out", tmp_path / "c")
    drawn = {path.stem for path in tmp_path.glob("*/figures/*.svg")}
    assert drawn == {"xor", "overlap"}
    assert "items.csv gives 16 items" in (tmp_path / "c/report.html").read_text()
