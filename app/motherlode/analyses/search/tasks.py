"""What a miner must bring to be searched on threads and in shards."""

import heapq
from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

# Why a kernel returned.
FINISHED, YIELDED, OUTPUT_FULL, NEEDS_MEMORY = range(4)
DEPTHS_THAT_MATTER = 6
"""For an estimate of the work that is left."""


class Task(Protocol):
    """A piece of a search that can move to another thread."""

    @property
    def share(self) -> float:
        """Its estimated part of the whole search."""

    @property
    def can_halve(self) -> bool: ...

    def halve(self) -> Self:
        """Give about half of the work to a new task."""


Work = TypeVar("Work", bound=Task)


class Searcher(Protocol[Work]):
    """One thread's search. It does one task at a time, in slices."""

    @property
    def candidates(self) -> int: ...

    @property
    def unreported(self) -> int:
        """The finds that it has not handed in."""

    @property
    def has_root(self) -> bool:
        """Whether `share_left` means anything yet."""

    def begin(self, task: Work) -> None: ...

    def run_slice(self, work: int) -> bool:
        """Do about so much work, or search until `interrupt`. False once the task is finished."""

    def interrupt(self) -> None:
        """End the present slice early. Any thread may call this."""

    def hand_in(self, may_trim: bool = True) -> None:
        """Give the finds so far to the collector."""

    def share_left(self) -> float:
        """The estimated part of the whole search that this thread has yet to do."""

    def donate(self) -> Work | None:
        """Give away half the branches of the highest node that has any, unless they are all that is left."""

    def surrender(self) -> Sequence[Work]:
        """Give away all that is left of the task, having taken a branch at least, so that pauses end."""


def deal(whole: Sequence[Work], pieces: int) -> list[list[Work]]:
    """The tasks in at most `pieces` hands of about equal share, with the large ones split."""
    tasks = list(whole)
    fair = sum(task.share for task in tasks) / pieces
    for task in tasks:  # The list grows, so the halves are halved in their turn.
        while task.share > 1.5 * fair and task.can_halve:
            tasks.append(task.halve())
    hands: list[list[Work]] = [[] for _ in range(pieces)]
    lightest = [(0.0, 0, number) for number in range(pieces)]
    for task in sorted(tasks, key=lambda task: -task.share):
        share, count, number = lightest[0]
        hands[number].append(task)
        heapq.heapreplace(lightest, (share + task.share, count + 1, number))
    return [hand for hand in hands if hand]
