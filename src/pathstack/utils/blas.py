"""A reference-counted limit of one BLAS thread, which makes results independent of `n_jobs`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

lazy from threadpoolctl import ThreadpoolController


@cache
def _get_controller() -> Any:
    import_module("scipy.linalg")  # loads SciPy's own copy of BLAS
    return ThreadpoolController().select(user_api="blas")


def _release_ownership() -> None:
    """Let any thread set the next limit.

    threadpoolctl ignores all threads but the last one that set a limit, until that thread leaves
    a `with` block. This block changes no limit.
    """
    with _get_controller().limit():
        pass


class _SharedLimit:
    """The first fit to start sets the limit, and the last to end restores the previous one.

    BLAS has one thread count per process, so this state is also per process. Overlapping
    `with threadpool_limits(1)` blocks on two threads would leave that count at 1.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reference_count = 0

    @contextmanager
    def hold_limit(self) -> Iterator[None]:
        with self._lock:
            if self._reference_count == 0:
                self._limiter = _get_controller().limit(limits=1)
                _release_ownership()
            self._reference_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._reference_count -= 1
                if self._reference_count == 0:
                    self._limiter.restore_original_limits()
                    _release_ownership()


limit_blas_threads = _SharedLimit().hold_limit
