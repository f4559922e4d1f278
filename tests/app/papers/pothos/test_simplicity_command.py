import json
from itertools import permutations

import pytest
from click.testing import CliRunner

from catlab.app.cli import main
from catlab.app.papers.pothos.dissimilarity import read_dissimilarity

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
BY_PERSON = lines("subject," + ",".join(PLACES), [(f"p{n}", 1, 1, 1, 2, 2, 2) for n in (1, 2, 3)])
EXPORTED = "first,second,rating,version,excluded,exclusion_reason"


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
        ("sorts", BY_PERSON),
        ("sorts", WIDE_SORTS.removeprefix("aroma,").replace(",", "\t")),
        ("ratings", lines(EXPORTED, [(*row, 1, False, "") for row in RATINGS])),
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
        (lines(EXPORTED, RATINGS[:5]), "no value for b with c"),
        (lines("first,second,rating", RATINGS), "--most-alike low or --most-alike high"),
        (lines("participant,stimulus,group", SORTS[1:-1]), "no value for a with z"),
        (WIDE_SORTS.replace("S5", "S5,remarks"), "column remarks is mostly empty"),
        (BY_PERSON + "p4,1,1,one,2,2,2\n", "row 5, column c: 'one' is not a plain number"),
        (BY_PERSON.replace("subject", "name"), "--item name or --participant name"),
        (lines("user,card,pile", SORTS), "--participant, --item and --group"),
        (matrix(lambda a, b: abs(a - b) or ""), "--kind similarities"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_tables_are_refused_with_their_cause(run, text, cause):
    result = run(text)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (lines("first,second,rating", RATINGS), "--most-alike low"),
        (
            lines("left,right,score", [(a, b, 30 - gap) for a, b, gap in RATINGS]),
            "--most-alike high --first left --second right --rating score",
        ),
        (lines("user,card,pile", SORTS), "--participant user --item card --group pile"),
        (BY_PERSON.replace("subject", "name"), "--participant name"),
    ],
)
def test_options_say_what_the_table_does_not(run, text, options):
    assert json.loads(run(text, *options.split()).stdout)["groups"] == GROUPS


def test_an_incomplete_sort_counts_for_the_pairs_that_it_has(run, tmp_path):
    rows = [*SORTS, ("p3", "a", 1), ("p3", "b", 1), ("p3", "x", 2), ("p3", "y", "NA")]
    result = run(lines("participant,stimulus,group", rows))
    assert "the pairs that they sorted: p3." in result.stderr
    matrix = read_dissimilarity(tmp_path / "items.csv", None, {}, False, None)[1]
    assert matrix.tolist() == [[0, 0, 0, 1, 1, 1]] * 3 + [[1, 1, 1, 0, 0, 0]] * 3
