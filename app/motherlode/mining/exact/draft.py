"""A node's rows on their way in: report the path, then drop hopeless items until few are left to drop."""

from motherlode.mining.exact.bounds import add_to_base, weigh_columns
from motherlode.mining.exact.closure import clear_tallies, closure_size, tally_items
from motherlode.mining.exact.output import report_path
from motherlode.mining.exact.rules import extension_need, period_verdict, qualifies
from motherlode.mining.exact.state import IDLE, NEVER, TO_SETTLE, TO_TIGHTEN, Row, Search
from motherlode.mining.jit import inline, step
from motherlode.mining.native.lanes import prefetch
from motherlode.mining.native.memory import Ids, Words
from motherlode.mining.native.sorting import keep_best

# Another round of pruning pays while the last one dropped more than this part of the entries.
_WORTHWHILE_DROP = 16
# Finding a row's best few items pays only if they are few.
_MAX_ROW_ROOM = 16
_LOOK_AHEAD = 8


@step
def start_root(search: Search) -> None:
    """Draft the transactions that hold the path: the included items, or the path of a shard."""
    draft, offsets, items, values = search.draft, search.offsets, search.item_ids, search.utilities
    length, count = draft.length, 0
    for transaction in range(search.transaction_count):
        start, stop = offsets[transaction], offsets[transaction + 1]
        held, prefix, most = 0, 0, 0
        while held < length:
            place = _find(items, start, stop, search.path[held])
            if place < 0:
                break
            held, prefix = held + 1, prefix + values[place]
        if held == length and start < stop:
            for place in range(start, stop):
                most += max(values[place], 0)
            row = draft.own_rows[count]
            row.start, row.stop, row.transaction, row.prefix, row.most = (
                start,
                stop,
                transaction,
                prefix,
                most,
            )
            count += 1
    draft.stage, draft.rows, draft.row_count, draft.items, draft.values = (
        IDLE,
        draft.own_rows,
        count,
        items,
        values,
    )
    if count:
        open_draft(search, length > 0 and not search.in_shard)


@inline
def _find(items: Ids, start: int, stop: int, item: int) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        if items[middle] == item:
            return middle
        start, stop = (middle + 1, stop) if items[middle] < item else (start, middle)
    return -1


@step
def open_draft(search: Search, may_report: bool) -> None:
    """Report the path of the draft, and go on with the draft if the path's extensions stand a chance."""
    draft, rules = search.draft, search.rules
    rows, count, length = draft.rows, draft.row_count, draft.length
    utility, bound = 0, 0
    for r in range(count):
        utility += rows[r].prefix
        bound += max(rows[r].most, 0)
    search.candidates += 1
    search.work += count + 32
    if rules.periodic:
        for r in range(count):
            search.transactions[r] = rows[r].transaction
        may_extend, spaced = period_verdict(search, count)
        if not may_extend:
            return
        may_report = may_report and spaced
    if may_report and qualifies(search, length, 0, utility, count):
        if not rules.closed or closure_size(search, rows, count) == length:
            report_path(search, length, utility, count)
    if length < rules.max_length and count >= rules.min_support and bound >= extension_need(search, length):
        draft.stage, draft.rounds = TO_TIGHTEN, 0


@step
def tighten(search: Search) -> None:
    """One round of pruning. Dropping items lowers the rows' `most`, which may let the next round drop more."""
    draft = search.draft
    entries = _tally(search)
    search.work += entries + 4 * draft.row_count
    _drop_hopeless(search)
    dropped = entries - draft.entry_count
    draft.rounds += 1
    if not draft.live_count:
        draft.stage = IDLE
    elif dropped * _WORTHWHILE_DROP > entries or (dropped and draft.rounds == 1 and search.rules.caps_length):
        _sift(search)
        clear_tallies(search.tallies, draft.live, draft.live_count)
    else:
        draft.stage = TO_SETTLE


@inline
def _tally(search: Search) -> int:
    """Fill the tallies and the list of live items, and return the number of entries."""
    draft, tallies = search.draft, search.tallies
    rows, row_count, items, live = draft.rows, draft.row_count, draft.items, draft.live
    count, entries = 0, 0
    for r in range(row_count):
        prefetch(items + rows[min(r + _LOOK_AHEAD, row_count - 1)].start)
        row = rows[r]
        size = row.stop - row.start
        count = tally_items(tallies, live, count, items + row.start, size, max(row.most, 0))
        entries += size
    draft.live_count = count
    if search.rules.weighs_columns:
        _tally_stakes(search)
    return entries


