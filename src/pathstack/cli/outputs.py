"""Opening a command's outputs. "-" is standard output."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from pathstack.utils.atomic_write import exit_on_termination, open_atomic

STANDARD_STREAM = "-"
_MAX_SPOOL_BYTES = 2**24
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


@contextmanager
def open_output(name: str) -> Iterator[IO[bytes]]:
    """Open a stream whose contents reach the output only if the block succeeds."""
    if name != STANDARD_STREAM:
        with open_atomic(name) as stream:
            yield stream
        return
    with tempfile.SpooledTemporaryFile(_MAX_SPOOL_BYTES) as spool:
        yield spool
        spool.seek(0)
        _copy_to_standard_output(spool)


@contextmanager
def provide_output_path(name: str) -> Iterator[str]:
    """Yield a path for a function that writes a file itself. For "-" it is a temporary file."""
    if name != STANDARD_STREAM:
        yield name
        return
    with exit_on_termination(), tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "output")
        yield path
        with open(path, "rb") as stream:
            _copy_to_standard_output(stream)


def _copy_to_standard_output(stream: IO[bytes]) -> None:
    sys.stdout.flush()
    if sys.stdout.isatty():
        for line in stream:
            escaped = _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[2:-1].encode(), line)
            sys.stdout.buffer.write(escaped)
    else:
        shutil.copyfileobj(stream, sys.stdout.buffer)
