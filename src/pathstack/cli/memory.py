"""Refusing a table that will not fit in memory, before it has been read."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path
lazy import ctypes
lazy import resource

MAX_UNSHARDED_BYTES = 2 * 10**9
_BYTES_PER_CELL, _BYTES_PER_ROW = 45, 400  # the table, its matrix, the sort order, the growers
_CGROUP_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def get_memory_limit() -> float:
    """Return the lowest known limit in bytes: of the machine, the container or the process."""
    limits: list[float] = [math.inf]
    if sys.platform == "win32":
        # MEMORYSTATUSEX has 64 bytes. It starts with its own size; ullTotalPhys is at offset 8.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        limits.append(status[1])
    else:
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        for file in _CGROUP_LIMIT_FILES:
            with suppress(OSError, ValueError):
                limits.append(int(Path(file).read_text()))
    return min(limit for limit in limits if limit > 0)


def _estimate_fit_bytes(row_count: int, column_count: int) -> int:
    return row_count * (column_count * _BYTES_PER_CELL + _BYTES_PER_ROW)


def should_shard(row_count: int, column_count: int) -> bool:
    """Return whether a table is too large for the default stack to fit it in one piece."""
    limit = min(MAX_UNSHARDED_BYTES, get_memory_limit())
    return _estimate_fit_bytes(row_count, column_count) > limit


def check_memory(path: str, row_count: int, column_count: int) -> None:
    """Raise ValueError if an in-memory fit of this size would exceed the limit."""
    required, limit = _estimate_fit_bytes(row_count, column_count), get_memory_limit()
    if required > limit:
        raise ValueError(
            f"{path} has about {row_count:,} rows and {column_count:,} columns. This model would "
            f"need {required / 1e9:,.1f} GB of memory, and the limit is {limit / 1e9:,.1f} GB. Fit "
            "a sample of the rows. With --model stack or linear, and without --time or --oof, "
            "fit reads a large file in parts."
        )
