"""Cutting what is left of a search into shards."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motherlode.analyses.itemsets.exact.tasks import Root, Shard, from_shard, to_shards


def cut(root, pieces):
    return [from_shard(shard).tasks for shard in to_shards(Shard([root]), pieces)]


def itemsets(root):
    chosen = (some for size in range(1, len(root.columns) + 1) for some in combinations(root.columns, size))
    return Counter(frozenset([*root.path, *some]) for some in chosen if some[-1] in root.pending)


@given(
    columns=st.permutations(range(8)),
    pending=st.lists(st.integers(0, 7), min_size=1, unique=True),
    pieces=st.integers(1, 40),
)
def test_each_itemset_is_in_just_one_shard(columns, pending, pieces):
    whole = Root([9], 0.5, columns, pending)
    roots = [root for hand in cut(whole, pieces) for root in hand]
    assert sum(map(itemsets, roots), Counter()) == itemsets(whole)
    assert sum(root.share for root in roots) == pytest.approx(0.5)


def test_few_branches_make_many_even_shards():
    shares = [sum(root.share for root in hand) for hand in cut(Root([], 1.0, [*range(80)], [50, 79]), 20)]
    assert len(shares) == 20
    assert max(shares) < 2 / 20
