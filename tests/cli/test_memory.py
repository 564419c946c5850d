import ctypes
import sys
from types import SimpleNamespace

from pathstack.cli import memory


def test_table_that_exceeds_memory_is_refused_before_it_is_read(houses, read_error, monkeypatch):
    monkeypatch.setattr(memory, "get_memory_limit", lambda: 1e4)
    houses.to_parquet("data.parquet")
    message = read_error("assess data.parquet --target price")
    assert "about 150 rows and 5 columns" in message
    assert "--model stack or linear" in message


def test_windows_limit_is_the_physical_memory(monkeypatch):
    def fill_status(status):
        assert ctypes.c_uint32.from_buffer(status).value == ctypes.sizeof(status) == 64
        ctypes.c_uint64.from_buffer(status, 8).value = 2**33

    kernel32 = SimpleNamespace(GlobalMemoryStatusEx=fill_status)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    assert memory.get_memory_limit() == 2**33
