"""Exclusions, where there is only a trial table to go by."""

import pandas as pd
import pytest

from catlab.app.data.from_table import dataset_from_tables
from catlab.app.data.tables.trials import read_trials
from catlab.app.design import parse_study
from catlab.app.errors import InputError
from catlab.app.papers.analyses import analyse
from tests.support.learners import dataset_of, person, prose_of
from tests.support.studies import study_source

SCORES = [(9, 5)] * 10


def reasons(*people, study=None, exclude=()):
    rows = read_trials(pd.concat(people, ignore_index=True)).rows
    dataset = dataset_from_tables({"categorize": rows}, study, exclude=exclude)
    return dataset.participants["exclusion_reason"].tolist()


def pressing(keys, taught):
    rows = person("p", SCORES, taught)
    rows.loc[40 : 41 + len(keys), "response"] = [None, *keys, None]
    return rows


def test_nobody_is_excluded_unless_a_rule_is_named():
    careless = pressing("A" * 30, ()).assign(rt_ms=100)
    assert reasons(careless, person("short", SCORES)[:-9]) == ["", ""]
    assert reasons(careless, exclude=["warnings", "gap"]) == ["warnings"]


@pytest.mark.parametrize(("number", "limit"), [("=12", 12), ("", 18)])
@pytest.mark.parametrize(("keys", "reason"), [("AA", "same_key"), ("AB", "alternation")])
def test_a_rule_takes_its_limit(number, limit, keys, reason):
    assert reasons(pressing((keys * 9)[: limit - 1], ()), exclude=[reason + number]) == [""]
    assert reasons(pressing((keys * 9)[:limit], ()), exclude=[reason + number]) == [reason]


@pytest.mark.parametrize(("keys", "reason"), [("AA", "same_key"), ("AB", "alternation")])
def test_a_run_of_keys_does_not_count_if_the_right_answers_explain_it(keys, reason):
    for length, expected in ((14, ""), (30, reason)):
        rows = pressing((keys * 15)[:length], ())
        rows.loc[41:52, "category"] = list(keys * 6)
        assert reasons(rows, exclude=[f"{reason}=12"]) == [expected]


@pytest.mark.parametrize("rule", ["tired", "same_key=2", "gap=long", "incomplete=1.5"])
def test_a_rule_that_makes_no_sense_is_refused(rule):
    with pytest.raises(InputError, match=rule):
        reasons(person("p", SCORES), exclude=[rule])


def test_a_study_file_sets_the_rules_and_the_length():
    study = parse_study(study_source(rules={"key_run_trials": 8}))
    assert reasons(pressing("A" * 8, range(1, 4)), study=study) == ["same_key"]
    assert reasons(person("p", SCORES)[:-1], study=study) == ["incomplete"]


@pytest.mark.parametrize(("fast_trials", "reason"), [(20, ""), (21, "warnings")])
def test_a_third_warning_excludes(fast_trials, reason):
    rows = person("p", SCORES)
    rows.loc[: fast_trials - 1, "rt_ms"] = 299
    assert reasons(rows, exclude=["warnings"]) == [reason]


def test_a_run_shorter_than_the_others_is_incomplete():
    whole = person("a", SCORES)
    both = whole, whole[:-1].assign(participant="b")
    assert reasons(*both, exclude=["incomplete"]) == ["", "incomplete"]
    assert reasons(*both, exclude=["incomplete=159"]) == ["", ""]


def test_people_who_learn_to_a_criterion_are_not_incomplete():
    people = [person(f"p{length}", SCORES[:length], range(1, 11)) for length in range(1, 11)]
    assert reasons(*people) == [""] * 10
    assert "people still playing" in prose_of(analyse(dataset_of(*people), ["curves"]))


def test_a_table_may_state_its_own_exclusions():
    kept = pressing("A" * 30, ()).assign(excluded=False)
    assert reasons(kept, person("q", SCORES, excluded=True)) == ["", "experimenter"]


def test_a_column_that_excludes_single_trials_is_not_about_people():
    rows = person("p", SCORES)
    assert reasons(rows.assign(excluded=rows["trial"] == 1)) == [""]


def test_conditions_that_cannot_be_told_apart_are_refused():
    rows = person("p", SCORES)
    with pytest.raises(InputError, match="more than one condition"):
        dataset_of(rows.assign(condition=rows["block"]))
    two = [person(name, SCORES, condition=name) for name in "xy"]
    with pytest.raises(InputError, match="no condition named 'x'"):
        dataset_of(*two, study=parse_study(study_source()))


def test_with_nobody_usable_the_report_says_so():
    sections = analyse(dataset_of(person("p", SCORES, excluded=True)))
    assert [section.name for section in sections] == ["sample", "methods"]
    assert "Nobody is usable yet" in prose_of(sections)


def test_without_blocks_sixteen_trials_make_one():
    dataset = dataset_of(person("p", SCORES).drop(columns=["block", "trial", "rt_ms"]))
    text = prose_of(analyse(dataset, ["sample", "groups"]))
    assert "a block is taken as 16 trials" in text
    assert "From block 3 to block 9" in text
