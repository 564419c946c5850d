"""A prefetch instruction, for compiled kernels that access scattered indices."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def prefetch_element(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to load `array.flat[index]` into the cache. An index out of bounds has no effect."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        is_write, locality, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, is_write, locality, is_data])

    return types.void(array, types.intp), generate_code
