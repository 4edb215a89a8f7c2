"""The search loop. It runs for a slice of work and returns, so that Python can steer between slices."""

from motherlode.analyses.itemsets.exact.borrowed import branch_borrowed
from motherlode.analyses.itemsets.exact.dense_branch import branch_dense
from motherlode.analyses.itemsets.exact.draft import drop_hopeless, drop_useless, review_round
from motherlode.analyses.itemsets.exact.root import choose_items, start_root
from motherlode.analyses.itemsets.exact.settle import push, settle
from motherlode.analyses.itemsets.exact.stages import cut_stretches, end_pass, take_pass
from motherlode.analyses.itemsets.exact.state import (
    FIRST_PASS,
    IDLE,
    NEEDS_THREADS,
    TO_CHOOSE,
    TO_DROP,
    TO_JUDGE,
    TO_PUSH,
    TO_REVIEW,
    TO_SETTLE,
    Search,
)
from motherlode.analyses.itemsets.exact.wide import branch_wide
from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL, YIELDED
from motherlode.kernels.jit import kernel


@kernel
def advance(search: Search) -> int:
    """Search until `work` reaches `work_limit`, and return why it stopped. It can always be called again."""
    draft, output = search.draft, search.output
    while search.work < search.work_limit:
        if output.count >= output.limit or output.pool_size >= output.pool_limit:
            return OUTPUT_FULL
        if draft.stage == IDLE:
            if search.depth < 0:
                return FINISHED
            node = search.nodes[search.depth]
            if not (node.pending if node.is_dense else node.left):
                search.depth -= 1
            elif node.borrowed_from:
                branch_borrowed(search, node)
            elif not node.is_dense:
                branch_wide(search, node)
            elif not branch_dense(search, node):
                return NEEDS_MEMORY
        elif draft.stage >= FIRST_PASS:
            if search.depth < 0 and draft.entry_count >= search.threaded_from:
                return NEEDS_THREADS
            cut_stretches(draft)
            take_pass(search, draft.stretches)
            end_pass(search)
        elif draft.stage == TO_DROP:
            drop_hopeless(search)
        elif draft.stage == TO_JUDGE:
            drop_useless(search)
        elif draft.stage == TO_REVIEW:
            review_round(search)
        elif draft.stage == TO_SETTLE:
            if not settle(search):
                return NEEDS_MEMORY
        elif draft.stage == TO_PUSH:
            push(search)
        elif draft.stage == TO_CHOOSE:
            choose_items(search)
        else:
            start_root(search)
    return YIELDED
