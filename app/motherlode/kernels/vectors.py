"""Vectors of eight int64s, and bit counting, as LLVM values that compile for any processor.

Where a function takes `bits`, bit n stands for lane n and the bits above the eighth are ignored.
"""

# The declarations below have no bodies: `_instruction` gives each one its code.
# mypy: disable-error-code="empty-body"

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from llvmlite import ir

from motherlode.kernels.pointers import Bytes, Ids, Struct, Words

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
LANES = 8
ID_LANES = 16
VECTOR = ir.VectorType(INT64, LANES)
ZERO = ir.Constant(VECTOR, None)

Function = TypeVar("Function", bound=Callable[..., Any])


class Lanes:
    if TYPE_CHECKING:

        def __add__(self, other: "Lanes") -> "Lanes": ...
        def __and__(self, other: "Lanes") -> "Lanes": ...


class Instruction(NamedTuple):
    declaration: Callable[..., Any]
    emit: Callable[..., Any]
    accesses: Any


INSTRUCTIONS: list[Instruction] = []
"""Those that the compiler has yet to learn."""


def _instruction(emit: Callable[..., Any], accesses: Any = None) -> Callable[[Function], Function]:
    """Make the decorated declaration callable in kernels, as the LLVM code of `emit(builder, *arguments)`.

    `accesses` is the LLVM type of what it reads or writes at its first argument.
    """

    def declare(declaration: Function) -> Function:
        INSTRUCTIONS.append(Instruction(declaration, emit, accesses))
        return declaration

    return declare


def _intrinsic(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, arguments)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def _splat(builder: Any, value: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, count), None), value, INT32(0))
    return _shuffle(builder, first, first, [0] * count)


def _load(builder: Any, pointer: Any) -> Any:
    return builder.load(pointer, align=4)


def _where(builder: Any, bits: Any, vector: Any) -> Any:
    chosen = builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))
    return builder.select(chosen, vector, ZERO)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(">", left, right), left, right)


def _compare(builder: Any, operation: str, left: Any, right: Any) -> Any:
    truths = builder.icmp_signed(operation, left, right)
    return builder.zext(builder.bitcast(truths, ir.IntType(left.type.count)), INT64)


def _halves(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(INT32, ID_LANES))


def _where_halves(builder: Any, bits: Any, vector: Any) -> Any:
    truths = ir.VectorType(ir.IntType(1), ID_LANES)
    chosen = builder.bitcast(builder.trunc(bits, ir.IntType(ID_LANES)), truths)
    return builder.bitcast(builder.select(chosen, _halves(builder, vector), _halves(builder, ZERO)), VECTOR)


def _running_sum(builder: Any, vector: Any) -> Any:
    for distance in (1, 2, 4):
        earlier = _shuffle(builder, ZERO, vector, [LANES + lane - distance for lane in range(LANES)])
        vector = builder.add(vector, earlier)
    return vector


def _total(builder: Any, vector: Any) -> Any:
    return _intrinsic(builder, f"llvm.vector.reduce.add.v{LANES}i64", INT64, vector)


def _ids_below(builder: Any, pointer: Any, value: Any) -> Any:
    loaded = _load(builder, pointer)
    return _compare(builder, "<", loaded, _splat(builder, builder.trunc(value, INT32), ID_LANES))


def _choose(builder: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", condition, INT64(0)), if_true, if_false)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _prefetch(builder: Any, pointer: Any) -> None:
    _intrinsic(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, INT32(0), INT32(3), INT32(1))


@_instruction(_load, accesses=VECTOR)
def load(source: Words) -> Lanes: ...


@_instruction(lambda b, target, value: b.store(value, target, align=8), accesses=VECTOR)
def store(target: Words, value: Lanes) -> None: ...


@_instruction(
    lambda b, target, value: b.store(_splat(b, b.trunc(value, INT32), ID_LANES), target, align=4),
    accesses=ir.VectorType(INT32, ID_LANES),
)
def repeat_id(target: Ids, value: int) -> None:
    """Write `value` ID_LANES times."""


@_instruction(_load, accesses=VECTOR)
def load_ids(source: Ids) -> Lanes:
    """ID_LANES of them, two to a lane."""


@_instruction(lambda b, target, value: b.store(value, target, align=4), accesses=VECTOR)
def store_ids(target: Ids, value: Lanes) -> None: ...


@_instruction(_splat)
def splat(value: int) -> Lanes:
    """`value` in every lane."""


@_instruction(_where)
def where(bits: int, value: Lanes) -> Lanes:
    """`value` in the chosen lanes, and 0 in the others."""


@_instruction(_larger)
def larger(left: Lanes, right: Lanes) -> Lanes: ...


@_instruction(lambda b, left, right: b.select(b.icmp_signed("<", left, right), left, right))
def smaller(left: Lanes, right: Lanes) -> Lanes: ...


@_instruction(lambda b, low, high: _shuffle(b, low, high, list(range(1, LANES + 1))))
def shift_down(low: Lanes, high: Lanes) -> Lanes:
    """`low` without its first lane, and then the first of `high`."""


@_instruction(lambda b, value: b.extract_element(value, INT32(0)))
def first_lane(value: Lanes) -> int: ...


@_instruction(lambda b, value: _larger(b, value, ZERO))
def positive(value: Lanes) -> Lanes:
    """Each lane, or 0 if it is negative."""


@_instruction(_total)
def total(value: Lanes) -> int: ...


@_instruction(_running_sum)
def running_sum(value: Lanes) -> Lanes:
    """In lane n, the sum of lanes 0 to n."""


@_instruction(lambda b, left, right: _compare(b, ">=", left, right))
def at_least(left: Lanes, right: Lanes) -> int:
    """The bits of the lanes where `left >= right`."""


@_instruction(lambda b, value: b.bitcast(_splat(b, b.trunc(value, INT32), ID_LANES), VECTOR))
def splat_halves(value: int) -> Lanes:
    """`value` in each half of every lane."""


@_instruction(_where_halves)
def where_halves(bits: int, value: Lanes) -> Lanes:
    """As `where`, with a bit for each half of a lane. Halves add up apart while they stay below 2**31."""


@_instruction(lambda b, left, right: _compare(b, ">=", _halves(b, left), _halves(b, right)))
def halves_at_least(left: Lanes, right: Lanes) -> int:
    """As `at_least`, with a bit for each half of a lane."""


@_instruction(_ids_below, accesses=ir.VectorType(INT32, ID_LANES))
def ids_below(source: Ids, value: int) -> int:
    """The bits of those of the next ID_LANES ids that are below `value`."""


@_instruction(lambda b, bits: b.ctpop(bits))
def count_bits(bits: int) -> int: ...


@_instruction(lambda b, bits: b.cttz(bits, ir.IntType(1)(0)))
def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit; 64 if there is none."""


@_instruction(lambda b, bits: b.sub(INT64(64), b.ctlz(bits, ir.IntType(1)(0))))
def bit_length(bits: int) -> int: ...


@_instruction(_choose)
def choose(condition: int, if_true: int, if_false: int) -> int:
    """A conditional expression that LLVM will not turn into a branch, for conditions with no pattern."""


@_instruction(_prefetch)
def prefetch(source: Words | Ids | Bytes | Struct) -> None:
    """Start loading the memory at `source`, which need not be valid."""
