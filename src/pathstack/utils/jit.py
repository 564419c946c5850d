"""Compilation of numba kernels.

Kernels are serial and release the GIL; `WorkerPool` supplies the threads. A *stage* is a part of a
kernel that Python never calls.
"""

import inspect
import linecache
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

import numba
from numba.core import caching, codegen, compiler, event


class _OptionalCache(caching.FunctionCache):
    """A disk cache that ignores write errors, such as a full disk. numba's own raises them.

    An entry also expires when a file changes from which the kernel's module imports compiled code.
    """

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        callees = (v for v in self._py_func.__globals__.copy().values() if _is_compiled(v))
        files = {inspect.getfile(callee.__wrapped__) for callee in callees}
        checksums = sorted(zlib.crc32("".join(linecache.getlines(f)).encode()) for f in files)
        return super()._index_key(sig, codegen), tuple(checksums)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def _is_compiled(value: Any) -> bool:
    return type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")


class _Library(codegen.JITCodeLibrary):
    """Omits numba's passes over single functions, which its passes over the module repeat."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout


class _Compiler(compiler.Compiler):
    def __init__(self, typing_context: Any, target_context: Any, _: Any, *arguments: Any) -> None:
        library = _Library(target_context.codegen(), "pathstack")
        library.enable_object_caching()
        super().__init__(typing_context, target_context, library, *arguments)


_COMMON_OPTIONS = frozendict(
    nogil=True, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=_Compiler
)


def compile_stage[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a stage, which must not allocate. Without reference counts, its slices are free."""
    options |= {"_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**_COMMON_OPTIONS, **options)(function))


def compile_kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile `function` on its first call, and cache the result on disk if that is possible."""
    kernel = numba.njit(**_COMMON_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # raised if there is no writable cache directory
        kernel._cache = _OptionalCache(function)
    return cast(Function, kernel)


def compile_without_allocation[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel that, like a stage, allocates nothing and counts no references."""
    return compile_kernel(function, _nrt=False)


def compile_vectorized_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel whose sums may be reordered, so that they use SIMD instructions."""
    return compile_kernel(function, fastmath={"reassoc", "contract"})


@cache
def _print_notice_once() -> None:
    print("pathstack: compiling for this machine (a few seconds, once).", file=sys.stderr)


class _CompilationListener(event.Listener):
    """Tells the user why the first call is slow."""

    def on_start(self, start_event: Any) -> None:
        if start_event.data["dispatcher"].__module__.startswith("pathstack."):
            _print_notice_once()

    def on_end(self, end_event: Any) -> None:
        pass


event.register("numba:compile", _CompilationListener())
