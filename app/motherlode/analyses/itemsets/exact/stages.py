"""The stages that are passes over the draft's rows. Each stretch takes the pass, and one thread ends it."""

from motherlode.analyses.itemsets.exact.dense_fill import fill, gather_bounds, gather_heads, merge_heads
from motherlode.analyses.itemsets.exact.root import copy_lines, tally
from motherlode.analyses.itemsets.exact.sifting import close_gaps, drop_short_rows, sift
from motherlode.analyses.itemsets.exact.state import (
    TO_ARRANGE,
    TO_CHOOSE,
    TO_COPY,
    TO_DROP,
    TO_FILE,
    TO_FILL,
    TO_JUDGE,
    TO_MERGE,
    TO_PUSH,
    TO_REVIEW,
    TO_SIFT,
    TO_SUM,
    TO_TALLY,
    TO_THIN,
    TO_WEIGH,
    Draft,
    Search,
    Stretch,
)
from motherlode.analyses.itemsets.exact.sums import gather_stakes, gather_sums, sum_items, sum_stakes
from motherlode.analyses.itemsets.exact.wide_build import allot, arrange, file, gather_filings
from motherlode.kernels.jit import shared


@shared
def cut_stretches(draft: Draft) -> None:
    """The same rows are always cut in the same places. A stretch may be empty."""
    first = 0
    for n in range(draft.stretch_count):
        stretch, left = draft.stretches[n], draft.stretch_count - n
        stop = draft.row_count if left == 1 else first + (draft.row_count - first) // left
        stretch.first, stretch.first_entry = first, draft.offsets[first]
        stretch.stop, stretch.entry_stop, first = stop, draft.offsets[stop], stop


@shared
def take_pass(search: Search, stretch: Stretch) -> None:
    stage = search.draft.stage
    if stage == TO_SUM:
        sum_items(search, stretch)
    elif stage in (TO_SIFT, TO_THIN):
        sift(search, stretch)
        shortest = search.demands.min_length - search.draft.length
        if stage == TO_SIFT and shortest > 1:
            drop_short_rows(search, stretch, shortest)
    elif stage == TO_WEIGH:
        sum_stakes(search, stretch)
    elif stage == TO_ARRANGE:
        arrange(search, stretch)
    elif stage == TO_FILE:
        file(search, stretch)
    elif stage == TO_MERGE:
        merge_heads(search, stretch)
    elif stage == TO_FILL:
        fill(search, stretch)
    elif stage == TO_TALLY:
        tally(search, stretch)
    else:
        copy_lines(search, stretch)


@shared
def end_pass(search: Search) -> None:
    draft = search.draft
    search.work += 2 * draft.entry_count
    if draft.stage == TO_MERGE:
        gather_heads(search)
        draft.stage = TO_FILL
    elif draft.stage == TO_FILL:
        gather_bounds(search)
        draft.stage = TO_PUSH
    elif draft.stage == TO_WEIGH:
        gather_stakes(search)
        draft.stage = TO_JUDGE
    elif draft.stage == TO_ARRANGE:
        allot(search)
        draft.stage = TO_FILE
    elif draft.stage == TO_FILE:
        gather_filings(search)
        draft.stage = TO_PUSH
    elif draft.stage in (TO_COPY, TO_THIN):
        close_gaps(draft)
        draft.stage = TO_DROP if draft.stage == TO_COPY else TO_WEIGH
    elif draft.stage == TO_SIFT:
        close_gaps(draft)
        gather_sums(search)
        draft.stage = TO_REVIEW
    else:
        gather_sums(search)
        draft.summed_count, draft.stage = draft.entry_count, TO_DROP if draft.stage == TO_SUM else TO_CHOOSE
