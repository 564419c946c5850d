from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pathstack.utils.blas import limit_blas_threads


def get_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def user_limit():
    """Set three BLAS threads from a thread that then exits, as an environment variable would."""
    with limit_blas_threads():  # loads all BLAS libraries
        pass
    with ThreadPoolExecutor(1) as executor:
        limiter = executor.submit(threadpool_limits, 3, "blas").result()
    yield {3}
    with ThreadPoolExecutor(1) as executor:
        executor.submit(limiter.restore_original_limits).result()


@pytest.mark.parametrize("overlap", [False, True])
def test_limit_is_restored_after_fits_on_two_threads(user_limit, overlap):
    first, second = limit_blas_threads(), limit_blas_threads()
    with ThreadPoolExecutor(1) as other_thread:
        first.__enter__()
        if not overlap:
            first.__exit__(None, None, None)
            assert get_thread_counts() == user_limit
        other_thread.submit(second.__enter__).result()
        if overlap:
            first.__exit__(None, None, None)
        assert get_thread_counts() == {1}
        other_thread.submit(second.__exit__, None, None, None).result()
        assert get_thread_counts() == user_limit
        with threadpool_limits(2, "blas"):  # no other thread has kept the ownership
            assert get_thread_counts() == {2}


def test_limit_nests_inside_a_user_block(user_limit):
    with threadpool_limits(2, "blas"):
        with limit_blas_threads():
            assert get_thread_counts() == {1}
        assert get_thread_counts() == {2}
    assert get_thread_counts() == user_limit
