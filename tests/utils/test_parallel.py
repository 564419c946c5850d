import operator
import os
import threading

import joblib
import numpy as np
import pytest

from pathstack.utils import parallel
from pathstack.utils.parallel import (
    WorkerPool,
    get_cancellation_flag,
    get_thread_count,
    use_cancellation_flag,
)


def test_map_threads_keeps_the_order_and_bounds_the_pending_tasks():
    submitted = []

    def generate_tasks():
        for task in range(100):
            submitted.append(task)
            yield task

    with WorkerPool(2) as workers:
        results = workers.map_threads(operator.neg, generate_tasks(), prefetch=2)
        assert next(results) == 0
        assert len(submitted) <= 5
        assert list(results) == [-task for task in range(1, 100)]


def test_exception_sets_the_cancellation_flag_of_the_tasks():
    with pytest.raises(KeyboardInterrupt), WorkerPool(2) as workers:
        flags = list(workers.map_threads(lambda task: get_cancellation_flag(), [0, 1]))
        assert not flags[0][0]
        raise KeyboardInterrupt
    assert flags[0][0]
    assert not get_cancellation_flag()[0]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_threads_do_not_multiply_inside_a_joblib_worker(backend):
    tasks = (joblib.delayed(get_thread_count)(n_jobs) for n_jobs in (-1, 64))
    assert max(joblib.Parallel(2, backend=backend)(tasks)) <= max(joblib.cpu_count() // 2, 1)


def test_threads_do_not_multiply_inside_a_pool_thread():
    with WorkerPool(2) as workers:
        assert list(workers.map_threads(get_thread_count, [-1, 64])) == [1, 1]


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_map_tasks_uses_the_configured_backend(backend):
    with joblib.parallel_config(backend=backend), WorkerPool(2) as workers:
        assert workers.is_remote
        assert list(workers.map_tasks("", operator.mul, 3, [1, 2, 3])) == [3, 6, 9]


@pytest.mark.parametrize("is_slow", [False, True])
def test_only_slow_tasks_that_hold_the_gil_move_to_processes(monkeypatch, is_slow):
    for name in ("_MIN_PROCESS_TASK_SECONDS", "_PROCESS_STARTUP_SECONDS"):
        monkeypatch.setattr(parallel, name, -1.0 if is_slow else 1e6)
    with WorkerPool(2) as workers:
        workers.prefer_processes()
        results = workers.map_tasks("", lambda *_: (os.getpid(), threading.get_ident()), 0, [0] * 4)
        is_local = [result == (os.getpid(), threading.get_ident()) for result in results]
    assert is_local == [True, not is_slow, not is_slow, not is_slow]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_invalid_n_jobs_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be"):
        get_thread_count(n_jobs)


def test_cancellation_flag_can_be_replaced_within_a_block():
    flag = np.ones(1, dtype=bool)
    with use_cancellation_flag(flag):
        assert get_cancellation_flag() is flag
    assert not get_cancellation_flag()[0]
