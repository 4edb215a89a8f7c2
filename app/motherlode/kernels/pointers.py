"""Pointers and C structs that Python and kernels share.

numba's arrays carry a shape, a reference count and a test for negative indexes. A pointer carries nothing,
so kernels written on pointers compile and run faster. Only the checked mode tests bounds: Python owns all
the memory, sizes it, and keeps it alive. In Python a pointer field is a plain address.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from motherlode.kernels.checked_mode import ADDRESS_MASK, CHECKED, numbered

Int32 = Annotated[int, np.int32]
"""A narrow struct field. Like every narrow integer here, it is read as an int64."""
UInt64 = Annotated[Any, np.uint64]
"""Unlike an `int` it may wrap round. Mixed with one it gives a signed number or a float, so convert first."""
Float32 = Annotated[float, np.float32]
SCALARS: dict[Any, Any] = {
    int: np.int64,
    Int32: np.int32,
    UInt64: np.uint64,
    float: np.float64,
    Float32: np.float32,
}
_LINE = 64

Element = TypeVar("Element")


class Pointer(Generic[Element]):
    """`p[n]` is the n-th element, and `p + n` points to it."""

    dtype: ClassVar[type[np.generic]]

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Element: ...
        def __setitem__(self, index: int, value: Element) -> None: ...
        def __add__(self, count: int) -> Self: ...


class Words(Pointer[int]):
    dtype = np.int64


class Ids(Pointer[int]):
    dtype = np.int32


class Shorts(Pointer[int]):
    dtype = np.uint16


class Bytes(Pointer[int]):
    dtype = np.uint8


class Bits(Pointer[UInt64]):
    dtype = np.uint64


class Singles(Pointer[Any]):
    dtype = np.float32


class Doubles(Pointer[float]):
    dtype = np.float64


class Struct(ctypes.Structure):
    """In a kernel, a pointer to a struct; `p[n]` is the n-th struct from there. Declare with `@struct`.

    Python passes one to a kernel as it is.
    """

    if TYPE_CHECKING:
        held: SimpleNamespace
        """In Python, the arrays and structs that `of` was given."""

        def __getitem__(self, index: int) -> Self: ...
        def __setitem__(self, index: int, value: Self) -> None: ...

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """A struct that points to the arrays and structs among `fields`, and keeps them alive in `held`."""
        made, hints = cls(), hints_of(cls)
        made.held = SimpleNamespace()
        for name, value in fields.items():
            if hints[name] not in SCALARS:
                if not _can_point(hints[name], value):
                    raise TypeError(f"{cls.__name__}.{name} needs contiguous {hints[name].__name__}.")
                setattr(made.held, name, value)
                value = address(value)
            setattr(made, name, value)
        return made

    def carve(self, **counts: int) -> None:
        """After `of`, point each of these fields to so many uninitialised elements. Call it once.

        They share one block, which the system can give in large pages. Small pages cost a short search a
        tenth of its time.
        """
        hints = hints_of(type(self))
        sizes = {name: count * dtype_of(hints[name]).itemsize for name, count in counts.items()}
        block = np.empty(sum(sizes.values()) + _LINE * len(sizes), np.uint8)
        base, start, self.held.carved = block.ctypes.data, 0, []
        for name, size in sizes.items():
            start += -(base + start) % _LINE
            self.held.carved.append(part := block[start : start + size])
            setattr(self, name, address(part) if CHECKED else base + start)
            start += size


Target = TypeVar("Target", bound=Pointer[Any] | Struct)
StructClass = TypeVar("StructClass", bound=type[Struct])


def struct(cls: StructClass) -> StructClass:
    """Lay out the annotated fields, after those of its base: numbers, pointers, and pointers to structs."""
    cls._fields_ = [
        (name, np.ctypeslib.as_ctypes_type(SCALARS.get(hints_of(cls)[name], np.int64)))
        for name in cls.__annotations__
    ]
    return cls


@cache
def hints_of(cls: type) -> dict[str, Any]:
    return get_type_hints(cls, include_extras=True)


@cache
def dtype_of(target: Any) -> np.dtype[Any]:
    """That of an array that a `target` can point into."""
    dtype: np.dtype[Any] = np.dtype(target if issubclass(target, Struct) else target.dtype)
    return dtype


def _can_point(target: Any, memory: NDArray[Any] | Struct) -> bool:
    if isinstance(memory, Struct):
        return isinstance(memory, target)
    return bool(memory.dtype == dtype_of(target) and memory.flags.c_contiguous)


def address(memory: "NDArray[Any] | Struct | ctypes.Array[Any]") -> Any:
    """The value for a pointer field. The caller keeps `memory` alive: that very object, not only its base."""
    if isinstance(memory, np.ndarray):
        return numbered(memory, memory.ctypes.data, memory.nbytes) if CHECKED else memory.ctypes.data
    start = ctypes.addressof(memory)
    return numbered(memory, start, ctypes.sizeof(memory)) if CHECKED else start


def view(pointer: Any, count: int, target: type) -> NDArray[Any]:
    """The `count` elements at a pointer field, without a copy."""
    dtype = dtype_of(target)
    start = pointer & ADDRESS_MASK if CHECKED else pointer
    return np.frombuffer(memoryview((ctypes.c_char * (count * dtype.itemsize)).from_address(start)), dtype)


CASTERS: list[tuple[Callable[..., Any], type]] = []
"""Those that the compiler has yet to learn."""


def caster(target: type[Target]) -> Callable[[int], Target]:
    """A function with which kernels turn an address into a pointer to `target`."""

    def cast(address: int) -> Target:
        raise TypeError("Only a kernel can make a pointer.")

    CASTERS.append((cast, target))
    return cast


words = caster(Words)
ids = caster(Ids)
