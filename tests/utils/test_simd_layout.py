import numpy as np

from pathstack.utils.simd_layout import allocate_aligned, round_up


def test_allocated_arrays_start_on_a_cache_line():
    for array in [allocate_aligned(size, 3) for size in range(1, 20)]:
        assert array.ctypes.data % 64 == 0 and array.dtype == np.float32 and not array.any()


def test_round_up():
    assert [round_up(count, 16) for count in (0, 1, 16, 17)] == [0, 16, 16, 32]
