"""Small tools for kernels: sets of numbers as arrays of 64-bit words, copies and views."""

from typing import Any, cast

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from motherlode.mining.arrays import Int32s
from motherlode.mining.jit import Function, inline
from motherlode.mining.swarm.chance import Words

ONE = np.uint64(1)


def view(function: Function) -> Function:
    """A helper that returns part of an array. numba pastes it in, as `inline` ones cannot return views."""
    return cast(Function, numba.njit(function, inline="always"))


@intrinsic  # type: ignore[untyped-decorator]
def _ctpop(_: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@inline
def ones(word: Any) -> int:
    return np.int64(_ctpop(word))  # type: ignore[return-value]


@inline
def bit(number: int) -> Any:
    """The bit of `number` within its word, which is word `number >> 6`."""
    return ONE << np.uint64(number & 63)


@inline
def list_word(word: Any, index: int, numbers: Int32s, count: int) -> int:
    """Append the members in word `index` to `numbers[:count]`, and return the new count."""
    while word:
        numbers[count] = 64 * index + np.int64(trailing_zeros(word))
        word &= word - ONE
        count += 1
    return count


@inline
def list_bits(words: Words, numbers: Int32s) -> int:
    count = 0
    for index in range(len(words)):
        count = list_word(words[index], index, numbers, count)
    return count


@inline
def count_bits(words: Words) -> int:
    count = 0
    for index in range(len(words)):
        count += ones(words[index])
    return count


@inline
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    """`target[: len(source)] = source`, which in numba would allocate in case the two overlap."""
    for index in range(len(source)):
        target[index] = source[index]
