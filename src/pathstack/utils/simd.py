"""Products of small float32 matrices and interpolation of table rows, for compiled kernels.

Unlike BLAS, these products pack no operands, start no threads, and sum every entry in the same
order, so a row of the result does not depend on the other rows. They are written as LLVM vector
instructions, which compile to the SIMD instructions of any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pathstack.utils.simd_layout import COLUMN_MULTIPLE, ROW_MULTIPLE, TABLE_WIDTH

_FUNCTION_NAME = "pathstack_multiply_matrices"
_MATRIX = types.Array(types.float32, 2, "C")
_VECTOR = ir.VectorType(ir.FloatType(), COLUMN_MULTIPLE)
_TABLE_ROW = ir.VectorType(ir.FloatType(), TABLE_WIDTH)
_INTERPOLATION = types.void(_MATRIX, types.intp, types.float32, _MATRIX, types.intp)


def _broadcast_scalar(builder: Any, scalar: Any, vector_type: ir.VectorType) -> Any:
    vector = builder.insert_element(vector_type(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(
        vector, vector, ir.VectorType(cgutils.int32_t, vector_type.count)(None)
    )


def _emit_product_loops(function: ir.Function) -> None:
    """Compute the product in tiles whose partial sums stay in registers."""
    left, right, out, row_stride, term_stride, row_count, term_count, column_count = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    integer = cgutils.intp_t
    multiply_add = cgutils.get_or_insert_function(
        function.module,
        ir.FunctionType(_VECTOR, [_VECTOR] * 3),
        f"llvm.fmuladd.v{_VECTOR.count}f32",
    )

    def get_vector_address(matrix: Any, row: Any, column: Any) -> Any:
        address = builder.gep(matrix, [builder.add(builder.mul(row, column_count), column)])
        return builder.bitcast(address, _VECTOR.as_pointer())

    def iterate_range(stop: Any, step: int) -> Any:
        return cgutils.for_range_slice(builder, integer(0), stop, integer(step))

    sums = [builder.alloca(_VECTOR) for _ in range(ROW_MULTIPLE)]
    with (
        iterate_range(row_count, ROW_MULTIPLE) as (first_row, _),
        iterate_range(column_count, COLUMN_MULTIPLE) as (column, _),
    ):
        rows = [builder.add(first_row, integer(offset)) for offset in range(ROW_MULTIPLE)]
        for total in sums:
            builder.store(_VECTOR(None), total)
        with iterate_range(term_count, 1) as (term, _):
            vector = builder.load(get_vector_address(right, term, column), align=4)
            for row, total in zip(rows, sums):
                index = builder.add(builder.mul(row, row_stride), builder.mul(term, term_stride))
                lanes = _broadcast_scalar(
                    builder, builder.load(builder.gep(left, [index])), _VECTOR
                )
                builder.store(
                    builder.call(multiply_add, [lanes, vector, builder.load(total)]), total
                )
        for row, total in zip(rows, sums):
            builder.store(builder.load(total), get_vector_address(out, row, column), align=4)
    builder.ret_void()


def _create_generator(is_transposed: bool) -> Callable[..., None]:
    def generate_call(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = [context.make_array(_MATRIX)(context, builder, array) for array in arguments]
        shapes = [cgutils.unpack_tuple(builder, array.shape) for array in arrays]
        (_, left_width), (term_count, _), (row_count, column_count) = shapes
        one = cgutils.intp_t(1)
        strides = (one, left_width) if is_transposed else (left_width, one)
        values = [*(array.data for array in arrays), *strides, row_count, term_count, column_count]
        function_type = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, function_type, _FUNCTION_NAME)
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            _emit_product_loops(function)
        builder.call(function, values)

    return generate_call


@intrinsic
def multiply(typing_context: Any, left: Any, right: Any, out: Any) -> Any:
    """`multiply(left, right, out)` sets `out = left @ right` for C-contiguous float32 matrices.

    The shape of `out` must be a multiple of (ROW_MULTIPLE, COLUMN_MULTIPLE). It is not checked.
    """
    return types.void(_MATRIX, _MATRIX, _MATRIX), _create_generator(is_transposed=False)


@intrinsic
def multiply_transposed(typing_context: Any, left: Any, right: Any, out: Any) -> Any:
    """As `multiply`, but set `out = left.T @ right`."""
    return types.void(_MATRIX, _MATRIX, _MATRIX), _create_generator(is_transposed=True)


def _unpack_interpolation(context: Any, builder: Any, arguments: Any) -> tuple[Any, ...]:
    """Return the fraction as a vector, and the addresses of both table rows and of the slot."""
    table, row, fraction, matrix, slot = arguments

    def get_address(array: Any, index: Any) -> Any:
        data = context.make_array(_MATRIX)(context, builder, array).data
        return builder.gep(builder.bitcast(data, _TABLE_ROW.as_pointer()), [index])

    rows = get_address(table, row), get_address(table, builder.add(row, row.type(1)))
    return _broadcast_scalar(builder, fraction, _TABLE_ROW), *rows, get_address(matrix, slot)


@intrinsic
def interpolate_rows(
    typing_context: Any, table: Any, row: Any, fraction: Any, out: Any, slot: Any
) -> Any:
    """Write the point at `fraction` between `table[row]` and the next row to a slot of `out`.

    Slot k is `out.reshape(-1, TABLE_WIDTH)[k]`. Indices are not checked.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fractions, *addresses, destination = _unpack_interpolation(context, builder, arguments)
        low, high = (builder.load(address, align=4) for address in addresses)
        value = builder.fadd(low, builder.fmul(fractions, builder.fsub(high, low)))
        builder.store(value, destination, align=4)

    return _INTERPOLATION, generate_code


@intrinsic
def distribute_to_rows(
    typing_context: Any, table: Any, row: Any, fraction: Any, source: Any, slot: Any
) -> Any:
    """Add a slot of `source` to two rows of `table`: the adjoint of `interpolate_rows`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fractions, low, high, origin = _unpack_interpolation(context, builder, arguments)
        value = builder.load(origin, align=4)
        share = builder.fmul(fractions, value)
        for address, term in ((low, builder.fsub(value, share)), (high, share)):
            builder.store(builder.fadd(builder.load(address, align=4), term), address, align=4)

    return _INTERPOLATION, generate_code
