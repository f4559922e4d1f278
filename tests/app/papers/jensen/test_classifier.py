import math
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from catlab.app.cli import main
from catlab.app.papers.jensen import reproduction as jensen
from catlab.models.guessing import (
    chance_of_each_score,
    chance_with_guessing,
    known_share,
    known_share_in_matching,
)
from catlab.models.guessing.bag_of_features import Classification, split_images
from tests.support.studies import study_source


@pytest.fixture(autouse=True)
def small_images(monkeypatch):
    monkeypatch.setattr("catlab.models.guessing.bag_of_features.SIDE_PX", 64)
    monkeypatch.setattr("catlab.models.guessing.bag_of_features.VOCABULARY_PATCHES", 1500)


def write_noise(folder, tints, each=12):
    rng = np.random.default_rng(0)
    for name, tint in tints.items():
        (folder / name).mkdir()
        for number in range(each):
            pixels = rng.integers(100, size=(40, 50, 3)) + tint
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number}.PNG")


def classify(*arguments):
    return CliRunner().invoke(main, ["classify", *map(str, arguments)])


def test_seventy_percent_of_two_is_forty_percent_known():
    assert known_share(0.7, 2) == pytest.approx(0.4)


@pytest.mark.parametrize("items", [2, 3, 4])
def test_a_classifier_that_knows_nothing_matches_one_in_n_factorial(items):
    # The last label is a category outside the test.
    predicted = np.array(list(product(range(items + 1), repeat=items)))
    truth = np.tile(np.arange(items), (len(predicted), 1))
    assert chance_with_guessing(predicted, truth).mean() == pytest.approx(1 / math.factorial(items))


def test_guessing_follows_the_papers_rule():
    predicted = [[0, 1, 2], [0, 0, 2], [0, 1, 9], [9, 9, 2], [1, 0, 2], [0, 0, 0]]
    chances = chance_with_guessing(predicted, [[0, 1, 2]] * 6)
    assert chances == pytest.approx([1, 1 / 2, 1, 1 / 2, 0, 1 / 6])


def test_the_scores_of_guessing():
    assert np.multiply(chance_of_each_score(4), 24) == pytest.approx([9, 8, 6, 0, 1])


@pytest.mark.parametrize("known", [0, 0.3, 0.7, 1])
def test_the_known_share_of_a_matcher_is_recovered(known):
    rng, right = np.random.default_rng(0), 0
    for unknown in rng.binomial(5, 1 - known, 4000):
        right += 5 - unknown + (rng.permutation(unknown) == np.arange(unknown)).sum()
    assert known_share_in_matching(right / 20_000, 5) == pytest.approx(known, abs=0.02)


def test_always_naming_the_larger_category_is_no_evidence():
    outcome = Classification(truth=np.repeat([0, 1], [90, 10]), predicted=np.zeros(100, dtype=int))
    assert (outcome.accuracy, outcome.p_value(np.random.default_rng(0))) == (0.5, 1)


def test_copies_of_an_image_count_once():
    shades = {"a": [0, 0, 0, 10, 20, 30], "b": [40, 50, 60, 70, 80]}
    images = split_images(
        (name, Image.new("L", (9, 300), shade)) for name in shades for shade in shades[name]
    )
    assert (images.names, images.category.tolist()) == (("b", "a"), [0] * 5 + [1] * 4)


def test_a_give_away_is_found(tmp_path):
    write_noise(tmp_path, {"red $1$": (100, 0, 0), "blue": (0, 0, 100)})
    (tmp_path / "blue" / "notes.txt").write_text("not an image")
    (tmp_path / "blue" / "._0.png").write_text("nor this")
    result = classify(tmp_path, "--out", tmp_path / "out")
    assert "Low-level features give the categories away" in result.stdout
    assert "100% of 6    red $1$" in result.stdout
    assert "red $1$" in (tmp_path / "out" / "report.html").read_text()


def test_none_is_found_where_there_is_none(tmp_path):
    write_noise(tmp_path, {"a": 0, "b": 0})
    assert "no evidence" in classify(tmp_path).stdout


def test_a_study_is_checked_by_its_own_images(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(study_source("many-categories", stimuli={"width_px": 64, "height_px": 64}))
    output = " ".join(classify(study).stdout.split())
    assert "learned 5 categories from 45 images" in output
    assert "features give the categories away for about" in output


def test_bad_folders_are_refused(tmp_path):
    assert "no sub-folders with images" in classify(tmp_path).stderr
    write_noise(tmp_path, {"a": 0}, each=4)
    assert "2 or more categories" in classify(tmp_path).stderr
    write_noise(tmp_path, {"b": 0}, each=3)
    assert "'b' has 3" in classify(tmp_path).stderr
    (tmp_path / "b" / "broken.jpg").write_text("text")
    assert "broken.jpg is not an image" in classify(tmp_path).stderr


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("catlab.models.guessing.bag_of_features.find_spec", lambda name: None)
    result = classify("many-categories")
    assert result.exit_code == 1
    assert "extra `vision`" in result.stderr


def test_both_of_the_papers_curves(monkeypatch):
    monkeypatch.setattr(jensen, "CATEGORIES", 20)
    monkeypatch.setattr(jensen, "IMAGES_EACH", 16)
    _, added, guesses = jensen.reproduce(None, seed=0)
    accuracy = added.tables[0].frame.groupby("categories")["accuracy"].mean()
    assert list(accuracy.index) == list(range(2, 11))
    assert accuracy.iloc[:3].mean() > accuracy.iloc[-3:].mean() > 0.2

    tests = guesses.tables[0].frame.set_index(["categories", "items"])
    assert (tests["with_guessing"] > tests["without_guessing"]).all()
    assert (tests.loc["best", "with_guessing"] > tests.loc["worst", "with_guessing"]).all()
    assert tests.loc[("worst", 2), "with_guessing"] > 0.55
    assert tests.loc[("worst", 4), "without_guessing"] < 0.02
    assert all(section.figures[0].render().startswith(b"<?xml") for section in (added, guesses))
