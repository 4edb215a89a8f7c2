"""What a guided swarm has yet to look at, most promising first, in bounded memory.

Evaluated positions lie in a ring, where new ones overwrite the oldest. A lead in the heap names one of
them and an item to flip in it, or asks for its neighbours to be surveyed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motherlode.mining.arrays import Int32s, Int64s
from motherlode.mining.jit import inline, step
from motherlode.mining.swarm.chance import scramble

SURVEY = -1
"""In place of a lead's item: the neighbours of the position have not been surveyed yet."""
MAX_LEADS = 2**19
MAX_RING = 2**23

# A position in the ring is these fields, and then its items.
_LENGTH, _UTILITY, _SUPPORT, _QUALIFIES, _HEADER = range(5)
_LEADS, _WRITTEN, _DROPPED = range(3)
_LEAD = np.dtype([("promise", np.float64), ("position", np.int64), ("item", np.int64)])


class Frontier(NamedTuple):
    heap: NDArray[np.void]
    ring: Int64s
    """Its length is a power of two. A position is named by the count of numbers written before it."""
    counts: Int64s


def new_frontier(evaluations: int, dimensions: int, longest: int) -> Frontier:
    """Room for the leads of that many evaluations."""
    leads = min(1 + evaluations * (dimensions + 1), MAX_LEADS + dimensions)
    ring = min(1 << (evaluations * (longest + _HEADER)).bit_length(), MAX_RING)
    return Frontier(np.empty(leads, _LEAD), np.empty(ring, np.int64), np.zeros(3, np.int64))


@inline
def best_promise(frontier: Frontier) -> float:
    return float(frontier.heap[0]["promise"]) if frontier.counts[_LEADS] else -np.inf


@inline
def store(frontier: Frontier, items: Int32s, utility: int, support: int, qualifies: bool) -> int:
    """Keep a position, and return its name."""
    ring, position = frontier.ring, frontier.counts[_WRITTEN]
    mask = len(ring) - 1
    ring[(position + _LENGTH) & mask] = len(items)
    ring[(position + _UTILITY) & mask] = utility
    ring[(position + _SUPPORT) & mask] = support
    ring[(position + _QUALIFIES) & mask] = qualifies
    for n in range(len(items)):
        ring[(position + _HEADER + n) & mask] = items[n]
    frontier.counts[_WRITTEN] += _HEADER + len(items)
    return int(position)


@inline
def is_stored(frontier: Frontier, position: int) -> bool:
    return bool(frontier.counts[_WRITTEN] - position <= len(frontier.ring))


@inline
def load(frontier: Frontier, position: int, items: Int32s) -> tuple[int, int, int, int]:
    """Copy a position into `items`. Returns its length, utility and support, and whether it qualifies."""
    ring, mask = frontier.ring, len(frontier.ring) - 1
    length = ring[(position + _LENGTH) & mask]
    for n in range(length):
        items[n] = ring[(position + _HEADER + n) & mask]
    utility, support = ring[(position + _UTILITY) & mask], ring[(position + _SUPPORT) & mask]
    return length, utility, support, ring[(position + _QUALIFIES) & mask]


@step
def push(frontier: Frontier, promise: float, position: int, item: int) -> None:
    heap, counts = frontier.heap, frontier.counts
    place = counts[_LEADS]
    if place < len(heap):
        counts[_LEADS] += 1
    else:
        # The heap's leaves are among its worst leads, so a random one makes room for a better.
        counts[_DROPPED] += 1
        place -= 1 + np.int64(scramble(counts[_DROPPED]) >> np.uint64(1)) % ((place + 1) // 2)
        if heap[place]["promise"] >= promise:
            return
    while place and heap[(place - 1) // 2]["promise"] < promise:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place]["promise"], heap[place]["position"], heap[place]["item"] = promise, position, item


@step
def pop(frontier: Frontier) -> tuple[float, int, int]:
    """Take the best lead, as its promise, position and item. There must be one."""
    heap = frontier.heap
    best = heap[0]["promise"], heap[0]["position"], heap[0]["item"]
    frontier.counts[_LEADS] -= 1
    last, place = frontier.counts[_LEADS], 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += heap[child + 1]["promise"] > heap[child]["promise"]
        if heap[child]["promise"] <= heap[last]["promise"]:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = heap[last]
    return best
