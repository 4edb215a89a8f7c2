"""What numba makes of the vectors and instructions of `kernels/vectors.py`."""

import inspect
import operator
from typing import Any

from numba import types
from numba.extending import lower_builtin, models, register_model

from motherlode.kernels.compiler.checks import accessible
from motherlode.kernels.compiler.pointer_types import PointerType, typing_rule
from motherlode.kernels.pointers import Ids, Words
from motherlode.kernels.vectors import VECTOR, Instruction, Lanes


class _LanesType(types.Type):  # type: ignore[misc]
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: _LanesType) -> None:
        super().__init__(manager, lanes_type, VECTOR)


_LANES = _LanesType("Lanes")
_TYPES = {int: types.int64, Lanes: _LANES, Words: PointerType(Words), Ids: PointerType(Ids), None: types.void}

for _operation, _name in ((operator.add, "add"), (operator.iadd, "add"), (operator.and_, "and_")):
    typing_rule(_operation, lambda left, right: _LANES(_LANES, _LANES) if left == right == _LANES else None)
    lower_builtin(_operation, _LanesType, _LanesType)(
        lambda context, builder, signature, args, name=_name: getattr(builder, name)(*args)
    )


def learn_instruction(instruction: Instruction) -> None:
    declaration, emit, accesses = instruction
    declared = inspect.signature(declaration)
    wanted = [_TYPES.get(parameter.annotation) for parameter in declared.parameters.values()]

    def rule(*given: Any) -> Any:
        arguments = (want or have for want, have in zip(wanted, given, strict=True))
        return _TYPES[declared.return_annotation](*arguments)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if accesses:
            args = [accessible(context, builder, builder.bitcast(args[0], accesses.as_pointer())), *args[1:]]
        value = emit(builder, *args)
        return context.get_dummy_value() if declared.return_annotation is None else value

    typing_rule(declaration, rule)
    lower_builtin(declaration, *[types.Any] * len(wanted))(lower)
