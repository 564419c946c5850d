"""The connection to the Dask cluster that `--scheduler` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import distributed
lazy import joblib

_CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def connect_client(address: str | None) -> Iterator[Any]:
    """Yield a client that joblib also uses, or None if `address` is None."""
    if address is None:
        yield None
        return
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS)
    except ImportError:
        raise ValueError("--scheduler needs Dask. Install pathstack[dask].") from None
    except ValueError:
        raise ValueError(f"--scheduler takes tcp://HOST:PORT; got {address!r}.") from None
    except OSError:
        raise ValueError(f"No Dask scheduler answers at {address}. Check --scheduler.") from None
    with client, joblib.parallel_config(backend="dask"):
        yield client


def resolve_data_path(path: str, address: str | None) -> str:
    """Return `path` in a form that the workers at `address`, if any, can open."""
    if address is None:
        return path
    if path == "-":
        raise ValueError("A cluster cannot read standard input. Name a file or a directory.")
    return str(Path(path).absolute())
