"""Short vectors for kernels: several numbers that one instruction works on.

Our inner loops are too short for the compiler to vectorise, so kernels say what they want.
LLVM maps these vectors onto whatever the processor has (AVX-512, AVX2, NEON or scalars).
`load` gives 16 lanes from a 32-bit array and 4 from a 64-bit one. Arithmetic, bitwise and
shift operators work lane by lane, and a scalar on either side is spread over the lanes.
Use these only inside functions compiled by `cladebench.compiled.jit`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

Vector = Any  # how kernels annotate a value of type Lanes
_INT32 = ir.IntType(32)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """A zeroed array on cache lines of its own, so that no vector straddles two. Threads also slow
    each other when one writes to a line that another uses."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 2 * 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy, placed as by `aligned_zeros`."""
    copy = aligned_zeros(values.shape, values.dtype)
    copy[...] = values
    return copy


class Lanes(types.Type):
    """The Numba type of a vector."""

    def __init__(self, element: Any) -> None:
        self.element = element
        self.count = 16 if element.bitwidth == 32 else 4
        self.is_float = isinstance(element, types.Float)
        self.is_unsigned = isinstance(element, types.Integer) and not element.signed
        self.suffix = f"v{self.count}{'f' if self.is_float else 'i'}{element.bitwidth}"
        super().__init__(f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    scalar = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT32, wanted.count)(None))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _define(function: Any, emit: Callable[[Any, Lanes, Any, Any], Any]) -> None:
    """Teach Numba a function of two operands, at least one of them a vector."""

    @type_callable(function)
    def infer(_: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Lanes)), None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, kind, *(_spread(context, builder, *pair, kind) for pair in pairs))

    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *operands)(lower)


def _instruction(on_integers: str, on_floats: str) -> Callable[[Any, Lanes, Any, Any], Any]:
    def emit(builder: Any, kind: Lanes, a: Any, b: Any) -> Any:
        if kind.is_float:
            return getattr(builder, on_floats)(a, b, flags=["contract"])
        return getattr(builder, on_integers)(a, b)

    return emit


def _selection(comparison: str) -> Callable[[Any, Lanes, Any, Any], Any]:
    def emit(builder: Any, kind: Lanes, a: Any, b: Any) -> Any:
        on_integers = builder.icmp_unsigned if kind.is_unsigned else builder.icmp_signed
        compare = builder.fcmp_ordered if kind.is_float else on_integers
        return builder.select(compare(comparison, a, b), a, b)

    return emit


def _shift_right(builder: Any, kind: Lanes, a: Any, b: Any) -> Any:
    return builder.lshr(a, b) if kind.is_unsigned else builder.ashr(a, b)


def larger(a: Vector, b: Vector) -> Vector:
    """The larger value in each lane."""


def smaller(a: Vector, b: Vector) -> Vector:
    """The smaller value in each lane."""


_define(larger, _selection(">"))
_define(smaller, _selection("<"))
_define(operator.rshift, _shift_right)
_define(operator.irshift, _shift_right)
for _name, _integers, _floats in (
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_", ""),
    ("or", "or_", ""),
    ("xor", "xor", ""),
    ("lshift", "shl", ""),
):
    for _function in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _function), _instruction(_integers, _floats))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, args[0]).data
    start = builder.gep(data, [context.cast(builder, args[1], index, types.intp)], inbounds=True)
    return builder.bitcast(start, context.get_value_type(Lanes(array.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, i)`: the vector that starts at flat position i of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, args), align=4, typ=vector)

    return Lanes(array.dtype)(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`store(array, i, value)`: write a vector, or a scalar in every lane, at flat position i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _spread(context, builder, args[2], value, Lanes(array.dtype))
        builder.store(vector, _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.none(array, index, value), emit


@intrinsic
def store_short(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`store_short(array, i, x)`: write four float64 lanes into a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        short = ir.VectorType(ir.FloatType(), value.count)
        address = builder.bitcast(_address(context, builder, signature, args), short.as_pointer())
        builder.store(builder.fptrunc(args[2], short), address, align=4)
        return context.get_dummy_value()

    return types.none(array, index, value), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """`spread(x)`: a vector with x in every lane."""
    kind = Lanes(types.unliteral(value))
    return kind(value), lambda context, builder, _, args: _spread(
        context, builder, args[0], value, kind
    )


@intrinsic
def popcount(_: Any, value: Any) -> Any:
    """`popcount(x)`: the number of set bits in each lane, or in a 64-bit scalar."""
    result, suffix = (value, value.suffix) if isinstance(value, Lanes) else (types.int64, "i64")
    return result(value), lambda _, builder, __, args: _call(
        builder, f"llvm.ctpop.{suffix}", args[0].type, args[0]
    )


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`item(array, i)`: the one value at flat position i of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_value_type(array.dtype)
        address = builder.bitcast(_address(context, builder, signature, args), element.as_pointer())
        return builder.load(address, typ=element)

    return array.dtype(array, index), emit


@intrinsic
def put_item(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`put_item(array, i, x)`: write one value at flat position i of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_value_type(array.dtype)
        address = builder.bitcast(_address(context, builder, signature, args), element.as_pointer())
        builder.store(context.cast(builder, args[2], value, array.dtype), address)
        return context.get_dummy_value()

    return types.none(array, index, value), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """`lowest_bit(word)`: the position of the lowest set bit of a non-zero 64-bit scalar."""
    return types.int64(word), lambda _, builder, __, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def any_set(_: Any, value: Any) -> Any:
    """`any_set(x)`: whether any lane of an integer vector is non-zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        merged = _call(
            builder, f"llvm.vector.reduce.or.{value.suffix}", args[0].type.element, *args
        )
        return builder.icmp_unsigned("!=", merged, merged.type(0))

    return types.boolean(value), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """`total(x)`: the sum of the lanes, added in one fixed order, as int64 or float64.

    Lanes of 32-bit integers are added in 32 bits.
    """
    result = types.float64 if value.is_float else types.int64

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, count = args[0], value.count
        if value.element == types.float32:
            vector = builder.fpext(vector, ir.VectorType(ir.DoubleType(), count))
        while count > 1:
            count //= 2
            picks = ir.VectorType(_INT32, count)
            low, high = (
                builder.shuffle_vector(vector, vector, picks(list(range(start, start + count))))
                for start in (0, count)
            )
            vector = builder.fadd(low, high) if value.is_float else builder.add(low, high)
        scalar = builder.extract_element(vector, _INT32(0))
        return scalar if value.is_float else context.cast(builder, scalar, value.element, result)

    return result(value), emit


def _counterpart(kind: Lanes) -> Lanes:
    return Lanes(getattr(types, f"{'int' if kind.is_float else 'float'}{kind.element.bitwidth}"))


@intrinsic
def reinterpret(_: Any, value: Any) -> Any:
    """`reinterpret(x)`: the same bits, as signed integers if they were floats, and vice versa."""
    kind = _counterpart(value)
    return kind(value), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(kind)
    )


@intrinsic
def to_float(_: Any, value: Any) -> Any:
    """`to_float(x)`: signed integer lanes as floats of the same width."""
    kind = _counterpart(value)
    return kind(value), lambda context, builder, _, args: builder.sitofp(
        args[0], context.get_value_type(kind)
    )


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    """`lane(x, i)`: one lane of a vector."""
    return value.element(value, index), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def opaque(_: Any, value: Any) -> Any:
    """`opaque(i)`: a loop counter, hidden so that LLVM does not unroll a loop of few turns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.asm(kind, "", "=r,0", args, side_effect=False)

    return value(value), emit
