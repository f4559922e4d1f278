import json
from itertools import permutations

import pytest
from click.testing import CliRunner

from catlab.app.cli import main

PLACES = {"a": 0, "b": 1, "c": 2.5, "x": 20, "y": 21, "z": 23}
GROUPS = [["a", "b", "c"], ["x", "y", "z"]]


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def matrix(value):
    rows = [[name, *(value(PLACES[name], other) for other in PLACES.values())] for name in PLACES]
    return lines("," + ",".join(PLACES), rows)


FEATURES = lines("item,feature_size", PLACES.items())
RATINGS = [(a, b, abs(PLACES[a] - PLACES[b])) for a, b in permutations(PLACES, 2)]
SORTS = [(f"p{n}", name, 1 + (place > 9)) for n in (1, 2) for name, place in PLACES.items()]
WIDE_SORTS = lines("aroma,S1,S2,S3,S4,S5", [(n, *[1 + (p > 9)] * 4, 1) for n, p in PLACES.items()])


@pytest.fixture
def run(tmp_path):
    def run(text, *options):
        path = tmp_path / "items.csv"
        path.write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, ["simplicity", str(path), *options])

    return run


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("features", FEATURES),
        ("features", "\ufeffMy items\n\n" + FEATURES.replace(",", ";").replace(".", ",")),
        ("sorts", WIDE_SORTS),
        ("sorts", lines("p,q,r,s,t,aroma", [(*[1 + (p > 9)] * 5, n) for n, p in PLACES.items()])),
        ("sorts", lines("participant,stimulus,group", SORTS)),
        ("ratings", lines("first,second,rating", RATINGS)),
        ("distances", matrix(lambda a, b: abs(a - b))),
        ("distances", matrix(lambda a, b: a - b if a >= b else "")),
        ("similarities", matrix(lambda a, b: 100 - abs(a - b))),
    ],
)
def test_each_kind_of_table_is_recognised(run, kind, text):
    result = json.loads(run(text).stdout)
    assert (result["kind"], result["groups"]) == (kind, GROUPS)
    assert result["bits"] == pytest.approx(64.32, abs=0.01)
    assert result["percent"] == pytest.approx(100 * 64.32 / 105, abs=0.01)


def test_a_matrix_may_have_remarks_but_not_an_item_without_its_row(run):
    header, *rows = matrix(lambda one, other: abs(one - other)).splitlines()
    remarked = lines(header + ",Remarks", [(row, "checked") for row in rows])
    assert json.loads(run(remarked).stdout)["groups"] == GROUPS
    assert (
        "not both a row and a column of numbers: z." in run("\n".join([header, *rows[:-1]])).stderr
    )


def test_rescaling_keeps_a_feature_in_large_units_from_ruling(run):
    rows = [
        (name, place > 9, place > 9, 1000 * (n % 3))
        for n, (name, place) in enumerate(PLACES.items())
    ]
    text = lines("item,feature_a,feature_b,feature_c", rows)
    assert json.loads(run(text).stdout)["groups"] != GROUPS
    assert json.loads(run(text, "--rescale").stdout)["groups"] == GROUPS


def test_features_without_their_prefix_are_not_taken_for_sorts(run):
    text = lines("item,size", PLACES.items())
    assert "--kind features" in run(text).stderr
    assert json.loads(run(text, "--kind", "features").stdout)["groups"] == GROUPS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FEATURES + "a,3\n", "row 8, column item: 'a' is listed twice"),
        (FEATURES + "w,\n", "row 8, column feature_size"),
        ("item,feature_a\na,1\nb,2\n", "needs 3 to 1,000 items, not 2"),
        (lines("item,feature_a", enumerate(range(1001))), "not 1,001"),
        ("item,feature_a\na,1\nb,1\nc,1\n", "equally alike"),
        (lines("first,second,rating", RATINGS[:5]), "no value for b with c"),
        (lines("participant,stimulus,group", SORTS[:-1]), "p2 did not sort z"),
        (WIDE_SORTS + "w,1,1,NA,1,1\n", "'NA' names no group"),
        (matrix(lambda a, b: abs(a - b) or ""), "--kind similarities"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_tables_are_refused_with_their_cause(run, text, cause):
    result = run(text)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
