"""Making a draft of the columns that `tallies.py` has listed, by fetching their values from the node."""

from motherlode.analyses.itemsets.exact.sifting import finish_row, renumber_rows
from motherlode.analyses.itemsets.exact.state import (
    HEADER,
    Holding,
    Node,
    Search,
)
from motherlode.kernels.jit import inline, step
from motherlode.kernels.vectors import (
    ID_LANES,
    LANES,
    load,
    repeat_id,
    store,
)


@inline
def fetch_live(search: Search, node: Node, holdings: Holding, size: int) -> None:
    """The live columns are those in `spare_ids`."""
    count = _fetch_entries(search, node, size)
    _fetch_rows(search, node, holdings, count)


@step
def _fetch_entries(search: Search, node: Node, size: int) -> int:
    """Turn the listed columns that are live into the draft's entries, and count them."""
    draft, is_live, count = search.draft, search.is_live, 0
    items, values, row_numbers, kept = draft.items, draft.values, draft.row_numbers, draft.kept
    for n in range(draft.live_count):
        is_live[search.spare_ids[n]] = 1
    for n in range(size):
        kept[count] = n
        count += is_live[items[n]]
    for n in range(draft.live_count):
        is_live[search.spare_ids[n]] = 0
    item_of, source, moves = node.items, node.values, draft.transactions
    for to in range(count):
        n = kept[to]
        r = row_numbers[n]
        items[to], values[to], row_numbers[to] = item_of[items[n]], source[n + moves[r]], r
    return count


@step
def fetch_whole_rows(search: Search, node: Node, holdings: Holding, count: int, size: int) -> None:
    """With the entries of hopeless columns too."""
    draft, item_of, r, to = search.draft, node.items, 0, 0
    items, values, row_numbers, source = draft.items, draft.values, draft.row_numbers, node.values
    for n in range(size):
        items[n] = item_of[items[n]]
    for n in range(count):
        start, stop = holdings[n].start, holdings[n].stop
        draft.transactions[r], draft.prefixes[r] = (
            transaction_of(node, holdings[n]),
            _prefix(node, holdings[n]),
        )
        draft.mosts[r] = max(holdings[n].most, 0)
        for done in range(0, stop - start, ID_LANES):
            store(values + (to + done), load(source + (start + done)))
            store(values + (to + done + LANES), load(source + (start + done + LANES)))
            repeat_id(row_numbers + (to + done), r)
        to += stop - start
        draft.offsets[r + 1] = to
        r += stop > start
    draft.row_count, draft.entry_count = r, size


@inline
def transaction_of(node: Node, holding: Holding) -> int:
    return node.columns[holding.start + HEADER]


@inline
def _prefix(node: Node, holding: Holding) -> int:
    return node.values[holding.start + HEADER] + node.values[holding.stop]


@step
def _fetch_rows(search: Search, node: Node, holdings: Holding, size: int) -> None:
    draft, origins, before = search.draft, search.selected, 0
    draft.row_count, draft.entry_count = renumber_rows(draft, 0, 0, size, origins), size
    for r in range(draft.row_count):
        holding = holdings[origins[r]]
        before = finish_row(draft, r, transaction_of(node, holding), _prefix(node, holding), before)
