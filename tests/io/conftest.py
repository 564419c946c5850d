import pytest

from pathstack.io.options import ReadOptions
from pathstack.io.source import Source


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read_columns():
    """Return a function that reads a path's named columns as lists, and the source's notes."""

    def read_path(path, expected_names=("y",), **options):
        source, columns = Source(path, ReadOptions(**options), expected_names), {}
        for chunk in source.iter_chunks():
            for name, column in zip(chunk.names, chunk.columns):
                if name:
                    columns.setdefault(name, []).extend(column.to_pylist())
        return columns, " ".join(source.get_notes())

    return read_path
