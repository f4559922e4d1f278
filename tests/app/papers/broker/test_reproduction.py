import pandas as pd

from catlab.app.papers.broker import reproduction as broker
from tests.support.exports import run_command


def test_figure_3_is_reproduced_by_both_models(tmp_path):
    run_command("reproduce", "broker", "--out", tmp_path)
    for model in broker.MODELS:
        assert pd.read_csv(tmp_path / f"tables/predictions-{model}.csv")["holds"].all()
        assert "simulated" in (tmp_path / f"figures/figure-3-{model}.svg").read_text()
    refusal = run_command("reproduce", "broker", "--input", tmp_path, "--out", tmp_path, fails=True)
    assert "takes no --input" in refusal
