"""The container: an uncompressed zip of one JSON document and raw arrays. See docs/format.md."""

import hashlib
import json
import math
import os
import zipfile
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from pathstack import __version__
from pathstack.fitted_stack import FittedStack
from pathstack.models.base import check_consistent
from pathstack.persistence.migrations import FORMAT_VERSION, upgrade_stack
from pathstack.persistence.records.stack import STACK
from pathstack.utils.atomic_write import open_atomic

_DOCUMENT_ENTRY, _CHECKSUM_ENTRY = "model.json", "model.sha256"
_ARRAY_KEYS = frozenset({"array", "crc32", "dtype", "shape"})
_DTYPES = ("<f8", "<f4", "<i8", "<i4", "<i2", "|u1", "|b1")
_MAX_DIMENSIONS = 4
_CORRUPTION_ERRORS = (
    ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError,
    ValueError, zipfile.BadZipFile,
)  # fmt: skip

type FilePath = str | os.PathLike[str]


class ModelFile(NamedTuple):
    """`estimator` is a JSON value with the class that fitted the stack, and its options."""

    stack: FittedStack
    estimator: Any


def write_archive(stack: FittedStack, estimator: Any, path: FilePath) -> None:
    with open_atomic(path) as stream, zipfile.ZipFile(stream, "w") as archive:

        def store_array(array: np.ndarray) -> dict[str, Any]:
            array = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("<"))
            entry = zipfile.ZipInfo(f"arrays/{len(archive.filelist)}")
            archive.writestr(entry, array.reshape(-1).view(np.uint8).data)
            location = {"array": entry.filename, "crc32": entry.CRC}
            return location | {"dtype": array.dtype.str, "shape": array.shape}

        header = {"format": FORMAT_VERSION, "written_by": f"pathstack {__version__}"}
        document = header | {"estimator": estimator, "stack": STACK.serialize_value(stack)}
        text = json.dumps(document, allow_nan=False, default=store_array).encode()
        archive.writestr(zipfile.ZipInfo(_DOCUMENT_ENTRY), text)
        archive.writestr(zipfile.ZipInfo(_CHECKSUM_ENTRY), hashlib.sha256(text).hexdigest())


def read_archive(path: FilePath) -> ModelFile:
    """Read the version, upgrade the document to the current format, and validate it."""
    with open(path, "rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                _check_entries(archive, stream)
                text = archive.read(_DOCUMENT_ENTRY)
                version = json.loads(text)["format"]
                if version <= FORMAT_VERSION:
                    return _read_document(text, archive)
        except _CORRUPTION_ERRORS as error:
            raise make_corruption_error(path, error) from None
    raise ValueError(
        f"{os.fspath(path)} is in format {version}, from a newer pathstack; this one reads "
        f"formats up to {FORMAT_VERSION}. Upgrade pathstack."
    )


def make_corruption_error(path: FilePath, error: Exception) -> ValueError:
    return ValueError(
        f"{os.fspath(path)} is not a pathstack model file, or has been truncated or edited "
        f"({str(error)[:80]}). Save the model again."
    )


def _check_entries(archive: zipfile.ZipFile, stream: BinaryIO) -> None:
    """Refuse compressed and overlapping entries, so that the file's size bounds the memory."""
    entries = archive.infolist()
    check_consistent(all(entry.compress_type == zipfile.ZIP_STORED for entry in entries), "zip")
    sizes = (max(entry.file_size, entry.compress_size) for entry in entries)
    check_consistent(sum(sizes) <= os.fstat(stream.fileno()).st_size, "sizes")


def _read_document(text: bytes, archive: zipfile.ZipFile) -> ModelFile:
    check_consistent(
        archive.read(_CHECKSUM_ENTRY) == hashlib.sha256(text).hexdigest().encode(), "checksum"
    )
    unread = {entry.filename: entry for entry in archive.infolist()}

    def resolve_array(value: dict[str, Any]) -> Any:
        if value.keys() != _ARRAY_KEYS:
            return value
        entry, shape = unread.pop(value["array"]), value["shape"]
        check_consistent(value["dtype"] in _DTYPES and value["crc32"] == entry.CRC, "arrays")
        dtype = np.dtype(value["dtype"])
        check_consistent(
            len(shape) <= _MAX_DIMENSIONS and {*map(type, shape)} <= {int}, "array shapes"
        )
        check_consistent(math.prod(shape) * dtype.itemsize == entry.file_size, "array shapes")
        values = np.frombuffer(archive.read(entry), np.uint8 if dtype.kind == "b" else dtype)
        return values.astype(dtype.type).reshape(shape)  # a writable copy; booleans become 0 or 1

    document = json.loads(text, object_hook=resolve_array)
    stack: FittedStack = STACK.deserialize_value(
        upgrade_stack(document["stack"], document["format"])
    )
    stack.validate_fields()
    return ModelFile(stack, document["estimator"])
