import numpy as np
import pandas as pd
import pytest

from catlab.app.data.from_files import load_dataset
from catlab.app.data.from_table import dataset_from_tables
from catlab.app.papers.analyses import analyse
from catlab.app.papers.roark import reproduction as roark
from tests.app.papers.checks import report_and_export
from tests.support.exports import run_command, take_part
from tests.support.studies import add_study, blocks, study_source


def test_rb_ii_reaches_the_dashboard_the_report_and_the_export(app, lab, client, tmp_path):
    models = {"compare": ["autoencoder-frozen", "guess"]}
    add_study(lab, study_source("rb-ii", phases=blocks(1), models=models))
    people = [take_part(client, "rb-ii", seed) for seed in range(4)]
    pages = report_and_export(app, lab, "rb-ii", tmp_path / "export")

    [section] = analyse(load_dataset(tmp_path / "export"), ["pretraining"])
    assert "X is frequency_cycles and Y is orientation_deg" in section.prose[0]
    assert all(section.prose[1] in page for page in pages)
    posterior = section.tables[-1].frame.set_index("condition").drop(columns="participant")
    assert sorted(posterior.index) == sorted(p.cell.condition for p in people if p.run.usable)
    assert posterior.sum(axis=1).to_numpy() == pytest.approx(1)


def test_a_bare_table_on_two_scales_is_diagnosed_without_its_true_categories():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 80))
    labels = np.where(x > 0, "A", "B")
    columns = {"participant": "p", "trial": range(1, 81), "outcome": "answered", "category": None}
    rows = pd.DataFrame(columns | {"feature_x": x, "feature_y": y, "feedback": labels})
    dataset = dataset_from_tables({"categorize": rows.assign(response=labels, excluded=False)})
    assert analyse(dataset, ["transfer"]) == []
    [section] = analyse(dataset, ["pretraining"])
    assert section.tables[-1].frame.loc[0, "y"] < 0.001
    assert section.name not in (each.name for each in analyse(dataset, fitting=False))


def test_the_reproduction_writes_its_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(roark, "SEEDS", 2)
    run_command("reproduce", "roark", "--out", tmp_path)
    assert {path.stem for path in tmp_path.glob("figures/*.svg")} == {"distributions", "accuracy"}
    assert pd.read_csv(tmp_path / "tables/accuracy.csv").shape == (5, 5)
