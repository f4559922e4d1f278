import pandas as pd
from click.testing import CliRunner

from catlab.app.cli import main


def test_lists_writes_a_trial_table_without_responses(tmp_path):
    out = tmp_path / "lists.csv"
    assert CliRunner().invoke(main, ["lists", "semi-supervised", "--out", out]).exit_code == 0
    table = pd.read_csv(out)
    assert table.groupby("list").size().to_dict() == {1: 160, 2: 160, 3: 160, 4: 160}
    assert set(table.groupby(["list", "block"]).indicative.sum()) == {6}
    assert table.feedback.notna().equals(table.block <= 3)
    assert "response" not in table


def test_an_unknown_study_is_an_error_without_a_traceback(tmp_path):
    result = CliRunner().invoke(main, ["lists", "nonesuch", "--out", tmp_path / "lists.csv"])
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: nonesuch is neither a file nor a built-in study")
