"""The state of one thread's search, shared by Python and the kernels.

The search walks a tree. A node stands for an itemset, the *path*, and holds the rows (transactions) that
contain it, cut down to the *columns*: the items that may still be added. Columns are numbered from the
most promising. The branch on column c adds c to the path and keeps the columns below c, so every itemset
is met once. A node never changes after it is built, but for what it notes of its pending branches, which is
why threads can share it.

In every kind of row, `prefix` is the utility of the path there, and `most` adds the positive utilities of
the columns, or of as many as `max_length` allows: no itemset of the subtree is worth more in that row.
"""

from motherlode.analyses.itemsets.closure import OriginalRows
from motherlode.analyses.itemsets.conditions import Conditions
from motherlode.kernels.pointers import Bytes, Ids, Int32, Struct, Words, struct
from motherlode.kernels.ranking.records import PackedItemset

MAX_DENSE_COLUMNS = 63
MAX_FREE_COLUMNS = 10
SWEPT_COLUMNS = 4
NARROWING = 4
"""The fewest columns by which a dense node is narrowed."""
MOST_FINDS_PER_STEP = 1 << (MAX_FREE_COLUMNS + SWEPT_COLUMNS)
"""A dense branch reports at once every good subset of its free and its swept columns."""
MERGE_TABLE_BITS = 18
HEADER = -1
"""Where a wide node has a row's transaction, among the columns, and its prefix, among the values."""
SCANNED_AT_ONCE = 64
"""The columns whose tallies are read as one block."""
LOOK_AHEAD = 40
"""The holdings between the one being read and the one being fetched."""
ENTRY_PADDING = 16
"""How far past the draft's last entry the kernels may read or write."""
NEVER = -(2**63)
"""Lower than any utility."""

# What the draft is waiting for. From FIRST_PASS on, a stage is a pass over stretches of the rows.
IDLE, TO_START, TO_CHOOSE, TO_DROP, TO_JUDGE, TO_REVIEW, TO_SETTLE, TO_PUSH, FIRST_PASS = range(9)
TO_TALLY, TO_COPY, TO_SUM, TO_THIN, TO_WEIGH, TO_SIFT = range(FIRST_PASS, FIRST_PASS + 6)
TO_ARRANGE, TO_FILE, TO_MERGE, TO_FILL = range(TO_SIFT + 1, TO_SIFT + 5)
NEEDS_THREADS = -1
"""A further reason for the kernel to return: the root is large enough to take its next stage on several."""


@struct
class Holding(Struct):
    """A wide node's row, as it stands in the branch on one of its columns."""

    start: Int32
    stop: Int32
    """The range of the row's earlier entries. The column's own is at `stop`."""
    most: int


@struct
class ItemSums(Struct):
    """Sums over the rows that hold an item. All zero for an item that is not in play."""

    bound: int
    support: int


@struct
class Stake(Struct):
    """What the column bounds know about an item, and what they conclude."""

    own: int
    """The item's positive utility over the node's rows."""
    base: int
    """The path's positive utility over the rows that hold the item."""
    bound: int
    """As in `ItemSums`, but counting in each row only as many items as `row_room`."""
    useful: Int32
    """Whether a qualifying itemset may hold the item."""
    leads: Int32
    """Whether the branch on the item may hold one."""


@struct
class Filing(Struct):
    """A column of a wide node that is being filled."""

    place: int
    """Where its next holding goes."""
    bound: int
    utility: int


@struct
class Stretch(Struct):
    """The draft's rows from `first` to before `stop`, and the memory for a pass over them."""

    first: int
    stop: int
    first_entry: int
    entry_stop: int
    """A pass that drops rows and entries moves the rest up to the stretch's start, and lowers its stops."""
    item_sums: ItemSums
    stakes: Stake
    filings: Filing
    marks: Words
    """A bit set of the columns, and then a count for each of its words."""
    merge_table: Ids
    first_merged: int
    merged_count: int
    """The rows of a dense node that the stretch's rows have become."""
    column_bounds: Words


@struct
class Draft(Struct):
    """The rows of a node that is being pruned, before it takes its final shape. None of them is empty."""

    stage: int
    length: int

    # The entries, row by row.
    items: Ids
    values: Words
    row_numbers: Ids
    entry_count: int
    summed_count: int
    """How many there were when the bounds were last summed."""
    kept: Ids
    """Scratch, by entry."""

    # The rows. Row r's entries are those from `offsets[r]` to before `offsets[r + 1]`.
    offsets: Ids
    transactions: Ids
    prefixes: Words
    mosts: Words
    row_count: int

    live: Ids
    live_count: int
    """The items in play, which become the columns."""
    in_order: int
    """Whether they are listed in the order in which every row has them."""
    common: int
    """How many of them every row holds."""
    stretches: Stretch
    stretch_count: int


