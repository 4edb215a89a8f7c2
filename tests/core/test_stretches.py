"""Passes that threads share give what one thread would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motherlode.core.arrays import offsets_of
from motherlode.core.checkpoints import checkpoint, supervised_by
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.stretches import cut_evenly
from motherlode.kernels.item_index import ItemIndex


@pytest.mark.parametrize(
    ("lengths", "threads", "items", "stops"),
    [
        ([], 4, 0, [0]),
        ([10] * 9, 4, 0, [9]),
        ([300_000, 100_000, 100_000, 100_000], 2, 0, [1, 4]),
        ([100_000] * 3, 16, 0, [1, 2, 3]),
        ([100_000] * 3, 16, 100_000, [3]),
        ([1, 400_000, 1], 3, 0, [2, 2, 3]),
    ],
)
def test_rows_are_cut_by_their_entries_for_the_threads_that_pay(lengths, threads, items, stops):
    cuts = cut_evenly(offsets_of(np.array(lengths, np.int64)), threads, items)
    assert [(cut.start, cut.stop) for cut in cuts] == list(zip([0, *stops], stops, strict=False))


@given(rows=st.lists(st.sets(st.integers(0, 5))), threads=st.integers(1, 5), only=st.sets(st.integers(0, 5)))
def test_an_index_lists_each_items_rows_in_order(tiny_stretches, rows, threads, only):
    ids = np.array([item for row in rows for item in row], np.int32)
    offsets, values = offsets_of(np.array([len(row) for row in rows], np.int64)), np.arange(len(ids))
    index = ItemIndex.of_rows(offsets, ids, values, 6, only=np.isin(range(6), list(only)), threads=threads)
    for item in range(6):
        holders = [number for number, row in enumerate(rows) if item in row]
        assert index.support[item] == len(holders)
        assert index.holders(item).tolist() == (holders if item in only else [])
    assert index.utilities.tolist() == [line for item in sorted(only) for line in values[ids == item]]


def test_every_thread_has_the_callers_supervisor():
    told = []
    with supervised_by(told.append):
        map_at_once(checkpoint, [1, 2, 3], 3)
    assert sorted(filter(None, told)) == [1, 2, 3]
