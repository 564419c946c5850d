import errno
import signal
import subprocess
import sys

import pytest

from pathstack.utils.atomic_write import open_atomic

requires_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").write_text("old")
    return tmp_path / "out"


def signal_during_write(path, signal_name, handler="SIG_DFL"):
    code = f"""
import os, signal
from pathstack.utils.atomic_write import open_atomic
signal.signal(signal.SIGHUP, signal.{handler})
with open_atomic({str(path)!r}) as stream:
    stream.write(b"new")
    stream.flush()
    os.kill(os.getpid(), signal.{signal_name})
"""
    return subprocess.run([sys.executable, "-c", code], timeout=60).returncode


def test_success_replaces_the_file_and_restores_signal_handlers(path):
    path.chmod(0o600)
    mode, handler = path.stat().st_mode, signal.getsignal(signal.SIGTERM)
    with open_atomic(path) as stream:
        stream.write(b"new")
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)
    assert signal.getsignal(signal.SIGTERM) == handler


def test_full_disk_names_the_path_and_keeps_the_old_file(path):
    with pytest.raises(OSError, match="No space") as error, open_atomic(path) as stream:
        stream.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert error.value.filename == str(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@requires_posix
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_removes_the_temporary_file(path, signal_name):
    assert signal_during_write(path, signal_name) == 128 + getattr(signal, signal_name)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@requires_posix
def test_ignored_signal_stays_ignored(path):
    assert signal_during_write(path, "SIGHUP", "SIG_IGN") == 0
    assert path.read_text() == "new"


@requires_posix
def test_kill_keeps_the_old_file(path):
    assert signal_during_write(path, "SIGKILL") == -signal.SIGKILL
    assert path.read_text() == "old"
