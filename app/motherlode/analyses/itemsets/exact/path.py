"""The itemset that a branch of a wide node stands for, or the root."""

from motherlode.analyses.itemsets.conditions import holders_verdict
from motherlode.analyses.itemsets.exact.closure import closure_exceeds
from motherlode.analyses.itemsets.exact.output import report_path
from motherlode.analyses.itemsets.exact.qualifying import qualifies
from motherlode.analyses.itemsets.exact.state import Search
from motherlode.kernels.jit import step
from motherlode.kernels.pointers import Ids


@step
def judge_path(search: Search, transactions: Ids, count: int, utility: int, may_report: bool) -> bool:
    """Report the path if it qualifies, and say whether it may be extended.

    Its `count` transactions are read only under `closed` or `by_transaction`.
    """
    demands, length = search.demands, search.draft.length
    search.candidates += 1
    search.work += count + 32
    if demands.by_transaction:
        may_extend, spaced = holders_verdict(demands, transactions, count)
        if not may_extend:
            return False
        may_report = may_report and spaced
    may_report = may_report and qualifies(search, length, 0, utility, count)
    if may_report and not (demands.closed and closure_exceeds(search, transactions, count, length)):
        report_path(search, length, utility, count)
    return length < demands.max_length
