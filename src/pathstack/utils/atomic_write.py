"""Writing a file so that a failure leaves the previous version intact, and no temporary file."""

import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NoReturn


def _raise_system_exit(signal_number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + signal_number)


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit` within the block, so that clean-up code runs.

    A signal that the program ignores or handles itself is left alone.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
                number = getattr(signal, name, None)
                if number is not None and signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.SIG_DFL)
                    signal.signal(number, _raise_system_exit)
        yield


def is_special_file(path: str | os.PathLike[str]) -> bool:
    """Return whether `path` exists and is not a regular file: a pipe or a device, for example."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def open_atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary stream whose contents replace `path` only if the block succeeds."""
    target = Path(path).resolve()
    temporary = target.with_name(f".pathstack-{uuid.uuid4().hex}.part")
    try:
        if is_special_file(path):
            with open(path, "wb") as stream:
                yield stream
            return
        with exit_on_termination(), _remove_afterwards(temporary):
            with open(temporary, "xb") as stream:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename, error.filename2 = os.fspath(path), None
        raise


@contextmanager
def _remove_afterwards(path: Path) -> Iterator[None]:
    try:
        yield
    finally:
        if path.exists():  # on a read-only file system, `unlink` fails even for an absent file
            path.unlink()
