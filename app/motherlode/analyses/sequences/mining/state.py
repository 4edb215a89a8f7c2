"""The memory of the search for sequential patterns.

The search grows a pattern at its end, depth first, by an item that joins the last step or opens a new one.
A *code* says both, as in the role `steps`: twice the item, plus 1 if it opens a step.

A node has a *row* for each customer who bought its pattern: the places where the pattern can *end*, and the
lines after the first of those. It is built in two stages. `pruning.py` drafts the rows and drops the items
that no wanted pattern can hold, and most drafts die there. `branching.py` lists each way to extend an end,
and `lookahead.py` weeds those out.
"""

from motherlode.analyses.itemsets.conditions import Conditions
from motherlode.kernels.jit import inline
from motherlode.kernels.pointers import Bytes, Ids, Int32, Struct, Words, struct

# The most items, and rows, of a node that `lookahead.py` makes a table of.
MOST_COLUMNS, MOST_TABLED_ROWS = 256, 8192
MASK_WORDS = MOST_COLUMNS // 64
BELOW_SIGN = 2**63 - 1


@struct
class Line(Struct):
    """An item in a step. Lines come by customer, step and item.

    A row always has all of an item's lines from some place on, or none. So sums of `own` over those, and
    counts of the last ones, need no test for repeats.
    """

    value: int
    own: int
    """Its positive value. If patterns are short, only how far that is above the item's later lines.

    The sign bit is set if it is *last*: the customer never buys the item again.
    """
    item: Int32
    step: Int32


@struct
class End(Struct):
    """The best occurrence of a pattern that ends in one step."""

    value: int
    most: int
    """No pattern that goes on from here is worth more to this customer."""
    start: Int32
    stop: Int32
    """The lines that follow, as places in the node's list. `stop` tells the rows apart."""
    step: Int32
    customer: Int32


@struct
class Extension(Struct):
    """A branch: a code, and the stretch of the node's ends from which its pattern can go on."""

    bound: int
    base: int
    """The pattern's value, of the rows where that is positive."""
    useful: int
    """If the node has columns, where its mask is in the node's `useful`."""
    code: Int32
    first: Int32
    end: Int32
    size: Int32
    """The lines in its rows."""


@struct
class SequenceNode(Struct):
    """The node at depth d has a pattern of d items. Only `pending` and `next` change once it is built."""

    room: int
    """For so many lines, and twice as many ends. 0 if `deep_paths.py` has put it away."""
    lines: Line
    ends: End
    branches: Extension
    pending: Bytes
    branch_count: int
    next: int
    steps: int
    items: Ids
    item_count: int
    has_columns: int
    """Whether it was looked ahead from. Then its items are the columns."""
    useful: Words
    """Masks of the columns that each branch's patterns may hold."""


@struct
class Row(Struct):
    most: int
    offset: int
    """The draft's nth line, if it is in this row, is at place n + offset."""


@struct
class MaskedRow(Struct):
    """A row of a branch. Its mask has the columns that follow its first end."""

    start: int
    """Its place in the table."""
    value: int
    most: int
    rounded: int
    """`most` in the table's unit."""


@struct
class ItemBound(Struct):
    """Sums over the rows that hold an item."""

    most: int
    own: int
    """No less than its greatest value in each, and just that if patterns are short."""
    rows: int


@struct
class CodeBound(Struct):
    """Sums over the ends that a code would make."""

    most: int
    """Of each row's greatest."""
    row_most: int
    row: int
    """The last that had one, by its `stop`."""
    count: Int32
    cursor: Int32


@struct
class SequenceFind(Struct):
    utility: int
    support: int
    code: Int32
    stem: Int32
    """The number of the pattern that it extends, among those that were reported with it."""


@struct
class SequenceTerms(Struct):
    """The data and the question, as integers."""

    conditions: Conditions
    earliest: Words
    """By step: the first that may come just before it. Only if `has_gap`."""
    has_gap: int
    step_ends: Words
    """By customer: the step after its last."""
    required: Ids
    required_count: int
    min_steps: int
    distinct_items: int
    few_items: int
    """If a pattern may take no more items than this, their number bounds its value too."""
    is_short: int
    """Whether that holds of every pattern."""
    dives: int
    """Whether branches are taken by their bound, not their value, so that long patterns raise the bar."""
    cells_a_line: int
    """Looking ahead pays while its table has no more cells than this for each line."""
    unit_shift: int
    """That table counts in units of two to this power."""
    by_value_alone: int
    """Whether nothing but its bound can rule an item out, while none is missing and many may follow."""


@struct
class SequenceSearch(Struct):
    terms: SequenceTerms
    nodes: SequenceNode
    depth: int
    path: Ids
    path_items: Ids
    retracing: int
    """Set while a task's path is walked again, whose patterns have been reported already."""
    bar: int
    bar_length: int
    """A pattern is wanted if it is worth more than the bar, or as much with at most so many items."""

    # The draft.
    length: int
    line_count: int
    row_count: int
    most: int
    ends: End
    end_count: int
    is_lined_up: int
    """Whether the next two are those of the draft as it is."""
    rows: Row
    """From 1 on."""
    opens_row: Bytes
    moved: Ids
    """By line: whether it is the first of a row, and where it went."""
    sums: Words
    """By place: the positive value of all the draft's lines before it."""
    items: Ids
    item_count: int
    item_bounds: ItemBound
    """By item. All 0 between uses."""
    kept: Bytes
    missing: Bytes
    """By item: whether it is required, and not yet in the pattern."""
    missing_count: int
    reserved: int
    """The most that the missing items can add."""
    best_item: int
    """The most that any one item can add."""

    # Its extensions.
    peaks: Words
    """By place: the greatest value of a later line in its row."""
    queue: Ids
    offers: End
    offer_codes: Ids
    offer_count: int
    code_bounds: CodeBound
    """By code. All 0 between uses."""

    # Looking ahead.
    column_of: Ids
    table: Words
    table_row: Ids
    """By customer."""
    later: Words
    """By place: a mask of the columns from there to the end of its row. One word, or else MASK_WORDS."""
    masked_rows: MaskedRow
    masks: Words

    finds: SequenceFind
    find_count: int
    find_limit: int
    stems: Ids
    stem_ends: Words
    stem_count: int
    stem_limit: int

    candidates: int
    work: int
    work_limit: int
    room_wanted: int
    """For the next node; or 0 if the current one must be built again."""


@inline
def least_wanted(search: SequenceSearch, length: int) -> int:
    """The utility that a pattern of so many items, or more, must reach."""
    return search.bar + (length > search.bar_length)


@inline
def items_left(search: SequenceSearch) -> int:
    """How many more the draft's pattern may take."""
    return search.terms.conditions.max_length - search.length