@step
def _tally_stakes(search: Search) -> None:
    """Fill the stakes and, under a length limit, bound each row by its best few items alone."""
    draft, stakes, best = search.draft, search.stakes, search.more_words
    items, values = draft.items, draft.values
    room = search.rules.max_length - draft.length
    capped = search.rules.caps_length and room <= _MAX_ROW_ROOM
    for n in range(draft.live_count):
        stake = stakes[draft.live[n]]
        stake.own = stake.base = 0
        if capped:
            search.tallies[draft.live[n]].bound = 0
    for r in range(draft.row_count):
        prefetch(values + draft.rows[min(r + _LOOK_AHEAD, draft.row_count - 1)].start)
        row = draft.rows[r]
        base = max(row.prefix, 0)
        for place in range(row.start, row.stop):
            stake = stakes[items[place]]
            stake.own += max(values[place], 0)
            stake.base += base
        if capped:
            _tally_capped(search, row, room, best)


@inline
def _tally_capped(search: Search, row: Row, room: int, best: Words) -> None:
    items, values = search.draft.items, search.draft.values
    for n in range(room):
        best[n] = 0
    for place in range(row.start, row.stop):
        keep_best(best, room, values[place])
    others, last = row.prefix, best[room - 1]
    for n in range(room - 1):
        others += best[n]
    for place in range(row.start, row.stop):
        search.tallies[items[place]].bound += max(others + min(values[place], last), 0)


@inline
def _drop_hopeless(search: Search) -> None:
    """Cut the live items down to those worth keeping, and clear the others' tallies."""
    draft, rules, tallies, live = search.draft, search.rules, search.tallies, search.draft.live
    need, min_support, at_root = extension_need(search, draft.length), rules.min_support, search.depth < 0
    weighed = False
    while True:
        count, entries = 0, 0
        for n in range(draft.live_count):
            item = live[n]
            tally = tallies[item]
            keep = (tally.bound >= need) & (tally.support >= min_support)
            if at_root:
                keep &= search.root_rank[item] >= 0
            if weighed:
                keep &= search.stakes[item].useful != 0
            tally.bound, tally.support = tally.bound * keep, tally.support * keep
            live[count] = item
            count, entries = count + keep, entries + tally.support
        draft.live_count, draft.entry_count = count, entries
        if weighed or not rules.weighs_columns or not count:
            return
        weighed = True
        if not weigh_draft(search):
            min_support = draft.row_count + 1


@step
def weigh_draft(search: Search) -> bool:
    draft, base = search.draft, NEVER
    for r in range(draft.row_count):
        base = add_to_base(base, draft.rows[r].prefix)
    return weigh_columns(search, draft.live, draft.live_count, draft.length, base, draft.row_count)


@inline
def _sift(search: Search) -> None:
    """Copy the live entries to the draft's own memory, leaving out rows that are now too short to matter."""
    draft, tallies = search.draft, search.tallies
    rows, row_count, items, values = draft.rows, draft.row_count, draft.items, draft.values
    kept_rows, kept_items, kept_values = draft.own_rows, draft.own_items, draft.own_values
    shortest = max(1, search.rules.min_length - draft.length)
    count, end = 0, 0
    for r in range(row_count):
        prefetch(values + rows[min(r + _LOOK_AHEAD, row_count - 1)].start)
        row, start = rows[r], end
        transaction, prefix, most = row.transaction, row.prefix, row.prefix
        for place in range(row.start, row.stop):
            item, value = items[place], values[place]
            keep = tallies[item].support != 0
            kept_items[end], kept_values[end] = item, value
            end += keep
            most += max(value, 0) * keep
        kept = kept_rows[count]
        kept.start, kept.stop, kept.transaction, kept.prefix, kept.most = (
            start,
            end,
            transaction,
            prefix,
            most,
        )
        long_enough = end - start >= shortest
        count += long_enough
        end = end if long_enough else start
    draft.rows, draft.row_count, draft.items, draft.values = kept_rows, count, kept_items, kept_values
