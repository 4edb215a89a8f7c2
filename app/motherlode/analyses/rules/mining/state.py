"""The memory of the search for rules.

The search walks the antecedents (a rule's `items`) depth first. At each it tallies every item in the rows
that hold it, and each tally is a rule. An antecedent grows only by items of a lower `rank`, which are the
commoner ones, so that it is met once. Rows keep the other frequent items too, if they may be offered.
Where it pays, a subtree is counted in bitsets instead: see `grid.py`.
"""

from motherlode.analyses.itemsets.conditions import Conditions
from motherlode.kernels.jit import inline
from motherlode.kernels.pointers import Bits, Bytes, Ids, Int32, Struct, Words, struct

# An item's standing in the node that is being built.
DROPPED, KEPT, BRANCH = range(3)
GRID_SUPPORT, GRID_WORDS = 2**13, 2**15
"""The most transactions of a grid, and the most words in all its bitsets."""


@struct
class MergedRow(Struct):
    """Transactions that hold the antecedent and agree in their frequent items."""

    start: int
    end: int
    prefix: int
    """The value of the antecedent in them."""
    weight: Int32
    customer: Int32
    """0 unless customers are counted. Then rows come by customer, and only one customer's are merged."""


@struct
class Holder(Struct):
    row: int
    value: int


@struct
class Branch(Struct):
    """An item that may join the antecedent, and its stretch of the node's holders."""

    item: int
    first: int
    end: int


@struct
class RuleNode(Struct):
    """The node at depth d has an antecedent of d items. Only `pending` and `next` change once it is built."""

    room: int
    """The length of each of the lists."""
    rows: MergedRow
    items: Ids
    values: Words
    holders: Holder
    branches: Branch
    pending: Bytes
    branch_count: int
    next: int
    item_count: int
    """0 unless the node is in a grid. It then has no rows, and `items` lists those still of use."""
    offer_count: int
    """In a grid, how many of those, the first, may be offered."""
    holding: Bits
    """In a grid, the transactions that hold the antecedent."""


@struct
class BitGrid(Struct):
    """A row has a bit for each of its transactions. The first of them has all the row's values."""

    top: int
    """The depth of its first node, whose `values` it uses."""
    words: int
    column_of: Ids
    """By item. Column 0 takes those that are not frequent, and is never read."""
    bits: Bits
    firsts: Ids
    """Beside `bits`: the place of the value of the word's first bit."""
    prefixes: Words
    weights: Ids

    # The antecedent at hand.
    holding: Bits
    worths: Words
    has_worths: int


@struct
class ItemTally(Struct):
    """Sums over the rows that hold the antecedent and one more item."""

    value: int
    prefix: int
    rows: Int32
    support: Int32
    customers: Int32
    last_customer: Int32


@struct
class Promise(Struct):
    """Of an item's values in the rows that hold the antecedent. `bounds.py` explains them."""

    best: float
    """The most for each transaction of one row, or 0."""
    excess: float
    """The sum of what each row has above a level for each of its transactions."""


@struct
class RuleFind(Struct):
    score: float
    then_utility: int
    utility: int
    antecedent: Int32
    """Its number among the antecedents that were reported with it."""
    then: Int32
    support: Int32
    items_support: Int32


@struct
class RuleTerms(Struct):
    """The question, as integers."""

    conditions: Conditions
    """For their test of categories."""
    rank: Ids
    """By item: its place from the commonest on, with the required ones last. -1 if it is excluded."""
    required: Ids
    required_count: int
    min_length: int
    max_length: int
    min_support: int
    min_customers: int
    """0 if support says as much."""
    numerator: int
    denominator: int
    strictly: int
    """A rule is sure enough if `support * denominator >= items_support * numerator + strictly`."""
    per_item: int
    by_confidence: int
    has_losses: int
    fits_floats: int
    """Whether every positive sum is exact as a float. Only then can a bound settle a tie."""
    grid_support: int
    """The most that a grid may have. 0 if customers are counted, which it cannot do."""


@struct
class RuleSearch(Struct):
    terms: RuleTerms
    nodes: RuleNode
    depth: int
    path: Ids
    retracing: int
    """Set while a task's path is walked again, whose rules have been reported already."""
    bar: float
    bar_length: int
    bar_item: int
    """Of the last rule that is wanted. A tie goes to the shorter, and then to the lower first item."""

    # The antecedent at hand.
    first_item: int
    """Its lowest id."""
    support: int
    tallies: ItemTally
    met: Ids
    met_count: int
    frequent: Ids
    frequent_count: int
    offer_count: int
    promising_count: int
    """The first so many frequent items may be offered: by this antecedent, and by longer ones."""
    promises: Promise
    standing: Bytes
    cursors: Words
    slots: Ids
    grid: BitGrid

    finds: RuleFind
    find_count: int
    find_limit: int
    antecedent_items: Ids
    antecedent_ends: Words
    antecedent_count: int
    antecedent_item_limit: int

    candidates: int
    work: int
    work_limit: int
    room_wanted: int


@inline
def is_wanted(search: RuleSearch, score: float, length: int, first_item: int) -> bool:
    longest = search.bar_length - (first_item > search.bar_item)
    return score > search.bar or (score == search.bar and length <= longest)


@inline
def add_to_promise(promise: Promise, value: int, weight: int, level: float) -> None:
    promise.best = max(promise.best, value / weight)
    promise.excess += max(value - level * weight, 0.0)
