"""The passes over a large root's rows, with a stretch of the rows for each thread."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from motherlode.analyses.itemsets.exact import state
from motherlode.analyses.itemsets.exact.stages import cut_stretches, end_pass, take_pass
from motherlode.analyses.itemsets.exact.state import Draft, Filing, ItemSums, Search, Stake, Stretch
from motherlode.core.stretches import entries_per_thread
from motherlode.kernels.pointers import address, dtype_of


def new_stretch(items: int, rows: int) -> Stretch:
    return Stretch.of(
        item_sums=np.zeros(items, dtype_of(ItemSums)),
        stakes=np.empty(items, dtype_of(Stake)),
        filings=np.empty(items, dtype_of(Filing)),
        marks=np.empty(items // 32 + 2, np.int64),
        merge_table=np.zeros(1 << min(rows.bit_length() + 3, state.MERGE_TABLE_BITS), np.int32),
        column_bounds=np.empty(state.MAX_DENSE_COLUMNS + 1, np.int64),
    )


def take_passes_on_threads(search: Search, draft: Draft, whole: Stretch, threads: int) -> None:
    """Do what the search loop would, until the draft's stage is no pass. The sums end up in `whole`."""
    items = len(whole.held.item_sums)
    count = min(threads, draft.entry_count // entries_per_thread(items), draft.row_count)
    others = [new_stretch(items, draft.row_count) for _ in range(count - 1)]
    stretches = (Stretch * count)(whole, *others)
    draft.stretches, draft.stretch_count = address(stretches), count
    with ThreadPoolExecutor(count, "motherlode-root") as pool:
        while draft.stage >= state.FIRST_PASS:
            cut_stretches(draft)
            helping = pool.map(partial(take_pass, search), stretches[1:])
            take_pass(search, stretches[0])
            list(helping)
            end_pass(search)
    draft.stretches, draft.stretch_count = address(whole), 1
