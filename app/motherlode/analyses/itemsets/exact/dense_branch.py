"""Branching in a dense node."""

from motherlode.analyses.itemsets.conditions import holders_verdict
from motherlode.analyses.itemsets.exact.bounds import add_to_base, weigh_columns
from motherlode.analyses.itemsets.exact.closure import COLUMNS_TAG, TRANSACTION_TAG
from motherlode.analyses.itemsets.exact.dense_build import lay_out, project, survey
from motherlode.analyses.itemsets.exact.narrowing import narrow, narrower_columns
from motherlode.analyses.itemsets.exact.node_memory import has_room
from motherlode.analyses.itemsets.exact.output import report_columns
from motherlode.analyses.itemsets.exact.qualifying import extension_need, qualifies
from motherlode.analyses.itemsets.exact.state import (
    MAX_FREE_COLUMNS,
    NEVER,
    SWEPT_COLUMNS,
    Node,
    Pick,
    Search,
)
from motherlode.analyses.itemsets.exact.sweep import sweep
from motherlode.kernels.jit import inline, step
from motherlode.kernels.vectors import (
    LANES,
    at_least,
    bit_length,
    count_bits,
    load,
    lowest_bit,
    positive,
    splat,
    store,
    where,
)


@inline
def branch_dense(search: Search, node: Node) -> bool:
    """Take the node's next pending branch, and descend if it has branches. False if memory is short."""
    demands, subtree, child = search.demands, node.subtree, node[1]
    column = lowest_bit(node.pending) if node.step > 0 else bit_length(node.pending) - 1
    bit = 1 << column
    narrower = narrower_columns(search, node, bit)
    if narrower:
        return narrow(search, node, narrower)
    alive, chosen, free = node.alive & (bit - 1), node.chosen | bit, node.free
    count = _select_rows(search, node, bit)
    end = lay_out(child, child.memory, max(count, 1 << SWEPT_COLUMNS), node.width, subtree.tag_count)
    if not has_room(search, child, end):
        return False
    node.pending ^= bit
    search.candidates += 1
    search.work += 16 + node.row_count // 2 + count * node.width // 4

    utility, support, common = _pick_rows(search, node, column, count)
    common &= alive
    if support < demands.min_support:
        return True
    may_report = True
    if subtree.tag_count:
        may_extend, may_report = _check_tags(search, node, count, chosen | common)
        if not may_extend:
            return True
    length = node.length + 1
    search.path[node.length] = subtree.items[column]
    keep = _worth_keeping(search, count, alive, extension_need(search, length))

    # Columns that every row holds need no branch: they join a closed itemset, and are otherwise free.
    if demands.closed:
        chosen |= common
    else:
        common &= subtree.may_be_free
        while count_bits(free | common) > MAX_FREE_COLUMNS:
            common ^= 1 << (bit_length(common) - 1)
        free |= common
    keep &= ~common
    _sum_columns(search, node, count, common | free)
    left = common
    while left:
        utility += search.column_sums[lowest_bit(left)]
        if demands.closed:
            search.path[length] = subtree.items[lowest_bit(left)]
            length += 1
        left &= left - 1
    if length > demands.max_length:
        return True
    if may_report and qualifies(search, length, count_bits(free), utility, support):
        report_columns(search, subtree, chosen, free, search.column_sums, utility, support)
    if not keep or length == demands.max_length:
        return True

    child.subtree, child.length, child.step = subtree, length, -1
    child.alive, child.chosen, child.free, child.pending = keep, chosen, free, keep
    _add_to_prefixes(search, node, count, common, 1)
    if demands.weighs_columns:
        _weigh(search, node, count, support)
    elif not subtree.tag_count:
        child.pending ^= sweep(search, node, count)
    if child.pending:
        project(search, node, count)
        child.pending &= survey(search, child)
        child.branch_count, child.tried = count_bits(child.pending), child.alive
        search.depth += child.pending != 0
    return True


@inline
def _select_rows(search: Search, node: Node, bit: int) -> int:
    """List the rows that hold a column in `search.selected`, and return how many there are."""
    selected, heads, count = search.selected, node.heads, 0
    for r in range(node.row_count):
        selected[count] = r
        count += heads[r].mask & bit != 0
    return count


