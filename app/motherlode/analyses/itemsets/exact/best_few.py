"""The few best values of a row so far, which bound it under `max_length`.

They rise from the first lane of two vectors, and the lanes past `room` hold a value that nothing beats. So a
value finds its place with no branch to mispredict.
"""

from motherlode.analyses.itemsets.exact.state import NEVER, Search
from motherlode.kernels.jit import inline
from motherlode.kernels.vectors import LANES, Lanes, first_lane, larger, shift_down, smaller, splat, where

BestFew = tuple[Lanes, Lanes]
_MOST_ROOM = 2 * LANES
_UNBEATEN = -(NEVER + 1)


@inline
def row_room(search: Search, length: int) -> int:
    """How many items `max_length` leaves room for, if that is few enough to bound a row by. Otherwise 0."""
    room = search.demands.max_length - length
    return room if search.demands.caps_length and room <= _MOST_ROOM else 0


@inline
def no_values() -> BestFew:
    """To start from, at the first value of a row."""
    return splat(_UNBEATEN), splat(_UNBEATEN)


@inline
def admit(best: BestFew, room: int, value: int, is_first: bool) -> tuple[BestFew, int]:
    """The best values with one more, and how much it adds to their sum. A row's first starts them at 0."""
    kept = -1 << (room & -is_first)
    low, high, offered = where(kept, best[0]), where(kept >> LANES, best[1]), splat(value)
    gain = max(value - first_lane(low), 0)
    low = larger(low, smaller(shift_down(low, high), offered))
    high = larger(high, smaller(shift_down(high, splat(_UNBEATEN)), offered))
    return (low, high), gain
