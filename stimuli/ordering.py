"""Trial orders in which no sensible strategy repeats or alternates keys for long.

A long run of one key, or of two keys in turn, excludes a participant. A list must not bring that
on someone who is doing the task.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from catlab.stimuli.family import Block, Item, StimulusError, TrialList

# A strategy, as the answer that it gives to each item. None is no answer, and ends a run.
Labelling = Callable[[Item], Hashable]

MAX_DEAD_ENDS = 50_000


def by_category(item: Item) -> Hashable:
    """Answer as someone who knows the categories."""
    return item.category


class _Run(NamedTuple):
    """How a sequence of answers ends."""

    last: Hashable = None
    previous: Hashable = None
    repeated: int = 0
    alternated: int = 0

    def then(self, label: Hashable) -> "_Run":
        if label is None:
            return _Run()
        if label == self.last:
            return _Run(label, label, self.repeated + 1, 1)
        if label == self.previous:
            return _Run(label, self.last, 1, self.alternated + 1)
        return _Run(label, self.last, 1, 1 if self.last is None else 2)

    @property
    def length(self) -> int:
        return max(self.repeated, self.alternated)


class _State(NamedTuple):
    """A point in the search. Items that every strategy answers alike are of one kind."""

    block: int
    left: tuple[int, ...]  # of each kind, in this block
    runs: tuple[_Run, ...]  # one for each strategy


_Kind = tuple[Hashable, ...]  # each strategy's answer
_Move = tuple[_Kind, _State]


class _Search:
    """Draws kinds at random without replacement, and backs out of dead ends."""

    def __init__(
        self,
        blocks: list[Counter[_Kind]],
        longest_run: int,
        rng: np.random.Generator,
    ) -> None:
        self.kinds = [list(block) for block in blocks]
        self.counts = [tuple(block.values()) for block in blocks] + [()]
        self.longest_run = longest_run
        self.rng = rng

    def find(self, strategies: int) -> list[_Kind] | None:
        """The kind on each trial, or None if no order is found."""
        start = _State(0, self.counts[0], (_Run(),) * strategies)
        path: list[tuple[_Kind, _State, Iterator[_Move]]] = [((), start, self._moves(start))]
        dead_ends: set[_State] = set()
        while path and len(dead_ends) < MAX_DEAD_ENDS:
            _, state, moves = path[-1]
            if not state.left:
                return [kind for kind, _, _ in path[1:]]
            move = next((move for move in moves if move[1] not in dead_ends), None)
            if move is None:
                dead_ends.add(state)
                path.pop()
            else:
                path.append((*move, self._moves(move[1])))
        return None

    def _moves(self, state: _State) -> Iterator[_Move]:
        available = np.flatnonzero(state.left)
        # An exponential race puts each kind first in proportion to how many of it are left.
        race = self.rng.exponential(1 / np.take(state.left, available))
        for index in available[race.argsort()]:
            kind = self.kinds[state.block][index]
            runs = tuple(run.then(label) for run, label in zip(state.runs, kind, strict=True))
            left = (*state.left[:index], state.left[index] - 1, *state.left[index + 1 :])
            after = _State(state.block, left, runs)
            if self._viable(after):
                block = state.block + 1
                yield kind, after if any(left) else _State(block, self.counts[block], runs)

    def _viable(self, state: _State) -> bool:
        """No run is too long, and enough other answers are left to break up each answer."""
        for strategy, run in enumerate(state.runs):
            if run.length > self.longest_run:
                return False
            left: Counter[Hashable] = Counter()
            for kind, count in zip(self.kinds[state.block], state.left, strict=True):
                left[kind[strategy]] += count
            total = left.total()
            left[run.last] += run.repeated
            for label, count in left.items():
                others = total - count + (run.repeated if label == run.last else 0)
                if label is not None and count > self.longest_run * (others + 1):
                    return False
        return True


def order_blocks(
    blocks: Sequence[Block],
    longest_run: int,
    rng: np.random.Generator,
    labellings: Sequence[Labelling] = (by_category,),
) -> TrialList:
    """Shuffle each block, so that no labelling repeats one answer, or alternates between two,
    for more than `longest_run` trials, within a block or across blocks."""

    def kind_of(item: Item) -> _Kind:
        return tuple(labelling(item) for labelling in labellings)

    if not all(blocks):
        raise StimulusError("A block has no items.")
    search = _Search([Counter(map(kind_of, block)) for block in blocks], longest_run, rng)
    kinds = search.find(len(labellings))
    if kinds is None:
        raise StimulusError(
            f"No trial order was found in which the same key, or two keys in turn, is right for "
            f"at most {longest_run} trials in a row. Balance the categories within a block, "
            f"or allow longer runs."
        )
    upcoming = iter(kinds)
    ordered = []
    for block in blocks:
        piles: dict[_Kind, Block] = {}
        for index in rng.permutation(len(block)):
            piles.setdefault(kind_of(block[index]), []).append(block[index])
        ordered.append([piles[next(upcoming)].pop() for _ in block])
    return ordered


def shuffled_blocks(
    pool: Sequence[Item],
    blocks: int,
    longest_run: int,
    rng: np.random.Generator,
    labellings: Sequence[Labelling] = (by_category,),
) -> TrialList:
    """Make a list in which every block shows each item of the pool once."""
    return order_blocks([list(pool)] * blocks, longest_run, rng, labellings)


def with_reversals(lists: Sequence[TrialList]) -> list[TrialList]:
    """Add each list backwards. Reversal keeps the length of every run."""
    return [*lists, *([block[::-1] for block in reversed(blocks)] for blocks in lists)]