@inline
def _pick_rows(search: Search, node: Node, column: int, count: int) -> tuple[int, int, int]:
    """Fill `search.picks`. Returns the branch's utility and support, and the columns common to its rows."""
    selected, picks, heads, width = search.selected, search.picks, node.heads, node.width
    cells, mosts, utility, support, common = node.cells + column, node.mosts + column, 0, 0, -1
    for n in range(count):
        r, pick = selected[n], picks[n]
        mask, prefix, weight = heads[r].mask, heads[r].prefix + cells[r * width], heads[r].support
        pick.mask, pick.prefix, pick.support, pick.most = mask, prefix, weight, max(mosts[r * width], 0)
        utility, support, common = utility + prefix, support + weight, common & mask
    return utility, support, common


@inline
def _worth_keeping(search: Search, count: int, columns: int, need: int) -> int:
    """Those of `columns` whose rows could give enough utility and support."""
    if need > 0:
        columns = _reaching(search.picks, count, columns, need, False)
    if need <= 0 or search.demands.min_support > 1:
        columns = _reaching(search.picks, count, columns, search.demands.min_support, True)
    return columns


@inline
def _reaching(picks: Pick, count: int, columns: int, least: int, by_support: bool) -> int:
    enough = 0
    for start in range(0, bit_length(columns), LANES):
        sums = splat(0)
        for n in range(count):
            sums += where(picks[n].mask >> start, splat(picks[n].support if by_support else picks[n].most))
        enough |= at_least(sums, splat(least)) << start
    return enough & columns


@inline
def _sum_columns(search: Search, node: Node, count: int, columns: int) -> None:
    """Sum `columns` over the selected rows, into `search.column_sums`."""
    selected, cells, width = search.selected, node.cells, node.width
    while columns:
        start, sums = lowest_bit(columns) & -LANES, splat(0)
        for n in range(count):
            sums += load(cells + (selected[n] * width + start))
        store(search.column_sums + start, sums)
        columns &= ~(((1 << LANES) - 1) << start)


@inline
def _add_to_prefixes(search: Search, node: Node, count: int, columns: int, sign: int) -> None:
    selected, picks, width = search.selected, search.picks, node.width
    while columns:
        cells = node.cells + lowest_bit(columns)
        for n in range(count):
            picks[n].prefix += sign * cells[selected[n] * width]
        columns &= columns - 1


@step
def _check_tags(search: Search, node: Node, count: int, held: int) -> tuple[bool, bool]:
    """Whether closure and periods allow the branch's subtree, and whether they allow its own itemset.

    `held` is the columns that the itemset holds. If all its rows share another item, so do its extensions.
    """
    tag_count = node.subtree.tag_count
    for tag in range(COLUMNS_TAG, tag_count):
        shared = ~held if tag == COLUMNS_TAG else -1
        for n in range(count):
            shared &= node.tags[search.selected[n] * tag_count + tag]
        if shared:
            return False, False
    if not search.demands.by_transaction:
        return True, True
    for n in range(count):
        search.transactions[n] = node.tags[search.selected[n] * tag_count + TRANSACTION_TAG]
    return holders_verdict(search.demands, search.transactions, count)


@step
def _weigh(search: Search, node: Node, count: int, support: int) -> None:
    """Narrow the child's `alive` and `pending` by the column bounds, for which free columns are optional."""
    child, selected, picks, item_of = node[1], search.selected, search.picks, node.subtree.items
    _add_to_prefixes(search, node, count, child.free, -1)
    base = NEVER
    for n in range(count):
        base = add_to_base(base, picks[n].prefix)
    owns, column_bases = search.spare_words, search.more_words
    for start in range(0, bit_length(child.alive | child.free), LANES):
        own = held_base = splat(0)
        for n in range(count):
            own += positive(load(node.cells + (selected[n] * node.width + start)))
            held_base += where(picks[n].mask >> start, positive(splat(picks[n].prefix)))
        store(owns + start, own)
        store(column_bases + start, held_base)
    _add_to_prefixes(search, node, count, child.free, 1)

    # Free columns come first, since every branch may use them.
    items, size = search.draft.live, 0
    for turn in range(2):
        columns = child.alive if turn else child.free
        while columns:
            column = lowest_bit(columns)
            stake = search.stakes[item_of[column]]
            items[size], stake.own, stake.base = item_of[column], owns[column], column_bases[column]
            size, columns = size + 1, columns & (columns - 1)
    columns, child.alive, child.pending = child.alive, 0, 0
    if weigh_columns(search, items, size, child.length, base, support):
        while columns:
            column = lowest_bit(columns)
            stake = search.stakes[item_of[column]]
            child.alive |= stake.useful << column
            child.pending |= (stake.useful & stake.leads) << column
            columns &= columns - 1
