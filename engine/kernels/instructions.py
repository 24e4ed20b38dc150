"""Processor instructions that numba has no name for. Only kernels can call these."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

_instruction: Callable[[Any], Callable[..., Any]] = intrinsic


@_instruction
def count_bits(typing: Any, word: Any) -> Any:
    """`count_bits(word)`: how many of an integer's bits are set."""
    return word(word), lambda context, builder, signature, given: builder.ctpop(given[0])


@_instruction
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start bringing that element into the cache, and do not wait."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        start = context.make_array(array)(context, builder, given[0]).data
        address = builder.gep(start, [context.cast(builder, given[1], index, types.intp)])
        # To be read, into every level of the cache, as data.
        arguments = [address, *map(ir.IntType(32), (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)

    return types.void(array, index), emit


@_instruction
def run_of(typing: Any, line: Any, start: Any, size: Any) -> Any:
    """`run_of(line, start, size)`: a slice that is known to fit, so its ends need no clipping."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        first = context.cast(builder, given[1], start, types.intp)
        view = context.make_array(line)(context, builder, given[0])
        view.data = builder.gep(view.data, [first])
        view.nitems = context.cast(builder, given[2], size, types.intp)
        view.shape = builder.insert_value(view.shape, view.nitems, 0)
        return view._getvalue()

    return (line(line, start, size), emit) if (line.ndim, line.layout) == (1, "C") else None
