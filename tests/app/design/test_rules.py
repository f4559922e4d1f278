import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catlab.app.design import load_study
from catlab.app.design.rules import Rules, exclusion_reasons, longest_key_runs, warnings_after

CASES = json.loads(Path(__file__).with_name("warning_cases.json").read_text())
TRIALS = {
    ".": ("answered", 600),
    "e": ("answered", 300),
    "f": ("answered", 299),
    "t": ("timeout", None),
    "i": ("invalid_key", 600),
}


def conduct(trials):
    return [
        {"outcome": TRIALS[kind][0], "rt_ms": TRIALS[kind][1], "response": "AABB"[index % 4]}
        for index, kind in enumerate(trials)
    ]


def pressing(keys):
    return [{"outcome": "answered", "response": None if key == "-" else key} for key in keys]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_warnings(case):
    assert warnings_after(conduct(case["trials"]), Rules()) == case["warnings_after"]


def test_a_third_warning_excludes_and_a_second_does_not():
    assert exclusion_reasons(conduct("f" * 20), Rules()) == []
    assert exclusion_reasons(conduct("f" * 21), Rules()) == ["warnings"]


@pytest.mark.parametrize(
    ("study", "limit"), [("supervised", 12), ("semi-supervised", 18), ("unsupervised", 18)]
)
@pytest.mark.parametrize(("pattern", "reason"), [("AA", "same_key"), ("AB", "alternation")])
def test_runs_of_keys(study, limit, pattern, reason):
    rules, keys = load_study(study).rules, pattern * limit
    short = keys[: limit - 1]
    assert exclusion_reasons(pressing(f"{short}-{short}"), rules) == []
    assert exclusion_reasons(pressing(keys[:limit]), rules) == [reason]


@given(st.text("ABC-", max_size=30))
def test_longest_runs_agree_with_a_search_of_every_stretch(keys):
    stretches = [keys[start:end] for end in range(len(keys) + 1) for start in range(end)]
    patterns = (r"([ABC])\1*", r"[ABC]|([ABC])(?!\1)([ABC])(\1\2)*\1?")
    assert longest_key_runs(row["response"] for row in pressing(keys)) == tuple(
        max((len(each) for each in stretches if re.fullmatch(pattern, each)), default=0)
        for pattern in patterns
    )


@pytest.mark.parametrize(("gap_ms", "reasons"), [(60_000, []), (60_001, ["gap"])])
def test_gaps(gap_ms, reasons):
    assert exclusion_reasons([conduct(".")[0] | {"gap_ms": gap_ms}], Rules()) == reasons
    assert exclusion_reasons([], Rules(), other_trials=[{"gap_ms": gap_ms}]) == reasons


def test_a_reported_technical_problem_excludes():
    assert exclusion_reasons(conduct("."), Rules(), technical_problem=True) == ["technical_problem"]