@struct
class Head(Struct):
    """A dense row, apart from its cells. It stands for `support` transactions with the same columns."""

    mask: int
    prefix: int
    support: int


@struct
class Pick(Struct):
    """A dense row as it stands in the branch being taken, copied out so that passes over it are compact."""

    mask: int
    prefix: int
    support: int
    most: int


@struct
class DenseSubtree(Struct):
    """What all the nodes of a dense subtree have in common."""

    fixed_length: int
    """The length of the path above the subtree."""
    column_count: int
    items: Ids
    may_be_free: int
    tag_count: int
    """Words kept beside each row: its transaction (for periods), then bit sets (for closure)."""


@struct
class Node(Struct):
    memory: int
    capacity: int
    length: int
    is_dense: int
    branch_count: int
    step: int
    """Branches are taken in rising order if this is positive, else in falling order."""

    # A wide node. Column c's rows are `holdings[starts[c]:starts[c + 1]]`.
    branches: Ids
    next: int
    left: int
    """The pending branches are `left` of the columns in `branches`, from place `next` on and `step` apart."""
    items: Ids
    bounds: Words
    """By column, the most that its branch can yield."""
    utilities: Words
    """By column, that of the path with it."""
    starts: Words
    holdings: Holding
    columns: Ids
    values: Words
    entry_count: int
    """The entries, row by row, each row in column order."""

    # A wide node that borrows those lists. It has `row_count` rows, and its branch at place c is column c.
    borrowed_from: int
    """How many levels up their owner is, or 0 in any other node."""
    prefixes: Words

    # A dense node. Sets of columns are bit masks, and row r's cells start at `r * width`.
    subtree: DenseSubtree
    pending: int
    alive: int
    tried: int
    """The columns to which `narrowing.py` last tried to cut the rows down, or else `alive`."""
    chosen: int
    free: int
    """Columns that every row holds. They count in `prefix`, and are left out again only when reporting."""
    row_count: int
    width: int
    heads: Head
    cells: Words
    mosts: Words
    """For each cell, the row's `most` in the branch on that column."""
    tags: Words


@struct
class Demands(Conditions):
    """The problem's conditions, tightened by the bar: the last of the best itemsets so far.

    Here `max_length` is never above the longest transaction.
    """

    credit: int
    """The most by which negative costs can lower an itemset's threshold."""
    needs_utility: int
    """False if an itemset's utility has no say, now or under a later bar."""
    caps_length: int
    may_be_free: Ids
    weighs_columns: int
    """Whether the column bounds are worth their cost."""
    average_total: int
    average_length: int
    """The bar on the average, as a fraction; the length is 0 while there is none."""
    tie_length: int
    tie_items: Ids
    """The bar's itemset, when ties with it have to be pruned; otherwise the length is 0."""


@struct
class Output(Struct):
    """The block of packed itemsets that is being filled."""

    records: PackedItemset
    count: int
    limit: int
    pool: Ids
    pool_size: int
    pool_limit: int
    """Past either limit there is still room for what one branch can report."""
    group: int
    """Where the present dense subtree's group is in the pool, or -1."""


@struct
class Search(Struct):
    demands: Demands
    draft: Draft
    output: Output
    nodes: Node
    depth: int
    path: Ids
    work: int
    work_limit: int
    candidates: int
    wanted_bytes: int

    original: OriginalRows
    utilities: Words
    root_rank: Ids
    """By item: -1 if the root may not add it. In a shard, twice its column, plus 1 if it is pending."""
    in_shard: int
    item_count: int
    threaded_from: int
    """The passes over a root with so many entries are made on several threads."""

    # Scratch. These have a place per item:
    item_sums: ItemSums
    stakes: Stake
    census: ItemSums
    column_of: Ids
    tallies: Words
    is_live: Bytes
    """These two are by column of a wide node, and all 0 between its branches."""
    spare_ids: Ids
    more_ids: Ids
    spare_words: Words
    more_words: Words
    # and these a place per transaction, per slot and per dense column:
    selected: Ids
    picks: Pick
    transactions: Ids
    row_words: Words
    more_row_words: Words
    merge_table: Ids
    column_sums: Words
