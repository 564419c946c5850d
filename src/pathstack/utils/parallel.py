"""Task execution on threads, or on the backend that joblib is configured with.

Tasks never depend on the worker count, results are returned in order, and BLAS is limited to one
thread, so the same data give the same model for any `n_jobs`.
"""

import numbers
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, Self
lazy import multiprocessing

import numpy as np
lazy import joblib

from pathstack.utils.arrays import BoolArray
from pathstack.utils.blas import limit_blas_threads
from pathstack.utils.progress import Progress

type TaskFunction[Result] = Callable[[Any, Any], Result]

_PROCESS_STARTUP_SECONDS = 2.0  # including the imports
_MIN_PROCESS_TASK_SECONDS = 0.02  # a shorter task costs more to serialise than to run

_cancellation_flag: ContextVar[BoolArray | None] = ContextVar("cancellation_flag", default=None)


def get_cancellation_flag() -> BoolArray:
    """Return an array of one boolean that is set when the current fit is cancelled.

    Long-running tasks, including compiled kernels, poll it.
    """
    flag = _cancellation_flag.get()
    return np.zeros(1, dtype=bool) if flag is None else flag


@contextmanager
def use_cancellation_flag(flag: BoolArray) -> Iterator[None]:
    """Make `get_cancellation_flag` return `flag` in the current thread, which then runs a task."""
    with _cancellation_flag.set(flag):
        yield


def _is_pool_thread() -> bool:
    return _cancellation_flag.get() is not None


@cache
def _get_cpu_count() -> int:
    return int(joblib.cpu_count())


def get_thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs` to a thread count. A worker of another pool uses only its own CPUs."""
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a thread count, or -1 for all cores; got {n_jobs!r}.")
    backend, configured_n_jobs = joblib.parallel.get_active_backend()
    requested = n_jobs or configured_n_jobs or 1
    available = _get_cpu_count()
    if _is_pool_thread() or backend.nesting_level:
        limit = os.environ.get("OMP_NUM_THREADS", "")  # joblib sets it in its worker processes
        is_main_thread = threading.current_thread() is threading.main_thread()
        available = int(limit) if is_main_thread and limit.isdigit() else 1
        requested = min(requested, available)
    return max(requested if requested > 0 else available + 1 + requested, 1)


def _run_remote_task[Result](function: TaskFunction[Result], shared: Any, task: Any) -> Result:
    with limit_blas_threads():
        return function(shared, task)


class WorkerPool:
    """The workers of one fit. Leaving the `with` block by an exception cancels running tasks."""

    def __init__(self, n_jobs: int | None = 1, progress: bool | str = False) -> None:
        self.thread_count = get_thread_count(n_jobs)
        self.progress = Progress(progress)
        self._n_jobs = n_jobs
        self._backend = joblib.parallel.get_active_backend(prefer="threads")[0]
        self._prefers_processes = False
        self._task_seconds: list[float] = []  # of the tasks that could have run in a process
        self._cancellation_flag = get_cancellation_flag()
        self._executor = ThreadPoolExecutor(
            self.thread_count,
            initializer=_cancellation_flag.set,
            initargs=(self._cancellation_flag,),
        )
        self._scattered: dict[int, tuple[Any, Any]] = {}
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        self._exit_stack.enter_context(limit_blas_threads())
        self._exit_stack.enter_context(self.progress)
        return self

    def __exit__(self, error_type: type | None, *error: object) -> None:
        if error_type is not None and not _is_pool_thread():
            self._cancellation_flag[0] = True
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._scattered.clear()
        self._exit_stack.close()

    @property
    def is_remote(self) -> bool:
        """Whether joblib is configured with a process or cluster backend."""
        return not (getattr(self._backend, "uses_threads", False) or self._backend.nesting_level)

    def prefer_processes(self) -> None:
        """Declare that the tasks of `map_tasks` may hold the GIL, so threads would not help."""
        self._prefers_processes = self.thread_count > 1

    def map_threads[Result](
        self, function: Callable[[Any], Result], tasks: Iterable[Any], prefetch: int = 4
    ) -> Iterator[Result]:
        """Yield `function(task)` for each task, with at most `prefetch` pending per thread."""
        if self.thread_count == 1 or (isinstance(tasks, Sequence) and len(tasks) == 1):
            yield from map(function, tasks)
        else:
            yield from self._executor.map(function, tasks, buffersize=prefetch * self.thread_count)

    def map_tasks[Result](
        self, label: str, function: TaskFunction[Result], shared: Any, tasks: Sequence[Any]
    ) -> Iterator[Result]:
        """Yield `function(shared, task)` for each task, on the configured joblib backend."""
        if self.is_remote and hasattr(self._backend, "client"):
            results = self._map_on_cluster(function, shared, tasks)
        elif self.is_remote:
            results = self._map_with_joblib(function, shared, tasks)
        elif self._prefers_processes:
            results = self._map_with_deferred_processes(function, shared, tasks)
        else:
            results = self.map_threads(partial(function, shared), tasks)
        self.progress.update(label, 0, len(tasks))
        for completed, result in enumerate(results, 1):
            self.progress.update(label, completed, len(tasks))
            yield result

    def _map_with_deferred_processes[Result](
        self, function: TaskFunction[Result], shared: Any, tasks: Sequence[Any]
    ) -> Iterator[Result]:
        """Run tasks serially until the remaining ones justify starting worker processes."""
        for index, task in enumerate(tasks):
            if self._should_use_processes(len(tasks) - index):
                yield from self._map_with_joblib(function, shared, tasks[index:])
                return
            start_time = time.perf_counter()
            result = function(shared, task)
            self._task_seconds.append(time.perf_counter() - start_time)
            yield result

    def _should_use_processes(self, remaining_count: int) -> bool:
        seconds = self._task_seconds
        if remaining_count < 2 or not seconds or max(seconds) <= _MIN_PROCESS_TASK_SECONDS:
            return False
        projected_seconds = sum(seconds) * (1 + remaining_count / len(seconds))
        # joblib reuses its processes, so only the first call pays for their start-up.
        has_workers = any("Loky" in child.name for child in multiprocessing.active_children())
        return has_workers or projected_seconds > _PROCESS_STARTUP_SECONDS

    def _map_with_joblib[Result](
        self, function: TaskFunction[Result], shared: Any, tasks: Sequence[Any]
    ) -> Iterator[Result]:
        return_as = "generator" if self._backend.supports_return_generator else "list"
        parallel = joblib.Parallel(self._n_jobs, return_as=return_as, batch_size=1)
        run_task = joblib.delayed(_run_remote_task)
        yield from parallel(run_task(function, shared, task) for task in tasks)

    def _map_on_cluster[Result](
        self, function: TaskFunction[Result], shared: Any, tasks: Sequence[Any]
    ) -> Iterator[Result]:
        """Send `shared` to each worker once. joblib would bypass a cluster of one thread."""
        client = self._backend.client
        if id(shared) not in self._scattered:
            (future,) = client.scatter([shared], broadcast=True, hash=False)
            self._scattered[id(shared)] = shared, future  # the reference keeps the id unique
        submit = partial(client.submit, _run_remote_task, function, pure=False)
        futures = [submit(self._scattered[id(shared)][1], task) for task in tasks]
        while futures:
            yield futures.pop(0).result()
