"""The kernel that searches for a while, below the root."""

from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL, YIELDED
from motherlode.analyses.sequences.mining.branching import branch_out
from motherlode.analyses.sequences.mining.pruning import draft
from motherlode.analyses.sequences.mining.state import SequenceSearch, least_wanted
from motherlode.kernels.jit import kernel


@kernel
def advance(search: SequenceSearch) -> int:
    while search.depth >= 0:
        depth = search.depth
        node, child = search.nodes[depth], search.nodes[depth + 1]
        while node.next < node.branch_count and not node.pending[node.next]:
            node.next += 1
        if node.next == node.branch_count:
            search.depth -= 1
            continue
        if not node.room:
            search.room_wanted = 0
            return NEEDS_MEMORY
        branch = node.branches[node.next]
        if branch.bound >= least_wanted(search, depth + 2):
            if child.room < branch.size:
                search.room_wanted = branch.size
                return NEEDS_MEMORY
            search.path[depth], search.path_items[depth] = branch.code, branch.code >> 1
            search.length, child.steps = depth + 1, node.steps + (branch.code & 1)
            if draft(search, node, branch, child.lines):
                branch_out(search, child)
                search.depth += 1
        node.pending[node.next] = 0
        search.candidates += 1
        if search.find_count >= search.find_limit or search.stem_ends[search.stem_count] >= search.stem_limit:
            return OUTPUT_FULL
        if search.work >= search.work_limit:
            return YIELDED
    return FINISHED
