import pandas as pd
import pytest
from click.testing import CliRunner

import catlab
from catlab.app.cli import main
from catlab.app.data.tables.trials import read_trials
from catlab.app.design import load_study
from catlab.app.fitting.schedules import schedules_of
from catlab.models.forecast import forecast


def test_a_mix_is_dealt_exactly_and_labelled_simulated(tmp_path):
    command = "simulate semi-supervised --model delta=3,guess=5 --preset fast --participants 8"
    files = ["--out", str(tmp_path / "t.csv"), "--truth", str(tmp_path / "truth.csv")]
    assert CliRunner().invoke(main, [*command.split(), *files]).exit_code == 0
    table, truth = read_trials(tmp_path / "t.csv"), pd.read_csv(tmp_path / "truth.csv")
    rows = table.rows
    assert table.notes == []
    assert truth.groupby("model")["participant"].nunique().to_dict() == {"delta": 3, "guess": 5}
    assert rows["simulated"].all()
    assert rows["list"].value_counts().tolist() == [320] * 4
    assert (rows["feedback"].notna() == (rows["block"] <= 3)).all()
    assert rows["rt_ms"].between(300, 1500).all()
    assert rows.groupby("participant")["rt_ms"].std().min() > 50


def test_the_seed_fixes_the_table():
    first, again, other = (catlab.simulate("supervised", "delta", 2, seed=s) for s in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first["response"].equals(other["response"])


def test_the_closed_loop_withdraws_at_the_first_good_forecast():
    schedule = schedules_of(load_study("adaptive"))[0]
    rule = schedule.loops[0].settings
    rows = catlab.simulate("adaptive", "delta", 1, preset="fast", seed=7)
    taught = rows["feedback"].count()
    assert rows["feedback"][:taught].notna().all()
    assert rule.min_blocks <= taught / 16 < rule.max_blocks
    trials = schedule.plan.with_responses(rows["response"].tolist(), rows["category"].tolist())
    ends = range(16 * rule.min_blocks, taught + 1, 16)
    *earlier, last = [forecast(trials.until(end)).ends_aligned for end in ends]
    assert max(earlier, default=0) <= rule.threshold < last
    assert catlab.simulate("adaptive", "guess", 1)["feedback"].count() == 16 * rule.max_blocks


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("delta=x", {}, "not a number"),
        ("delta=-1,guess=2", {}, "shares"),
        ("delta", {"preset": "quick"}, "no preset 'quick'"),
        ("delta", {"participants": 10**9}, "can be simulated"),
    ],
)
def test_mistakes_are_explained(model, options, message):
    with pytest.raises(catlab.InputError, match=message):
        catlab.simulate("supervised", model, **{"participants": 1, **options})
