import math
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import procrustes

from catlab.app.design.phases.pictures import salient_features
from catlab.models import ModelError
from catlab.models.simplicity.code import canonical, describe, partition_bits
from catlab.models.simplicity.dissimilarity import from_features, from_ratings, from_sorts
from catlab.models.simplicity.people import (
    adjusted_rand_index,
    cluster_people,
    preference_for,
    rand_index,
)
from catlab.models.simplicity.scaling import nonmetric_map
from catlab.models.simplicity.search import search_by_annealing, simplest_grouping
from catlab.stimuli.squares import Squares
from tests.support.stimuli import seeds


def partitions(items):
    if items == 1:
        return [(0,)]
    return [(*rest, last) for rest in partitions(items - 1) for last in range(max(rest) + 2)]


def shortest_by_definition(matrix):
    """Compares every pair with every pair, in every partition, with exact integers."""
    items = len(matrix)
    pairs = list(combinations(range(items), 2))
    distances = np.array([matrix[pair] for pair in pairs])
    is_further = np.greater.outer(distances, distances).astype(float)
    every = np.array(partitions(items))
    within = np.equal(*every[:, pairs].transpose(2, 0, 1)).astype(float)
    errors = ((within @ is_further) * (1 - within)).sum(axis=1).astype(int)
    constraints = (within.sum(axis=1) * (1 - within).sum(axis=1)).astype(int)
    groups = every.max(axis=1) + 1
    stirling = np.bincount(groups).tolist()
    return math.comb(len(pairs), 2) + min(
        math.log2((u + 1) * math.comb(u, e) * items * stirling[n]) - u
        for u, e, n in set(zip(constraints.tolist(), errors.tolist(), groups, strict=True))
        if e <= u / 2
    )


def random_matrix(items, seed):
    """By turns: points in a plane, no structure, and mostly ties."""
    rng = np.random.default_rng(seed)
    if seed % 3 == 0:
        return from_features({"x": rng.random(items), "y": rng.random(items)})
    matrix = rng.random((items, items)) if seed % 3 == 1 else rng.integers(2, size=(items, items))
    return matrix + matrix.T


def test_two_clean_groups_of_eight_take_the_published_3585_bits():
    grouping = simplest_grouping(from_features({"x": [*range(8), *range(100, 108)]}))
    assert grouping.labels == (0,) * 8 + (1,) * 8
    assert grouping.bits == pytest.approx(3585, abs=3)
    assert (grouping.raw_bits, round(grouping.percent, 1)) == (7140, 50.2)


@pytest.mark.parametrize(("items", "seed"), list(product(range(3, 10), range(3))))
def test_both_searches_equal_the_definition(items, seed):
    matrix = random_matrix(items, seed)
    shortest = shortest_by_definition(matrix)
    assert simplest_grouping(matrix).bits == pytest.approx(shortest)
    assert search_by_annealing(matrix).bits == pytest.approx(shortest)


@settings(max_examples=15, deadline=None)
@given(seeds)
def test_only_the_order_of_the_dissimilarities_counts(seed):
    matrix, order = random_matrix(8, seed), np.random.default_rng(seed).permutation(8)
    changed = np.exp(matrix)[np.ix_(order, order)]
    assert simplest_grouping(changed).bits == pytest.approx(simplest_grouping(matrix).bits)


def test_the_squares_form_the_papers_three_clusters():
    items = Squares().items(np.random.default_rng(0))
    grouping = simplest_grouping(from_features(salient_features(items)))
    assert grouping.groups == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10]]


def test_the_search_finds_planted_groups_among_100_items():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=100)
    points = np.eye(4)[truth] + rng.normal(0, 0.1, (100, 4))
    assert simplest_grouping(from_features(dict(enumerate(points.T)))).labels == canonical(truth)


def test_a_tie_is_no_error_even_after_rounding():
    assert describe(from_features({"x": [0.1, 0.2, 0.3]}), "aab").errors == 0
    assert describe(from_features({"x": [0.1, 0.2, 0.3]}), "abb").errors == 0


def test_a_grouping_that_is_mostly_wrong_is_rejected():
    assert describe(from_features({"x": [0, 1, 10, 11]}), "abba").bits == math.inf


def test_partitions_are_counted_by_stirling_numbers():
    assert 2 ** partition_bits(5)[1:] / 5 == pytest.approx([1, 15, 25, 10, 1])


@pytest.mark.parametrize("matrix", [np.ones((2, 2)), np.ones((3, 4)), np.full((3, 3), np.nan)])
def test_unusable_matrices_are_refused(matrix):
    with pytest.raises(ModelError):
        simplest_grouping(matrix)


def test_dissimilarities():
    features = {"x": [0, 30, 60], "colour": ["red", "red", "blue"]}
    assert from_features(features, rescale=True)[0] == pytest.approx([0, 0.5, math.sqrt(2)])
    assert from_sorts(["aab", "abb", "xxx", "aab"])[0] == pytest.approx([0, 0.25, 0.75])
    ratings = from_ratings([0, 0, 1, 2], [1, 1, 0, 0], [1, 3, 8, 4], items=3)
    assert ratings[1, 0] == ratings[0, 1] == (2 + 8) / 2
    assert ratings[0, 2] == 4
    assert np.isnan(ratings[1, 2])


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=12))
def test_rand_indices_agree_with_scikit_learn(labels):
    from sklearn.metrics import adjusted_rand_score, rand_score

    sorts = list(zip(*labels, strict=True))
    assert rand_index(*sorts) == pytest.approx(rand_score(*sorts))
    assert adjusted_rand_index(*sorts) == pytest.approx(adjusted_rand_score(*sorts))


def test_people_who_sort_alike_share_a_cluster(monkeypatch):
    by_halves = ["aaaabbbb", "bbbbaaaa", "aaacbbbb", "aaaabbbc"]
    in_turn = ["abababab", "abababac", "cbababab"]
    assert cluster_people(in_turn + by_halves) == [1] * 3 + [0] * 4
    monkeypatch.setattr("catlab.models.simplicity.people.MAX_CLUSTERED_SORTS", 5)
    assert cluster_people(in_turn + by_halves) == [1] * 3 + [0] * 4
    assert cluster_people(["ab" * 2] * 3) == [0] * 3


def test_the_chi_square_of_the_papers_counts():
    others = [sort for sort in partitions(5) if sort != (0, 0, 0, 1, 1)][:15]
    test = preference_for("aaabb", ["xxxyy"] * 11 + others + others[:3])
    assert (test.made, test.people, test.distinct) == (11, 29, 16)
    assert test.chi_square == pytest.approx(49.7, abs=0.05)
    assert test.p_value < 0.001


def test_the_map_recovers_points_from_distorted_distances():
    points = np.random.default_rng(1).random((15, 2))
    found = nonmetric_map(np.exp(3 * from_features(dict(enumerate(points.T)))))
    assert found.stress < 0.01
    assert procrustes(points, found.points)[2] < 0.01
