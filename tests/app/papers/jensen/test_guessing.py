import numpy as np
import pandas as pd
import pytest

from catlab.app.data.from_table import dataset_from_tables
from catlab.app.papers.jensen import guessing, matching
from tests.app.papers.checks import check_own_analyses
from tests.support.learners import tables_of


def known_and_guessed(categories, *people):
    rows = pd.DataFrame(
        {
            "participant": f"p{n}",
            "category": true,
            "feedback": true,
            "response": given.strip() or None,
        }
        for n, responses in enumerate(people)
        for true, given in zip(categories, responses, strict=True)
    ).assign(excluded=False)
    return tables_of(guessing.sections(dataset_from_tables({"categorize": rows})))[
        "known-and-guessed"
    ].iloc[0]


def test_both_analyses_reach_the_dashboard_the_report_and_the_export(lab, app, tmp_path):
    names, titles = ["guessing", "matching"], ["Known, or a lucky guess?", "The matching test"]
    phases = [{"kind": "categorize", "blocks": 1}, {"kind": "match"}]
    check_own_analyses(lab, app, tmp_path, "many-categories", names, titles, phases=phases)


def test_seventy_percent_correct_is_forty_percent_known():
    row = known_and_guessed("A" * 10 + "B" * 10, "AAAAAAABBB" + "BBBBBBBAAA")
    assert row[["accuracy", "known", "lucky", "wrong"]].tolist() == pytest.approx(
        [0.7, 0.4, 0.3, 0.3]
    )


def test_a_liking_for_the_commoner_category_is_not_knowledge():
    row = known_and_guessed("AAAAAAAABB", "AAAAAAAAAA")
    assert (row["accuracy"], row["known"]) == (0.8, 0)


def test_missing_answers_are_not_guesses():
    row = known_and_guessed("ABCABC", "ABC   ")
    assert row[["known", "lucky", "wrong", "unanswered"]].tolist() == [0.5, 0, 0, 0.5]


def test_guessers_above_and_below_chance_cancel():
    assert known_and_guessed("AABB", "AABA", "ABAA")["known"] == 0


def test_random_matchers_are_reported_at_chance():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"participant": f"p{n % 50}", "trial": n, "category": true, "correct": true == given}
        for n in range(3000)
        for true, given in enumerate(rng.permutation(3))
    ).assign(condition="c", block=1, test_size=3)
    overall = tables_of(matching.sections(dataset_from_tables({"match": rows})))["matching-overall"]
    [row] = overall.to_dict("records")
    assert row["chance"] == 1 / 6
    assert row["all_right"] == pytest.approx(1 / 6, abs=0.02)
    assert row["known"] < 0.02
    assert row["p"] > 0.05
